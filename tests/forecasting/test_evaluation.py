"""Each window of an evaluation is what a user gets by cutting the table and fitting it."""

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sales import DAYS, MONTHS, monthly, shops
from sklearn.base import clone

import yoin
from yoin.timeseries import intake

NUMBERS = ["forecast", "lower", "upper", "q0.5"]


def assert_as_separate_fits(evaluation, fit_until, cumulative=False):
    keys = [name for name in ("series", "time") if name in evaluation.table]
    for cutoff, rows in evaluation.table.groupby("cutoff"):
        separate = fit_until(cutoff).results(quantiles=0.5, cumulative=cumulative).table().set_index(keys)
        assert_array_equal(rows[NUMBERS], separate.loc[rows.set_index(keys).index, NUMBERS])


def cut(table, cutoff):
    return table[table["date"] <= cutoff]


def test_the_table_of_one_series():
    series, model = monthly(120), yoin.Forecaster(horizon=6)
    evaluation = yoin.evaluate(model, series, windows=3)
    table = evaluation.table
    assert list(table) == ["cutoff", "time", "step", *NUMBERS, "actual", "naive", "seasonal_naive"]
    assert table["cutoff"].unique().tolist() == series.index[[-19, -13, -7]].tolist()
    assert table["step"].tolist() == [1, 2, 3, 4, 5, 6] * 3
    assert_array_equal(table["actual"], series[-18:])
    assert_array_equal(table["naive"], series[table["cutoff"]])
    assert_array_equal(table["seasonal_naive"], series[-30:-12])
    assert not hasattr(model, "fitted_")
    assert_as_separate_fits(evaluation, lambda cutoff: clone(model).fit(series[:cutoff]))


def test_later_values_change_no_forecast_and_no_baseline():
    table, model = shops(), yoin.Forecaster(horizon=7, totals=True)
    other = table.assign(units=table["units"].where(table["date"] <= DAYS[150], 1000 - table["units"]))
    first, second = (
        yoin.evaluate(model, each, DAYS[150], id=["shop", "item"], target="units").table for each in (table, other)
    )
    assert_frame_equal(first.drop(columns="actual"), second.drop(columns="actual"))


@pytest.mark.parametrize("totals", [False, True])
def test_inputs_come_from_the_table_and_observed_columns_stay_hidden(totals):
    table = shops()
    table["weather"] = np.where(table["date"] > DAYS[-3], "hail", np.where(table["date"].dt.day % 3, "dry", "rain"))
    table["visits"] = table.groupby(["shop", "item"])["units"].shift(-1)
    names = {"id": ["shop", "item"], "target": "units", "inputs": ["promotion", "weather"], "observed": "visits"}
    model = yoin.Forecaster(horizon=7, holidays="US", ignore=[("2023-02", "2023-02")], totals=totals)

    def fit_until(cutoff):
        rows = cut(table, cutoff + pd.Timedelta(days=7)).astype({"units": float})
        rows.loc[rows["date"] > cutoff, ["units", "visits"]] = np.nan
        return clone(model).fit(rows, **names)

    evaluation = yoin.evaluate(model, table, windows=2, **names)
    assert len(evaluation.table) == 14 * (9 if totals else 4)
    assert_as_separate_fits(evaluation, fit_until)


def test_inputs_as_x_and_future_rows_that_set_the_horizon():
    series = monthly(70)
    price = pd.Series(np.cos(np.arange(70) ** 2), series.index, name="price")
    evaluation = yoin.evaluate(
        yoin.Forecaster(), (series + 9 * price).mask(series.index > MONTHS[66]), X=price.to_frame()
    )
    assert evaluation.table["step"].max() == 3
    assert evaluation.table["time"].max() == MONTHS[66]
    assert evaluation.results().table()["time"].tolist() == MONTHS[67:70].tolist()


@pytest.mark.parametrize("totals", [False, True])
def test_a_series_that_ends_within_a_window_is_tested_until_then_despite_its_inputs(totals):
    table = shops()
    table = table[(table["shop"] + table["item"] != "northnuts") | (table["date"] <= DAYS[-5])]
    model = yoin.Forecaster(horizon=7, totals=totals)
    rows = yoin.evaluate(model, table, windows=1, id=["shop", "item"], target="units", inputs="promotion").table
    assert (rows["series"] == "north/nuts").sum() == (7 if totals else 3)


def test_series_that_start_late_end_early_or_fail():
    spans = {"a": (0, 90), "b": (0, 90), "c": (5, 90), "late": (76, 90), "early": (0, 74), "gone": (0, 40)}
    parts = [
        monthly(90, seed)[slice(*span)].reset_index().assign(shop=name)
        for seed, (name, span) in enumerate(spans.items())
    ]
    table, model = pd.concat([*parts, parts[0][:2].assign(shop="new", sales=np.inf)]), yoin.Forecaster(horizon=6)
    evaluation = yoin.evaluate(model, table, windows=3, id="shop")
    counts = evaluation.table.groupby("series", sort=False).size()
    assert counts.to_dict() == {"a": 18, "b": 18, "c": 18, "late": 12, "early": 2}
    assert list(evaluation.failures) == ["new"]
    assert evaluation.skipped[["cutoff", "series"]].to_numpy().tolist() == [[MONTHS[71], "late"]]
    assert evaluation.skipped["cause"].str.contains("not yet started").all()
    assert "1 series had nothing to score in any window: gone." in evaluation.notes
    assert_as_separate_fits(evaluation, lambda cutoff: clone(model).fit(cut(table, cutoff), id="shop"))


def test_a_series_that_fails_only_later_is_in_no_total():
    table = shops().astype({"units": object})
    table.loc[len(table) - 1, "units"] = "many"
    evaluation = yoin.evaluate(yoin.Forecaster(horizon=7, totals=True), table, id=["shop", "item"], target="units")
    assert list(evaluation.failures) == ["south/tea"]
    wide = evaluation.table.pivot(index="time", columns="series", values=["forecast", "actual"])
    for name in ("forecast", "actual"):
        assert_allclose(wide[name]["*/*"], wide[name][["north/nuts", "north/tea", "south/nuts"]].sum(axis=1))


@pytest.mark.parametrize(("count", "are_apart"), [(3, False), (8, True)])
def test_series_that_end_at_different_times_are_each_tested_at_their_own_end(count, are_apart):
    table = pd.concat([monthly(40 + 7 * shop, shop).reset_index().assign(shop=shop) for shop in range(count)])
    model = yoin.Forecaster(horizon=4)
    evaluation = yoin.evaluate(model, table, windows=1, id="shop")
    assert_array_equal(evaluation.table["time"], table.groupby("shop").tail(4)["date"])

    def fit_until(cutoff):
        shop = evaluation.table.loc[evaluation.table["cutoff"] == cutoff, "series"].iloc[0]
        return clone(model).fit(cut(table[table["shop"] == shop] if are_apart else table, cutoff), id="shop")

    assert_as_separate_fits(evaluation, fit_until)


def test_transactions_are_cut_at_the_end_of_a_period():
    random = np.random.default_rng(0)
    times = DAYS[1] + pd.to_timedelta(random.uniform(0, 196, 6000), "D").round("s")
    table = pd.DataFrame({"date": times, "shop": random.choice(["a", "b"], 6000), "paid": random.gamma(2, 5, 6000)})
    model = yoin.Forecaster(horizon=3, freq="W", aggregate="sum")
    evaluation = yoin.evaluate(model, table, windows=2, id="shop")
    weeks = table.groupby(["shop", table["date"].dt.to_period("W").dt.start_time])["paid"].sum()
    assert_allclose(evaluation.table["actual"], weeks[evaluation.table.set_index(["series", "time"]).index])
    week = pd.Timedelta(days=7)
    assert_as_separate_fits(
        evaluation, lambda cutoff: clone(model).fit(table[table["date"] < cutoff + week], id="shop")
    )
    # Its label and its last day both mean the whole week from 5 June. A day within the next does not mean that one.
    for cutoff in ("2023-06-05", "2023-06-11", "2023-06-14"):
        assert yoin.evaluate(model, table, cutoff, id="shop").table["cutoff"][0] == pd.Timestamp("2023-06-05")


@pytest.mark.parametrize("is_named", [True, False])
def test_hours_across_a_change_of_the_clocks(is_named):
    times = pd.date_range("2023-10-10", "2023-10-30 23:00", freq="h", tz="Europe/Madrid")
    table = pd.DataFrame({"date": times, "load": 50 + 9 * np.sin(times.hour / 4) + np.sin(np.arange(len(times)) ** 2)})
    written = table if is_named else table.assign(date=[time.isoformat() for time in times])
    model = yoin.Forecaster(horizon=24)
    evaluation = yoin.evaluate(model, written, ["2023-10-28", "2023-10-29T23:00", "2023-10-27T22:00Z"])
    cutoffs = pd.to_datetime(["2023-10-27 22:00", "2023-10-28 21:00", "2023-10-29 22:00"], utc=True)
    assert evaluation.table["cutoff"].unique().tolist() == cutoffs.tolist()
    for cutoff, rows in evaluation.table.groupby("cutoff"):
        assert_array_equal(rows["actual"], table["load"][times > cutoff][:24])
        assert_array_equal(rows["forecast"], clone(model).fit(written[times <= cutoff]).forecast()["forecast"])


def test_a_wide_table_and_several_targets():
    model = yoin.Forecaster(horizon=4)
    frame = pd.DataFrame({"nuts": monthly(60), "tea": monthly(60, 1)})
    assert_as_separate_fits(yoin.evaluate(model, frame, windows=2), lambda cutoff: clone(model).fit(frame[:cutoff]))
    wide = frame.set_axis(frame.index.strftime("%Y-%m")).T.rename_axis(index="item", columns=None).reset_index()
    assert_as_separate_fits(
        yoin.evaluate(model, wide, windows=2), lambda cutoff: clone(model).fit(wide.loc[:, : f"{cutoff:%Y-%m}"])
    )


def test_rows_without_dates_take_the_season_that_was_found():
    values, model = monthly(100).to_numpy(), yoin.Forecaster(horizon=5)
    evaluation = yoin.evaluate(model, values, [90, 80])
    assert_array_equal(evaluation.table["time"], [*range(81, 86), *range(91, 96)])
    assert_array_equal(evaluation.table["seasonal_naive"], values[evaluation.table["time"] - 13])
    assert_as_separate_fits(evaluation, lambda cutoff: clone(model).fit(values[:cutoff]))


def test_the_backtest_has_the_same_baselines_and_mase_keeps_the_calendars_season():
    series = pd.Series(50 + 10 * np.sin(np.arange(200) * np.pi / 5) + np.random.default_rng(0).normal(0, 1, 200), DAYS)
    model = yoin.Forecaster(horizon=12)
    backtest = model.fit(series).backtest_
    evaluation = yoin.evaluate(model, series, backtest["origin"].unique()[-3:])
    rows = evaluation.table
    assert_array_equal(rows[["naive", "seasonal_naive"]], backtest[["naive", "seasonal_naive"]][-len(rows) :])
    assert_array_equal(rows["seasonal_naive"][:10], series.shift(10)[rows["time"][:10]])
    scales = [series[:cutoff].diff(7).abs().mean() for cutoff in rows["cutoff"]]
    assert evaluation.scores["mase"]["yoin"] == pytest.approx(((rows["q0.5"] - rows["actual"]).abs() / scales).mean())


def test_gaps_and_ignored_stretches_are_not_scored():
    series = monthly(80)
    series.iloc[[62, 73, 76]] = np.nan
    evaluation = yoin.evaluate(yoin.Forecaster(horizon=6, ignore=[(MONTHS[78].date(),) * 2]), series, windows=1)
    assert evaluation.table["step"].tolist() == [1, 2, 4]
    assert (evaluation.table["naive"] == series.iloc[72]).all()
    assert evaluation.table["seasonal_naive"][0] == series.iloc[50]


def test_a_cutoff_with_no_outcome_is_named():
    series = monthly(60).mask(np.isin(np.arange(60), range(30, 40)))
    evaluation = yoin.evaluate(yoin.Forecaster(horizon=3), series, ["2012-06", "2014-01"])
    assert evaluation.notes == ["There is nothing to score after 2012-06-01."]


def test_running_totals():
    series, model = monthly(80), yoin.Forecaster(horizon=6)
    evaluation = yoin.evaluate(model, series, windows=2, cumulative=True)
    assert_allclose(evaluation.table["actual"][6:], series[-6:].cumsum())
    errors = (evaluation.table["q0.5"] - evaluation.table["actual"]).abs() / evaluation.table["step"]
    mase = evaluation.scores_by("cutoff")["mase"][MONTHS[73], "yoin"]
    assert mase == pytest.approx(errors[6:].mean() / series[:-6].diff(12).abs().mean())
    assert_allclose(evaluation.table["naive"][6:], series.iloc[-7] * np.arange(1, 7))
    assert_as_separate_fits(evaluation, lambda cutoff: clone(model).fit(series[:cutoff]), cumulative=True)


def test_scores_follow_their_definitions():
    table = shops().assign(units=lambda rows: np.random.default_rng(0).poisson(0.4, len(rows)))
    model = yoin.Forecaster(horizon=7, totals=True, level=[50, 80])
    evaluation = yoin.evaluate(model, table, windows=2, id=["shop", "item"], target="units")
    rows = evaluation.table[~evaluation.table["series"].str.contains("*", regex=False)]
    assert (rows["forecast"] != rows["q0.5"]).any()
    past = table.set_index([table["shop"] + "/" + table["item"], "date"])["units"]
    scales = [
        past[name][:cutoff].diff(7).abs().mean() for name, cutoff in zip(rows["series"], rows["cutoff"], strict=True)
    ]
    actual, errors = rows["actual"], rows["forecast"] - rows["actual"]
    ends = {0.25: "lower_50", 0.75: "upper_50", 0.1: "lower_80", 0.9: "upper_80"}
    peaks = rows.sort_values("forecast", ascending=False, kind="stable").groupby("series").head(3)
    expected = {
        "rows": 56,
        "mae": (rows["q0.5"] - actual).abs().mean(),
        "rmse": np.sqrt((errors**2).mean()),
        "wape": (rows["q0.5"] - actual).abs().sum() / actual.sum(),
        "mase": ((rows["q0.5"] - actual).abs() / scales).mean(),
        "bias": errors.mean(),
        "relative_bias": errors.sum() / actual.sum(),
        "pinball": np.mean([(actual - rows[end]) * (tau - (actual < rows[end])) for tau, end in ends.items()]),
        "coverage_50": actual.between(rows["lower_50"], rows["upper_50"]).mean(),
        "coverage_80": actual.between(rows["lower_80"], rows["upper_80"]).mean(),
        "peak_coverage_50": peaks["actual"].between(peaks["lower_50"], peaks["upper_50"]).mean(),
        "peak_coverage_80": peaks["actual"].between(peaks["lower_80"], peaks["upper_80"]).mean(),
    }
    assert evaluation.scores.loc["yoin"].to_dict() == pytest.approx(expected)
    by_step, by_both = evaluation.scores_by("step"), evaluation.scores_by("series", "cutoff")
    assert_allclose(by_step["bias"].xs("yoin", level="method"), errors.groupby(rows["step"]).mean())
    assert len(by_both) == 9 * 2 * 3
    own = evaluation.table[(evaluation.table["series"] == "*/*") & (evaluation.table["cutoff"] == DAYS[-8])]
    assert by_both["bias"]["*/*", DAYS[-8], "naive"] == pytest.approx((own["naive"] - own["actual"]).mean())


def test_undefined_scores_are_nan():
    scores = yoin.evaluate(yoin.Forecaster(horizon=3), np.zeros(30), windows=2).scores.loc["yoin"]
    assert scores["mae"] == scores["rmse"] == 0
    assert scores[["wape", "mase", "relative_bias"]].isna().all()


@settings(max_examples=15)
@given(st.integers(8, 60), st.integers(1, 5), st.integers(1, 4), st.none() | st.integers(1, 9))
def test_windows_are_evenly_spaced_and_the_last_ends_with_the_table(length, horizon, windows, step):
    values = monthly(length).to_numpy()
    table = yoin.evaluate(yoin.Forecaster(horizon=horizon, reservoir=False), values, None, windows, step).table
    cutoffs = table["cutoff"].unique()
    assert cutoffs[-1] == length - horizon
    assert len(table) == horizon * len(cutoffs)
    assert len(cutoffs) == windows or cutoffs[0] - (step or 1) < 3
    assert len(set(np.diff(cutoffs)) | ({step} - {None})) <= 1
    assert_array_equal(table["actual"], values[table["time"] - 1])


def test_the_table_is_parsed_once(monkeypatch):
    calls, parse = [], intake.parse_table
    monkeypatch.setattr(intake, "parse_table", lambda *given: calls.append(given) or parse(*given))
    yoin.evaluate(yoin.Forecaster(horizon=3), monthly(40)).results()
    assert len(calls) == 1


def test_workers_and_a_cluster_change_no_bit():
    series = monthly(50)
    alone = yoin.evaluate(yoin.Forecaster(horizon=3), series, windows=2).table
    assert_frame_equal(yoin.evaluate(yoin.Forecaster(horizon=3, n_jobs=2), series, windows=2).table, alone)
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        model = yoin.Forecaster(horizon=3, scheduler=cluster.scheduler_address)
        assert_frame_equal(yoin.evaluate(model, series, windows=2).table, alone)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cutoffs": "2031"}, "give a time from 2010-03-01 to 2013-03-01"),
        ({"cutoffs": "2010-01"}, "nothing to learn from"),
        ({"cutoffs": "01/02/2012"}, "is not a time"),
        ({"cutoffs": "2012-13"}, "is not a time"),
        ({"windows": 0}, "windows=0"),
        ({"step": 1.5}, "step=1.5"),
        ({"model": yoin.Forecaster(horizon=39)}, "too few to hold back 39"),
        ({"model": "auto"}, "needs a Forecaster"),
        ({"table": np.arange(40.0), "cutoffs": "2012-01"}, "give a number"),
        ({"table": np.arange(40.0), "model": yoin.Forecaster(holidays="US")}, "needs a column of dates"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(yoin.InputError, match=message):
        yoin.evaluate(**{"model": yoin.Forecaster(horizon=3), "table": monthly(40)} | arguments)
