"""Series to try models on."""

import math
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.integrate import odeint

from yoin._base import Floats
from yoin._base.checks import finite, positive_number, real_number, shaped, whole_number
from yoin._base.seeds import random_streams
from yoin._simd.compiler import inline, kernel
from yoin.errors import InputError

LORENZ_EXPONENT = 0.9056
"""The largest Lyapunov exponent of `lorenz`: one Lyapunov time is its inverse."""

_MAX_STEPS = 100_000_000
_MAX_POINTS, _LONGEST_STEP = 16_384, 0.25  # of the Kuramoto-Sivashinsky equation


def lorenz(steps: int, *, dt: float = 0.02, start: ArrayLike | None = None, random_state: int | None = 0) -> Floats:
    r"""The Lorenz system, integrated by Runge-Kutta 4 with steps of about 0.001.

    $$\dot x = 10 (y - x), \quad \dot y = x (28 - z) - y, \quad \dot z = x y - \tfrac{8}{3} z$$

    Parameters
    ----------
    steps : int
        The number of rows.
    dt : float, default=0.02
        The time between rows.
    start : array-like of shape (3,), optional
        The first row. By default it is a random point on the attractor.
    random_state : int or None, default=0
        Seeds the start.

    Returns
    -------
    ndarray of shape (steps, 3)
        The columns are x, y and z.

    Examples
    --------
    >>> import yoin
    >>> yoin.datasets.lorenz(100).shape
    (100, 3)
    """
    steps = whole_number("steps", steps, most=_MAX_STEPS)
    substeps = max(1, round(real_number("dt", dt, least=1e-9) / 0.001))
    if start is None:
        transient = np.empty((2, 3))
        _integrate_lorenz(random_streams(random_state, 1)[0].uniform(1, 10, 3), 30_000, 0.001, transient)
        start = transient[-1]
    point = finite("start", np.array(start, dtype=np.float64))
    if point.shape != (3,):
        raise InputError(f"start={start!r} is not allowed: give x, y and z.")
    out = np.empty((steps, 3))
    _integrate_lorenz(point, substeps, dt / substeps, out)
    return out


def mackey_glass(steps: int, *, delay: float = 17.0, dt: float = 1.0, random_state: int | None = 0) -> Floats:
    r"""The Mackey-Glass equation, from a random constant past and after 1000 time units.

    $$\dot x(t) = \frac{0.2 \, x(t - \tau)}{1 + x(t - \tau)^{10}} - 0.1 \, x(t)$$

    Parameters
    ----------
    steps : int
        The number of rows.
    delay : float, default=17.0
        The delay $\tau$. It is rounded to the steps of Runge-Kutta 4, which are about 0.1.
    dt : float, default=1.0
        The time between values.
    random_state : int or None, default=0
        Seeds the start.

    Returns
    -------
    ndarray of shape (steps,)
        The values of $x$.

    Examples
    --------
    >>> import yoin
    >>> yoin.datasets.mackey_glass(100).shape
    (100,)
    """
    steps = whole_number("steps", steps, most=_MAX_STEPS)
    substeps = max(1, round(real_number("dt", dt, least=1e-3) / 0.1))
    step = dt / substeps
    lag = round(real_number("delay", delay, least=2 * step) / step)
    past = random_streams(random_state, 1)[0].uniform(0.5, 1.3)
    out = np.empty(int(np.ceil(1000 / dt)) + steps)
    _integrate_mackey_glass(np.full(lag, past), np.zeros(lag), substeps, step, out)
    return out[-steps:]


def narma(steps: int, *, order: int = 10, random_state: int | None = 0) -> tuple[Floats, Floats]:
    r"""The nonlinear autoregressive moving average (NARMA) task: a random input, and a response with memory.

    $$y_t = a \, y_{t-1} + b \, y_{t-1} \sum_{i=1}^{n} y_{t-i} + 1.5 \, u_{t-n+1} u_t + c$$

    $(a, b, c)$ is (0.3, 0.05, 0.1), or (0.2, 0.04, 0.001) for the standard NARMA30. At any other order above 10
    this always blows up, so the right side goes through tanh. Otherwise it does so now and then, and such a stretch
    of input is drawn again.

    Parameters
    ----------
    steps : int
        The number of rows.
    order : int, default=10
        The length $n$ of the memory.
    random_state : int or None, default=0
        Seeds the input.

    Returns
    -------
    u : ndarray of shape (steps,)
        The input, uniform on 0 to 0.5.
    y : ndarray of shape (steps,)
        The response.

    References
    ----------
    Atiya and Parlos (2000). New results on recurrent network training: unifying the algorithms and accelerating
    convergence. IEEE Transactions on Neural Networks 11, 697-709.

    Examples
    --------
    >>> import yoin
    >>> u, y = yoin.datasets.narma(100, order=30)
    """
    steps, order = whole_number("steps", steps, most=_MAX_STEPS), whole_number("order", order, most=1000)
    rng = random_streams(random_state, 1)[0]
    inputs, targets = rng.uniform(0, 0.5, order + steps), np.zeros(order + steps)
    done = order
    while (done := _run_narma(inputs, targets, order, done)) < len(inputs):
        back = max(order, done - 100)
        inputs[back : done + 1] = rng.uniform(0, 0.5, done + 1 - back)
        done = back
    return inputs[order:], targets[order:]


def kuramoto_sivashinsky(
    steps: int, *, length: float = 100.0, points: int = 128, dt: float = 0.25, random_state: int | None = 0
) -> Floats:
    r"""The Kuramoto-Sivashinsky equation on a ring, from a random start and after 500 time units.

    $$u_t = -u u_x - u_{xx} - u_{xxxx}$$

    It is solved in Fourier space by exponential time differencing (ETDRK4), with steps of at most 0.25.

    Parameters
    ----------
    steps : int
        The number of rows.
    length : float, default=100.0
        The length of the ring. At 100, the largest Lyapunov exponent is about 0.09.
    points : int, default=128
        The points on the ring: at least as many as its length.
    dt : float, default=0.25
        The time between rows.
    random_state : int or None, default=0
        Seeds the start.

    Returns
    -------
    ndarray of shape (steps, points)
        The field $u$, with a row for each time.

    References
    ----------
    Kassam and Trefethen (2005). Fourth-order time-stepping for stiff PDEs. SIAM Journal on Scientific Computing 26,
    1214-1233.

    Examples
    --------
    >>> import yoin
    >>> yoin.datasets.kuramoto_sivashinsky(10, length=22, points=32).shape
    (10, 32)
    """
    length, dt = real_number("length", length, least=1.0), real_number("dt", dt, least=1e-3)
    points = whole_number("points", points, least=math.ceil(length), most=_MAX_POINTS)
    out = np.empty((whole_number("steps", steps, most=_MAX_STEPS // points), points))
    waves, substeps = 2 * np.pi * np.fft.rfftfreq(points, length / points), math.ceil(dt / _LONGEST_STEP)
    transient, step = (_etdrk4(waves, points, size) for size in (_LONGEST_STEP, dt / substeps))
    modes = np.fft.rfft(0.1 * random_streams(random_state, 1)[0].standard_normal(points))
    modes[0] = 0.0
    for _ in range(round(500 / _LONGEST_STEP)):
        modes = transient(modes)
    for row in out:
        row[:] = np.fft.irfft(modes, points)
        for _ in range(substeps):
            modes = step(modes)
    return out


def food_chain(steps: int, *, capacity: float = 0.98, dt: float = 1.0, start: ArrayLike | None = None) -> Floats:
    r"""A chaotic food chain of a resource, a consumer and a predator, which has a tipping point.

    $$\dot R = R (1 - R / K) - \frac{x_c y_c C R}{R + R_0}$$

    $$\dot C = x_c C \left(\frac{y_c R}{R + R_0} - 1\right) - \frac{x_p y_p P C}{C + C_0}$$

    $$\dot P = x_p P \left(\frac{y_p C}{C + C_0} - 1\right)$$

    with $x_c = 0.4$, $y_c = 2.009$, $x_p = 0.08$, $y_p = 2.876$, $R_0 = 0.16129$ and $C_0 = 0.5$. From about
    $K = 1$, the chaos is transient and the predator dies out.

    Parameters
    ----------
    steps : int
        The number of rows.
    capacity : float, default=0.98
        $K$, the resource's carrying capacity.
    dt : float, default=1.0
        The time between rows.
    start : array-like of shape (3,), optional
        The first row. By default it is near the attractor.

    Returns
    -------
    ndarray of shape (steps, 3)
        The columns are the resource R, the consumer C and the predator P.

    References
    ----------
    Kong, Fan, Grebogi and Lai (2021). Machine learning prediction of critical transition and system collapse.
    Physical Review Research 3, 013090.

    Examples
    --------
    >>> import yoin
    >>> predator = yoin.datasets.food_chain(2000, capacity=1.02)[:, 2]
    >>> bool(predator[-1] < 0.01)
    True
    """
    times = positive_number("dt", dt) * np.arange(whole_number("steps", steps, most=_MAX_STEPS // 100))
    capacity = positive_number("capacity", capacity)
    first = shaped("start", (0.7, 0.2, 0.9) if start is None else start, (3,))
    if not (first > 0).all():
        raise InputError(f"start={start!r} is not allowed: give three populations above 0.")

    def growth_rates(logarithms: Floats, _: float) -> tuple[float, float, float]:
        resource, consumer, predator = map(math.exp, logarithms)
        grazing, hunting = 0.4 * 2.009 / (resource + 0.16129), 0.08 * 2.876 / (consumer + 0.5)
        return (
            1 - resource / capacity - grazing * consumer,
            grazing * resource - 0.4 - hunting * predator,
            hunting * consumer - 0.08,
        )

    return np.exp(odeint(growth_rates, np.log(first), times, rtol=1e-10, atol=1e-10, mxstep=10**6))


def mauna_loa_co2() -> pd.Series:
    """Monthly mean CO2 (ppm) at Mauna Loa, 1958 to 2001, with five months missing.

    Returns
    -------
    Series
        Indexed by the first day of each month.

    Notes
    -----
    Public domain: C. D. Keeling and T. P. Whorf, Scripps Institution of Oceanography.

    Examples
    --------
    >>> import yoin
    >>> len(yoin.datasets.mauna_loa_co2())
    526
    """
    with (files("yoin") / "data" / "mauna_loa_co2.csv").open() as file:
        return pd.read_csv(file, index_col="month", parse_dates=True)["co2"]


def _etdrk4(waves: Floats, points: int, h: float) -> Callable[[Any], Any]:
    """One step of the Kuramoto-Sivashinsky equation's Fourier modes."""
    rates = h * (waves**2 - waves**4)
    whole, half = np.exp(rates), np.exp(rates / 2)
    # The weights cancel badly where a rate is near 0, so each is the mean over a circle around it.
    z = rates[:, None] + np.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
    midway, first, middle, last = (
        h * terms.mean(axis=1).real
        for terms in (
            (np.exp(z / 2) - 1) / z,
            (np.exp(z) * (4 - 3 * z + z**2) - 4 - z) / z**3,
            (np.exp(z) * (z - 2) + 2 + z) / z**3,
            (np.exp(z) * (4 - z) - 4 - 3 * z - z**2) / z**3,
        )
    )
    derivative = -0.5j * waves

    def advection(modes: Any) -> Any:
        return derivative * np.fft.rfft(np.fft.irfft(modes, points) ** 2)

    def step(modes: Any) -> Any:
        at_start = advection(modes)
        guess = half * modes + midway * at_start
        at_guess = advection(guess)
        at_better_guess = advection(half * modes + midway * at_guess)
        at_end = advection(half * guess + midway * (2 * at_better_guess - at_start))
        return whole * modes + first * at_start + 2 * middle * (at_guess + at_better_guess) + last * at_end

    return step


@inline
def _lorenz_slope(x: float, y: float, z: float) -> tuple[float, float, float]:
    return 10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z


@kernel
def _integrate_lorenz(start: Floats, substeps: int, h: float, out: Floats) -> None:
    x, y, z = start[0], start[1], start[2]
    for sample in range(len(out)):
        out[sample, 0], out[sample, 1], out[sample, 2] = x, y, z
        for _ in range(substeps):
            a = _lorenz_slope(x, y, z)
            b = _lorenz_slope(x + h / 2 * a[0], y + h / 2 * a[1], z + h / 2 * a[2])
            c = _lorenz_slope(x + h / 2 * b[0], y + h / 2 * b[1], z + h / 2 * b[2])
            d = _lorenz_slope(x + h * c[0], y + h * c[1], z + h * c[2])
            x += h / 6 * (a[0] + 2 * b[0] + 2 * c[0] + d[0])
            y += h / 6 * (a[1] + 2 * b[1] + 2 * c[1] + d[1])
            z += h / 6 * (a[2] + 2 * b[2] + 2 * c[2] + d[2])


@inline
def _mackey_glass_slope(x: float, delayed: float) -> float:
    return 0.2 * delayed / (1.0 + delayed**10) - 0.1 * x


@kernel
def _integrate_mackey_glass(values: Floats, slopes: Floats, substeps: int, h: float, out: Floats) -> None:
    """`values` and `slopes` hold the latest delay's steps, as a ring."""
    x, lag = values[0], len(values)
    for step in range(len(out) * substeps):
        if step % substeps == 0:
            out[step // substeps] = x
        oldest, following = step % lag, (step + 1) % lag
        before, after = values[oldest], values[following]
        # Hermite's cubic gives the delayed value at the half step to the order of the method.
        middle = (before + after) / 2 + h / 8 * (slopes[oldest] - slopes[following])
        a = _mackey_glass_slope(x, before)
        b = _mackey_glass_slope(x + h / 2 * a, middle)
        c = _mackey_glass_slope(x + h / 2 * b, middle)
        d = _mackey_glass_slope(x + h * c, after)
        values[oldest], slopes[oldest] = x, a
        x += h / 6 * (a + 2 * b + 2 * c + d)


@kernel
def _run_narma(u: Floats, y: Floats, order: int, begin: int) -> int:
    """Fill y from `begin`, and return where it ran away, or its length."""
    a, b, c = (0.2, 0.04, 0.001) if order == 30 else (0.3, 0.05, 0.1)
    for t in range(begin, len(y)):
        value = a * y[t - 1] + b * y[t - 1] * y[t - order : t].sum() + 1.5 * u[t - order + 1] * u[t] + c
        y[t] = np.tanh(value) if order > 10 and order != 30 else value
        if y[t] > 1.5:
            return t
    return len(y)
