"""Festivals that move through the year, in daily, weekly and monthly rows, and what must not be taken for one."""

import os
import subprocess
import sys

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from pandas.testing import assert_frame_equal
from scipy.signal import lfilter
from shops import noise

from yoin import Forecaster
from yoin.forecasting.preprocessing.decomposition import decompose
from yoin.forecasting.preprocessing.windows import Windows

WEEK = np.array([1, 1, 1, 1.05, 1.15, 1.25, 0.9])


def usual(start, end):
    days = pd.date_range(start, end)
    return pd.Series(100 * WEEK[days.day_of_week], days)


def noisy(sales, share=0.03, seed=0):
    return sales * (1 + share * noise(len(sales), seed))


def first_days(country, name, years):
    days = pd.DatetimeIndex(sorted(holidays.country_holidays(country, years=years, language="en_US").get_named(name)))
    return days[np.diff(days.to_numpy("M8[D]").astype(int), prepend=0) > 7]


def with_festival(sales, days, factors):
    """`factors` are by the days since the festival."""
    sales = sales.copy()
    for day in days:
        for offset, factor in factors.items():
            if (moved := pd.Timestamp(day) + pd.Timedelta(days=offset)) in sales.index:
                sales[moved] *= factor
    return sales


def summed(sales, rule):
    sums = sales.resample(rule, **({"label": "left", "closed": "left"} if rule == "W-MON" else {})).sum()
    return sums if rule == "D" else sums[1:-1]


def result_of(truth, last, horizon, share=0.03, **settings):
    """The forecast after `last`, from a noisy copy of the truth; and the truth over its horizon."""
    result = Forecaster(horizon=horizon, **settings).fit(noisy(truth[:last], share)).results().series[0]
    return result, truth[pd.DatetimeIndex(result.future)].to_numpy()


def assert_close(result, truth, share=0.08):
    forecast, lower, upper = result.values.T
    assert np.abs(forecast - truth).sum() < share / 2 * truth.sum()
    assert abs(forecast[(peak := np.abs(np.log(truth / np.median(truth))).argmax())] / truth[peak] - 1) < share
    assert ((lower <= truth) & (truth <= upper)).mean() >= 0.9


RAMADAN = dict.fromkeys(range(-30, 0), 0.55)
NEW_YEAR = {day: np.interp(day, [-9, 0, 6, 18], [1, 0.3, 0.3, 1]) for day in range(-9, 18)}
RUN_UP = {day: 2.5 + day / 12 for day in range(-17, 1)}
FESTIVALS = {
    "Ramadan by the day": ("TR", "Eid al-Fitr", RAMADAN, "D", "2021", "2025-02-19", 60),
    "Ramadan by the week": ("TR", "Eid al-Fitr", RAMADAN, "W-MON", "2019", "2025-02-10", 10),
    "Ramadan by the month": ("TR", "Eid al-Fitr", RAMADAN, "MS", "2014", "2024-12-01", 6),
    "the lunar new year": ("TW", "Chinese New Year", NEW_YEAR, "D", "2020-06", "2025-01-09", 42),
    "Diwali by the day": ("IN", "Diwali", RUN_UP, "D", "2020", "2024-10-06", 45),
    "Diwali by weeks that are named by their end": ("IN", "Diwali", RUN_UP, "W-SUN", "2018", "2024-09-29", 8),
    "Diwali by the month": ("IN", "Diwali", RUN_UP, "MS", "2015", "2025-08-01", 4),
}


@pytest.mark.parametrize("case", FESTIVALS)
def test_a_moving_festival_is_forecast_with_its_run_up_and_aftermath(case):
    country, name, factors, rule, start, last, horizon = FESTIVALS[case]
    sales = with_festival(usual(start, "2026-03-01"), first_days(country, name, range(2013, 2027)), factors)
    result, truth = result_of(summed(sales, rule), last, horizon, 0.02, holidays=country)
    assert_close(result, truth)
    assert name in next(iter(result.events))


def test_the_summary_gives_an_events_window_and_size():
    sales = with_festival(usual("2021", "2025-05"), first_days("TR", "Eid al-Fitr", range(2021, 2026)), RAMADAN)
    result, _ = result_of(sales, "2025-02-19", 7, holidays="TR")
    assert result.events == {"Eid al-Fitr": "-45% from 30 days before to the day before"}
    assert "Eid al-Fitr (-45% from 30 days before to the day before)" in " ".join(result.notes)


def black_fridays(years):
    return [day + pd.Timedelta(days=1) for day in first_days("US", "Thanksgiving", years)]


@pytest.mark.parametrize("country", ["US", None])
@pytest.mark.parametrize(("rule", "skipped"), [("W-MON", 0), ("W-FRI", 0), ("W-FRI", 20), ("W-SUN", 3)])
def test_weeks_have_one_black_friday(rule, skipped, country):
    sales = with_festival(usual("2019", "2025-02"), black_fridays(range(2019, 2025)), {0: 8})
    result, truth = result_of(summed(sales, rule)[skipped:], "2024-10-28", 8, holidays=country)
    np.testing.assert_allclose(result.values[:, 0], truth, rtol=0.05)
    assert list(result.events) == ["Black Friday"]


@pytest.mark.parametrize("country", ["DE", None])
def test_easters_week_is_no_outlier(country):
    sundays = [easter(year) for year in range(2018, 2025)]
    weeks = summed(with_festival(2 * usual("2018", "2024-06"), sundays, dict.fromkeys(range(-6, 1), 3)), "W-MON")
    result, truth = result_of(weeks, "2024-02-26", 10, holidays=country)
    np.testing.assert_allclose(result.values[:, 0], truth, rtol=0.05)
    assert not len(result.outliers)


def test_a_rule_that_is_found_gets_its_run_up_too():
    sundays = pd.date_range("2019", "2025", freq="WOM-2SUN")
    factors = {day: 3 + day / 4 for day in range(-7, 1)}
    result, truth = result_of(with_festival(usual("2019", "2024-06"), sundays[4::12], factors), "2024-04-30", 21)
    assert_close(result, truth, 0.1)


@pytest.mark.parametrize("start", ["2015", "2021"], ids=["after two leap years", "after none"])
def test_a_monthly_sum_has_its_29_february_and_a_level_has_not(start):
    months = pd.date_range(start, "2024-03", freq="MS")
    level = pd.Series(1000 + 50 * np.sin(2 * np.pi * months.month / 12), months)
    for truth in (level * months.days_in_month, level):
        result, truth = result_of(truth, "2023-12", 3, 0.002)
        np.testing.assert_allclose(result.values[:, 0], truth, rtol=0.008)


def test_one_earlier_black_friday_is_in_the_interval():
    sales = with_festival(usual("2023-03", "2024-12-31"), black_fridays([2023, 2024]), {0: 4})
    result, truth = result_of(sales, "2024-11-24", 7, holidays="US")
    assert result.values[4, 0] > 1.5 * 115
    assert result.values[4, 2] > truth[4]
    assert result.values[1, 2] < 115


@pytest.mark.parametrize(
    ("country", "name", "day"),
    [("AE", "Eid al-Fitr", "2027-03-10"), ("KR", "Buddha", "2025-05-05"), ("US", "Independence Day", "2026-07-03")],
)
def test_a_holiday_is_known_when_its_label_changes(country, name, day):
    day = pd.Timestamp(day)
    listed = holidays.country_holidays(country, years=range(day.year - 4, day.year + 1), language="en_US")
    days_off = [each for each in listed.get_named(name) if "Juneteenth" not in listed[each]]
    sales = with_festival(usual(str(day.year - 4), day + pd.Timedelta(days=9)), days_off, {0: 0.3})
    result, truth = result_of(sales, day - pd.Timedelta(days=5), 7, holidays=country)
    assert result.values[4, 0] == pytest.approx(truth[4], rel=0.1)


def test_a_holidays_name_does_not_follow_the_locale():
    code = "from yoin.timeseries.calendars.public_holidays import *; print(*public_holidays('DE', 2024, 2024))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"LANGUAGE": "uk", "LANG": "C"})
    assert b"Easter Monday" in printed


@pytest.mark.parametrize(
    ("country", "note"),
    [("UA", "No public holidays of UA are known for 2023 to 2024"), ("GB", "choose one of GB-ENG,"), ("GB-ENG", None)],
)
def test_holidays_that_are_lacking_are_named(country, note):
    notes = Forecaster(holidays=country, reservoir=False).fit(noisy(usual("2022", "2024-02"))).results().notes
    assert note in " ".join(notes) if note else not notes


def test_a_shop_that_is_shut_only_at_christmas_sells_next_to_nothing_then():
    sales = with_festival(usual("2021", "2025"), [f"{year}-12-25" for year in range(2021, 2025)], {0: 0})
    sales["2022-03-07":"2022-03-16"], sales["2023-09-05"] = 0, -20
    result, truth = result_of(sales, "2024-12-20", 10)
    np.testing.assert_allclose(result.values[:, 0], truth, atol=6)
    assert not np.isin(result.outliers, np.flatnonzero(sales.index.day_of_year == 359)).any()


def test_an_event_multiplies_a_growing_series_that_has_a_few_zeros():
    sales = with_festival(usual("2020", "2025"), black_fridays(range(2020, 2025)), {0: 3})
    sales *= np.linspace(1, 6, len(sales))
    sales[["2021-04-04", "2022-11-25", "2023-07-19"]] = 0
    result, truth = result_of(sales, "2024-11-24", 7)
    np.testing.assert_allclose(result.values[:, 0], truth, rtol=0.12)


@pytest.mark.parametrize("size", [4e12, 5000, 900])
@pytest.mark.parametrize("day", ["2022-11-25", "2023-12-25", "2023-06-15"])
def test_one_huge_value_invents_no_event(day, size):
    sales = noisy(usual("2021", "2024-11-20"))
    sales[day] = size
    result = Forecaster(horizon=40, holidays="US", reservoir=False).fit(sales).results().series[0]
    assert not result.events
    assert result.values[:, 0].max() < 140


def series_without_events(rows, year):
    """25 each of eight kinds."""
    rng = np.random.default_rng(rows)

    def wandering(persistence):
        return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], rng.standard_normal((25, rows)))

    season = np.sin(2 * np.pi * (np.arange(rows) / year + rng.random((25, 1))))
    return np.vstack(
        [
            100 + 5 * wandering(0),
            100 + 8 * wandering(0.8),
            100 * np.exp(0.02 * wandering(0).cumsum(axis=1)),
            20 * np.exp(wandering(0.3)),
            100 + 3 * rng.standard_t(3, (25, rows)),
            8 + 10 * season + 3 * wandering(0.7) * (1 - 0.4 * season),  # temperature
            (6 + 4 * season) * (0.1 + 0.9 / (1 + np.exp(-2 * wandering(0.5) - 1))),  # sunshine
            np.maximum(wandering(0.4) - 0.3 + 0.3 * season, 0) ** 1.5,  # rain
        ]
    ).T


@pytest.mark.parametrize("country", [None, "US"])
@pytest.mark.parametrize(("freq", "rows", "year"), [("D", 800, 365.25), ("W", 210, 52.18), ("MS", 96, 12)])
def test_series_without_events_seldom_get_one(freq, rows, year, country):
    table = pd.DataFrame(series_without_events(rows, year), pd.date_range("2016", periods=rows, freq=freq))
    results = Forecaster(horizon=4, holidays=country, reservoir=False).fit(table).results()
    assert sum(bool(result.events) for result in results.series) <= 2


class TestATable:
    @pytest.fixture
    def truth(self):
        return summed(with_festival(usual("2020", "2025-02"), black_fridays(range(2020, 2025)), {0: 4}), "W-MON")

    def test_a_new_item_takes_the_others_black_friday(self, truth):
        table = pd.DataFrame({item: noisy(truth * (1 + item), seed=item) for item in range(6)})[:"2024-10-28"]
        table.loc[:"2024-04", 0] = np.nan
        result = Forecaster(horizon=8).fit(table).results().series[0]
        np.testing.assert_allclose(result.values[:, 0], truth["2024-11":][:8], rtol=0.08)

    def test_noisy_series_show_together_what_none_shows_alone(self, truth):
        table = pd.DataFrame({item: truth * np.exp(0.4 * noise(len(truth), item)) for item in range(30)})
        forecast = Forecaster(horizon=8).fit(table[:"2024-10-28"]).forecast().groupby("time")["forecast"].sum()
        assert forecast.iloc[3] / forecast.median() == pytest.approx(truth.max() / truth.median(), rel=0.1)

    def test_one_that_shows_it_has_no_such_event_gets_none(self, truth):
        table = pd.DataFrame({item: noisy(truth if item else 0 * truth + 700, seed=item) for item in range(6)})
        result = Forecaster(horizon=8).fit(table[:"2024-10-28"]).results().series[0]
        np.testing.assert_allclose(result.values[:, 0], 700, rtol=0.04)
        assert not result.events


@pytest.mark.parametrize("rule", ["D", "W-FRI", "MS"])
def test_nothing_after_an_origin_reaches_the_calendars_part_of_its_forecast(rule):
    sales = with_festival(usual("2019", "2025"), first_days("IN", "Diwali", range(2019, 2025)), RUN_UP)
    table = pd.DataFrame({item: noisy(summed(sales, rule), seed=item) for item in range(3)})
    events = pd.DataFrame({"name": "fair", "date": pd.date_range("2019", "2026", freq="170D")})
    model = Forecaster(horizon=6, holidays="IN", events=events, reservoir=False)
    before = model.fit(table).backtest_
    origin = before["origin"].unique()[4]
    changed = table.mul(np.where(table.index > origin, 1 + 3 * (np.arange(len(table)) % 5 == 0), 1), axis=0)
    after, early = model.fit(changed).backtest_, before["origin"] <= origin
    assert_frame_equal(after[early].drop(columns="actual"), before[early].drop(columns="actual"), rtol=1e-9)


def test_a_weeks_place_in_the_yearly_season_goes_by_its_date():
    weeks = pd.date_range("2015", "2024-12", freq="W-FRI")
    first_steps = weeks.to_numpy("M8[D]").astype(float) / 7
    values, period = noise(len(weeks)), 365.25 / 7
    values[(weeks.month == 8) & (weeks.day <= 7)] += 9
    shapes = []
    for skipped in (0, 1, 2, 3, 20):
        windows, rows = Windows(np.array([len(weeks) - skipped]), first_steps[[skipped]]), values[skipped:]
        shapes.append(decompose(windows, rows, np.isfinite(rows), np.array([[period]]), 52).ahead[0, 0])
    assert np.ptp(shapes, axis=0).max() < 0.6
