"""The steps of a coordinate search. Each gives the neighbours of the best so far in one hyperparameter."""

from collections.abc import Callable

from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import Hyperparameters, tidy

Move = Callable[[Hyperparameters], list[Hyperparameters]]

_FAINT = 0.01  # below this input scale the units are nearly linear, and only a large step changes anything
_LEAST_RADIUS = 0.01  # less is as good as none
_SLOWEST_LEAK = 1e-3  # a memory of twice the longest washout
_INHIBITIONS = (0.15, 0.5, 0.85, 1.6)  # as shares of the excitation. At 1 the two would cancel


def for_closed_loops(family: Family) -> list[Move]:
    return [_loop_noise, _input_scale, *_for_the_cell(family)] if family.has_settings else []


def for_simulations(family: Family) -> list[Move]:
    if not family.has_settings:
        return []
    return [_input_scale, _feedback_scale, _noise, _radius, _leak, *_for_the_cell(family), _bias_or_input_scale]


def _for_the_cell(family: Family) -> list[Move]:
    """The two-tanh cell's inhibition, beside its excitation. The spectral radius already scales both together."""
    if family.cell is None:
        return []
    given, a_exc, b_exc = (family.cell.a_inh, family.cell.b_inh), family.cell.a_exc, family.cell.b_exc

    def gain(best: Hyperparameters) -> list[Hyperparameters]:
        _, b_inh = best.inhibition or given
        return [best._replace(inhibition=(tidy(share * a_exc), b_inh)) for share in (*_INHIBITIONS, 3.0)]

    def size(best: Hyperparameters) -> list[Hyperparameters]:
        a_inh, _ = best.inhibition or given
        return [best._replace(inhibition=(a_inh, tidy(share * b_exc))) for share in _INHIBITIONS if b_exc]

    return [gain, size]


def _loop_noise(best: Hyperparameters) -> list[Hyperparameters]:
    levels = (best.noise / 4, best.noise * 4) if best.noise else (1e-6, 1e-3)
    return [best._replace(noise=tidy(level)) for level in levels]


def _noise(best: Hyperparameters) -> list[Hyperparameters]:
    levels = (best.noise / 4, min(best.noise * 3, 0.3)) if best.noise else (1e-3, 1e-2)
    return [best._replace(noise=tidy(level)) for level in levels]


def _input_scale(best: Hyperparameters) -> list[Hyperparameters]:
    factors = (1 / 2.5, 2.5) if best.input_scale > _FAINT or best.feedback else (0.1, 10)
    return [best._replace(input_scale=tidy(best.input_scale * factor)) for factor in factors]


def _feedback_scale(best: Hyperparameters) -> list[Hyperparameters]:
    return [best._replace(feedback_scale=tidy(best.feedback_scale * factor)) for factor in (1 / 2.5, 2.5)]


def _radius(best: Hyperparameters) -> list[Hyperparameters]:
    """Powers of the radius multiply the length of the memory."""
    return [
        best._replace(spectral_radius=tidy(max(best.spectral_radius**power, _LEAST_RADIUS))) for power in (0.4, 2.5)
    ]


def _leak(best: Hyperparameters) -> list[Hyperparameters]:
    slowest, fastest = best.leak
    slower = tidy(max(slowest / 3, _SLOWEST_LEAK)), fastest
    faster = tidy(min(slowest * 3, 1.0)), tidy(min(fastest * 3, 1.0))
    return [best._replace(leak=slower), best._replace(leak=faster)]


def _bias_or_input_scale(best: Hyperparameters) -> list[Hyperparameters]:
    """With feedback, the two scales have had a move each, and the bias matters little."""
    if best.feedback:
        return _input_scale(best)
    return [best._replace(bias_scale=tidy(best.bias_scale * factor)) for factor in (0.5, 1.7)]
