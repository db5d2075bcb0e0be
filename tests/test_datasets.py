import numpy as np
import pytest
from scipy.integrate import solve_ivp

from yoin import datasets


def test_lorenz_solves_its_equations():
    def slope(_, p):
        return [10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]]

    path = datasets.lorenz(100)
    exact = solve_ivp(slope, (0, 2), path[0], t_eval=np.arange(100) * 0.02, rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(path, exact.y.T, atol=1e-6)


def test_mackey_glass_solves_its_equation():
    x = datasets.mackey_glass(3000, dt=0.1)
    delayed, now = x[:-171], x[170:-1]
    np.testing.assert_allclose((x[171:] - x[169:-2]) / 0.2, 0.2 * delayed / (1 + delayed**10) - 0.1 * now, atol=5e-5)
    assert x.std() > 0.2


@pytest.mark.parametrize("order", [10, 30])
def test_narma_keeps_its_recurrence_and_stays_bounded(order):
    u, y = datasets.narma(300_000, order=order)
    window = np.convolve(y, np.ones(order), "valid")[:-1]
    right = 0.3 * y[order - 1 : -1] + 0.05 * y[order - 1 : -1] * window + 1.5 * u[1 : 1 - order] * u[order:] + 0.1
    np.testing.assert_allclose(y[order:], right if order == 10 else np.tanh(right), atol=1e-12)
    assert y.max() <= 1.5


def test_co2_is_monthly():
    co2 = datasets.mauna_loa_co2()
    assert (len(co2), co2.index.to_period("M").nunique(), co2.isna().sum()) == (526, 526, 5)
