"""Leabra and the kinase network gained what they need to go on learning."""

from yoin.persistence.archive import Tree


def _with_seed(model: Tree) -> Tree:
    """The seed only orders the patterns of later epochs, so any will do."""
    return model | {"learned": model["learned"] and model["learned"] | {"seed": 0}}


def _leabra(model: Tree) -> Tree:
    """Its running averages were not kept, so they start afresh."""
    learned = model["learned"] and model["learned"] | {"traces": None}
    return _with_seed(model | {"settings": model["settings"] | {"shuffle": True}, "learned": learned})


MIGRATIONS = {"LeabraNetwork": _leabra, "KinaseNetwork": _with_seed}
