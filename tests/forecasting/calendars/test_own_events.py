"""The user's own events: `events=` and `--events`."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import yoin
from yoin import Forecaster, InputError
from yoin.cli import main

DAYS = pd.date_range("2022-01-03", "2024-08-04")
STARTS = pd.to_datetime(["2022-03-10", "2022-09-24", "2023-02-06", "2023-08-18", "2024-01-14", "2024-07-06"])
FAIRS = pd.DataFrame({"name": "Fair", "date": STARTS, "end": STARTS + pd.Timedelta(days=2)})
LAST = "2024-06-30"


def is_in(starts, first=0, last=2):
    return DAYS.isin([start + pd.Timedelta(days=day) for start in starts for day in range(first, last + 1)])


def truth(factor=2.5, starts=STARTS):
    return pd.Series(100 * (1 + 0.1 * np.sin(DAYS.day_of_week)) * np.where(is_in(starts), factor, 1), DAYS, name="y")


def noisy(sales, seed=0):
    return sales * (1 + 0.04 * np.random.default_rng(seed).standard_normal(len(sales)))


def result_of(sales, events=FAIRS, horizon=14):
    return Forecaster(horizon=horizon, events=events).fit(noisy(sales[:LAST])).results().series[0]


@pytest.mark.parametrize("factor", [0.3, 1.5, 4])
@pytest.mark.parametrize("rule", [None, {"rule": "W-SUN"}, {"rule": "W-MON", "label": "left", "closed": "left"}])
def test_a_three_day_event_that_was_seen_five_times_is_forecast(rule, factor):
    sales = truth(factor).resample(**rule).sum() if rule else truth(factor)
    result = result_of(sales, horizon=4 if rule else 14)
    np.testing.assert_allclose(result.values[:, 0], sales[pd.DatetimeIndex(result.future)], rtol=0.1)
    assert list(result.events) == ["Fair"]


def test_stretches_of_any_length_have_a_run_up_and_an_aftermath():
    ends = STARTS + pd.to_timedelta([2, 6, 3, 9, 4, 5], unit="D")
    sales = truth(1) * np.where(is_in(STARTS, -3, -1), 0.7, 1) * np.where(is_in(ends, 1, 4), 0.6, 1)
    for start, end in zip(STARTS, ends, strict=True):
        sales[start:end] *= 2
    result = result_of(sales, FAIRS.assign(end=ends), 21)
    np.testing.assert_allclose(result.values[:, 0], sales[LAST:][1:22], rtol=0.1)
    assert list(result.events) == ["Fair", "after Fair", "before Fair"]


def test_one_that_was_seen_once_counts_and_widens_the_interval_on_its_days():
    forecast, lower, upper = result_of(truth(3, STARTS[-2:]), FAIRS[-2:]).values.T
    assert forecast[5] == pytest.approx(truth(3)[STARTS[-1]], rel=0.15)
    assert ((upper - lower) / forecast)[5] > 3 * ((upper - lower) / forecast)[0]


def test_one_with_no_past_or_no_effect_is_named_and_changes_nothing():
    events = pd.DataFrame({"name": ["Opening", "Visit"], "date": ["2024-07-05", "2023-05-05"]})
    sales = noisy(truth(1)[:LAST])
    sales["2023-05-05"] = truth(1)["2023-05-05"]
    results = Forecaster(events=events).fit(sales).results()
    assert_frame_equal(results.table(), Forecaster().fit(sales).forecast())
    assert "Opening never fell in its past" in " ".join(results.series[0].notes)
    assert "Visit made no difference" in " ".join(results.series[0].notes)


def test_hours_take_the_effect_of_their_day():
    hours = pd.date_range("2024-03-01", "2024-07-07 23:00", freq="h")
    days = pd.to_datetime(["2024-03-20", "2024-04-13", "2024-05-09", "2024-06-10", "2024-07-06"])
    load = pd.Series((50 + 20 * np.sin(hours.hour / 3.82)) * np.where(hours.normalize().isin(days), 1.6, 1), hours)
    model = Forecaster(events=pd.DataFrame({"name": "Match", "date": days})).fit(noisy(load[:-48]))
    np.testing.assert_allclose(model.forecast()["forecast"], load[-48:], rtol=0.1)


class TestForSomeSeries:
    @pytest.fixture
    def table(self):
        parts = [
            noisy(truth(3 if shop == 1 else 1), seed)[:LAST]
            .rename_axis("date")
            .reset_index()
            .assign(shop=shop, item=item)
            for seed, (shop, item) in enumerate([(1, "tea"), (1, "jam"), (2, "tea"), (2, "jam")])
        ]
        return pd.concat(parts)

    @staticmethod
    def results(table, events, **settings):
        return Forecaster(events=events, reservoir=False, **settings).fit(table, id=["shop", "item"]).results()

    def test_a_row_is_for_the_series_that_have_its_labels_and_for_their_totals(self, table):
        for_all = pd.DataFrame({"name": ["Stocktaking"], "date": [pd.Timestamp("2025-01-02")]})
        results = self.results(table, pd.concat([FAIRS.assign(shop=1), for_all]), totals=True)
        peaks = results.table().set_index("time").loc["2024-07-07"].set_index("series")["forecast"] / 97
        expected = {"1/tea": 3, "1/jam": 3, "2/tea": 1, "1/*": 6, "*/jam": 4, "*/*": 8}
        assert peaks[list(expected)].to_dict() == pytest.approx(expected, rel=0.07)

    def test_or_for_the_one_that_it_names(self, table):
        results = self.results(table, FAIRS.assign(series="1/jam"))
        assert [result.name for result in results.series if "Fair" in result.events] == ["1/jam"]

    def test_a_label_or_a_column_that_is_unknown_is_named(self, table):
        notes = " ".join(self.results(table, FAIRS.assign(shop=7, store=1)).notes)
        assert "No series is named 7" in notes
        assert "Did not use the column(s) store" in notes


def test_a_saved_model_keeps_them_and_an_update_adds_more(tmp_path):
    sales = noisy(truth()[:LAST])
    expected = Forecaster(events=FAIRS).fit(sales).forecast()
    yoin.save(Forecaster(events=FAIRS[:4]).fit(sales[:-200]), tmp_path / "model")
    yoin.save(yoin.load(tmp_path / "model").update(sales[-200:], events=FAIRS[3:5]), tmp_path / "model")
    model = yoin.load(tmp_path / "model").update(events=FAIRS[5:])
    assert_frame_equal(model.forecast(), expected)
    assert len(model.events) == len(FAIRS)


def test_evaluate_uses_them():
    sales = noisy(truth()[:"2024-07-14"])
    with_events = yoin.evaluate(Forecaster(events=FAIRS, horizon=14), sales, windows=1)
    np.testing.assert_allclose(with_events.table["forecast"], sales[-14:], rtol=0.2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"date": ["2022-03-10", "soon"]}, "Row 2 has 'soon', which is no date"),
        ({"date": ["2022-03-10", None]}, "Row 2 has no date"),
        ({"end": ["2022-03-09", ""]}, "Row 1 ends before its date"),
        ({"end": ["2122-03-09", ""]}, "Row 1 lasts over ten years"),
        ({"name": ["Fair", " "]}, "Row 2 has no name"),
        ({"date": ["03/04/2022", "05/06/2023"], "end": None}, "could be day first or month first"),
    ],
)
def test_a_row_that_cannot_be_read_stops_the_fit(change, message):
    with pytest.raises(InputError, match=message):
        result_of(truth(), FAIRS[:2].assign(**change))


def test_they_need_their_columns_and_dated_rows():
    with pytest.raises(InputError, match="needs the columns name and date"):
        result_of(truth(), FAIRS.drop(columns="name"))
    with pytest.raises(InputError, match="needs a column of dates"):
        Forecaster(events=FAIRS).fit(np.arange(30.0))


def test_the_command_reads_them_as_people_save_them(tmp_path, monkeypatch, capsys):
    def run(line, status=0):
        with pytest.raises(SystemExit) as exit:
            main(f"forecast {line}".split())
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed

    monkeypatch.chdir(tmp_path)
    sales = noisy(truth()[:LAST]).rename_axis("date")
    for name, part in (("all", sales), ("old", sales[:-3]), ("new", sales[-3:])):
        part.to_csv(f"{name}.csv")
    FAIRS.to_csv("clean.csv", index=False)
    typed = FAIRS.set_axis(["Name", "Date", "End"], axis=1)
    typed[:5].to_csv("past.csv", index=False, sep=";", date_format="%d.%m.%Y", encoding="utf-8-sig")
    typed[5:].assign(Name=" fair").to_excel("plan.xlsx", index=False)
    (tmp_path / "bad.csv").write_text("name,date\nFair,2022-03-10\nFair,2022-13-45\n")

    expected = run("all.csv --events clean.csv")
    assert "Fair (+1" in expected.err
    run("old.csv --events past.csv --save m.yoin")
    assert run("new.csv --model m.yoin --events plan.xlsx --save m.yoin").out == expected.out
    assert run("new.csv --model m.yoin").out == expected.out
    assert run("new.csv --model m.yoin --events none").out == run("all.csv").out
    assert "In --events: Row 3 has '2022-13-45'" in run("all.csv --events bad.csv", 1).err
    assert "would overwrite" in run("all.csv --events clean.csv --out clean.csv", 1).err


def test_slips_in_an_events_name_do_not_split_it():
    days = pd.date_range("2024-01-01", periods=200)
    sales = pd.Series(np.random.default_rng(0).poisson(200, 200), days)
    sales.iloc[[20, 60, 110, 170]] *= 2
    events = pd.DataFrame({"name": ["Fair", "FAIR", "Fair.", "\uff26air"], "date": days[[20, 60, 110, 170]]})
    assert yoin.Forecaster(events=events).fit(sales).effects()["name"].tolist() == ["Fair"]


@pytest.mark.parametrize("first_day", ["2022-04-01", "2015-01-01", "2030-01-01"])
def test_many_idle_events_hide_neither_one_that_matters_nor_a_holiday(first_day):
    """Their names come before the fair's. They fall within the rows, before them, or after them."""
    idle = pd.DataFrame({"date": pd.date_range(first_day, periods=60, freq="13D")})
    idle["name"] = [f"Campaign {number}" for number in idle.index]
    sales = truth() * np.where((DAYS.month == 12) & (DAYS.day == 25), 0.3, 1)
    result = result_of(sales, pd.concat([idle, FAIRS]))
    np.testing.assert_allclose(result.values[:, 0], sales[pd.DatetimeIndex(result.future)], rtol=0.1)
    assert {"Fair", "Christmas Day"} <= result.events.keys()
