"""Find the hyperparameters with which a reservoir best continues a series by itself.

Listed ones are scored on held-out rows, and then some neighbours of the best. The best few are fitted to all rows and
tried in longer loops. A long series is searched on a sample, so the cost has a limit.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from yoin._base.progress import progress
from yoin._base.threads import map_on_threads, serial_blas
from yoin.errors import RunError
from yoin.reservoir.search import moves
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import CLOSED_LOOP, MIN_ROWS, NOISES, USUAL, Hyperparameters
from yoin.reservoir.search.loop_scoring import LoopScorer
from yoin.reservoir.search.task import Task

_FINALISTS = 4  # each costs about as much as two candidates
_ROWS_FOR_EACH_WEIGHT = 3  # with fewer, loops on the training rows would flatter a readout


@serial_blas()
def search_loops(family: Family, task: Task, fixed: dict[str, Any], effort: float = 1.0) -> Hyperparameters | None:
    """The best settings, or None if there are too few rows to tell.

    `fixed` has the noise or the ridge, where the user has set them. `effort` is the share of the full search to make.
    """
    task = task.sample()
    if task.trusted().sum() < MIN_ROWS:
        return None
    scorer = LoopScorer(task)
    listed = CLOSED_LOOP
    if not family.has_settings:
        listed = [USUAL._replace(noise=noise) for noise in NOISES]
    listed = listed[: max(2, round(effort * len(listed)))]
    steps = moves.for_closed_loops(family)
    steps = steps[: round(effort * len(steps))]
    tried: dict[Hyperparameters, tuple[float, float | str]] = {}  # the cost, and the ridge that had it

    def score(settings: Hyperparameters) -> tuple[float, float | str]:
        with suppress(RunError):  # a cell without a bound may overflow under some settings
            return scorer.on_held_out_rows(family.stack(settings), settings.noise, settings.ridge)
        return np.inf, settings.ridge

    def try_all(candidates: list[Hyperparameters]) -> None:
        wanted = dict.fromkeys(settings._replace(**fixed) for settings in candidates)
        new = [settings for settings in wanted if settings not in tried]
        tried.update(zip(new, map_on_threads(score, new), strict=True))

    def ranked() -> list[Hyperparameters]:
        return sorted(tried, key=lambda settings: tried[settings][0])

    with progress("Searching the settings", 2 + len(steps)) as advance:
        try_all(listed)
        advance(1)
        for move in steps:
            try_all(move(ranked()[0]))
            advance(1)
        finalists = {}
        for settings in ranked()[: max(1, round(effort * _FINALISTS))]:
            cost, ridge = tried[settings]
            if cost < np.inf:
                finalists[settings._replace(ridge=ridge)] = cost
        best = _winner(family, scorer, finalists)
    if best is None or isinstance(best.ridge, str) or "ridge" in fixed:
        return best
    if not best.bias_scale:  # the linear setting, whose states are so small that these ridges would silence it
        return best
    return best._replace(ridge=scorer.safest_ridge(family.stack(best), best.noise, best.ridge))


def _winner(family: Family, scorer: LoopScorer, finalists: dict[Hyperparameters, float]) -> Hyperparameters | None:
    """`finalists` has their costs on held-out rows, the best first."""
    if len(finalists) < 2:
        return next(iter(finalists), None)
    stacks = {settings: family.stack(settings) for settings in finalists}
    if scorer.trusted.sum() < _ROWS_FOR_EACH_WEIGHT * max(stack.size for stack in stacks.values()):
        return next(iter(finalists))
    costs = map_on_threads(lambda each: scorer.in_long_loops(stacks[each], each.noise, each.ridge), list(finalists))
    return list(finalists)[int(np.argmin(np.add(costs, list(finalists.values()))))]
