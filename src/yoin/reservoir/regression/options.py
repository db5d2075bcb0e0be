"""A regressor's settings, checked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from yoin._base.checks import is_auto, one_of, real_number, true_or_false, whole_number
from yoin._base.seeds import fixed_seed
from yoin.errors import InputError
from yoin.reservoir.layers.layer import Layer

_ONLINE_RIDGE = 1e-6  # recursive least squares needs its ridge before the first row


class Options(NamedTuple):
    """None stands for "auto"."""

    layers: list[Layer]
    is_default: bool  # no reservoir was given
    tune: bool | None
    feedback: bool | None
    fixed: dict[str, Any]  # the noise and the ridge, where the search may not choose them
    washout: int | None
    scale: bool
    passthrough: bool
    forgetting: float | None  # None unless the readout learns by recursive least squares
    noise_seed: int


def checked_options(settings: Mapping[str, Any], layers: list[Layer]) -> Options:
    """From the constructor's arguments, by name."""
    is_online = one_of("readout", settings["readout"], ("ridge", "rls")) == "rls"
    if not is_online and settings["forgetting"] != 1:
        raise InputError(f"forgetting={settings['forgetting']!r} needs online learning: set readout='rls' too.")
    fixed = {"ridge": _ONLINE_RIDGE} if is_online else {}
    fixed |= {name: real_number(name, settings[name]) for name in ("noise", "ridge") if not is_auto(settings[name])}
    return Options(
        layers=layers,
        is_default=settings["reservoir"] is None,
        tune=None if is_auto(settings["tune"]) else true_or_false("tune", settings["tune"]),
        feedback=None if is_auto(settings["feedback"]) else true_or_false("feedback", settings["feedback"]),
        fixed=fixed,
        washout=None if is_auto(settings["washout"]) else whole_number("washout", settings["washout"], least=0),
        scale=true_or_false("scale", settings["scale"]),
        passthrough=true_or_false("passthrough", settings["passthrough"]),
        forgetting=settings["forgetting"] if is_online else None,
        noise_seed=fixed_seed(settings["random_state"]),
    )
