"""The outputs of varied reservoirs, so that a change which should alter no number is seen to alter none.

After a change that is meant to alter them, run this file as a script to store them again.
"""

from pathlib import Path

import numpy as np
import pytest

from yoin import NVAR, ESNClassifier, ESNRegressor, ExcitatoryInhibitory, Reservoir, Ridge

STORED = Path(__file__).with_name("pinned.npz")
TIME = np.arange(700)
NOISE = np.random.default_rng(0).standard_normal((700, 3))
ROWS = np.column_stack([np.sin(TIME / 5), np.sin(TIME / 11) ** 3]) + 0.05 * NOISE[:, :2]
TARGET = np.tanh(np.roll(ROWS[:, 0], 3) * ROWS[:, 1]) + 0.02 * NOISE[:, 2]
SEQUENCES = [np.sin(np.arange(30 + n) / (2 + n % 3)) + 0.3 * NOISE[10 * n : 11 * n + 30, 0] for n in range(45)]
LABELS = np.arange(45) % 3


def regressor(reservoir=None, **settings):
    return ESNRegressor(reservoir or Reservoir(units=30, input_scale=0.4), **{"ridge": 1e-3} | settings)


def states(**settings):
    return Reservoir(units=20, **settings).fit_transform(ROWS)[-1]


def learned_in_a_stream():
    model = regressor().fit(ROWS[:600], TARGET[:600])
    live = model.stream(model.state_, forgetting=0.999)
    for row, target in zip(ROWS[600:], TARGET[600:], strict=True):
        live.step(row)
        live.learn(target)
    return live.model().predict(ROWS[:60])


def with_known_inputs():
    model = regressor().fit(ROWS[:600, 0], inputs=ROWS[:600, 1])
    after_history = model.generate(20, ROWS[100:200, 0], ROWS[200:, 1], history_inputs=ROWS[100:200, 1])
    return np.append(model.generate(20, inputs=ROWS[600:, 1]), after_history)


def in_pieces():
    model = regressor(noise=0.01).partial_fit(ROWS[:300]).partial_fit(ROWS[300:500])
    return model.partial_fit([ROWS[500:600], ROWS[600:]]).generate(20)


def classified(**settings):
    return ESNClassifier(**settings).fit(SEQUENCES[:36], LABELS[:36]).predict_proba(SEQUENCES[36:])


CASES = {
    "states": states,
    "states of a small world": lambda: states(topology="small_world", connections=4, leak=0.3),
    "states of two-tanh units": lambda: states(cell=ExcitatoryInhibitory(drive="gaussian")),
    "states after plasticity": lambda: states(plasticity=0.3),
    "from a zero state": lambda: regressor().fit(ROWS, TARGET).predict(ROWS[:60]),
    "automatic ridge": lambda: regressor(ridge="auto").fit(ROWS, TARGET).predict(ROWS)[-20:],
    "gaps in the target": lambda: regressor().fit(ROWS, np.where(TIME % 3, TARGET, np.nan)).predict(ROWS[:60]),
    "recursive least squares": lambda: regressor(readout="rls", forgetting=0.999).fit(ROWS, TARGET).coef_,
    "score": lambda: regressor().fit(ROWS[:500]).score(ROWS[500:]),
    "stream": learned_in_a_stream,
    "next rows given as y": lambda: regressor().fit(ROWS[:-1], ROWS[1:]).generate(20),
    "loop from a short history": lambda: regressor().fit(ROWS).generate(20, ROWS[:5]),
    "known inputs": with_known_inputs,
    "pieces with noise": in_pieces,
    "stack": lambda: regressor([NVAR(), Reservoir(units=12)], passthrough=True, ridge=0.1).fit(ROWS).generate(20),
    "Lyapunov spectrum": lambda: regressor().fit(ROWS).lyapunov_spectrum(3, steps=100),
    "searched loop": lambda: ESNRegressor(Reservoir(units=30), tune=True).fit(ROWS).generate(20),
    "Ridge": lambda: Ridge().fit(ROWS, TARGET).predict(ROWS[:5]),
    "classifier": lambda: classified(reservoir=Reservoir(units=20)),
    "classifier on means": lambda: classified(reservoir=Reservoir(units=10), pooling="mean_last"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_output_is_as_it_was(name):
    with np.load(STORED) as stored:
        np.testing.assert_allclose(CASES[name](), stored[name], rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    np.savez_compressed(STORED, **{name: case() for name, case in CASES.items()})
