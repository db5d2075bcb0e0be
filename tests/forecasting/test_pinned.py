"""The outputs for a varied set of tables, so that a change of design is seen to change no number.

When the method is meant to change, raise `METHOD`, and run this file as a script to pin them again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import yoin
from yoin import Forecaster

PINNED = Path(__file__).with_name("pinned.npz")
DAYS = pd.date_range("2021-01-04", periods=800)
MONTHS = pd.date_range("2015-01-01", periods=90, freq="MS")


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def months():
    return Forecaster().fit(pd.Series((100 + np.arange(90)) * (1 + 0.2 * np.sin(MONTHS.month)) + noise(90), MONTHS))


def too_short_for_a_backtest():
    return Forecaster(horizon=4).fit([3, 5, 4, 8, 9, 7, 12])


def days_with_holidays_gaps_and_a_late_jump():
    values = (100 + 20 * (DAYS.day_of_week > 4) + 3 * noise(800)) * np.where(DAYS.day == 15, 1.5, 1)
    values[[100, 400, 401]], values[600], values[-2:] = np.nan, 900, 200
    return Forecaster(holidays="US", ignore=[("2021-06", "2021-06")]).fit(pd.Series(values, DAYS))


def hours_as_the_clocks_change():
    hours = pd.date_range("2024-03-01", "2024-10-26 20:00", freq="h", tz="Europe/Berlin")
    return Forecaster().fit(pd.Series(10 + 90 * (hours.hour // 8 == 1) + noise(len(hours)), hours))


def shops_with_promotions_and_totals():
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([["north", "south"], ["nuts", "tea"], DAYS[:200]], names=["shop", "item", "day"])
    table = keys.to_frame(index=False).assign(deal=1.0 * (rng.random(800) < 0.15))
    sold = rng.poisson(np.repeat([40, 0.4, 90, 10], 200) * (1 + table["deal"]) * (table["day"].dt.day_of_week < 6))
    table["sold"] = np.where(table["day"] < DAYS[190], sold, np.nan)
    return Forecaster(totals=True).fit(table, id=["shop", "item"], inputs="deal")


def spare_parts():
    return Forecaster().fit(pd.DataFrame(np.random.default_rng(0).poisson(0.5, (50, 20)), MONTHS[:50]))


def a_leading_column():
    visits = 1000 + 100 * noise(203)
    table = pd.DataFrame({"day": DAYS[:200], "sales": visits[:200] / 10 + noise(200, 1), "visits": visits[3:]})
    return Forecaster(horizon=3).fit(table, observed="visits")


def a_bounded_walk_without_reservoirs():
    return Forecaster(horizon=30, bounds=(-20, 0), reservoir=False).fit(noise(300).cumsum().clip(-20, 0))


def chaos():
    return Forecaster(horizon=10).fit(yoin.datasets.mackey_glass(400, dt=6))


CASES = [
    months,
    too_short_for_a_backtest,
    days_with_holidays_gaps_and_a_late_jump,
    hours_as_the_clocks_change,
    shops_with_promotions_and_totals,
    spare_parts,
    a_leading_column,
    a_bounded_walk_without_reservoirs,
    chaos,
]


def outputs(case):
    model = case()
    tables = {
        "forecast": model.forecast()[["forecast", "lower", "upper"]],
        "backtest": model.backtest_[["actual", "forecast"]][::7],
        "components": model.components().drop(columns=["series", "time"], errors="ignore")[::-37],
    }
    return {f"{case.__name__}.{name}": table.to_numpy(np.float32) for name, table in tables.items()}


@pytest.mark.parametrize("case", CASES)
def test_the_outputs_are_those_that_were_pinned(case):
    with np.load(PINNED) as pinned:
        for name, found in outputs(case).items():
            np.testing.assert_allclose(found, pinned[name], rtol=1e-4, atol=1e-4, err_msg=name)


if __name__ == "__main__":
    np.savez_compressed(PINNED, **{name: found for case in CASES for name, found in outputs(case).items()})
