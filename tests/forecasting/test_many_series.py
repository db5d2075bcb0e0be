import os
import signal
import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

from yoin import Forecaster, YoinError
from yoin._base.workers import workers
from yoin.timeseries.panel import panel

VALUES = 50 + np.random.default_rng(0).standard_normal((400, 60)).cumsum(axis=1)
LONG = pd.DataFrame(
    {
        "unique_id": np.repeat([f"s{number}" for number in range(400)], 60),
        "ds": np.tile(pd.date_range("2015-01-01", periods=60, freq="MS"), 400),
        "y": VALUES.ravel(),
    }
)


@pytest.fixture(scope="module")
def serial():
    return Forecaster().fit(LONG).forecast()


def test_the_order_of_the_rows_changes_no_bit(serial):
    table = Forecaster().fit(LONG[::-1]).forecast().set_index(["series", "time"])
    assert_frame_equal(table.sort_index(), serial.set_index(["series", "time"]).sort_index(), check_exact=True)


def test_no_series_reaches_the_backtest_of_another():
    few = LONG[:600]
    changed = few.assign(y=few["y"].where(few["unique_id"] == "s7", few["y"] * (1 + few.index % 5)))
    before, after = (Forecaster().fit(table).backtest_.query("series == 's7'") for table in (few, changed))
    assert len(before)
    assert_frame_equal(after, before, rtol=1e-9)


def test_a_table_learns_what_its_series_have_in_common():
    """All grow ever faster, which no one series of so few rows would be trusted to go on doing."""
    shocks = np.random.default_rng(0).standard_normal((26, 600))
    values = 100 + np.cumsum(0.4 + 0.1 * np.arange(26)[:, None] + shocks, axis=0)
    together = Forecaster(horizon=4).fit(values[:22]).forecast()["forecast"].to_numpy().reshape(-1, 4)[:60]
    alone = [Forecaster(horizon=4).fit(series).forecast()["forecast"] for series in values[:22, :60].T]
    assert np.abs(together - values[22:, :60].T).mean() < 0.95 * np.abs(np.array(alone) - values[22:, :60].T).mean()


def test_a_series_of_three_values_takes_the_season_of_the_others():
    season = 1 + 0.4 * np.sin(2 * np.pi * np.arange(72) / 12)
    table = LONG[:1200].assign(y=LONG["y"][:1200] * np.tile(season[:60], 20))
    new = pd.DataFrame({"unique_id": "new", "ds": table["ds"][57:60], "y": 10 * season[57:60]})
    forecast = Forecaster().fit(pd.concat([table, new])).forecast().query("series == 'new'")["forecast"]
    np.testing.assert_allclose(forecast, 10 * season[60:], rtol=0.12)


def test_series_of_different_calendars_share_a_table():
    days = pd.date_range("2020-01-01", periods=100)
    daily = pd.DataFrame({"unique_id": "daily", "ds": days, "y": 5.0 + days.day_of_week})
    table = Forecaster().fit(pd.concat([LONG[:240], daily])).forecast().groupby("series")
    assert table.size().to_dict() == {"daily": 14, "s0": 12, "s1": 12, "s2": 12, "s3": 12}
    own = table.get_group("daily")
    np.testing.assert_allclose(own["forecast"], 5 + own["time"].dt.day_of_week)


def test_workers_change_no_bit(serial):
    assert_frame_equal(Forecaster(n_jobs=2).fit(LONG).forecast(), serial, check_exact=True)


def test_a_series_that_fails_is_named_and_the_others_go_on():
    model = Forecaster().fit(pd.concat([LONG[:120], LONG[120:130].assign(y=np.inf)]))
    assert "not a finite number" in model.failures_["s2"]
    with pytest.warns(UserWarning, match="'s2'"):
        assert set(model.forecast()["series"]) == {"s0", "s1"}


def test_a_cluster_gives_the_same_bits_though_a_worker_is_killed(serial):
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        processes, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while not killed and time.monotonic() < deadline:
                for address, tasks in client.processing().items():
                    if tasks and not killed:
                        os.kill(processes[address], signal.SIGKILL)
                        killed.append(address)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        table = Forecaster(scheduler=cluster.scheduler_address).fit(LONG).forecast()
        killer.join()
    assert killed
    assert_frame_equal(table, serial, check_exact=True)


def test_a_worker_that_is_killed_gets_a_remedy():
    with pytest.raises(RuntimeError, match="use fewer jobs"), workers(2, None) as run:
        list(run(os._exit, [(1,), (1,)]))


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_joblibs_other_back_ends_work(serial, backend):
    with joblib.parallel_config(backend):
        assert_frame_equal(Forecaster(n_jobs=2).fit(LONG).forecast(), serial, check_exact=True)


@pytest.mark.parametrize("kind", [ValueError, RuntimeError])
def test_a_bug_of_ours_is_not_filed_as_a_fault_of_the_data(monkeypatch, kind):
    original, calls = panel.regular_series, iter([True])

    def buggy(*arguments):
        if next(calls):
            raise kind("a bug")
        return original(*arguments)

    monkeypatch.setattr(panel, "regular_series", buggy)
    with pytest.raises(kind, match="a bug") as caught:
        Forecaster().fit(LONG[:180])
    assert not isinstance(caught.value, YoinError)
