"""Find a reservoir's settings, its training noise and its ridge.

A list of settings is scored on held-out rows, and then some neighbours of the best. For a closed loop, the best few
are fitted to all rows and tried in longer loops. A long series is searched on a sample, so the cost has a limit.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from yoin._base.progress import progress
from yoin._base.threads import map_on_threads, serial_blas
from yoin.errors import RunError
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import CLOSED_LOOP, NOISES, OPEN_LOOP, USUAL, Hyperparameters, tidy
from yoin.reservoir.search.scoring import Scorer
from yoin.reservoir.search.task import Task

MIN_ROWS = 40  # with a target
_FINALISTS = 4
_ROWS_FOR_EACH_WEIGHT = 3  # with fewer, loops on the training rows would flatter a readout


@serial_blas()
def search(family: Family, task: Task, given: dict[str, Any], effort: float = 1.0) -> Hyperparameters | None:
    """The best settings, or None if there are too few rows to tell.

    `given` has the noise or the ridge, where the user has set them. `effort` is the share of the full search to make.
    """
    task = task.sample()
    if task.trusted().sum() < MIN_ROWS:
        return None
    scorer = Scorer(task)
    listed = CLOSED_LOOP if scorer.is_closed else OPEN_LOOP
    if not family.has_settings:
        listed = [USUAL._replace(noise=noise) for noise in NOISES]
    listed = listed[: max(2, round(effort * len(listed)))]
    moves = _moves(scorer.is_closed) if family.has_settings else []
    moves = moves[: round(effort * len(moves))]
    tried: dict[Hyperparameters, tuple[float, float | str]] = {}  # the cost, and the ridge that had it

    def score(settings: Hyperparameters) -> tuple[float, float | str]:
        with suppress(RunError):  # a cell without a bound may overflow under some settings
            return scorer.on_held_out_rows(family.stack(settings), settings.noise, settings.ridge)
        return np.inf, settings.ridge

    def try_all(candidates: list[Hyperparameters]) -> None:
        wanted = dict.fromkeys(settings._replace(**given) for settings in candidates)
        new = [settings for settings in wanted if settings not in tried]
        tried.update(zip(new, map_on_threads(score, new), strict=True))

    def ranked() -> list[Hyperparameters]:
        return sorted(tried, key=lambda settings: tried[settings][0])

    with progress("Searching the settings", 2 + len(moves)) as advance:
        try_all(listed)
        advance(1)
        for move in moves:
            try_all(list(move(ranked()[0])))
            advance(1)
        finalists = {}
        for settings in ranked()[: max(1, round(effort * _FINALISTS))]:
            cost, ridge = tried[settings]
            if cost < np.inf:
                finalists[settings._replace(ridge=ridge)] = cost
        best = _winner(family, scorer, finalists)
    if best is None or not scorer.is_closed or isinstance(best.ridge, str) or "ridge" in given:
        return best
    if not best.bias_scale:  # the linear setting, which holds in any conditions
        return best
    return best._replace(ridge=scorer.safest_ridge(family.stack(best), best.noise, best.ridge))


def _moves(is_closed: bool) -> list[Callable[[Hyperparameters], Iterator[Hyperparameters]]]:
    """Each gives two neighbours of the best settings so far."""

    def noise(best: Hyperparameters) -> Iterator[Hyperparameters]:
        for level in (best.noise / 4, best.noise * 4) if best.noise else (1e-6, 1e-3):
            yield best._replace(noise=tidy(level))

    def input_scale(best: Hyperparameters) -> Iterator[Hyperparameters]:
        for factor in (1 / 2.5, 2.5) if best.input_scale > 0.01 else (0.1, 10):
            yield best._replace(input_scale=tidy(best.input_scale * factor))

    def radius(best: Hyperparameters) -> Iterator[Hyperparameters]:
        for power in (0.4, 2.5):
            yield best._replace(spectral_radius=tidy(best.spectral_radius**power))

    def bias(best: Hyperparameters) -> Iterator[Hyperparameters]:
        for factor in (0.5, 1.7):
            yield best._replace(bias_scale=tidy(best.bias_scale * factor))

    return [noise, input_scale] if is_closed else [input_scale, radius, bias, input_scale]


def _winner(family: Family, scorer: Scorer, finalists: dict[Hyperparameters, float]) -> Hyperparameters | None:
    """`finalists` has their costs on held-out rows, the best first."""
    if len(finalists) < 2 or not scorer.is_closed:
        return next(iter(finalists), None)
    stacks = {settings: family.stack(settings) for settings in finalists}
    if scorer.trusted.sum() < _ROWS_FOR_EACH_WEIGHT * max(stack.size for stack in stacks.values()):
        return next(iter(finalists))
    costs = map_on_threads(lambda each: scorer.in_long_loops(stacks[each], each.noise, each.ridge), list(finalists))
    return list(finalists)[int(np.argmin(np.add(costs, list(finalists.values()))))]
