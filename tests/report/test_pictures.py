"""What the pictures and a notebook show."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sales import MONTHS, monthly, panel, shops

import yoin

MARKUP = "<script>alert(1)</script>"


def titles(figure):
    return [axes.get_title(loc="left") for axes in figure.axes]


def drawn(axes, label):
    return next(line.get_ydata() for line in axes.lines if line.get_label() == label)


def test_a_panel_shows_its_total_and_its_largest_series():
    table = panel("abcdefgh")
    results = yoin.Forecaster(horizon=4).fit(table, id="shop").results()
    figure = yoin.plot.forecast(results)
    assert titles(figure)[::2] == ["Total", *"hgfed"]
    assert figure.get_suptitle() == "The total and the 5 largest of 8 series"
    assert_allclose(drawn(figure.axes[0], "history"), table.groupby("date")["sales"].sum())
    assert_allclose(drawn(figure.axes[0], "forecast"), results.table().groupby("time")["forecast"].sum())


def test_the_total_leaves_out_a_series_that_has_ended_and_waits_for_one_that_is_late():
    table = panel(["a", "late", "ended"])
    table = table[table["date"] <= table["shop"].map({"a": MONTHS[59], "late": MONTHS[58], "ended": MONTHS[40]})]
    results = yoin.Forecaster(horizon=4).fit(table, id="shop").results()
    sums = results.table().groupby("time")["forecast"].sum()
    assert_allclose(drawn(yoin.plot.forecast(results).axes[0], "forecast")[:3], sums[MONTHS[60:63]])


def test_different_measures_have_no_total():
    results = yoin.Forecaster().fit(pd.DataFrame({"units": monthly(40), "price": monthly(40, 1)})).results()
    assert titles(yoin.plot.forecast(results))[::2] == ["units", "price"]


def test_running_totals_are_drawn_beside_the_history_and_not_on_it():
    model = yoin.Forecaster().fit(monthly(60))
    left, right = yoin.plot.forecast(model.results(cumulative=True)).axes
    assert_allclose(drawn(left, "forecast").cumsum(), drawn(right, "forecast"))
    assert_allclose(drawn(left, "forecast"), model.forecast()["forecast"])


def test_the_components_that_are_drawn_add_up():
    table = shops().astype({"units": float})
    table.loc[table["date"] > "2023-07-12", "units"] = np.nan
    results = yoin.Forecaster(totals=True).fit(table, id=["shop", "item"], target="units", inputs="promotion").results()
    assert titles(yoin.plot.components(results))[0] == "*/*"
    figure = yoin.plot.components(results, "north/tea")
    assert titles(figure) == ["north/tea", "Trend", "Weekly pattern", "promotion", "Unexplained rest"]
    assert_allclose(sum(axes.lines[0].get_ydata() for axes in figure.axes[1:]), drawn(figure.axes[0], "history"))
    with pytest.raises(yoin.InputError, match="west"):
        yoin.plot.components(results, "west")


def test_an_evaluation_shows_each_methods_error_by_step():
    evaluation = yoin.evaluate(yoin.Forecaster(horizon=4), panel("ab"), id="shop", windows=2)
    figure, rows = yoin.plot.evaluation(evaluation), evaluation.table
    assert titles(figure)[::2] == ["Total", "a", "b"]
    sums = rows.groupby(["cutoff", "step"])[["forecast", "actual"]].sum()
    assert_allclose(
        figure.axes[1].lines[0].get_ydata(), (sums["forecast"] - sums["actual"]).abs().groupby("step").mean()
    )
    assert_allclose(
        figure.axes[3].lines[2].get_ydata(), evaluation.scores_by("series", "step")["mae"]["a", :, "seasonal_naive"]
    )


def test_a_notebook_shows_little_and_names_stay_text():
    table = pd.concat([panel([MARKUP, *range(40)], 30), panel([MARKUP + "!"], 2).assign(sales="ten")])
    model = yoin.Forecaster(horizon=4)
    results, evaluation = model.fit(table, id="shop").results(), yoin.evaluate(model, table, id="shop", windows=1)
    assert repr(results) == "<Results: 41 series, 1 failed; horizon 4>"
    assert repr(evaluation) == "<Evaluation: 41 series, 1 failed, 1 cutoff, 164 rows>"
    for shown in (results._repr_html_(), evaluation._repr_html_()):
        assert len(shown) < 4000
        assert "<script" not in shown
        assert "&lt;script&gt;alert(1)&lt;/script&gt;!" in shown
