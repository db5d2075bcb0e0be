"""Plain NumPy twins of the kernels that find the calendar's effects, for one window that spans its almanac."""

import numpy as np

from yoin.forecasting.preprocessing.calendar import evidence, noise, regression, screening, weighing
from yoin.forecasting.preprocessing.calendar.design import TREND_ROWS
from yoin.forecasting.preprocessing.calendar.shapes import BEFORE, WIDTH
from yoin.timeseries.calendars.day_rules import DATES


def innovations(values, is_seen, model, limit=np.inf):
    level, found = np.zeros_like(values[0]), []
    for row, seen in zip(values, is_seen, strict=True):
        found.append(np.clip(row - level, -limit, limit) * seen)
        level = noise.PERSISTENCES[model] * (level + noise.GAINS[model] * found[-1])
    return np.array(found)


def fit_noise(residuals, is_seen):
    """The model, the scale, and the plain and the clipped pulls."""
    model = int(np.argmin([(innovations(residuals, is_seen, model) ** 2).sum() for model in range(16)]))
    plain = innovations(residuals, is_seen, model)
    scale = np.sqrt(np.mean(plain[is_seen] ** 2))
    for _ in range(3):
        scale = np.sqrt(np.mean(plain[is_seen].clip(-2.5 * scale, 2.5 * scale) ** 2)) / 0.989
    whitening = innovations(np.eye(len(residuals)), is_seen, model)
    return model, scale, np.array([plain, innovations(residuals, is_seen, model, noise.CLIP * scale)]) @ whitening


def columns_by_time(almanac, event, shape, lag):
    """(dates, periods): made by the day, and averaged over each period."""
    days, dates = np.arange(almanac.periods.edges[-1]), slice(*almanac.events.offsets[event : event + 2])
    places = days - (almanac.events.days[dates] + lag)[:, None] + BEFORE
    by_day = almanac.shapes.profile(shape)[places.clip(0, WIDTH - 1)] * (places >= 0) * (places < WIDTH)
    sums = np.add.reduceat(by_day * almanac.events.weights[dates, None], almanac.periods.edges[:-1], axis=1)
    return sums / np.diff(almanac.periods.edges)


def regress(almanac, values, is_seen, lag, model, scale, terms, robustly):
    """`terms` are (event, shape, threshold, prior size, prior precision). Everything is solved afresh at each step."""
    rows = len(values)
    background = np.column_stack([np.arange(rows) / TREND_ROWS, almanac.periods.background])
    columns = np.array([columns_by_time(almanac, *term[:2], lag).sum(axis=0) for term in terms]).T
    thresholds, priors, precisions = np.array(terms)[:, 2:].T
    design, first = np.hstack([background, columns]), background.shape[1]
    whitened, target = innovations(design, is_seen, model), innovations(values, is_seen, model)
    penalties = np.append(np.full(first, regression.BACKGROUND_RIDGE), scale**2 * precisions)
    gram, products = whitened.T @ whitened + np.diag(penalties), whitened.T @ target
    products[first:] += penalties[first:] * priors

    def solved(chosen):
        used = np.append(np.arange(first), first + np.array(sorted(chosen), dtype=int))
        inverse = np.zeros_like(gram)
        inverse[np.ix_(used, used)] = np.linalg.inv(gram[np.ix_(used, used)])
        return inverse @ products, inverse

    def margin(term, chosen):
        if term not in chosen and not precisions[term]:
            column, inverse = gram[first + term], solved(chosen)[1]
            if column[first + term] - column @ inverse @ column <= regression.DISTINCT * column[first + term]:
                return 0.0
        sizes, inverse = solved(chosen | {term})
        return sizes[first + term] ** 2 / inverse[first + term, first + term] / scale**2 - thresholds[term]

    chosen = set()
    while True:
        margins = [margin(term, chosen) for term in range(len(terms))]
        failing = [term for term in chosen if margins[term] < 0]
        passing = [term for term in range(len(terms)) if term not in chosen and margins[term] > 0]
        if not failing and not passing:
            break
        chosen ^= {min(failing, key=margins.__getitem__) if failing else max(passing, key=margins.__getitem__)}

    found, spreads = np.zeros((2, len(terms)))
    longest = max(regression.LONGEST_TIME // almanac.spans.usual_days, 2)
    while robustly:
        sizes, inverse = solved(chosen)
        errors = (target - whitened @ sizes) / scale
        for term in chosen:
            column = first + term
            times = times_of(design[:, column], is_seen, longest)
            own = whitened @ inverse[column] / inverse[column, column]
            plain = robust_evidence(own, errors, sizes[column] / scale, times, is_seen.sum())
            found[term] = (is_seen.sum() - first - 1) * np.log1p(plain / (is_seen.sum() - first - 1))
            squares = whitened[:, column] ** 2
            counted = np.minimum(np.abs(errors), evidence.WILD + abs(sizes[column]) / scale * np.sqrt(squares))
            spreads[term] = scale**2 * max(squares @ (counted**2 - 1), 0) / (squares @ squares)
            spreads[term] += (weighing.USUAL_SPREAD * sizes[column] / (times.max() + 1)) ** 2
        shares = {term: found[term] / thresholds[term] for term in chosen if thresholds[term] > 0}
        lowest = min(evidence.LENIENCE, *shares.values(), 1)
        if lowest == evidence.LENIENCE:
            break
        chosen -= {term for term, share in shares.items() if share < (lowest + evidence.LENIENCE) / 2}

    sizes, inverse = solved(chosen)
    covariance = scale**2 * inverse[first:, first:]
    is_in = np.diag(covariance) > 0
    variances = ((columns @ (covariance + np.diag(spreads * is_in))) * columns).sum(axis=1)
    return sizes[first:], np.diag(covariance), found * is_in, values - design @ sizes, variances * ~is_seen


def times_of(column, is_seen, longest):
    """For each row, the time that it belongs to."""
    times, began, latest = np.zeros(len(column), dtype=int), None, None
    for row in np.flatnonzero((column != 0) & is_seen):
        if began is None:
            began = row
        elif not column[latest:row].all() or row - began >= longest:
            times[row:], began = times[row] + 1, row
        latest = row
    return times


def robust_evidence(own, errors, size, times, rows):
    wild, without = errors[np.abs(errors) > evidence.WILD], errors + size * own

    def quantile(chance):
        surprise = max(-2 * np.log(chance), 4)
        return np.sqrt(surprise - np.log(2 * np.pi * surprise))

    def normal(score):
        if abs(score) <= evidence.WILD:
            return score
        tails = np.append(wild / score, evidence.ACCIDENT_SIZE / abs(score)).clip(0, 1) ** evidence.TAIL_INDEX
        return np.sign(score) * min(quantile((tails[:-1].sum() + evidence.ACCIDENTS * tails[-1]) / rows), abs(score))

    weights = np.sqrt(np.bincount(times, own**2))
    limits = [
        abs(normal(plain)) if abs(plain) > evidence.WILD else evidence.WILD
        for plain in np.bincount(times, own * without) / weights
    ]
    scores = np.minimum(np.sign(size) * np.bincount(times, own * list(map(normal, without))) / weights, limits)
    accident = quantile((evidence.ACCIDENTS if len(scores) > 1 else evidence.UNREFUTED) / rows)
    scores = np.minimum(scores, max(accident, np.sort(np.append(scores, 0))[-2]))
    return max(weights @ scores, 0) ** 2 / (weights @ weights)


def propose(almanac, is_seen, lag, model, scale, pulls, held, tries):
    """(event, shape, threshold) for each proposal, the best first. `held` are the events of the terms that are in."""
    events, shapes, periods, first_rule = almanac.events, almanac.shapes, almanac.periods, almanac.users[-1]

    def inside(event):
        days = almanac.days_of(event) + lag
        return (days >= 0) & (days < periods.edges[-1]), days

    rule_gains = np.full(len(events.thresholds), np.nan)
    for rule in range(first_rule, len(rule_gains)):
        is_inside, days = inside(rule)
        rows = periods.of_day[days[is_inside]]
        if seen := is_seen[rows].sum():
            energy = seen * shapes.energies[model, 0, 0] * (almanac.spans.usual_days * scale) ** 2
            rule_gains[rule] = pulls[1, rows].sum() ** 2 / energy
    inflation, gains = 1.0, rule_gains[first_rule : first_rule + DATES]
    for _ in range(3 * bool(len(gains))):
        inflation = max(np.nanmean(np.minimum(gains, 4 * inflation)) / 0.92, 1)
    margins = np.nan_to_num(rule_gains - screening.RULE_SLACK * inflation * events.thresholds, nan=-1).round(9)
    best_rules = [rule for rule in np.argsort(-margins, kind="stable")[: screening.MAX_RULES] if margins[rule] > 0]

    proposals = []
    for event in dict.fromkeys([*range(first_rule), *held, *best_rules]):
        is_always_tried = events.thresholds[event] <= screening.ALWAYS_TRIED
        if is_always_tried and event < almanac.users[0]:
            proposals += [(np.inf, event, 0, events.thresholds[event])] * (event not in held)
            continue
        (is_inside, days), count = inside(event), events.shape_counts[event]
        reach = 1 if count == 1 else WIDTH - BEFORE
        shows = is_inside & [is_seen[periods.of_day[max(day, 0) : max(day + reach, 0)]].any() for day in days]
        phases = np.minimum(days[shows] - periods.edges[periods.of_day[days[shows]]], almanac.spans.usual_days - 1)
        energies = shapes.energies[model, phases].sum(axis=0) * scale**2
        if is_always_tried:
            if shows.any() and event not in held:
                product = (columns_by_time(almanac, event, 0, lag) @ pulls[0])[is_inside].sum()
                margin = product**2 / energies[0] - events.thresholds[event]
                proposals.append((margin + screening.HEAD_START * (margin > 0), event, 0, events.thresholds[event]))
            continue
        is_known = events.families[event] in events.families[list(held)]
        thresholds = inflation * (
            min(events.shape_thresholds[event], screening.FURTHER_SHAPE if is_known else np.inf) + shapes.costs
        )
        thresholds[0] = events.thresholds[event] * (np.sqrt(inflation) if event < first_rule else inflation)
        passed = []
        for shape in range(count * shows.any()):
            by_time = columns_by_time(almanac, event, shape, lag) @ pulls.T
            plain, clipped = by_time[is_inside].sum(axis=0) ** 2 / energies[shape]
            if clipped > screening.SLACK * thresholds[shape]:
                is_whole = (days + shapes.firsts[shape] >= 0) & (days + shapes.stops[shape] <= periods.edges[-1])
                passed.append((plain - thresholds[shape], shape, by_time[is_whole, 0]))
        for rank, (score, shape, products) in enumerate(sorted(passed, key=lambda each: -each[0])[:tries]):
            best = (products * np.sign(products.sum())).max(initial=0)
            least = max(screening.ALIKE * best, screening.RECURS * np.sqrt(thresholds[shape] * energies[shape]))
            if (event < first_rule and not shape) or abs(products.sum()) - best > least:
                proposals.append((score / (1 + 2 * rank), event, shape, thresholds[shape]))
    return [proposal[1:] for proposal in sorted(proposals, key=lambda each: -each[0])[: screening.MAX_PROPOSALS]]
