"""The calendar's kernels against their twins, and its parts against what must hold of them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import calendar_effects as reference

from yoin.forecasting.preprocessing.calendar.almanac import almanac_of
from yoin.forecasting.preprocessing.calendar.evidence import belief
from yoin.forecasting.preprocessing.calendar.noise import fit_noise
from yoin.forecasting.preprocessing.calendar.regression import Fitted, regress
from yoin.forecasting.preprocessing.calendar.screening import propose
from yoin.forecasting.preprocessing.calendar.shapes import shapes_for
from yoin.forecasting.preprocessing.calendar.terms import Noise, Sample, Terms
from yoin.timeseries.calendars.day_rules import rule_days, rule_name
from yoin.timeseries.calendars.public_holidays import public_holidays
from yoin.timeseries.calendars.spans import Spans
from yoin.timeseries.calendars.user_events import Dates

ONLY = np.zeros(1, dtype=np.int64)
KINDS = {"days": ("D", 760, 0), "weeks": ("W-FRI", 190, 6), "months": ("MS", 100, 0)}


def days_of(times):
    return pd.DatetimeIndex(times).to_numpy("M8[D]").astype(np.int64)


def shape_of(almanac, first, stop):
    shapes = almanac.shapes
    return int(np.flatnonzero((shapes.firsts == first) & (shapes.stops == stop))[-1])


def window_of(kind, seed, own=0):
    """A wandering level with gaps, spikes, a horizon, and Easter with its run-up; and the almanac for it.

    The user has given `own` events that do nothing, of which the last fall after the rows.
    """
    freq, rows, lag = KINDS[kind]
    spans = Spans(days_of(pd.date_range("2017-03-01", periods=rows + 1, freq=freq)), int(kind == "months"), lag)
    firsts = np.linspace(spans.edges[1], spans.edges[-1] + 100, own).astype(np.int64)
    events = {str(first): Dates(first + np.arange(3), np.ones(3)) for first in firsts}
    almanac, random = almanac_of(spans, "US", [events]), np.random.default_rng(seed)
    easter = almanac.names.index("Easter")
    values = 0.03 * random.standard_normal(rows) + 0.01 * random.standard_normal(rows).cumsum()
    values[random.integers(rows, size=4)] += 0.6
    for event, shape, size in ((easter, shape_of(almanac, -14, 1), 1.0), (0, 0, -0.4)):
        values += size * reference.columns_by_time(almanac, event, shape, lag).sum(axis=0)
    is_seen = (random.random(rows) < 0.93) & (np.arange(rows) < 0.9 * rows)
    own_events = np.zeros((1, 2), dtype=np.int64)
    return almanac, Sample(np.array([0, rows]), values * is_seen, is_seen, ONLY, ONLY + lag, own_events), easter


def noise_of(residuals, sample):
    noise, pulls = Noise(ONLY.copy(), np.zeros(1)), np.zeros((2, len(residuals)))
    fit_noise(residuals, sample.is_seen, sample.offsets, ONLY, *noise, pulls, np.empty(16))
    return noise, pulls


def terms_of(listed):
    terms = Terms.none(1)
    terms.counts[0] = len(listed)
    tables = terms.events, terms.shapes, terms.thresholds, terms.prior_sizes, terms.prior_precisions
    for table, column in zip(tables, zip(*listed, strict=True), strict=False):
        table[0, : len(listed)] = column
    return terms


@pytest.mark.parametrize("kind", KINDS)
def test_the_noise_matches_its_twin(kind):
    _, sample, _ = window_of(kind, 0)
    noise, pulls = noise_of(sample.values, sample)
    model, scale, expected = reference.fit_noise(sample.values, sample.is_seen)
    assert (noise.models[0], noise.scales[0]) == (model, pytest.approx(scale))
    np.testing.assert_allclose(pulls, expected, atol=1e-12)
    assert not np.allclose(*pulls)


@pytest.mark.parametrize("robustly", [False, True])
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_the_regression_matches_its_twin(kind, seed, robustly):
    almanac, sample, easter = window_of(kind, seed)
    random, rows, count = np.random.default_rng(seed), len(sample.values), len(almanac.shapes.costs)
    listed = [
        (0, 0, 4.0, 0, 0),
        (0, 0, 4.5, 0, 0),  # the same again, which cannot enter
        (easter, 0, -1.0, 0.2, 50.0),  # forced in, with a prior
        *((easter, shape_of(almanac, *edges), 9.0, 0, 0) for edges in ((-21, 1), (-7, 1), (-14, 0), (-14, 1))),
        # Enough others for a second tile, with thresholds that a spike can reach.
        *(
            (event, int(random.integers(count)), 2 + random.random(), 0, 0)
            for event in random.integers(len(almanac.kinds), size=16)
        ),
    ]
    terms, noise = terms_of(listed), Noise(ONLY + 9, np.array([0.03]))
    fitted = Fitted(*np.zeros((3, rows)), np.zeros(1))
    regress(almanac, sample, ONLY + almanac.periods.background.shape[1], noise, terms, ONLY, fitted, robustly=robustly)
    expected = reference.regress(almanac, sample.values, sample.is_seen, sample.lags[0], 9, 0.03, listed, robustly)
    is_in = terms.variances[0, : len(listed)] > 0
    found = (table[0, : len(listed)] * is_in for table in (terms.sizes, terms.variances, terms.evidence))
    for ours, theirs in zip((*found, fitted.residuals, fitted.variances), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)
    assert 2 < is_in.sum() < len(listed) - 2


@pytest.mark.parametrize(("holds_easter", "own_events"), [(False, 0), (True, 0), (False, 25)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_screening_matches_its_twin(kind, holds_easter, own_events):
    almanac, sample, easter = window_of(kind, 1, own_events)
    noise, pulls = noise_of(sample.values, sample)
    held = [0, easter] * holds_easter
    terms = terms_of([(event, 0) for event in held])
    propose(almanac, sample, noise, pulls, terms, ONLY)
    arguments = sample.is_seen, sample.lags[0], noise.models[0], noise.scales[0], pulls, held
    expected = reference.propose(almanac, *arguments, tries=6 if kind == "months" else 4)
    found = np.array([terms.events[0], terms.shapes[0], terms.thresholds[0]]).T[len(held) : terms.counts[0]]
    np.testing.assert_allclose(found, expected)
    assert easter in found[:, 0]


@pytest.mark.parametrize(("row_days", "phase"), [(1, 0), (7, 0), (7, 4)])
def test_a_shapes_energy_is_that_of_its_innovations(row_days, phase):
    shapes = shapes_for(row_days)
    by_day = np.pad(shapes.profile(np.arange(len(shapes.costs))), [(0, 0), (phase, 300 * row_days - 57 - phase)])
    rows = by_day.reshape(len(by_day), 300, row_days).mean(axis=2).T
    for model in (0, 6, 15):
        energies = (reference.innovations(rows, np.ones(300), model) ** 2).sum(axis=0)
        np.testing.assert_allclose(shapes.energies[model, phase], energies, rtol=1e-6)


@given(st.floats(0, 200), st.floats(1, 40))
def test_belief_rises_from_its_threshold_without_a_jump(evidence, threshold):
    low, high = belief(np.array([evidence, evidence + 0.01]), np.array(threshold))
    assert 0 <= low <= high <= min(low + 0.011, 1)
    assert low == 0 or evidence > threshold


def test_a_rule_falls_on_the_days_that_its_name_says():
    rules = rule_days(*days_of(["2023-01-01", "2025-01-01"]), False)
    days = {
        rule_name(rule): rules.days[rules.offsets[rule] : rules.offsets[rule + 1]] for rule in range(len(rules.oddness))
    }
    for name, dates in {
        "29 February": ["2024-02-29"],
        "the day after the first Monday of November": ["2023-11-07", "2024-11-05"],
        "the last Monday of May": ["2023-05-29", "2024-05-27"],
        "39 day(s) after Easter": ["2023-05-18", "2024-05-09"],
    }.items():
        np.testing.assert_array_equal(days[name], days_of(dates))


@pytest.mark.parametrize(
    ("country", "name", "first", "days_off"),
    [
        ("US", "Independence Day", "2026-07-04", 2),
        ("AE", "Eid al-Fitr", "2027-03-09", 3),
        ("KR", "Chuseok", "2025-10-06", 3),
    ],
)
def test_a_holiday_has_one_first_day_and_all_its_days_off(country, name, first, days_off):
    holiday = public_holidays(country, int(first[:4]), int(first[:4]))[name]
    assert (holiday.first_days.tolist(), len(holiday.days_off)) == (days_of([first]).tolist(), days_off)
