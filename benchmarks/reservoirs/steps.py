"""One row at a time, dense matrices, many inputs and small fits, against ReservoirPy on the same weights."""

import numpy as np
import rclib
from reservoirpy import nodes
from timing import best_times

import yoin

ROWS = 500  # in each timed loop over rows
RIDGE, WASHOUT = 1e-6, 50


def standardised_series(steps):
    """Mackey-Glass, and its value ten steps later."""
    series = yoin.datasets.mackey_glass(steps + 10)[:, None]
    series = (series - series.mean()) / series.std()
    return series[:-10], series[10:]


def peer_of(reservoir):
    """ReservoirPy's node with a fitted reservoir's weights, dense if they are."""
    weights = reservoir.weights_
    weights = weights.toarray() if weights.nnz == reservoir.units**2 else weights
    return nodes.Reservoir(W=weights, Win=reservoir.input_weights_, bias=reservoir.bias_, lr=reservoir.leak)


def row_by_row(connections):
    x, y = standardised_series(2000)
    esn = yoin.ESNRegressor(yoin.Reservoir(connections=connections), ridge=RIDGE, scale=False).fit(x, y)
    node, live, outputs = peer_of(esn.reservoir_), esn.reservoir_.stream(), esn.stream(esn.state_)
    rows, size = x[:ROWS], f"300 units, {connections} connections"

    def their_steps():
        return [node.step(row) for row in rows]

    def predictions():
        state = esn.state_
        for row in rows[:, None]:
            _, state = esn.predict(row, state, return_state=True)

    np.testing.assert_allclose([live.step(row) for row in rows], their_steps(), atol=1e-12)
    peer = "ReservoirPy's `step`"
    yield f"`Reservoir.stream().step`, {size}", peer, lambda: [live.step(row) for row in rows], their_steps
    yield f"`ESNRegressor.stream().step`, {size}", peer, lambda: [outputs.step(row) for row in rows], their_steps
    yield f"`predict` on one row with `state=`, {size}", peer, predictions, their_steps


def learning():
    x, y = standardised_series(2000)
    esn = yoin.ESNRegressor(yoin.Reservoir(), ridge=RIDGE, scale=False).fit(x, y)
    live, node, rls = esn.stream(esn.state_), peer_of(esn.reservoir_), nodes.RLS(alpha=RIDGE)

    def ours():
        for row, target in zip(x[:ROWS], y[:ROWS], strict=True):
            live.step(row)
            live.learn(target)

    def theirs():
        for row, target in zip(x[:ROWS], y[:ROWS], strict=True):
            rls.partial_fit(node.step(row)[None], target[None])

    yield "`step` and `learn`, 300 units", "ReservoirPy's `step` and RLS", ours, theirs


def states(label, x, **settings):
    reservoir = yoin.Reservoir(**settings).fit(x)
    np.testing.assert_allclose(reservoir.transform(x[:1000]), peer_of(reservoir).run(x[:1000]), atol=1e-11)
    yield label, "ReservoirPy", lambda: reservoir.transform(x), lambda: peer_of(reservoir).run(x)


def small_fit():
    x, y = standardised_series(500)

    def ours():
        yoin.ESNRegressor(yoin.Reservoir(units=100), ridge=RIDGE, washout=WASHOUT).fit(x, y)

    def compiled():
        model = rclib.ESN()
        model.add_reservoir(rclib.reservoirs.RandomSparse(100, 0.9, 0.1, 1.0, include_bias=True))
        model.set_readout(rclib.readouts.Ridge(alpha=RIDGE, include_bias=True))
        model.fit(x, y, WASHOUT)

    def theirs():
        (nodes.Reservoir(100, sr=0.9, seed=0) >> nodes.Ridge(RIDGE)).fit(x, y, warmup=WASHOUT)

    label = "a fit of 500 rows at 100 units, drawing included"
    yield label, "ReservoirPy", ours, theirs
    yield label, "rclib", ours, compiled


def jobs(long=10_000):
    """Each is a label, the peer's name, our function and theirs."""
    for connections in (10, 30):  # yoin's default, and ReservoirPy's
        yield from row_by_row(connections)
    yield from learning()
    yield from states(
        "states, a dense matrix of 1000 units", standardised_series(long)[0], units=1000, connections=1000
    )
    wide = np.random.default_rng(0).random((long, 784))
    yield from states("states, 784 inputs, 500 units", wide, units=500, connections=50, input_scale="auto")
    yield from small_fit()


def main():
    print("| call | peer | yoin, ms | the peer, ms | ratio |\n|---|---|---|---|---|")
    for label, peer, ours, theirs in jobs():
        took = best_times({"ours": ours, "theirs": theirs}, repeats=7)
        times = f"{1e3 * took['ours']:.2f} | {1e3 * took['theirs']:.2f} | {took['theirs'] / took['ours']:.1f}x"
        print(f"| {label} | {peer} | {times} |", flush=True)
