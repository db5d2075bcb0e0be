"""What the report says, read without a browser."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pages import read
from sales import DAYS, MONTHS, monthly, panel, shops

import yoin
from yoin.forecasting.results import wording
from yoin.report import content


def test_it_leads_with_the_total_its_range_and_its_errors():
    table = shops()
    model = yoin.Forecaster(horizon=7, totals=True).fit(table, id=["shop", "item"], target="units")
    words, data = read(model.results())
    last = model.forecast(cumulative=True).iloc[-1]
    low, expected, high = (wording.amount(last[name]) for name in ("lower", "forecast", "upper"))
    assert f"Expect about {expected} over the next 7 days That is from 20 July 2023 to 26 July 2023." in words
    assert f"There is a 90% chance that it lies between {low} and {high}." in words
    tests = model.backtest_.assign(error=lambda rows: (rows["q0.5"] - rows["actual"]).abs())
    sums = tests.groupby(tests["series"].str.count(r"\*"))[["error", "actual"]].sum()
    shares = [wording.percent(share) for share in sums["error"] / sums["actual"]]
    assert f"the total was off by {shares[2]} on a typical day" in words
    assert f"The single series were off by {shares[0]} on a typical day" in words
    [row] = [row for row in data["rows"] if row["name"] == "*/*"]
    assert row["change"] == pytest.approx(
        last["forecast"] / table.groupby("date")["units"].sum()[-7:].sum() - 1, rel=0.01
    )


def test_the_charts_hold_the_forecast_and_parts_that_add_up():
    series = monthly(100) * 1e-5
    results = yoin.Forecaster().fit(series).results()
    words, data = read(results)
    [chart], [row], table = data["charts"], data["rows"], results.table()
    unit = 10.0 ** -chart["decimals"]
    assert unit < 0.01 * series.diff().abs().mean()
    assert data["axes"][0][-112:] == MONTHS[:112].strftime("%Y-%m-%d").tolist()
    assert_allclose(unit * np.array(chart["forecast"]).T, table[["forecast", "lower", "upper"]], atol=unit)
    assert_allclose(
        unit * np.sum([part for _, part in chart["parts"]], axis=0), [*series, *table["forecast"]], atol=3 * unit
    )
    assert f"{wording.percent(table['forecast'].sum() / series[-12:].sum() - 1)} above the same time a year" in words
    assert f"Expect about {wording.amount(table['forecast'].sum(), np.ptp([row['low'], row['high']]) / 2)} " in words


def test_failed_and_flagged_series_come_first_then_the_worst_and_last_those_that_ended_long_ago():
    table = pd.concat(
        [panel(["ended"], 40), panel("abcd"), panel(["short"])[-6:], panel(["new"])[-1:].assign(sales="?")]
    )
    words, data = read(yoin.Forecaster(horizon=4).fit(table, id="shop", target="sales").results())
    *rows, ended, total = data["rows"]
    assert [(row["name"], row["flags"]) for row in rows[:2]] == [("new", ["failed"]), ("short", ["not tested"])]
    assert [row["error"] for row in rows[2:]] == sorted((row["error"] for row in rows[2:]), reverse=True)
    assert (ended["name"], ended["flags"], ended["ended"]) == ("ended", ["ended"], "April 2013")
    assert "expected" not in ended
    assert total["expected"] == pytest.approx(sum(row["expected"] for row in rows[1:]))
    assert "2 of the 7 series could use a look" in words


def test_a_series_that_has_ended_does_not_lead_the_page():
    words, _ = read(yoin.Forecaster().fit(pd.DataFrame({"old": 9 * monthly(20), "new": monthly(60)})).results())
    assert "new: Expect" in words


def test_temperatures_are_averaged_over_time_and_over_cities():
    noise = np.random.default_rng(0).normal(0, 2, (200, 3))
    wide = pd.DataFrame(noise + np.array([12, 18, 24]), DAYS.rename("date"), ["Oslo", "Rome", "Cairo"])
    for name, decimals in (("temperature", 0), ("value", 1)):
        table = wide.round(decimals).melt(var_name="city", value_name=name, ignore_index=False).reset_index()
        results = yoin.Forecaster().fit(table, id="city").results()
        words, data = read(results)
        assert f"Expect an average of about {wording.amount(results.table()['forecast'].mean())} over" in words
        assert "Average of 3 series" in words
        assert data["rows"][-1]["errorShare"] < 0.1


def test_a_running_total_is_not_summed_again():
    assert "Expect an average of" in read(yoin.Forecaster().fit(monthly(40).round().cumsum()).results())[0]


def test_pooled_scores_of_several_targets_stand_under_no_ones_name():
    frame = pd.DataFrame({"units": monthly(60), "revenue": 1000 * monthly(60, 1)})
    evaluation = yoin.evaluate(yoin.Forecaster(horizon=3), frame, windows=2)
    words, share = read(evaluation)[0], evaluation.scores_by("series")["wape"][:, "yoin"].mean()
    assert f"the 2 series (each by its own size) were off by {wording.percent(share)} in a typical month" in words
    assert "The MAE per month was" in words
    assert "of the 2 single series together" in words


def test_it_admits_that_a_rule_did_better_or_that_nothing_was_tested():
    values = np.tile(np.random.default_rng(0).uniform(10, 90, 12), 3)
    evaluation = yoin.evaluate(
        yoin.Forecaster(horizon=6), pd.Series(values + np.sin(np.arange(36)), MONTHS[:36]), "2011-01"
    )
    assert evaluation.scores["mae"].idxmin() == "seasonal_naive"
    assert "A simple rule did better" in read(evaluation)[0]
    assert "Not tested: the history is too short" in read(yoin.Forecaster().fit([3, 1, 4, 1, 5]).results())[0]


def test_large_errors_are_not_called_good():
    values = np.random.default_rng(0).lognormal(3, 1.2, 400)
    assert "It beat the simple rules, but its errors are large" in read(yoin.Forecaster().fit(values).results())[0]


def test_a_series_without_future_inputs_is_listed_and_left_out_of_the_total():
    table = panel("abc").assign(price=lambda rows: np.cos(rows.index**2))
    table["sales"] = table["sales"].where(table["date"] < MONTHS[56])
    results = yoin.Forecaster(horizon=4).fit(table[:-4], id="shop", inputs="price").results()
    words, data = read(results)
    assert "Total of 2 series" in words
    assert (data["rows"][0]["name"], data["rows"][0]["flags"]) == ("c", ["failed"])
    assert data["rows"][-1]["change"] == pytest.approx(
        results.table()["forecast"].sum() / table["sales"][[*range(44, 48), *range(104, 108)]].sum() - 1, rel=1e-3
    )


def test_an_evaluation_gives_its_scores_and_the_forecast_from_all_rows():
    series, model = monthly(80), yoin.Forecaster(horizon=6)
    evaluation = yoin.evaluate(model, series, compare=(series[-6:] * 1.2).rename("Budget").reset_index())
    words, data = read(evaluation)
    assert "20.0%" in words.split("Budget")[-1]
    assert re.search(r"yoin won: its MAE per month was \d+% lower than that of “Budget”", words)
    assert data["rows"][0]["error"] == pytest.approx(evaluation.scores["mae"]["yoin"])
    assert data["rows"][0]["expected"] == pytest.approx(model.fit(series).forecast()["forecast"].sum())


@pytest.mark.parametrize(
    "values", [np.zeros(30), np.full(30, -7.5), np.arange(30.0) * 1e150, np.sin(np.arange(90.0) ** 2) * 1e-150]
)
def test_no_undefined_number_is_shown(values):
    model = yoin.Forecaster(horizon=3)
    for source in (model.fit(values).results(), yoin.evaluate(model, values, windows=2)):
        assert not re.search(r"\b(nan|inf)\b", read(source)[0])


def test_the_charts_keep_to_their_budget_and_the_largest_series_get_them(monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 20_000)
    data = read(yoin.Forecaster(horizon=4).fit(panel(range(30)), id="shop").results())[1]
    assert len(json.dumps(data, separators=(",", ":"))) < 21_000
    has_chart = {row["name"]: row["chart"] < len(data["charts"]) for row in data["rows"]}
    assert (has_chart["Total"], has_chart["29"], has_chart["0"]) == (True, True, False)


@pytest.mark.parametrize(
    ("value", "precision", "text"),
    [
        (3_174_000, np.inf, "3.17 million"),
        (373.44, 2, "373.4"),
        (12_345, 9000, "12,300"),
        (-0.01234, 1, "-0.0123"),
        (0, 1, "0"),
    ],
)
def test_amounts(value, precision, text):
    assert wording.amount(value, precision) == text


def test_a_forecast_without_a_report_loads_neither_library():
    script = "import sys, yoin.cli.forecast_summary, yoin.cli.commands; print({'jinja2', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_headline_of_skewed_sales_is_the_sum_of_their_table():
    days = pd.date_range("2023-01-01", periods=400)
    model = yoin.Forecaster(horizon=28).fit(pd.Series(np.ceil(np.random.default_rng(0).lognormal(3, 1.2, 400)), days))
    [row], running = read(model.results())[1]["rows"], model.forecast(cumulative=True).iloc[-1]
    assert row["expected"] == pytest.approx(model.forecast()["forecast"].sum())
    assert [row["expected"], row["low"], row["high"]] == pytest.approx(running[["forecast", "lower", "upper"]].tolist())
    assert read(model.set_params(point="median").results())[1]["rows"][0]["expected"] == row["expected"]
