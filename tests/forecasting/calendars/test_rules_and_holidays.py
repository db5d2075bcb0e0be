"""Holidays, the events that are found by rule, and trading days, in days and hours."""

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from shops import forecast, noise, shop, wape

from yoin import Forecaster, InputError
from yoin.forecasting.calendars import PanelCalendars
from yoin.forecasting.forecaster import source_of


def days_from_easter(days):
    return (days - pd.DatetimeIndex([easter(year) for year in days.year])).days


EVENTS = {
    "Black Friday": (
        lambda days: (days.month == 11) & (days.day_of_week == 4) & (days.day >= 23) & (days.day <= 29),
        4.0,
        ("2014-01-01", "2024-11-20"),
    ),
    "24 December": (lambda days: (days.month == 12) & (days.day == 24), 4.0, ("2020-01-01", "2023-12-15")),
    "the last day of each month": (lambda days: days.is_month_end, 3.0, ("2021-01-01", "2023-02-20")),
    "day 15 of each month": (lambda days: days.day == 15, 1.5, ("2022-06-01", "2023-02-10")),
    "the second Sunday of May": (
        lambda days: (days.month == 5) & (days.day_of_week == 6) & (days.day >= 8) & (days.day <= 14),
        2.0,
        ("2019-01-01", "2023-05-05"),
    ),
    "the last Monday of May": (
        lambda days: (days.month == 5) & (days.day_of_week == 0) & (days.day >= 25),
        0.4,
        ("2016-01-01", "2022-05-20"),
    ),
    "Good Friday": (lambda days: days_from_easter(days) == -2, 0.3, ("2021-01-01", "2024-03-20")),
}


@pytest.mark.parametrize("name", EVENTS)
def test_an_event_comes_out_on_its_day_and_is_named(name):
    rule, factor, (start, last) = EVENTS[name]
    sales = shop(start, pd.Timestamp(last) + pd.Timedelta(days=14))
    sales *= np.where(rule(sales.index), factor, 1)
    result = Forecaster().fit(sales[:last]).results().series[0]
    assert rule(pd.DatetimeIndex(result.future)).sum() == 1
    np.testing.assert_allclose(result.values[:, 0], sales[-14:], rtol=0.15)
    assert list(result.events) == [name]
    assert not len(result.outliers)


def test_an_event_is_found_in_hours_too():
    hours = pd.date_range("2023-01-01", "2023-07-31 23:00", freq="h")
    load = (50 + 20 * np.sin(hours.hour / 3.82) + noise(len(hours))) * np.where(hours.is_month_end, 2, 1)
    table = forecast(pd.Series(load, hours)[:-48], 48, reservoir=False)
    assert wape(table, load[-48:]) < 0.04


def test_a_month_with_more_working_days_sells_more():
    days = pd.date_range("2012-01-01", "2023-12-31")
    sales = pd.Series(100.0 * (days.day_of_week < 5) + 3 * noise(len(days)) + 10, days).resample("MS").sum()
    np.testing.assert_allclose(Forecaster().fit(sales[:-12]).forecast()["forecast"], sales[-12:], rtol=0.03)


def test_a_holiday_takes_the_hours_of_a_sunday():
    hours = pd.date_range("2023-01-02", periods=24 * 150, freq="h")
    is_holiday = np.isin(np.arange(150), [10, 29, 50, 72, 95, 148]).repeat(24)
    peak = np.where((hours.day_of_week == 6) | is_holiday, 15, 8)
    load = 20 + (30 + 40 * (peak == 8)) * np.exp(-((hours.hour.to_numpy() - peak) ** 2) / 8) + noise(len(hours))
    results = Forecaster().fit(pd.Series(load, hours)[:-48], X=is_holiday[:-48]).results(48, X=is_holiday[-48:])
    assert np.abs(results.table()["forecast"] - load[-48:])[:24].mean() < 2
    assert results.series[0].summary()["weights"]["driven reservoir, with holidays as Sundays"] > 0.1


class TestHolidays:
    DAYS_OFF = (
        "01-02",
        "01-16",
        "02-20",
        "05-29",
        "06-19",
        "07-04",
        "09-04",
        "10-09",
        "11-10",
        "11-11",
        "11-23",
        "12-25",
    )

    @pytest.fixture
    def sales(self):
        sales = shop("2023-01-02", "2023-12-31")
        return sales * np.where(sales.index.strftime("%m-%d").isin(self.DAYS_OFF), 0.5, 1)

    def test_they_work_from_the_first_year(self, sales):
        np.testing.assert_allclose(
            forecast(sales[:"2023-11-19"], holidays="US")["forecast"], sales["2023-11-20":][:14], rtol=0.15
        )

    def test_each_has_its_own_effect(self):
        sales = shop("2022-01-01", "2023-12-31")
        sales *= np.where(sales.index.strftime("%m-%d").isin(["01-01", "07-04", "12-25"]), 0.3, 1)
        result = Forecaster(horizon=42, holidays="US").fit(sales[:-42]).results().series[0]
        np.testing.assert_allclose(result.values[:, 0], sales[-42:], atol=10)
        assert "Christmas Day" in result.events

    def test_weeks_count_them(self, sales):
        weeks = sales.resample("W-MON", label="left", closed="left").sum()
        table = forecast(weeks[:-7], 7, holidays="US")
        np.testing.assert_allclose(table["forecast"], weeks[-7:], atol=22)

    def test_a_shop_that_closes_on_them_sells_nothing(self, sales):
        closed = sales.where(sales > 70, 0)
        assert forecast(closed[:"2023-11-19"], holidays="us").loc["2023-11-23"].tolist() == [0, 0, 0]

    def test_they_need_a_known_country_and_dates(self, sales):
        with pytest.raises(InputError, match="holidays='ES-XX' is unknown"):
            forecast(sales, holidays="ES-XX")
        with pytest.raises(InputError, match="needs a column of dates"):
            forecast(sales.to_numpy(), holidays="ES-MD")


@pytest.mark.parametrize("zone", ["Australia/Melbourne", "Pacific/Kiritimati", "Pacific/Pago_Pago"])
@pytest.mark.parametrize("rows", range(1200, 1224, 5))
def test_the_almanac_has_every_local_day_of_a_series_in_a_zone(zone, rows):
    hours = pd.date_range("2013-08-15", periods=rows, freq="h", tz=zone)
    source = source_of(
        Forecaster(),
        pd.Series(np.arange(rows), hours),
        None,
        dict.fromkeys(["time", "target", "id", "inputs", "observed"]),
    )
    calendars = PanelCalendars(source.series()[0], source.settings).of(np.array([0]), 48, shares=False)
    assert 0 <= calendars.periods.min() <= calendars.periods.max() < len(calendars.almanacs[0].spans)


@pytest.mark.parametrize("seed", range(3))
def test_a_festival_comes_in_a_year_that_lacks_one_of_its_days_off(seed):
    """Vietnam had a fifth day of Tet in most years, but not in 2025."""
    days = pd.date_range("2020-01-06", "2025-02-02")
    eves = pd.to_datetime(["2020-01-24", "2021-02-11", "2022-01-31", "2023-01-21", "2024-02-09", "2025-01-28"])
    is_tet = np.any([days.isin(eves + pd.Timedelta(days=later)) for later in range(7)], axis=0)
    sales = pd.Series(np.where(is_tet, 30, 100) * np.random.default_rng(seed).lognormal(0, 0.06, len(days)), days)
    weeks = sales.resample("W").sum()
    predicted = Forecaster(horizon=3, holidays="VN").fit(weeks[:-3]).forecast()["forecast"]
    assert abs(predicted.iloc[-1] - weeks.iloc[-1]) < 0.25 * (700 - weeks.iloc[-1])
