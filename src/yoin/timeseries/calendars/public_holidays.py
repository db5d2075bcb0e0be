"""A country's public holidays, each under one name in every year and locale."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Ints
from yoin.errors import InputError, setting

# The library's marks for a date that is not yet certain, and for a day off in place of a holiday on a weekend.
_ESTIMATED = re.compile(r"\*? ?\(\*?estimated\)|, estimated(?=\))", re.IGNORECASE)
_IN_LIEU = re.compile(r" \((observed|in lieu|substitute day)\)|^Alternative holiday for ", re.IGNORECASE)
_BRIDGE = re.compile(r" \(substituted from .*\)")
_FURTHER_DAY = re.compile(r" Holidays?$|^The second day of ")
_OF_SEVERAL = "; "
_FEW_REGIONS = 20  # more would not fit in a note


class Holiday(NamedTuple):
    """Days count from 1970."""

    days_off: Ints  # with those that are given in lieu
    first_days: Ints  # of each time that it falls, wherever its days off are moved to


def check_holidays(code: object) -> None:
    try:
        public_holidays(code, 2020, 2020)
    except (NotImplementedError, AttributeError, TypeError):
        raise InputError(
            f"{setting('holidays', code)} is unknown: give a country, such as US, or a region, such as ES-MD."
        ) from None


@lru_cache(maxsize=64)
def public_holidays(code: str, first_year: int, last_year: int) -> dict[str, Holiday]:
    """By their English names, in the order of those."""
    days_off: dict[str, set[int]] = {}
    own_days: dict[str, set[int]] = {}
    for date, labels in _listed(code, first_year, last_year).items():
        day = int(np.datetime64(date, "D").astype(np.int64))
        for label in labels.split(_OF_SEVERAL):
            name, in_lieu = _IN_LIEU.subn("", _BRIDGE.sub("", _ESTIMATED.sub("", label)))
            name = _without_further_day(name)
            days_off.setdefault(name, set()).add(day)
            if not in_lieu:
                own_days.setdefault(name, set()).add(day)
    return {
        name: Holiday(np.array(sorted(days)), _first_days(own_days.get(name, days)))
        for name, days in sorted(days_off.items())
    }


def holiday_notes(code: str, first_year: int, last_year: int) -> list[str]:
    """What a user who gave this code would wrongly take for granted about those years."""
    notes, listed = [], _listed(code, first_year, last_year)
    if lacking := sorted(set(range(first_year, last_year + 1)) - {date.year for date in listed}):
        years = str(lacking[0]) if len(lacking) == 1 else f"{lacking[0]} to {lacking[-1]}"
        notes.append(f"No public holidays of {code} are known for {years}, so those days count as ordinary ones.")
    if not listed.subdiv and 1 < len(listed.subdivisions) <= _FEW_REGIONS:
        regions = [f"{listed.country}-{region}" for region in listed.subdivisions]
        usual = len(_listed(code, last_year, last_year))
        if all(len(_listed(region, last_year, last_year)) > usual for region in regions):
            notes.append(
                f"{setting('holidays', code)} has only the holidays that all its regions share, "
                f"and each has more: choose one of {', '.join(regions)}."
            )
    return notes


def _listed(code: str, first_year: int, last_year: int) -> Any:
    import holidays

    country, _, region = code.strip().partition("-")
    region = region.upper() if len(region) <= 3 else region
    years = range(max(first_year, 1), min(last_year, 9998) + 1)
    # Given no language, the library would take the locale's.
    return holidays.country_holidays(country.upper(), subdiv=region or None, years=years, language="en_US")


def _without_further_day(name: str) -> str:
    """An "Eid al-Fitr Holiday" is more of Eid al-Fitr, but a "Spring Bank Holiday" needs its last word."""
    shorter = _FURTHER_DAY.sub("", name)
    return name if shorter.endswith(("Bank", "Public", "Substitute", "Civic", "National")) else shorter


def _first_days(days: set[int]) -> Ints:
    ordered = np.array(sorted(days))
    return ordered[np.diff(ordered, prepend=ordered[0] - 8) > 7]
