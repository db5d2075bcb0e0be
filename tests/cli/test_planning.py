"""A planner's week: an update that says what changed, sums by period, and adjustments."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pages import parsed
from sales import DAYS, shops

import yoin as package

OPTIONS = "--id shop --id item --target units"


def table(text):
    return pd.read_csv(io.StringIO(text), parse_dates=["time"])


@pytest.fixture
def week(yoin):
    """A saved model and its forecast, and a further week in which south/nuts has collapsed."""
    sales = shops().drop(columns="promotion")
    sales["units"] = np.random.default_rng(0).poisson(np.repeat([40, 20, 90, 10], len(DAYS)))
    sales.loc[(sales["date"] >= DAYS[-5]) & (sales["shop"] + sales["item"] == "southnuts"), "units"] = 30
    sales[sales["date"] < DAYS[-7]].to_csv("history.csv", index=False)
    sales[sales["date"] >= DAYS[-7]].to_csv("week.csv", index=False)
    return table(yoin(f"forecast history.csv {OPTIONS} --save model").out)


def test_an_update_leads_with_what_surprised_and_what_moved(yoin, week):
    out, err = yoin("forecast week.csv --model model --save model --json --report r.html --anomalies odd.csv")
    content, words = json.loads(out), parsed(Path("r.html").read_text(encoding="utf-8"))[0]
    assert err.startswith("5 of the 28 new row(s) surprised:")
    assert words.index("5 of the 28 new row(s) surprised") < words.index("moved most") < words.index("How far to trust")
    assert {(row["series"], row["actual"]) for row in content["surprises"]} == {("south/nuts", 30)}

    now, [move, *_] = pd.DataFrame(content["forecast"]).query("series == 'south/nuts'"), content["moves"]
    assert (move["series"], move["from"], move["to"]) == ("south/nuts", "2023-07-20", "2023-07-26")
    sums = [week.query("series == 'south/nuts'")["forecast"][7:].sum(), now["forecast"][:7].sum()]
    assert [move["before"], move["after"]] == pytest.approx(sums, rel=1e-5)
    assert all(f"{move['after'] / move['before'] - 1:+.1%}" in text for text in (err, words))

    saved = package.load("model")
    assert saved.results().news is None
    assert_allclose(pd.read_csv("odd.csv")["surprise"], saved.anomalies()["surprise"], rtol=1e-5)
    assert yoin("forecast week.csv --model model").err.startswith("There is no new row.\nNo forecast has moved")


def test_a_saved_forecast_that_has_run_out_is_carried_on_for_the_comparison(yoin, week):
    yoin(f"forecast history.csv {OPTIONS} --horizon 1 --save short")
    [move, *_] = json.loads(yoin("forecast week.csv --model short --json").out)["moves"]
    assert (move["series"], move["from"], move["before"]) == ("south/nuts", "2023-07-20", pytest.approx(90, rel=0.1))


def test_an_adjustment_is_in_the_periods_and_not_in_the_model(yoin, week):
    Path("known.csv").write_text("Shop;Item;From;To;Factor\nnorth;tea;24.07.2023;30.07.2023;1,5\n")
    plain, adjusted = (
        table(yoin(f"forecast week.csv --model model --save model --by W {option}").out)
        for option in ("", "--adjust known.csv")
    )
    assert_allclose(adjusted["forecast"] / plain["forecast"], [1, 1, 1, 1.5, 1, 1, 1, 1], rtol=1e-4)
    assert_allclose(package.load("model").forecast(by="W")["forecast"], plain["forecast"], rtol=1e-5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("north/tea,2023-07-20,2023-07-21,2\nwest/tea,2023-07-20,2023-07-21,2", "In --adjust, row 3: no series"),
        (
            "north/tea,2023-07-20,2023-07-20,1\nsouth/tea,2023-07-20,2023-07-20,1\nTotal,2023-07-21,2023-07-21,2",
            "row 4",
        ),
        ("north/*,2023-07-20,2023-07-21,2", "add --totals"),
        ("north/tea,01/08/2023,02/08/2023,2", "could be day first or month first"),
    ],
)
def test_a_wrong_adjustment_stops_the_run_and_saves_nothing(yoin, week, rows, message):
    Path("known.csv").write_text(f"series,from,to,factor\n{rows}\n")
    before = Path("model").read_bytes()
    assert message in yoin("forecast week.csv --model model --save model --adjust known.csv", 1).err
    assert Path("model").read_bytes() == before


def test_the_summary_gives_the_drivers_and_the_series_that_most_need_a_look(yoin):
    weekly = np.array([0.8, 0.8, 0.9, 1, 1.2, 1.5, 0.8])[DAYS.day_of_week]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(100 * weekly[:, None], (200, 20)), DAYS.rename("date"))
    counts.iloc[-1, 17] = 900
    counts.add_prefix("item ").melt(ignore_index=False).to_csv("many.csv")
    out, err = yoin("forecast many.csv --id variable --json")
    assert next(line for line in err.splitlines() if line.startswith("    item")).startswith("    item 17")
    assert "rests on a level" in err
    assert "the weekly pattern (-" in err
    assert "gate" not in err
    assert json.loads(out)["series"][0]["weights"]


def test_a_corrected_row_is_news_and_a_gap_is_not(yoin, week):
    header = "shop,item,date,units\n"
    Path("fix.csv").write_text(f"{header}north,tea,{DAYS[-30]:%F},400\n")
    assert yoin("forecast fix.csv --model model").err.startswith("1 of the 1 new row(s) surprised")
    Path("late.csv").write_text(f"{header}south,nuts,{DAYS[-6]:%F},90\n")
    assert yoin("forecast late.csv --model model").err.startswith("None of the 1 new row(s)")


def test_the_zeros_of_a_delisted_item_among_totals_are_no_rows_of_its_own(yoin, week):
    sales = pd.read_csv("week.csv")
    sales.query("shop != 'south' or item != 'nuts'").to_csv("week.csv", index=False)
    err = yoin("forecast week.csv --model model --totals --anomalies odd.csv").err
    assert err.startswith("None of the 21 new row(s) was a surprise.")
    assert "south/nuts: Set aside" not in err
    assert pd.read_csv("odd.csv").query("series == 'south/nuts' and actual == 0").empty


@pytest.mark.parametrize("totals", ["", "--totals"])
def test_rows_that_come_before_the_next_plan_are_kept(yoin, totals):
    sales = shops()
    planned = sales.assign(units=sales["units"].where(sales["date"] < DAYS[-14]))
    planned[sales["date"] < DAYS[-7]].to_csv("history.csv", index=False)
    outcomes = sales[sales["date"].between(DAYS[-14], DAYS[-8])]
    outcomes.assign(promotion=None).to_csv("outcomes.csv", index=False)
    outcomes.drop(columns="promotion").to_csv("narrow.csv", index=False)
    planned[sales["date"] >= DAYS[-7]].to_csv("plan.csv", index=False)
    yoin(f"forecast history.csv {OPTIONS} --inputs promotion {totals} --save model")
    assert "Its cells may be empty" in yoin("forecast narrow.csv --model model --save model", 1).err

    err = yoin("forecast outcomes.csv --model model --save model --out next.csv", 1).err
    assert "the new rows are kept in model" in err
    assert not Path("next.csv").exists()
    out, err = yoin("forecast plan.csv --model model --save model")
    assert err.startswith("There is no new row.\nThe saved forecast covers none")
    assert set(table(out)["time"]) == set(DAYS[-7:])


def test_midnight_in_hourly_rows_is_written_with_its_time(yoin):
    hours = pd.date_range("2024-01-01", periods=241, freq="h", name="time")
    pd.Series(np.random.default_rng(0).poisson(50, 241), hours, name="calls").to_csv("calls.csv")
    assert "to 2024-01-11T00:00:00." in yoin("forecast calls.csv").err


def test_an_adjustment_of_a_series_that_failed_does_not_stop_the_others(yoin, week):
    Path("known.csv").write_text("series,from,to,value\nnorth/tea,2023-07,2023-07,1\nsouth/tea,2023-07,2023-07,2\n")
    Path("week.csv").write_text(Path("week.csv").read_text() + f"north,tea,{DAYS[-8]:%F},4?\n")
    out, err = yoin("forecast week.csv --model model --adjust known.csv", 3)
    assert "Row 2 does nothing, since north/tea has no forecast." in err
    assert table(out).query("series == 'south/tea'")["forecast"].iloc[0] == 2


def test_a_note_that_each_input_has_counts_each_series_once(yoin):
    sales = shops().assign(price=np.random.default_rng(0).uniform(1, 2, 4 * len(DAYS)))
    sales = sales.assign(units=sales["units"].where(sales["date"] < DAYS[-7]))
    sales[sales["date"] != DAYS[50]].to_csv("sales.csv", index=False)
    err = yoin(f"forecast sales.csv {OPTIONS} --inputs promotion,price").err
    assert "(and the like for 3 more): Carried" in err
