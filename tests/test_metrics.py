import numpy as np
import pytest

from yoin import Reservoir, metrics


def test_predicting_the_mean_has_an_nrmse_of_one():
    assert metrics.nrmse([1, 2, 6], [[3], [3], [3]]) == pytest.approx(1)


def test_smape_and_mase_by_their_definitions():
    assert metrics.smape([100, 0], [300, 0]) == pytest.approx(50)
    assert metrics.mase([10, 10], [11, 13], history=[0, 5, 4, 9], season=2) == pytest.approx(0.5)


def test_valid_time_ends_at_the_first_miss():
    assert metrics.valid_prediction_time([0, 0, 0, 0], [0, 0.3, 0.5, 0], dt=2, scale=1) == 4
    assert metrics.valid_prediction_time([0, 1], [0, 1]) == 2


def test_a_delay_line_remembers_its_length():
    line = Reservoir(weights=np.eye(8, k=-1), input_weights=1e-3 * np.eye(8, 1), bias_scale=0)
    assert metrics.memory_capacity(line) == pytest.approx(7, abs=0.02)


def test_undefined_scores_are_errors():
    with pytest.raises(ValueError, match="constant"):
        metrics.nrmse([1, 1], [1, 2])
    with pytest.raises(ValueError, match="must match"):
        metrics.smape([1, 2], [1])
