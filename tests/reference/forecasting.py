"""Plain NumPy twins of the forecaster's kernels."""

import numpy as np


def profile(values, period):
    window = np.ones(period) / period if period % 2 else np.convolve(np.ones(period) / period, [0.5, 0.5])
    times = np.arange(period // 2, len(values) - period // 2)
    departures = values[times] - np.convolve(values, window, "valid")
    means = np.array([departures[times % period == slot].mean() for slot in range(period)])
    return means - means.mean()


def smooth(values, periods, settings, carries_errors, reach, horizon):
    fits = [holt_winters(values, periods, *lane, carries_errors, reach, horizon) for lane in settings.T]
    losses = np.array([loss for loss, _ in fits])
    return np.average([path for _, path in fits], axis=0, weights=(losses.min() / losses) ** (len(values) / 2))


def holt_winters(values, periods, alpha, beta, gamma, damping, drift, trend, carries_errors, reach, horizon):
    def slope(part):
        return np.polyfit(np.arange(len(part)), part, 1)[0]

    drift *= slope(values[-reach:])
    trend *= slope(values[: max(10, min(2 * sum(periods), reach))])
    level = values[29]
    for count, value in enumerate(values[28::-1], start=2):
        level -= drift + trend
        level += (alpha + (1 - alpha) / count) * (value - level)
    level -= drift + trend

    seasons, errors, path = [np.zeros(period) for period in periods], [], []
    for time in range(len(values) + horizon):
        trend *= damping
        level += drift + trend
        prediction = level + sum(season[time % len(season)] for season in seasons)
        if time >= len(values):
            path.append(prediction)
            continue
        errors.append(values[time] - prediction)
        level += alpha * errors[-1]
        trend += beta * errors[-1]
        for season in seasons:
            season[time % len(season)] += gamma * (1 - 0.7 * alpha) / len(seasons) * errors[-1]
    errors = np.array(errors)
    squares = errors[1:] @ errors[1:]
    carry = carries_errors * (errors[1:] @ errors[:-1]) / (squares + errors[-1] ** 2)
    return squares * (1 - carry**2), path + errors[-1] * carry ** np.arange(1, horizon + 1)


def robust_fits(features, targets, linear, penalty):
    def fit(size, weights):
        weighted = features[:, :size].T * weights
        solution = np.linalg.solve(weighted @ features[:, :size] + np.diag(penalty[:size]), weighted @ targets)
        return np.pad(solution, [(0, len(penalty) - size), (0, 0)])

    misses = np.abs(targets - features @ fit(linear, 1.0)).sum(axis=1)
    return [fit(size, np.minimum(1, 1.5 * misses.mean() / misses)) for size in (linear, len(penalty))]
