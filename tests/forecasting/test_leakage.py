"""No row after an origin reaches its forecast, whatever the preparation makes of the series."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from yoin import Forecaster

ROWS = np.arange(260)
DAYS = pd.date_range("2023-01-02", periods=len(ROWS))
PRICES = np.random.default_rng(1).uniform(7, 10, len(ROWS))
RATES = {
    "a launch": 60.0 * (ROWS > 90),
    "stock-outs": 60.0 * (ROWS % 45 > 5),
    "an end": 60.0 * (ROWS < 205),
    "closed days": 60.0 * (ROWS % 7 < 6),
    "spikes, and a new level": 60.0 * (1 + 4 * (ROWS % 31 == 0) + 2 * (ROWS > 200)),
    "rare demand, with a bulk order": 0.4 + 900.0 * (ROWS == 190),
    "a price": 60 * (PRICES / 10) ** -2.5,
    "a running total": np.full(len(ROWS), 5.0),
}


@pytest.mark.parametrize("kind", RATES)
@pytest.mark.parametrize("place", [2, 6])
def test_later_rows_change_no_earlier_forecast(kind, place):
    sales = pd.Series(1.0 * np.random.default_rng(0).poisson(RATES[kind]), DAYS)
    sales = sales.cumsum() if kind == "a running total" else sales
    prices = PRICES if kind == "a price" else None
    before = Forecaster().fit(sales, prices).backtest_
    origin = before["origin"].unique()[place]
    after = Forecaster().fit(sales.where(origin >= DAYS, 1 + 90 * (ROWS % 5)), prices).backtest_
    early = (table[table["origin"] <= origin].drop(columns="actual") for table in (after, before))
    assert_frame_equal(*early, rtol=1e-9)
