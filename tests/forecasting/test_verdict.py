"""Who won, how far to trust the forecast, and which series need a look."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pages import read
from sales import MONTHS, monthly, panel

import yoin

SALES = panel("abcd", 72)
LAST = SALES[SALES["date"] >= MONTHS[66]]


def against(budget, table=SALES, **settings):
    plan = table[table["date"] >= MONTHS[66]][["shop", "date"]].assign(Budget=budget)
    return yoin.evaluate(yoin.Forecaster(**settings), table, id="shop", compare=plan)


@pytest.mark.parametrize("totals", [False, True])
def test_a_budget_whose_total_is_better_and_whose_series_are_worse(totals):
    evaluation = against(LAST["sales"] + np.repeat([60, -60, 60, -60.1], 6), totals=totals)
    verdict, (words, data) = evaluation.verdict, read(evaluation)
    assert (verdict.kind, verdict.text) == ("fair", "“Budget” did better on the total, and yoin on the single series")
    assert verdict.figures["total"]["against"]["Budget"]["error"] == pytest.approx(0.1)
    assert "On the total, “Budget” won: its MAE per month was" in words
    assert "On the single series, yoin won: its MAE per month was" in words
    assert "Of the 4 series, yoin won 4 and “Budget” 0." in words
    assert [row["winner"] for row in data["rows"]] == ["yoin"] * 4 + ["Budget"]
    assert not any("not tested" in row["flags"] for row in data["rows"])


def test_a_total_is_not_compared_where_a_part_that_sold_has_no_forecast():
    rows = against(LAST["sales"].where(LAST["shop"].ne("a") | LAST["date"].ne(MONTHS[66])), totals=True).table
    total = rows[rows["series"] == "*"]
    assert total["step"].tolist() == [2, 3, 4, 5, 6]
    assert_allclose(total["Budget"], total["actual"])


@pytest.mark.parametrize("share", [0.1, 0.98])
def test_a_compared_forecast_that_wins_on_every_series_gets_no_green_banner(share):
    own = against(0.0).table
    verdict = against((own["actual"] + share * (own["forecast"] - own["actual"])).to_numpy()).verdict
    assert verdict.text == ("“Budget” did better" if share < 0.9 else "“Budget” did about as well")
    assert verdict.kind != "good"


def test_an_interval_that_often_missed_gets_no_green_banner():
    # Only the last year is noisy, and the trend is so steep that the simple rules still do worse.
    series = monthly(120) + 20 * np.arange(120) + 40 * np.tile([1, -1], 60) * (np.arange(120) >= 108)
    evaluation = yoin.evaluate(yoin.Forecaster(horizon=12), series, windows=1)
    held = evaluation.scores["coverage"]["yoin"]
    assert held < 0.7
    assert evaluation.verdict.kind == "fair"
    assert evaluation.verdict.text == f"It beat the simple rules, but its 90% range held only {held:.0%}"


def test_rare_demand_is_judged_by_rmse_so_that_zero_does_not_win():
    table = panel(range(30), 72).assign(sales=np.random.default_rng(0).poisson(0.5, 30 * 72))
    evaluation = against(0.0, table)
    figures, scores = evaluation.verdict.figures["series"], evaluation.scores
    assert (figures["measure"], figures["against"]["Budget"]["winner"]) == ("rmse", "yoin")
    assert figures["against"]["Budget"]["yoin_error"] == pytest.approx(scores["rmse"]["yoin"])


@pytest.mark.parametrize("has_median", [False, True])
def test_a_method_with_no_median_is_judged_against_our_forecast(has_median):
    table = SALES.assign(sales=np.random.default_rng(0).lognormal(3, 1, len(SALES)))
    plan = LAST[["shop", "date"]].assign(Budget=30.0, **{"Budget_q0.5": 20.0} if has_median else {})
    evaluation = yoin.evaluate(yoin.Forecaster(), table, id="shop", compare=plan)
    contest, rows = evaluation.verdict.figures["series"]["against"]["Budget"], evaluation.table
    own, other = (rows["q0.5"], 20) if has_median else (rows["forecast"], 30)
    assert contest["yoin_error"] == pytest.approx((own - rows["actual"]).abs().mean())
    assert contest["error"] == pytest.approx((other - rows["actual"]).abs().mean())


def test_flags_go_where_chance_cannot_explain_it_and_the_most_at_stake_comes_first():
    random = np.random.default_rng(0)
    rare = pd.DataFrame(random.poisson(random.uniform(0.02, 0.5, 200), (60, 200)), MONTHS[:60]).add_prefix("part ")
    stopped = {name: np.append(random.poisson(rate, 54), np.zeros(6)) for name, rate in (("small", 9), ("large", 90))}
    stopped["lumpy"] = np.append(np.tile([5, 0, 0], 16), np.zeros(12))
    table = rare.assign(**stopped).melt(ignore_index=False, value_name="units").reset_index()
    rows = read(yoin.Forecaster().fit(table, id="variable").results())[1]["rows"]
    flagged = [row for row in rows if row["flags"]]
    assert [row["name"] for row in rows[:2]] == ["large", "small"]
    assert len(flagged) <= 8
    assert all(table.query(f"variable == '{row['name']}'")["units"].sum() > 2 for row in flagged)
    assert "lumpy" in [row["name"] for row in flagged]
    assert [row["stake"] for row in flagged] == sorted((row["stake"] for row in flagged), reverse=True)


def test_a_series_result_has_the_backtests_table_as_arrays():
    model = yoin.Forecaster(horizon=3).fit(yoin.datasets.mauna_loa_co2())
    [result], table = model.results().series, model.backtest_
    assert list(pd.DatetimeIndex(result.times(result.origins - 1))) == list(table["origin"].unique())
    tests = result.backtest.reshape(-1, 4)
    columns = table[["actual", "forecast", "naive", "seasonal_naive"]]
    np.testing.assert_array_equal(tests[~np.isnan(tests[:, 0])], columns)
