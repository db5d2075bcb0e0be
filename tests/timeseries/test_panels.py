"""Tables of many series: their names, their calendars and their ends."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import VALUES, assert_series, lines, read

from yoin import Forecaster, InputError
from yoin.forecasting.ignoring import notes_on_stretches, without_stretches

DAYS, MONTHS = pd.date_range("2023-01-02", periods=120), pd.date_range("2020", periods=36, freq="MS")


def table(**times):
    parts = (pd.DataFrame({"unique_id": name, "ds": own, "y": VALUES[: len(own)]}) for name, own in times.items())
    return pd.concat(parts, ignore_index=True)


def test_several_ids_name_a_series_and_keep_their_parts():
    sales = pd.concat(
        table(a=DAYS[:9]).assign(shop=shop, item=item) for shop in ("north", "south") for item in ("nuts", 7)
    )
    model = Forecaster(horizon=1).fit(sales.drop(columns="unique_id"), id=["shop", "item"])
    assert model.forecast()["series"].tolist() == ["north/nuts", "north/7", "south/nuts", "south/7"]
    assert model.observations_.ids[:2] == [("north", "nuts"), ("north", 7)]


@given(st.sets(st.tuples(*[st.text('a/"', min_size=1, max_size=3)] * 2), min_size=2, max_size=8))
def test_two_ids_never_get_one_name(ids):
    rows = pd.DataFrame([(*id, value) for id in ids for value in (1.5, 2, 3)], columns=["a", "b", "y"])
    assert len(set(read(rows, id=["a", "b"]).panel.names)) == len(ids)


@pytest.mark.parametrize("names", [["# 12", "b"], ["# 1", "# 2"], ["1", "2", "3", "Other"], ["NA", "Total", "007"]])
def test_ids_are_kept_exactly(names):
    text = "id,date,x\n" + "".join(lines("", name + ",{t:%Y-%m-%d},{v}", DAYS[:9]) for name in names)
    found = read(text, id="id")
    assert (found.panel.names, found.panel.lengths.tolist()) == (names, [9] * len(names))


def test_ids_that_look_alike_are_one():
    rows = table(**{"Café A": DAYS[:5], "Cafe\N{COMBINING ACUTE ACCENT}\N{NO-BREAK SPACE}A": DAYS[5:9]})
    assert read(rows).panel.names == ["Café A"]


def test_numbered_columns_of_a_dated_frame_are_series():
    assert len(read(pd.DataFrame(VALUES[:240].reshape(10, 24), DAYS[:10], range(1, 25))).panel) == 24


def test_unused_columns_are_named():
    assert "Did not use the column(s) price, colour." in read(table(a=DAYS).assign(price=1.5, colour="red")).report


def test_a_short_series_borrows_its_tables_calendar_where_its_times_fit():
    business = pd.bdate_range("2023-01-02", periods=40)
    found = read(table(long=business, short=business[2:5], patchy=business[[1, 3, 5]], other=MONTHS[:3]))
    assert [found.next_time(series) for series in (1, 2, 3)] == [business[5], business[6], MONTHS[3]]


def test_series_of_different_calendars_share_a_table():
    frequencies = ["h", "bh", "D", "B", "W-WED", "2D", "SMS", "MS", "ME", "QS", "YS"]
    times = {
        freq: pd.date_range("2021-01-01", periods=101 - place, freq=freq) for place, freq in enumerate(frequencies)
    }
    found = read(table(**{freq: own[:-1] for freq, own in times.items()}))
    for series, own in enumerate(times.values()):
        assert_series(found, own[:-1], series=series)
        assert found.next_time(series) == own[-1]


@given(st.lists(st.sets(st.integers(0, 59), min_size=25), min_size=2, max_size=4), st.randoms())
def test_patchy_series_in_any_order_keep_each_value_at_its_time(days, random):
    rows = table(whole=DAYS[:60], **{f"s{place}": DAYS[sorted(own)] for place, own in enumerate(days)})
    found = read(rows.sample(frac=1, random_state=random.randrange(99)))
    for series, name in enumerate(found.panel.names):
        values = pd.Series(found.panel.values_of(series), found.times(series)).dropna()
        assert list(values.items()) == list(rows[rows["unique_id"] == name].set_index("ds")["y"].items())


def test_a_series_that_ended_early_is_named():
    results = Forecaster(horizon=1).fit(table(a=MONTHS, late=MONTHS[:-1], old=MONTHS[:20], older=MONTHS[:9])).results()
    assert results.notes[-1].endswith(": old, older. Without totals, their forecasts start in the past.")
    assert "It ends at 2021-08-01, while the table goes on to 2022-12-01." in results.series[2].notes


class TestSalesWithNoRowsForZeros:
    COUNTS = pd.DataFrame(np.random.default_rng(0).poisson([0.3, 1, 9], (120, 3)), DAYS.rename("ds"), list("abc"))
    COUNTS.iloc[0], COUNTS.iloc[-9:, 0] = 1, 0
    EVERY = COUNTS.reset_index().melt("ds", var_name="unique_id", value_name="y")
    SALES = EVERY[EVERY["y"] > 0]

    def test_the_run_stops_and_offers_both_readings(self):
        with pytest.raises(InputError, match=r"freq='D' aggregate='sum' if .* freq='D' aggregate='mean' if"):
            read(self.SALES)

    def test_sums_are_zero_up_to_the_tables_end(self):
        found = read(self.SALES, freq="D", aggregate="sum")
        np.testing.assert_array_equal(found.panel.values, self.EVERY["y"])

    def test_means_leave_gaps(self):
        found = read(self.SALES, freq="D", aggregate="mean")
        assert np.isnan(found.panel.values_of(1)).sum() == (np.trim_zeros(self.COUNTS["b"].to_numpy()) == 0).sum()

    def test_the_advice_works_for_numbered_periods(self):
        numbered = self.SALES.assign(ds=self.SALES["ds"].dt.day_of_year)
        with pytest.raises(InputError, match="freq='1' aggregate='sum'"):
            read(numbered)
        np.testing.assert_array_equal(read(numbered, freq="1", aggregate="sum").panel.values, self.EVERY["y"])

    def test_an_item_first_sold_on_the_last_day_is_forecast_too(self):
        new = pd.DataFrame({"ds": DAYS[-1:], "unique_id": "new", "y": 2})
        found = read(pd.concat([self.SALES, new]), freq="D", aggregate="sum")
        assert found.panel.values_of(3).tolist() == [0, 0, 2]

    @pytest.mark.parametrize(("scale", "share"), [(1, 0.7), (0.37, 0.7), (64, 0.9)], ids=["zeros", "amounts", "large"])
    def test_true_gaps_need_no_option(self, scale, share):
        rows = self.EVERY.assign(y=scale * (self.EVERY["y"] + (scale > 1))).sample(frac=share, random_state=0)
        assert np.isnan(read(rows).panel.values).any()


class TestIncompletePeriods:
    @pytest.mark.parametrize("freq", ["D", "B", "5h"])
    @pytest.mark.parametrize(("end", "following"), [("2023-06-18", "2023-06-01"), ("2023-06-30 23:59", "2023-07-01")])
    def test_one_closure_long_ago_excuses_no_short_month(self, freq, end, following):
        times = pd.date_range("2020-01-01", end, freq=freq)
        sales = pd.Series(1.0, times[(times < "2020-08-03") | (times > "2020-08-17")])
        assert read(sales, freq="M", aggregate="sum").next_time() == np.datetime64(following)

    def test_transactions_too(self):
        days = np.random.default_rng(0).uniform(0, 1264, 9000)
        sales = pd.Series(1.0, pd.Timestamp("2020") + pd.to_timedelta(days[(days < 215) | (days > 229)], "D"))
        assert read(sales, freq="M", aggregate="sum").next_time() == np.datetime64("2023-06-01")

    def test_a_series_that_starts_in_the_middle_of_a_month_loses_only_that(self):
        days = pd.date_range("2023-01-01", "2023-08-31")
        found = read(table(old=days, new=days[45:]).assign(y=1), freq="M", aggregate="sum")
        assert [found.panel.values_of(series)[:2].tolist() for series in range(2)] == [[31, 28], [31, 30]]

    def test_a_mistyped_year_does_not_move_the_common_end(self):
        slip = pd.DatetimeIndex([*DAYS[:3], pd.Timestamp("2032-01-05")])
        found = read(table(a=DAYS, b=slip), freq="D", aggregate="sum")
        assert "2032-01-05" in found.failures["b"]
        assert_series(found._replace(failures={}), DAYS)


def test_future_inputs_are_matched_by_every_id_that_they_have():
    keys = pd.MultiIndex.from_product(
        [["north", "south"], ["nuts", "bolts"], DAYS[:60]], names=["shop", "item", "date"]
    )
    rows = keys.to_frame(index=False).assign(price=np.random.default_rng(0).uniform(1, 9, 240))
    rows["price"] = rows.groupby(["item", "date"])["price"].transform("first")
    rows["sales"] = 100 - 5 * rows["price"] + np.sin(np.arange(240.0) ** 2) / 10
    past, future = rows[rows["date"] < DAYS[57]], rows[rows["date"] >= DAYS[57]]
    model = Forecaster(horizon=3).fit(past, id=["shop", "item"], inputs="price")
    for X in (future[::-1], future[future["shop"] == "north"].drop(columns="shop")):
        np.testing.assert_allclose(model.forecast(X=X)["forecast"], future["sales"], atol=1)


def test_a_stretch_to_ignore_takes_out_each_period_that_it_touches():
    days = pd.Series(1.0, pd.date_range("2024-01-01", "2024-09-30"))
    months = read(days, freq="M", aggregate="sum").panel
    for stretch, ignored in ((("2024-06-10", "2024-06-25"), [5]), (("2024-05-31", "2024-06"), [4, 5])):
        assert np.flatnonzero(np.isnan(without_stretches(months, [stretch]))).tolist() == ignored
        assert not notes_on_stretches(months, [stretch])


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("options", [{}, {"freq": "M", "aggregate": "mean"}])
def test_a_series_of_one_or_two_rows_takes_the_calendar_of_its_table(count, options):
    old = pd.DataFrame({"unique_id": "old", "ds": pd.date_range("2023-01-01", periods=12, freq="MS"), "y": 5.0})
    found = read(pd.concat([old, old[-count:].assign(unique_id="new")]), **options)
    assert found.panel.lengths.tolist() == [12, count]
    assert found.next_time(1) == np.datetime64("2024-01-01")


def test_such_a_series_fails_if_its_times_fit_no_calendar():
    old = pd.DataFrame({"unique_id": "old", "ds": pd.date_range("2023-01-01", periods=12, freq="MS"), "y": 5.0})
    new = old[-1:].assign(unique_id="new", ds=pd.Timestamp("2023-12-16"))
    assert "fit the calendar of no other series" in read(pd.concat([old, new])).failures["new"]
