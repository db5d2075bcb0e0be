"""The events that a table's series have in common."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from yoin import Forecaster
from yoin.forecasting.preprocessing.calendar import common

WEEKS = pd.date_range("2021-01-08", periods=125, freq="7D")


def stores(seed):
    """Twelve, with a strong December and a faint payday, and with weeks that are good or bad for all of them."""
    random = np.random.default_rng(seed)
    december = np.where(WEEKS.month == 12, 0.02 * WEEKS.day * (WEEKS.day < 26), 0)
    shared = december + 0.04 * (WEEKS.day <= 10) + 0.03 * random.standard_normal(len(WEEKS))
    return pd.DataFrame(1000 * np.exp(shared[:, None] + 0.02 * random.standard_normal((len(WEEKS), 12))), WEEKS)


def largest_move(table, lengths):
    """Of the table's mean forecast, as a share, when a row is added."""
    forecasts = (Forecaster(horizon=13).fit(table[:rows]).forecast() for rows in lengths)
    means = (forecast.groupby("time")["forecast"].mean() for forecast in forecasts)
    return max((later / earlier - 1).abs().max() for earlier, later in pairwise(means))


def test_one_more_row_moves_a_tables_events_less_than_it_would_a_single_search(monkeypatch):
    steady = np.mean([largest_move(stores(seed), range(105, 117)) for seed in range(3)])
    monkeypatch.setattr(common, "_SEARCHES", 1)
    assert steady < 0.8 * np.mean([largest_move(stores(seed), range(105, 117)) for seed in range(3)])


def test_an_event_that_first_fell_in_the_last_row_keeps_its_size():
    table = stores(0)[:120]
    table.iloc[-1] *= 2
    events = pd.DataFrame({"name": "fair", "date": WEEKS[[119, 122]] - pd.Timedelta(days=6), "end": WEEKS[[119, 122]]})
    means = Forecaster(horizon=4, events=events).fit(table).forecast().groupby("time")["forecast"].mean()
    assert means[WEEKS[122]] / means[WEEKS[121]] == pytest.approx(2, rel=0.15)


def test_wild_rows_do_not_widen_the_days_of_a_small_event():
    days, random = pd.date_range("2022-01-01", periods=760), np.random.default_rng(0)
    is_payday = days.day <= 3
    sales = 100 * (1 + 0.1 * is_payday[:, None]) * np.exp(0.08 * random.standard_normal((len(days), 20)))
    sales[random.random(sales.shape) < 0.02] = 3
    table = Forecaster(horizon=40).fit(pd.DataFrame(sales, days)).forecast()
    widths = ((table["upper"] - table["lower"]) / table["forecast"]).groupby(table["time"].dt.day <= 3).mean()
    assert widths[True] < 1.25 * widths[False]
