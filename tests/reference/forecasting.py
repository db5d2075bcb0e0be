"""Plain NumPy twins of the forecaster's kernels. Each takes one series."""

import numpy as np


def slope(values):
    return np.polyfit(np.arange(len(values)), values, 1)[0]


def seasonal_shape(values, trusted, period):
    """Classical decomposition, before any shrinkage."""
    window = np.ones(period) / period if period % 2 else np.convolve(np.ones(period) / period, [0.5, 0.5])
    times = np.arange(period // 2, len(values) - period // 2)
    departures = values[times] - np.convolve(values, window, "valid")
    means = np.array([departures[(times % period == slot) & trusted[times]].mean() for slot in range(period)])
    return means - means.mean()


def smooth(values, periods, variant, horizon):
    fits = [holt_winters(values, periods, *lane, variant.carries_errors, horizon) for lane in variant.settings.T]
    losses = np.array([loss for loss, _ in fits])
    likelihoods = (losses.min() / losses) ** (min(len(values), variant.evidence) / 2)
    return np.average([path for _, path in fits], axis=0, weights=likelihoods)


def holt_winters(values, periods, alpha, beta, gamma, damping, drift, trend, carries_errors, horizon):
    drift *= slope(values[-200:])
    trend *= slope(values[: max(10, 2 * sum(periods))])
    backwards = values[:30][::-1]
    level = backwards[0] - drift - trend
    for count, value in enumerate(backwards[1:], start=2):
        level += (alpha + (1 - alpha) / count) * (value - level) - drift - trend

    seasons, errors, path = [np.zeros(period) for period in periods], [], []
    for time in range(len(values) + horizon):
        trend *= damping
        level += drift + trend
        prediction = level + sum(season[time % len(season)] for season in seasons)
        if time >= len(values):
            path.append(prediction)
            continue
        errors.append(values[time] - prediction)
        level += max(alpha, 1 / (time + len(backwards))) * errors[-1]
        trend += beta * errors[-1]
        for season in seasons:
            season[time % len(season)] += gamma * (1 - 0.7 * alpha) / len(seasons) * errors[-1]
    errors = np.array(errors)
    squares = errors[1:] @ errors[1:]
    carry = carries_errors * (errors[1:] @ errors[:-1]) / (squares + errors[-1] ** 2)
    return squares * (1 - carry**2), path + errors[-1] * carry ** np.arange(1, horizon + 1)


def autoregression(columns, trusted, lags, ridge, horizon):
    """A ridge regression on the lags, reweighted once by Huber's rule, and run on its own output."""
    times = np.array([time for time in range(lags[-1], len(columns)) if trusted[time]])
    features = np.column_stack([np.ones(len(times)), columns[times[:, None] - lags].reshape(len(times), -1)])
    penalty = np.diag([0] + [ridge] * (features.shape[1] - 1))

    def fit(weights):
        return np.linalg.solve((features.T * weights) @ features + penalty, (features.T * weights) @ columns[times])

    misses = np.abs(columns[times] - features @ fit(1)).sum(axis=1)
    weights = fit(np.minimum(1, 1.5 * misses.mean() / misses))
    for _ in range(horizon):
        columns = np.vstack([columns, np.append(1, columns[-lags]) @ weights])
    return columns[-horizon:]


def smoothing_errors(values, alpha, drift, origins, horizon):
    """The one-step errors, and at each step the summed size of the errors from the last origins."""
    levels = [values[0]]
    for count, value in enumerate(values[1:], start=2):
        levels.append(levels[-1] + drift + max(alpha, 1 / count) * (value - levels[-1] - drift))
    sums = np.zeros(horizon)
    for row in range(len(values) - origins, len(values)):
        future = values[row : row + horizon]
        sums[: len(future)] += np.abs(future - levels[row - 1] - drift * np.arange(1, len(future) + 1))
    return np.append(0, values[1:] - levels[:-1] - drift), sums


def unexpected_changes(changes, lag):
    found = changes.copy()
    for row in range(1, len(changes)):
        others = [other for other in range(1, len(changes)) if (other - row) % lag == 0 and other != row]
        nearest = sorted(others, key=lambda other: abs(other - row))[:4]
        found[row] -= np.sort(changes[nearest])[1:-1].mean()
    return found


def excursions(surprises, jump_unit, depth_unit, longest, periods):
    """Each row's weight; the counts of ended excursions, their further rows and new levels; and the open rows."""
    rows, least = len(surprises), 3 * jump_unit
    weights, counts, shifts, open_rows, row = np.zeros(rows), np.zeros(3), [0], 0, 1
    while row < rows:
        jump = surprises[row]
        if abs(jump) <= least or surprises[row - 1] / jump >= 0.5:
            row += 1
            continue
        echo = max([0, *(surprises[at] / jump for p in periods for at in (row - p, row + p) if p and 0 < at < rows)])
        departures = np.cumsum(surprises[row : row + longest + 1])
        depths = np.maximum.accumulate(np.abs(departures))
        is_near, is_undone = np.abs(departures) < least, np.abs(departures) < 0.3 * depths
        is_back = (is_near & (is_undone | (departures * jump < 0))) | (is_undone & (np.arange(len(depths)) == 1))
        length = is_back.argmax() if is_back.any() else len(departures)
        following = np.abs(surprises[row + 1 : row + length + 1])
        if (dwarfs := following > 3 * depths[: len(following)]).any():
            row += 1 + dwarfs.argmax()
            continue
        is_open = row + length == rows
        size = depths[-1] if is_open and length <= 7 else abs(jump)
        weight = np.interp(abs(jump) / jump_unit, [3, 5], [0, 1]) * np.interp(size / depth_unit, [0.6, 1], [0, 1])
        weight *= np.interp(echo, [0.25, 0.55], [1, 0])
        if length > longest:
            if row == 1:
                weights[0] = weight
            else:
                counts[2] += weight
                shifts.append(abs(jump) * (weight > 0))
            row += 1
        elif not weight:
            row += 1 + length * (echo >= 0.55)
        else:
            weights[row : row + length] = weight
            open_rows = length * is_open
            counts[:2] += weight * np.array([1, length - 1]) * (not is_open)
            counts[2] *= min(max(shifts) / depths[-1], 1) ** 2 if is_open else 1
            row += length + 1
    return weights, counts, open_rows


def mixture(grid, levels, chance, factor, offset):
    """The quantiles of a mixture of a distribution and a moved copy, whose quantiles are joined by straight lines."""
    other = factor * grid + offset
    values = np.sort(np.append(grid, other))
    own, moved = (np.interp(values, quantiles, levels, left=0, right=1) for quantiles in (grid, other))
    return np.interp(levels, (1 - chance) * own + chance * moved, values)


def paired_gram(table, trusted):
    rows = table[trusted]
    pairs = np.hstack([rows[1:], rows[:-1]])
    return pairs.T @ pairs


def copula_paths(nodes, values, shifts, is_count, common, fading, persistence, noise):
    found = np.empty((*shifts.shape, noise.shape[2]))
    for series, normals in enumerate(np.broadcast_to(noise, (len(values), *noise.shape[1:]))):
        slow, kept = normals[1], persistence[series]
        for step in range(shifts.shape[1]):
            slow = kept * slow + np.sqrt(1 - kept**2) * normals[1 + 2 * step] if step else slow
            shares = np.sqrt([common[series], fading[series], 1 - common[series] - fading[series]])
            scores = shares @ [normals[0], slow, normals[2 + 2 * step]] + shifts[series, step]
            found[series, step] = np.interp(scores, nodes, values[series, step])
    return np.where(is_count[:, None, None], np.rint(found), found)


def exponential_mean(values, rate, period):
    means = values.copy()
    for time in range(period, len(values)):
        means[time] = means[time - period] + max(rate, 1 / (1 + time // period)) * (values[time] - means[time - period])
    return means


def moving_quantiles(values, cycles, period):
    windows = [np.sort(values[time::-period][:cycles]) for time in range(len(values))]
    return np.array([[own[(len(own) - 1) // 6], np.median(own), own[-1 - (len(own) - 1) // 6]] for own in windows]).T


def local_slopes(inputs, values, rate):
    gram, moments, slopes = np.zeros((len(inputs), len(inputs))), np.zeros(len(inputs)), [np.zeros(len(inputs))]
    for row, value in zip(inputs.T, values, strict=True):
        gram += rate * (np.outer(row, row) - gram)
        moments += rate * (row * value - moments)
        penalised = gram + (1e-5 + 0.1 * gram.diagonal().mean()) * np.eye(len(row))
        slopes.append(np.linalg.solve(np.tril(penalised), moments - np.triu(penalised, 1) @ slopes[-1]))
    return np.array(slopes[1:]).T


def analogues(values, means, effects, effect_means, cycle, origin, step):
    """For a cycle of under 48 rows. `effects` is one input times its slope."""
    taps, target = np.exp(-np.arange(12) / max(cycle / 4, 2)), origin + step
    lags = cycle * (np.arange(32) + 1 + (step - 1) // cycle)
    lags = lags[lags <= origin - 11]
    differences = [values[origin - np.arange(12)] - values[origin - lag - np.arange(12)] for lag in lags]
    changes = effects[target] - effects[target - lags]
    distances = np.abs(differences) @ taps / taps.sum() + np.abs(changes)
    weights = (0.02 + distances + np.abs(effect_means[target] - effect_means[target - lags])) ** -4.0
    outcome = np.average(values[target - lags], weights=weights)
    rest = [np.abs(values[target - lags] - outcome), values[origin - lags], means[origin - lags], changes]
    return [outcome, *np.average(rest, axis=1, weights=weights)]
