"""The forecaster's kernels against their twins, and its parts against facts. Each call holds several series."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from reference import forecasting as reference

from yoin.forecasting.ensemble.combination import trimmed_mean
from yoin.forecasting.gate import errors
from yoin.forecasting.gate.network import weights_file
from yoin.forecasting.models import smoothing
from yoin.forecasting.models.autoregression import autoregression
from yoin.forecasting.preprocessing import outliers
from yoin.forecasting.preprocessing.decomposition import decompose
from yoin.forecasting.preprocessing.seasons import find_seasons
from yoin.forecasting.preprocessing.windows import Windows
from yoin.linear.autocorrelated import paired_grams

TIME = np.arange(1200.0)
SEEDS = st.integers(0, 999)


def noise(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def wave(period):
    return np.sin(2 * np.pi * TIME / period)


def laid_out(*series):
    return Windows(np.array([len(each) for each in series])), np.concatenate(series)


def periods_for(windows, periods):
    return np.tile([*periods, 0.0, 0.0, 0.0, 0.0][:4], (len(windows), 1))


@pytest.mark.parametrize("reservoir", [True, False])
def test_the_gate_was_pretrained_on_this_bank(reservoir, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "pretraining")
    from pretrain import probe

    with np.load(files("yoin") / "data" / weights_file(reservoir)) as stored:
        np.testing.assert_allclose(probe(), stored["probe"], 1e-4, 1e-3, err_msg="Run `make pretrain`.")


@given(st.lists(st.lists(st.integers(-5, 5), min_size=1, max_size=30), min_size=1, max_size=4), st.floats(0, 0.999))
def test_order_statistics_match_sorting(series, share):
    windows, values = laid_out(*(np.array(each, float) for each in series))
    found = windows.order_statistic(values, (share * windows.lengths).astype(np.int64))
    assert found.tolist() == [sorted(each)[int(share * len(each))] for each in series]


@pytest.mark.parametrize("variant", smoothing.VARIANTS.values(), ids=smoothing.VARIANTS)
@pytest.mark.parametrize("periods", [[], [4], [4, 13]])
def test_smoothing_matches_its_twin(variant, periods):
    series = [noise(rows, rows).cumsum() for rows in (27, 230)]
    windows, values = laid_out(*series)
    [found] = smoothing.smoothed(windows, values, periods_for(windows, periods), 20, [variant])
    np.testing.assert_allclose(
        found.paths, [reference.smooth(each, periods, variant, 20) for each in series], atol=1e-9
    )


@given(st.integers(2, 15), st.integers(75, 130), SEEDS)
def test_a_seasonal_shape_matches_its_twin(period, rows, seed):
    series = [noise(count, seed) + 3 * np.resize(noise(period, 1), count) for count in (rows, 200)]
    windows, values = laid_out(*series)
    trusted = windows.positions % 17 > 0
    found = decompose(windows, values, trusted, periods_for(windows, [period]), 5)
    for place, each in enumerate(series):
        shape = found.strength[0, place] * reference.seasonal_shape(each, windows.part(trusted, place), period)
        whole = np.append(windows.part(found.past[0], place), found.ahead[0, place])
        np.testing.assert_allclose(whole, np.resize(shape, len(whole)), atol=1e-10)


@pytest.mark.parametrize(("period", "rows"), [(12, 24), (12, 100), (7, 15), (48, 200)])
def test_a_clean_season_on_a_line_is_recovered(period, rows):
    season = np.resize(noise(period) - noise(period).mean(), rows + 10)
    windows, values = laid_out(season[:rows] + 0.3 * TIME[:rows])
    found = decompose(windows, values, np.ones(rows, bool), periods_for(windows, [period]), 10)
    np.testing.assert_allclose(np.append(found.past, found.ahead), season, atol=1e-2)


@given(st.sets(st.integers(1, 25), min_size=1, max_size=12), st.integers(1, 3), SEEDS)
def test_autoregressions_match_their_twin(lags, channels, seed):
    lags, series = np.array(sorted(lags)), [noise((rows, channels), seed) ** 3 for rows in (150, 260)]
    windows, values = laid_out(*series)
    trusted = windows.positions % 9 > 0
    paths, _ = autoregression(windows, values, trusted, np.tile(lags, (2, 1)), 0.5, 7)
    expected = [reference.autoregression(each, TIME % 9 > 0, lags, 0.5, 7) for each in series]
    np.testing.assert_allclose(paths, expected, atol=1e-8)


@given(st.floats(0, 1), st.integers(1, 30), SEEDS)
def test_smoothing_errors_match_their_twin(alpha, horizon, seed):
    series = [noise(rows, seed).cumsum() for rows in (25, 40)]
    windows, values = laid_out(*series)
    one_step, sums = np.empty(len(values)), np.zeros((2, horizon))
    errors._errors(values, windows.offsets, np.full(2, alpha), np.full(2, 0.1), np.full(2, 20), one_step, sums)
    for place, each in enumerate(series):
        expected = reference.smoothing_errors(each, alpha, 0.1, 20, horizon)
        np.testing.assert_allclose(np.append(windows.part(one_step, place), sums[place]), np.concatenate(expected))


@given(st.integers(2, 9), SEEDS)
def test_unexpected_changes_match_their_twin(lag, seed):
    series = [noise(rows, seed) for rows in (47, 80)]
    windows, changes = laid_out(*series)
    found = changes.copy()
    outliers._unexpected_changes(changes, windows.offsets, np.full(2, lag), found)
    np.testing.assert_allclose(
        found, np.concatenate([reference.unexpected_changes(x, lag) for x in series]), atol=1e-12
    )


BUMPS = st.tuples(st.integers(0, 119), st.integers(1, 15), st.floats(-30, 30))


@given(st.lists(BUMPS, max_size=6), SEEDS)
@example([(0, 1, 25)], 0)  # the first row is off the level
@example([(30, 2, 20), (42, 2, 20), (70, 1, 20), (82, 1, 8)], 0)  # echoes a season away, whole and in part
@example([(50, 99, 12), (117, 3, -20)], 0)  # a new level, and a jump that the end cuts short
@example([(116, 4, 7), (118, 2, 9)], 0)  # it deepens at the end
@example([(60, 3, 20), (63, 40, -4)], 0)  # it comes back past the old level
def test_excursions_match_their_twin(bumps, seed):
    values = noise(120, seed)
    for start, length, height in bumps:
        values[start : start + length] += height
    windows, surprises = laid_out(*[np.diff(values, prepend=values[0])] * 2)
    weights, counts, open_rows = np.zeros(240), np.zeros((3, 2)), np.zeros(2, np.int64)
    units, periods = (np.full(2, 1.6), np.full(2, 12.0)), np.tile([12, 0], (2, 1))
    outliers._excursions(surprises, windows.offsets, *units, np.full(2, 10), periods, weights, counts, open_rows)
    expected = reference.excursions(surprises[:120], 1.6, 12, 10, [12, 0])
    np.testing.assert_allclose([*weights[120:], *counts[:, 1], open_rows[1]], np.hstack(expected), atol=1e-12)


@given(st.integers(1, 6), SEEDS)
def test_paired_grams_match_their_twin(width, seed):
    windows, table = laid_out(noise((20, width), seed), noise((30, width)))
    trusted = noise(50, seed + 1) < 1
    grams = paired_grams(table, trusted, windows.offsets)
    expected = [reference.paired_gram(windows.part(table, place), windows.part(trusted, place)) for place in (0, 1)]
    np.testing.assert_allclose(grams, expected, atol=1e-10)


@given(st.integers(1, 3), SEEDS)
def test_equal_weights_give_the_trimmed_mean(count, seed):
    forecasts = noise((3, 20 * count), seed)
    expected = np.sort(forecasts)[:, 3 * count : -3 * count].mean(axis=1)
    np.testing.assert_allclose(trimmed_mean(forecasts, np.full(forecasts.shape, 0.05 / count)), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("signal", "calendar", "expected"),
    [
        (wave(12), (), (12,)),
        (wave(17) + 0.05 * TIME, (), (17,)),
        (wave(24) + wave(168), (), (24, 168)),
        (wave(24), (24.0, 168.0), (24,)),
        (wave(7) + 3 * wave(365.25), (7.0, 365.25), (7, 365.25)),
        (wave(10), (7.0, 365.25), (10,)),
    ],
)
def test_seasons_come_from_the_calendar_and_the_data(signal, calendar, expected):
    windows, values = laid_out(signal + 0.2 * noise(len(TIME)))
    [found] = find_seasons(windows, values, periods_for(windows, calendar))
    assert tuple(found[found > 0]) == expected


def test_random_walks_seldom_show_a_season():
    windows, values = laid_out(*noise((300, 200)).cumsum(axis=1))
    assert find_seasons(windows, values, periods_for(windows, ())).any(axis=1).mean() < 0.11
