"""Plain NumPy twins of the kernels of GeneRec and its relatives."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, softmax

from yoin.generec.layered.rules import RULES, Unit


def activation(kind, net, inhibition):
    if kind == "inhibited":
        return np.array(
            [expit(row - brentq(lambda g, row=row: expit(row - g).mean() - inhibition, -999, 999)) for row in net]
        )
    return softmax(net, axis=1) if kind == "softmax" else expit(net) if kind == "logistic" else net


def sweep(network, inputs, state, layers, target=0.0, clamp=0.0):
    state, last = list(state), len(state) - 1
    for layer in layers:
        below = state[layer - 1] - network.centres[layer - 1] if layer else inputs
        net = below @ network.weights[layer] + network.biases[layer]
        if layer < last:
            net += network.top_down * (state[layer + 1] - network.centres[layer + 1]) @ network.backward[layer].T
        free = activation(network.kinds[layer], net, network.inhibition)
        state[layer] = free if layer < last else (1 - clamp) * free + clamp * target
    return state


def phase(network, inputs, target=0.0, clamp=0.0):
    """On the fixed budget."""
    rests = [network.inhibition or centre for centre in network.centres[:-1]] + network.centres[-1:]
    state = [np.full((len(inputs), size), rest) for size, rest in zip(network.sizes[1:], rests, strict=True)]
    upward = list(range(len(state)))
    state = sweep(network, inputs, state, upward * network.free_sweeps)
    return sweep(network, inputs, state, upward[::-1] * 2, target, clamp)


def update(network, rule, clamp, inputs, target, row_weights):
    """Laid out as the parameters."""
    minus_clamp = -clamp if rule == "ep_centred" else 0.0
    phases = [phase(network, inputs, target, each) for each in (minus_clamp, clamp)]
    sent = [np.array([inputs, inputs])]
    sent += [np.array(pair) - centre for *pair, centre in zip(*phases, network.centres, strict=True)]
    forward, backward, biases = [], [], []
    for layer in range(len(network.centres)):
        shares = row_weights * network.top_down ** (layer + 2 - len(sent)) / ((clamp - minus_clamp) * len(inputs))
        x, y = Unit(*sent[layer][..., None]), Unit(*sent[layer + 1][:, :, None])
        forward.append(np.tensordot(shares, RULES[rule](x, y), 1))
        biases.append(shares @ (sent[layer + 1][1] - sent[layer + 1][0]))
        if layer and network.present is not None:
            backward.append(np.tensordot(shares, RULES[rule](y, x), 1))
    return np.concatenate([*forward, *backward, *biases], axis=None)


def noisy_xx1(x):
    above = np.interp(x, [0, 0.05], [90, 100]) * np.maximum(x, 0)
    bridge = np.interp(x, [0, 0.01], [0.094765, 0.92 / 1.92])
    return np.where(x < 0, 0.18953 * expit(600 * x), np.where(x < 0.01, bridge, above / (above + 1)))


def xcal(product, threshold):
    return np.where(product < 1e-4, 0, np.where(product > 0.1 * threshold, product - threshold, -9 * product))


def leabra_trial(wiring, x, y):
    """Each layer's activity at each cycle of a first trial, for one input layer and one output layer."""
    graph, weights = wiring.graph, dict(zip([path[:2] for path in wiring.graph.paths], wiring.weights, strict=True))
    gain, expected = (dict(zip(graph.sizes, each, strict=True)) for each in (wiring.inhibition, wiring.expected))
    activity, sent, ge, v = (
        {name: np.full(n, first) for name, n in graph.sizes.items()} for first in (0.0, 0.0, 0.0, 0.4)
    )
    feedback, course = dict.fromkeys(graph.sizes, 0.0), {name: [] for name in graph.sizes}
    activity["input"] = np.minimum(x, 0.95)
    for cycle in range(100):
        if cycle == 75:
            activity["output"] = np.minimum(y, 0.95)
        for name in graph.sizes:
            audible = np.where(activity[name] > 0.1, activity[name], 0)
            sent[name] = np.where(np.abs(audible - sent[name]) > 0.005, audible, sent[name])
        for name in [*graph.hidden, *(graph.outputs if cycle < 75 else [])]:
            senders = {sender: strength for sender, receiver, strength in graph.paths if receiver == name}
            raw = sum(
                strength * sent[sender] @ weights[sender, name] / max(1, round(expected[sender] * graph.sizes[sender]))
                for sender, strength in senders.items()
            )
            ge[name] += (raw / sum(senders.values()) - ge[name]) / 1.4
            feedback[name] += (activity[name].mean() - feedback[name]) / 1.4
            gi = gain[name] * (max(ge[name].mean() - 0.1, 0) + feedback[name])
            v[name] += (ge[name] * (1 - v[name]) + 0.1 * (0.3 - v[name]) + gi * (0.25 - v[name])) / 3.3
            drive = np.where((activity[name] < 0.01) & (v[name] <= 0.5), v[name] - 0.5, ge[name] - (0.5 * gi + 0.04))
            activity[name] = activity[name] + (noisy_xx1(drive) - activity[name]) / 3.3
        for name in graph.sizes:
            course[name].append(activity[name])
    return {name: np.array(cycles) for name, cycles in course.items()}


def leabra_weights(wiring, course, rate, hebbian, has_momentum):
    """The weights after that first trial."""
    short, medium, learned = {}, {}, []
    for name, cycles in course.items():
        fastest = short[name] = medium[name] = 0.15
        for activity in cycles:
            fastest = fastest + (activity - fastest) / 2
            short[name] = short[name] + (fastest - short[name]) / 2
            medium[name] = medium[name] + (short[name] - medium[name]) / 10
    long = 0.4 + (hebbian * 0.15 - 0.4) / 10
    for (sender, receiver, _), weights in zip(wiring.graph.paths, wiring.weights, strict=True):
        recent = np.outer(*(0.9 * short[name] + 0.1 * medium[name] for name in (sender, receiver)))
        change = xcal(recent, np.outer(medium[sender], medium[receiver]))
        if receiver in wiring.graph.hidden:
            agreement = np.corrcoef(course[receiver][74], course[receiver][99])[0, 1]
            change += 0.5 * (long - 0.2) / (hebbian - 0.2) * max(1 - agreement, 0.01) * xcal(recent, long)
        change[(short[sender] < 0.01) & (medium[sender] < 0.01)] = 0
        if has_momentum:
            change *= 0.015 / np.maximum(np.abs(change).max(axis=1, keepdims=True), 0.001)
        linear = 1 / (1 + (1 / weights - 1) ** (1 / 6))
        linear += rate * change * np.where(change > 0, 1 - linear, linear)
        learned.append(1 / (1 + (1 / linear - 1) ** 6))
    return learned


def kinase_trial(coefs, top_down, x, y):
    """From rest, with one hidden layer: each layer's spikes at each step, and the rule's change of each weight."""
    sizes = [len(x), len(coefs[1]), len(y)]
    v, g, rate, synaptic, ca_m, ca_p, ca_d, credit = ([np.zeros(size) for size in sizes] for _ in range(8))
    course = []
    for step in range(200):
        drives = [x, g[1] - g[1].mean() + 0.1 - 2 * (rate[1].mean() - 0.2), g[2] + 0.2 if step < 150 else y]
        age, spikes = (200 - (step // 25 + 0.5) * 25) / 40, []
        for n, drive in enumerate(drives):
            v[n] = np.maximum(-0.2, v[n] + 0.1 * np.minimum(drive, 1.5) - 0.005 * v[n])
            spikes.append(v[n] >= 1)
            v[n] -= spikes[n]
            for trace, time_constant in ((rate, 10), (synaptic, 30), (ca_m, 5)):
                trace[n] += (10 * spikes[n] - trace[n]) / time_constant
            ca_p[n] += (ca_m[n] - ca_p[n]) / 40
            ca_d[n] += (ca_p[n] - ca_d[n]) / 40
            credit[n] += 0.625 * age * np.exp(-age) * synaptic[n] / 25
        g[1] = 0.9 * g[1] + spikes[0] @ coefs[0] + top_down * coefs[1] @ spikes[2]
        g[2] = 0.9 * g[2] + spikes[1] @ coefs[1]
        course.append(spikes)
    changes = [np.outer(credit[n], ca_p[n + 1] - ca_d[n + 1]) for n in (0, 1)]
    return [np.array(layer) for layer in zip(*course, strict=True)], changes


def predictive(weights, units, top_down, codes, rate):
    """The predictions along a sequence, learning as it goes."""
    count = len(weights.output)
    lower = np.vstack([weights.symbols, weights.context, weights.hidden_bias])[:, :units]
    upper, bias = weights.output[:, :units].T.copy(), weights.output_bias[:count].copy()
    context, predictions = np.zeros(units), []
    for code, following in zip(codes, [*codes[1:], 0], strict=True):
        x, y, outcome = np.r_[np.eye(count)[code], context, 1], np.full(count, 1 / count), np.eye(count)[following]
        for _ in range(3):
            y = softmax((expit(x @ lower + top_down * upper @ (y - 1 / count)) - 0.5) @ upper + bias)
        context, plus = (expit(x @ lower + top_down * upper @ (top - 1 / count)) - 0.5 for top in (y, outcome))
        lower += rate / top_down * np.outer(x, plus - context)
        upper += rate * (np.outer(context, outcome - y) + np.outer(plus - context, y - 1 / count))
        bias += rate * (outcome - y)
        predictions.append(y)
    return np.array(predictions)


def anneal(weights, biases, base, is_free, betas, draws, state):
    """`state` is (units, chains). Return the last state, and the log importance weights."""
    state, log_weights = state.copy(), 0.0
    for earlier, beta, uniform in zip(betas, betas[1:], draws, strict=False):
        gap = (state * (weights @ state / 2 + (biases - base * is_free)[:, None])).sum(axis=0)
        log_weights += (beta - earlier) * gap
        for unit in np.flatnonzero(is_free):
            state[unit] = uniform[unit] < expit((1 - beta) * base[unit] + beta * (weights[unit] @ state + biases[unit]))
    return state, log_weights


def contrastive_divergence(weights, visible_bias, hidden_bias, chains, data, visible_draws, rate):
    """A first step, in which the hidden centre starts at a half. Return the three new parameters."""
    minus_v = 1.0 * (visible_draws < expit(chains @ weights + visible_bias))
    plus_h, minus_h = (expit(visible @ weights.T + hidden_bias) for visible in (data, minus_v))
    mu, lam = data.mean(axis=0), 0.5 + 0.05 * (plus_h.mean(axis=0) - 0.5)
    change = rate * ((plus_h - lam).T @ (data - mu) / len(data) - (minus_h - lam).T @ (minus_v - mu) / len(chains))
    visible_change = rate * (mu - minus_v.mean(axis=0)) - lam @ change
    hidden_change = rate * (plus_h.mean(axis=0) - minus_h.mean(axis=0)) - change @ mu
    return weights + change, visible_bias + visible_change, hidden_bias + hidden_change
