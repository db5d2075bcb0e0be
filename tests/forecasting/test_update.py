"""The daily job: `update` gives what a fresh fit on all the rows would, and loses nothing."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import yoin
from yoin import Forecaster, InputError

DAILY_SUMS = {"freq": "D", "aggregate": "sum"}


def noise(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def daily(values, start="2021-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values)), name="sales", dtype=float)


def rows(*pairs):
    return pd.Series(
        [value for _, value in pairs], pd.DatetimeIndex([time for time, _ in pairs]), name="sales", dtype=float
    )


def history(model, series=0):
    return model.results().series[series].history


def assert_same(model, fresh):
    for ask in (Forecaster.forecast, lambda each: each.backtest_):
        found, expected = (ask(each) for each in (model, fresh))
        if "series" in found:
            found, expected = (
                table.sort_values("series", kind="stable", ignore_index=True) for table in (found, expected)
            )
        assert_frame_equal(found, expected, check_exact=True)
    found, expected = ({each.name: each.summary() for each in one.results().series} for one in (model, fresh))
    assert found == expected


@pytest.mark.parametrize("aggregation", [{}, DAILY_SUMS], ids=["readings", "transactions"])
@pytest.mark.parametrize("shops", [1, 3])
@settings(max_examples=8)
@given(data=st.data())
def test_pieces_in_any_order_give_one_fit(tmp_path, aggregation, shops, data):
    count = 120
    times = pd.date_range("2021-01-01", periods=count, freq="7h" if aggregation else "D")
    table = pd.DataFrame({"ds": times.repeat(shops), "y": (20 + 3 * noise(count * shops)).round(1)})
    if shops > 1:
        table["unique_id"] = np.tile(["a", "b", "c"], count)
    cuts = sorted(data.draw(st.sets(st.integers(1, 3), min_size=1)))
    edges = [0, *(cut * len(table) // 4 + data.draw(st.integers(-4, 4)) for cut in cuts), len(table)]
    pieces = [table[max(0, start - data.draw(st.integers(0, 20))) : stop] for start, stop in pairwise(edges)]
    first, *others = data.draw(st.permutations(pieces))
    model = Forecaster(horizon=4, **aggregation).fit(first)
    for piece in [*others, data.draw(st.sampled_from(pieces))]:
        yoin.save(model, tmp_path / "model")
        model = yoin.load(tmp_path / "model").update(piece)
    assert_same(model, Forecaster(horizon=4, **aggregation).fit(table))


def test_one_late_transaction_is_added_and_erases_nothing():
    sales = pd.Series(5.0, pd.date_range("2021-01-01 09:00", periods=200, freq="12h"), name="sales")
    model = Forecaster(**DAILY_SUMS).fit(sales[:198]).update(pd.concat([rows(("2021-02-22 10:30", 3)), sales[198:]]))
    np.testing.assert_array_equal(history(model), np.where(np.arange(100) == 52, 13, 10))


class TestTransactionsWithDatesOnly:
    @pytest.fixture
    def model(self):
        return Forecaster(**DAILY_SUMS).fit(
            pd.concat([daily(np.full(30, 4)), daily(np.full(30, 4)), daily(np.ones(30))])
        )

    def test_a_second_batch_for_one_day_gets_a_message_that_offers_both(self, model):
        batch = rows(("2021-01-30", 7), ("2021-01-31", 9))
        with pytest.raises(InputError, match=r"2021-01-30.*how='append'.*how='replace'"):
            model.update(batch)
        assert history(model)[-1] == 9

    @pytest.mark.parametrize(("how", "total"), [("append", 16), ("replace", 7)])
    def test_either_answer_is_followed_and_can_be_repeated(self, model, how, total):
        for _ in range(2):
            assert history(model.update(rows(("2021-01-30", 7)), how=how))[-2:].tolist() == [9, total]

    def test_identical_rows_are_matched_one_for_one(self, model):
        whole_day = rows(*[("2021-01-30", value) for value in (4, 1, 4, 4)])
        assert history(model.update(whole_day).update(whole_day))[-1] == 13
        assert "4 new row(s) repeat stored ones, and count once." in model.results().notes


def test_earlier_rows_are_kept_and_a_correction_replaces():
    series = daily(10 + noise(60))
    corrected = series.copy()
    corrected.iloc[45] = 12
    model = Forecaster().fit(series[30:]).update(series[:30]).update(corrected[45:46])
    assert_same(model, Forecaster().fit(corrected))
    assert model.results().notes == ["Replaced 1 earlier row(s) with the new ones for the same times."]


def test_an_empty_cell_erases_nothing():
    table = pd.DataFrame({"a": daily(10 + noise(40)), "b": daily(20 + noise(40, 1))})
    model = Forecaster().fit(table).update(table[-5:].assign(b=np.nan)).update(table[-2:] * np.nan)
    assert_same(model, Forecaster().fit(table))


def test_a_start_of_zeros_leaves_no_trace_in_the_intervals():
    series = daily(np.append(np.zeros(60), np.random.default_rng(0).poisson(50, 300)))
    model = Forecaster().fit(series[:60]).update(series[60:])
    assert_same(model, Forecaster().fit(series))
    assert (model.forecast()["upper"] - model.forecast()["lower"]).min() > 10


def test_the_backtest_follows_the_data_through_a_collapse():
    flights = daily(np.where(np.arange(460) < 420, 6000, 900) * (1 + 0.03 * noise(460)))
    model = Forecaster().fit(flights[:400]).update(flights[400:])
    assert model.backtest_["time"].max() == flights.index[-1]
    assert model.results().series[0].summary()["backtest"]["to"] == "2022-04-05"


class TestPanel:
    TABLE = pd.concat(
        [
            daily(10 + noise(40, seed)).rename_axis("ds").reset_index(name="y").assign(unique_id=seed)
            for seed in range(3)
        ],
        ignore_index=True,
    )

    def test_a_new_series_joins_however_short(self):
        model = Forecaster().fit(self.TABLE[:42]).update(self.TABLE[80:])
        assert [each.name for each in model.results().series] == [0, 1, 2]
        assert_same(model.update(self.TABLE[42:80]), Forecaster().fit(self.TABLE))

    def test_an_id_is_the_same_as_a_number_and_as_text(self):
        model = Forecaster().fit(self.TABLE[:100]).update(self.TABLE[100:].astype({"unique_id": str}))
        assert_same(model, Forecaster().fit(self.TABLE))

    def test_the_rows_around_a_bad_cell_are_kept_until_it_is_corrected(self):
        spoilt = self.TABLE.astype({"y": object})
        spoilt.loc[110, "y"] = "ten"
        model = Forecaster().fit(self.TABLE[:100]).update(spoilt[100:115])
        assert "'ten'" in model.failures_[2]
        assert "for 2021-01-31" in model.update(self.TABLE[115:]).failures_[2]
        assert history(model.update(self.TABLE[110:111]), 2).tolist() == pytest.approx(self.TABLE["y"][80:].tolist())

    def test_a_row_with_a_mistyped_year_can_be_removed_as_the_report_says(self):
        slip = self.TABLE[-1:].assign(ds=pd.Timestamp("2201-02-10"))
        model = Forecaster().fit(self.TABLE).update(slip)
        assert "2201-02-10" in model.failures_[2]
        assert "with no value and how='replace'" in model.results().notes[-1]
        assert_same(model.update(slip.assign(y=np.nan), how="replace"), Forecaster().fit(self.TABLE))


def test_rows_in_another_zone_land_on_the_models_own_clock():
    series = daily(10 + noise(120)).tz_localize("Europe/Berlin")
    assert_same(Forecaster().fit(series[:80]).update(series[70:].tz_convert("UTC")), Forecaster().fit(series))


class TestWithoutTimes:
    VALUES = (50 + 10 * noise(90)).round(1)

    def test_the_whole_file_with_one_value_corrected_replaces(self):
        corrected = np.where(np.arange(90) == 20, 99, self.VALUES)
        np.testing.assert_array_equal(history(Forecaster().fit(self.VALUES[:80]).update(corrected)), corrected)

    @pytest.mark.parametrize("start", [0, 40, 70, 80])
    def test_rows_that_follow_or_overlap_count_once(self, start):
        model = Forecaster().fit(self.VALUES[:80]).update(self.VALUES[start:]).update(self.VALUES[start:])
        np.testing.assert_array_equal(history(model), self.VALUES)

    def test_a_cycle_that_repeats_exactly_is_appended(self):
        cycle = self.VALUES[:12]
        assert len(history(Forecaster().fit(np.tile(cycle, 4)).update(cycle))) == 60

    def test_a_file_that_repeats_some_of_the_history_gets_a_message(self):
        model, new = Forecaster().fit(self.VALUES), np.where(np.arange(90) < 35, self.VALUES, self.VALUES + 1)
        with pytest.raises(InputError, match=r"how='append'.*how='replace'"):
            model.update(new)
        assert [len(history(model.update(new, how=how))) for how in ("replace", "append")] == [90, 180]


class TestDatedFutureInputs:
    PRICE = daily(5 + noise(110, 1)).rename("price")
    SALES = daily(100 - 6 * PRICE.to_numpy() + 0.1 * noise(110))

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return Forecaster(horizon=10).fit(cls.SALES[:100], X=cls.PRICE.to_frame())

    @pytest.mark.parametrize("part", [slice(None), slice(None, None, -1), slice(None, 99, -1), slice(95, None)])
    def test_they_are_matched_by_date(self, model, part):
        for X in (self.PRICE[part], self.PRICE[part].to_frame(), self.PRICE[part].rename_axis("day").reset_index()):
            np.testing.assert_allclose(model.forecast(X=X)["forecast"], self.SALES[100:], atol=0.5)

    def test_dates_that_do_not_cover_the_horizon_are_refused(self, model):
        with pytest.raises(InputError, match="10 future rows, but 0 are given"):
            model.forecast(X=self.PRICE[:10])


class TestShortFilesWithoutTimes:
    READINGS = 20 + np.random.default_rng(0).standard_normal((100, 3))

    @pytest.mark.parametrize(("rows", "series"), [(2, 1), (3, 1), (1, 3)])
    def test_one_that_is_sent_twice_counts_once(self, rows, series):
        readings = pd.DataFrame(self.READINGS[:, :series]).melt(var_name="unique_id", ignore_index=False)
        new = readings[readings.index >= 100 - rows]
        model = Forecaster().fit(readings[readings.index < 100 - rows], time="none").update(new).update(new)
        np.testing.assert_array_equal(model.results().series[0].history, self.READINGS[:, 0])

    def test_one_value_that_comes_again_is_in_doubt_where_none_ever_has(self):
        model = Forecaster().fit(self.READINGS[:, 0])
        with pytest.raises(InputError, match=r"just like the last stored ones.*how='append'"):
            model.update(self.READINGS[-1:, 0])
        assert len(history(model.update(self.READINGS[-1:, 0], how="append"))) == 101

    def test_counts_that_come_again_are_new(self):
        counts = np.random.default_rng(0).poisson(3, 100)
        assert len(history(Forecaster().fit(counts).update(counts[-1:]).update(counts[-1:]))) == 102
