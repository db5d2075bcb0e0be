"""Forecasts that once came out wrong under default settings. Each test is one example of a kind."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from shops import forecast, noise, notes, shop, wape

import yoin
from yoin import Forecaster, InputError


@pytest.mark.parametrize("share", [0.05, 0.1, 0.2])
def test_rare_sales_are_forecast_at_their_rate(share):
    rng = np.random.default_rng(1)
    sales = [pd.Series((rng.random(730) < share) * rng.integers(1, 4, 730), shop().index[:730]) for _ in range(5)]
    for series in sales:
        table = forecast(series, 28)
        assert table["forecast"].mean() == pytest.approx(series.mean(), rel=0.15)
        assert ((table["lower"] <= table["forecast"]) & (table["forecast"] <= table["upper"])).all()


def test_an_outlier_is_reported_by_its_date():
    sales = shop("2023-01-01", "2023-06-30")
    sales["2023-03-14"] = 900
    assert "Set aside 1 outlier(s): 2023-03-14." in notes(Forecaster().fit(sales))


def test_sundays_that_were_always_zero_stay_zero():
    sales = shop("2023-01-02", "2024-03-10")
    sales[sales.index.day_of_week == 6] = 0
    table = forecast(sales[:-14])
    assert (table[table.index.day_of_week == 6] == 0).all(axis=None)
    assert wape(table, sales[-14:]) < 0.04


def test_an_input_that_says_closed_means_zero():
    sales = shop("2023-01-02", "2023-12-31")
    is_open = (sales.index.day_of_week != 6) & (noise(len(sales), 1) < 1.8)
    is_open[-4] = False
    table = Forecaster().fit((sales * is_open)[:-14], X=is_open[:-14]).forecast(X=is_open[-14:])
    assert (table["forecast"][~is_open[-14:]] == 0).all()
    assert wape(table, (sales * is_open)[-14:]) < 0.04


class TestOddEndings:
    @pytest.fixture
    def riders(self):
        """A strong week, and a holiday now and then."""
        days = pd.date_range("2023-01-01", periods=460)
        is_holiday = (np.random.default_rng(3).random(460) < 0.03) & (np.arange(460) < 430)
        week = np.where(is_holiday, 0.5, np.array([1, 1.04, 1.05, 1.05, 1, 0.62, 0.5])[days.day_of_week])
        return pd.Series(4e6 * week * (1 + 0.02 * noise(460)), days)

    @pytest.mark.parametrize("factors", [[0.2], [0.5, 0.45]])
    def test_an_odd_last_day_or_two_hardly_move_the_forecast(self, riders, factors):
        seen = riders[:440].copy()
        seen.iloc[-len(factors) :] *= factors
        assert wape(forecast(seen, point="median"), riders[440:454]) < 0.04
        assert wape(forecast(seen), riders[440:454]) < 0.08

    def test_nor_does_a_holiday_week_that_sinks_by_steps(self, riders):
        seen = riders[:447].copy()
        seen.iloc[-5:] *= [0.72, 0.74, 0.7, 0.42, 0.42]
        assert wape(forecast(seen, 13, point="median")[3:], riders[450:]) < 0.05

    @pytest.mark.parametrize("days", [1, 2, 3])
    def test_the_interval_allows_for_a_blip_and_for_a_new_level(self, days):
        sales = shop("2023-01-01", "2023-12-31")
        table = forecast(sales[:-14] + 60 * (np.arange(351) >= 351 - days), level=98)
        for reading in (sales[-14:], sales[-14:] + 60):
            assert ((table["lower"] <= reading) & (reading <= table["upper"])).mean() > 0.8


class TestSlumps:
    MONTHS = pd.date_range("2016-01-01", periods=86, freq="MS")
    USUAL = pd.Series(
        (200 + np.arange(86)) * (1 + 0.13 * np.sin(2 * np.pi * np.arange(86) / 12)) + 2 * noise(86), MONTHS
    )

    @pytest.mark.parametrize("depths", [[0.05] * 6, [0.65, 0.22, 0.4, 0.73, 0.92]], ids=["flat", "recovering"])
    @pytest.mark.parametrize("end", [62, 74])
    def test_one_that_is_over_is_no_season(self, depths, end):
        sales = self.USUAL.copy()
        sales.iloc[50 : 50 + len(depths)] *= depths
        np.testing.assert_allclose(forecast(sales[:end], 12)["forecast"], self.USUAL[end : end + 12], rtol=0.04)

    def test_the_user_can_name_a_stretch(self):
        sales = self.USUAL[:74].copy()
        sales["2020-03":"2021-09"] *= 1 - 0.5 * np.sin(np.linspace(0.1, 3, 19))
        model = Forecaster(ignore=[("2020-03", "2021-09")]).fit(sales)
        np.testing.assert_allclose(model.forecast()["forecast"], self.USUAL[74:], rtol=0.04)
        assert not model.backtest_["time"].between("2020-03-01", "2021-09-01").any()
        np.testing.assert_array_equal(model.results().series[0].history, sales)

    @pytest.mark.parametrize("stretch", [("2021", "2020"), ("03/04/2020", "2021"), ("soon", "later")])
    def test_a_stretch_that_is_none_is_refused(self, stretch):
        with pytest.raises(InputError, match="ignore="):
            forecast(self.USUAL, ignore=[stretch])


def test_months_that_never_occur_are_named():
    months = pd.date_range("2017-05-01", "2023-09-01", freq="MS")
    months = months[(months.month >= 5) & (months.month <= 9)]
    sales = pd.Series(np.tile([100.0, 145, 200, 190, 100], 7) + 3 * noise(35), months)
    model = Forecaster().fit(sales)
    assert "never had a value in January, February, March, April, October" in notes(model)
    np.testing.assert_allclose(model.forecast()["forecast"][-5:], [100, 145, 200, 190, 100], rtol=0.08)


@pytest.mark.parametrize(
    ("named", "last"), [(False, "2024-04-01 23:00"), (True, "2024-03-30 12:00"), (True, "2024-10-26 20:00")]
)
def test_people_keep_to_the_wall_clock(named, last):
    hours = pd.date_range(end=pd.Timestamp(last, tz="Europe/Berlin") + pd.Timedelta(hours=48), periods=1056, freq="h")
    load = pd.Series(np.where((hours.hour >= 8) & (hours.hour < 17), 100, 10) + noise(len(hours)), hours)
    given = (
        load[:-48]
        if named
        else pd.DataFrame({"date": [time.isoformat() for time in hours], "y": load.to_numpy()})[:-48]
    )
    model = Forecaster().fit(given)
    table, backtest, parts = model.forecast(), model.backtest_, model.components()
    assert table["time"].tolist() == hours[-48:].tolist()
    np.testing.assert_allclose(table["forecast"], load[-48:], atol=5)
    np.testing.assert_allclose(backtest["forecast"], backtest["actual"], atol=6)
    np.testing.assert_allclose(parts.drop(columns="time").sum(axis=1), [*load[:-48], *table["forecast"]])
    assert parts["rest"].abs().max() < 6


def test_a_price_that_has_held_can_still_move():
    price = np.repeat([9.0, 10, 9.5, 11, 10.5, 11.5, 12], [40, 55, 30, 60, 45, 50, 100])
    table = forecast(pd.Series(price, shop().index[:380]), 365)
    assert table["forecast"].iloc[0] == pytest.approx(12, abs=0.05)
    assert (table["upper"] - table["lower"]).iloc[-1] > 1


def test_bursts_after_a_quiet_spell_have_some_width():
    bursts = [422, 2363, 0, 208, 274, 0, 846, *[0] * 14, 56, 674, 0, 33, 140, 220, 86, 58, 423, 0]
    assert (forecast(bursts)["upper"] > 50).all()


def test_three_sales_say_little_about_a_price():
    table = pd.DataFrame(
        {"date": shop().index[:52], "sold": 0.0, "price": np.repeat([1, 1.9, 1.6, 1.1], [46, 1, 1, 4])}
    )
    table.loc[[0, 46, 47], "sold"], table.loc[48:, "sold"] = [2, 2, 3], np.nan
    assert Forecaster().fit(table, inputs="price").forecast()["forecast"].max() < 2


def test_a_clear_season_shows_before_its_second_cycle_is_over():
    weeks = pd.date_range("2021-01-04", periods=100, freq="W-MON")
    sales = pd.Series(100 + 40 * np.sin(2 * np.pi * np.arange(100) / 52.18) + 2 * noise(100), weeks)
    assert wape(forecast(sales[:87], 13), sales[87:]) < 0.06


class TestInputs:
    @pytest.fixture
    def table(self):
        sales, rng = shop("2023-01-01", "2023-12-31"), np.random.default_rng(2)
        weather = rng.choice(["sun", "Rain", "snow"], len(sales), p=[0.6, 0.3, 0.1])
        discount = np.repeat(rng.choice([0, 0, 0, 5, 10], 73), 5).astype(float)
        discount[-20:] = np.repeat([10, 0, 0, 5], 5)
        sales += 3 * discount - 20 * (weather == "Rain") - 45 * (weather == "snow")
        return pd.DataFrame({"date": sales.index, "sales": sales.to_numpy(), "weather": weather, "cut": discount})

    @staticmethod
    def fitted(table, **settings):
        return Forecaster(**settings).fit(
            table.assign(sales=table["sales"][:-14]), target="sales", inputs=["weather", "cut"]
        )

    def test_words_are_categories_in_any_letter_case(self, table):
        expected = self.fitted(table).forecast()
        assert wape(expected, table["sales"][-14:]) < 0.04
        model = Forecaster().fit(table[:-14], target="sales", inputs=["weather", "cut"])
        assert_frame_equal(
            model.forecast(X=table[-14:].assign(weather=table["weather"].str.upper())), expected, rtol=1e-3
        )

    def test_a_word_that_comes_later_joins_as_in_a_fresh_fit(self, table, tmp_path):
        table.loc[300:340:5, "weather"] = "fog"
        table = table.assign(sales=table["sales"][:-14])
        yoin.save(Forecaster().fit(table[:200], target="sales", inputs=["weather", "cut"]), tmp_path / "model")
        assert_frame_equal(yoin.load(tmp_path / "model").update(table[200:]).forecast(), self.fitted(table).forecast())

    def test_an_empty_discount_is_none(self, table):
        assert_frame_equal(self.fitted(table.replace({"cut": {0: np.nan}})).forecast(), self.fitted(table).forecast())

    def test_empty_cells_that_could_mean_either_get_a_message(self, table):
        with pytest.raises(InputError, match="none or no change"):
            self.fitted(
                table.assign(
                    cut=(5 + noise(365)[::9]).round(2).repeat(9)[:365] * np.where(np.arange(365) % 9, np.nan, 1)
                )
            )

    def test_a_value_far_outside_the_past_levels_off_and_is_named(self, table):
        table.loc[360, "cut"] = 75
        model = self.fitted(table)
        row = model.forecast().iloc[9]
        usual, straight_on = 100, 100 + 3 * 75
        assert usual + 3 * 10 < row["forecast"] < usual + 3 * 40
        assert row["upper"] > 0.9 * straight_on
        assert "The future of cut is far outside its past" in notes(model)

    def test_an_observed_column_that_leads_helps(self, tmp_path):
        visits = 1000 + 100 * noise(305)
        table = pd.DataFrame(
            {"date": shop().index[:300], "sales": visits[:300] / 10 + noise(300, 1), "visits": visits[3:303]}
        )
        model = Forecaster(horizon=3).fit(table[:290], observed="visits")
        yoin.save(model, tmp_path / "model")
        forecast = yoin.load(tmp_path / "model").update(table[290:]).forecast()
        assert list(forecast) == ["time", "forecast", "lower", "upper"]
        np.testing.assert_allclose(forecast["forecast"], visits[300:303] / 10, atol=2.5)

    def test_a_nonlinear_and_delayed_effect_is_learned_best_with_the_driven_reservoir(self):
        sales = shop()
        temperature = 15 + 8 * noise(len(sales), 1)
        sales += 0.4 * (temperature - 15) ** 2 + 1.5 * np.roll(temperature, 1)
        errors = [
            wape(
                Forecaster(reservoir=use).fit(sales[:-14], X=temperature[:-14]).forecast(X=temperature[-14:]),
                sales[-14:],
            )
            for use in (True, False)
        ]
        assert errors[0] < errors[1] < 0.05  # a linear effect would leave 0.16

    def test_a_short_series_takes_the_promotions_of_the_others(self):
        rng, weeks = np.random.default_rng(0), pd.date_range("2023-01-02", periods=44, freq="W-MON")
        parts = []
        for item in range(12):
            promotion = rng.random(44) < 0.2
            promotion[-4:] = [False, True, False, False]
            sales = 10 * (item + 1) * np.where(promotion, 2, 1) * np.exp(0.1 * rng.standard_normal(44))
            parts.append(
                pd.DataFrame(
                    {"unique_id": item, "ds": weeks, "y": np.append(sales[:40], [np.nan] * 4), "deal": promotion}
                )
            )
        parts[0] = parts[0][-10:].assign(deal=np.arange(10) == 7, y=[10, 11, 9, 10, 11, 9, *[np.nan] * 4])
        forecast = Forecaster().fit(pd.concat(parts), inputs="deal").forecast()["forecast"][:4]
        np.testing.assert_allclose(forecast, [10, 20, 10, 10], rtol=0.15)


@pytest.mark.parametrize("sales", [[0] * 25 + [1, 2], [0, 0, 0, 1] + [0] * 21 + [2, 1], [0] * 27 + [1, 1, 2, 2, 3, 4]])
def test_a_few_sales_after_many_zeros_are_not_explosive_growth(sales):
    table = forecast(pd.Series(sales, pd.date_range("2020-01-01", periods=len(sales), freq="MS")), 12, season=12)
    assert table["forecast"].between(0.1, 2 * max(sales)).all()
