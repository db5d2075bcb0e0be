"""Teach a network a signal in any units and at any sampling, check that it took, and draw another if not."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from yoin._base import Floats
from yoin.errors import InputError, RunError
from yoin.force.cycles import Cycle
from yoin.force.engine import Engine
from yoin.force.periodicity import Periodicity, find_periodicity
from yoin.force.training import TrainingResult, train_on_aperiodic, train_on_cycle, train_on_response, train_on_trials
from yoin.force.training_data import TrainingData

_SPEED_UPS = (1.0, 1.5, 0.7, 2.2, 1.0, 1.5, 3.0, 0.7)  # in each attempt, what divides the signal's time scale
_ATTEMPTS_WITHOUT_CYCLE = 5  # fewer, since each goes over all the data and not just some periods
# With inputs, the target's own speed says nothing of how long they must be remembered or summed. So the time scale
# is searched: first over far slower networks, which also cost less, and then around the best.
_DRIVEN_SPEED_UPS, _REFINEMENTS = (1.0, 0.25, 0.1), (1.5, 0.7, 1.5)
_MIN_SAMPLES = 40  # with fewer, the fifth that is held out could not tell learning from luck
_MAX_SHARPNESS = 4  # a cycle with sharper corners would take too many taus to be held in step

Network = TypeVar("Network", bound=Engine)
Draw = Callable[[int, float], Engine]  # from the attempt's number and the samples in the signal's characteristic period


class Attempt(NamedTuple):
    engine: Engine
    number: int
    time_scale: float  # what the network was drawn for
    result: TrainingResult
    cycle: Cycle | None = None


def autotune(draw: Draw, data: TrainingData, sizes: Floats, reset: bool, tolerance: float) -> Attempt:
    """`sizes` are the outputs' own deviations, and `tolerance` the NRMSE that such a network reaches on a cycle."""
    is_driven = data.inputs.shape[1] > 0
    periodicity = None
    if not (is_driven or reset or data.hints.shape[1]):
        periodicity = find_periodicity(data.target, data.counted, sizes)
    if periodicity and (periodicity.is_regular or len(data.target) < _MIN_SAMPLES):
        return _learn_cycle(draw, data, periodicity, tolerance)
    if len(data.target) < _MIN_SAMPLES:
        raise InputError(
            f"The target has only {len(data.target)} steps and shows no cycle: give at least {_MIN_SAMPLES}, "
            "or three periods."
        )
    method = train_on_response if is_driven else train_on_aperiodic
    if reset:
        method = train_on_trials
    search = (_DRIVEN_SPEED_UPS, _REFINEMENTS) if is_driven else (_SPEED_UPS[:_ATTEMPTS_WITHOUT_CYCLE], ())
    best = best_attempt(draw, lambda engine: method(engine, data), data.time_scale, *search)
    # An irregular cycle may be chaos, which a network follows closely for a while. If none does, it is a recording.
    if periodicity and best.result.loss >= 1:
        return _learn_cycle(draw, data, periodicity, tolerance)
    _require_learned(best.result.score, best.result.limit)
    return best


def best_attempt(
    draw: Callable[[int, float], Network],
    train: Callable[[Network], TrainingResult],
    time_scale: float,
    speed_ups: Sequence[float],
    refinements: Sequence[float] = (),
) -> Attempt:
    """The first network that is good enough, or else the best.

    Each speed-up divides `time_scale` and then each refinement divides that of the best attempt before it.
    """

    def attempt(number: int, scale: float) -> Attempt:
        engine = draw(number, scale)
        return Attempt(engine, number, scale, train(engine))

    best = attempt(0, time_scale / speed_ups[0])
    for number, factor in enumerate([*speed_ups[1:], *refinements], start=1):
        if best.result.loss < 1:
            break
        latest = attempt(number, (time_scale if number < len(speed_ups) else best.time_scale) / factor)
        best = min(best, latest, key=lambda each: each.result.loss)
    return best


def _require_learned(score: float, limit: float) -> None:
    if not score <= limit:
        raise RunError(
            f"The network did not learn the target: its best free run had an NRMSE of {score:.2f} on the held-out "
            f"part, where at most {limit} is needed. Give a longer or smoother signal or more units; "
            "for a noisy or trending series, use the forecaster."
        )


def _learn_cycle(draw: Draw, data: TrainingData, periodicity: Periodicity, tolerance: float) -> Attempt:
    time_scale = periodicity.whole.period / min(periodicity.whole.sharpness, _MAX_SHARPNESS)
    best = best_attempt(
        draw, lambda engine: train_on_cycle(engine, data, periodicity, tolerance), time_scale, _SPEED_UPS
    )
    _require_learned(max(best.result.score, best.result.loss * tolerance), best.result.limit)
    return best._replace(cycle=periodicity.whole)
