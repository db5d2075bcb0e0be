"""The classic tasks of this family of networks."""

from itertools import combinations, permutations

import numpy as np

from yoin._base import Bools, Floats
from yoin._base.checks import whole_number
from yoin._base.seeds import random_streams
from yoin.generec import RandomState

# One family. Men are even and women odd, and people 2k and 2k + 1 are married, but for the last two.
_CHILDREN = {0: (4, 7), 2: (6, 9), 6: (10, 11)}  # of each father and his wife
_FAMILY, _MARRIED = 12, 10
RELATIONS = (
    *("father", "mother", "husband", "wife", "son", "daughter"),
    *("brother", "sister", "uncle", "aunt", "nephew", "niece"),
)

# From each state, the symbols that may come next and the state that each leads to.
_REBER = (
    {"B": 1},
    {"T": 2, "P": 3},
    {"S": 2, "X": 4},
    {"T": 3, "V": 5},
    {"S": 6, "X": 3},
    {"V": 6, "P": 4},
    {"E": 0},
)
_MAX_VALUES = 10_000_000  # far beyond any lesson, so a larger task is a slip


def random_pairs(
    pairs: int = 25, *, units: int = 25, active: int = 6, random_state: RandomState = 0
) -> tuple[Floats, Floats]:
    """Draw pairs of unrelated sparse patterns, for a network to associate.

    Parameters
    ----------
    pairs : int, default=25
        The number of pairs.
    units : int, default=25
        The size of a pattern.
    active : int, default=6
        The units that are on in each.
    random_state : int, Generator or None, default=0
        Seeds the draw.

    Returns
    -------
    X, Y : ndarray of shape (pairs, units)
        Of 0 and 1.

    Examples
    --------
    >>> X, Y = random_pairs()
    >>> X.shape, int(X[0].sum())
    ((25, 25), 6)
    """
    units = whole_number("units", units, most=_MAX_VALUES)
    pattern = np.arange(units) < whole_number("active", active, most=units)
    patterns = np.tile(pattern, (2, whole_number("pairs", pairs, most=_MAX_VALUES // units), 1))
    X, Y = random_streams(random_state, 1)[0].permuted(patterns, axis=2).astype(np.float64)
    return X, Y


def ab_ac(pairs: int = 10, *, random_state: RandomState = 0) -> tuple[Floats, Floats, Floats, Floats]:
    """Draw two lists that pair the same cues, A, with different answers, B and C.

    A network that learns the second list after the first forgets far more of it than people do.

    Parameters
    ----------
    pairs : int, default=10
        The pairs in each list.
    random_state : int, Generator or None, default=0
        Seeds the draw.

    Returns
    -------
    X_ab, B, X_ac, C : ndarray of shapes (pairs, 50) and (pairs, 25)
        A row of X is the cue in 25 units, and then its list's context in 25 more. Each part has 6 units on.

    References
    ----------
    McCloskey and Cohen (1989). Catastrophic interference in connectionist networks: the sequential learning problem.
    Psychology of Learning and Motivation 24, 109-165.

    Examples
    --------
    >>> X_ab, B, X_ac, C = ab_ac()
    >>> bool((X_ab[:, :25] == X_ac[:, :25]).all())
    True
    """
    first_rng, second_rng = random_streams(random_state, 2)
    A, B = random_pairs(pairs, random_state=first_rng)
    C = random_pairs(pairs, random_state=second_rng)[1]
    contexts = np.zeros((2, *A.shape))
    contexts[0, :, :6] = contexts[1, :, -6:] = 1
    return np.hstack([A, contexts[0]]), B, np.hstack([A, contexts[1]]), C


def lines(together: int = 2) -> Floats:
    """Give every picture of so many horizontal or vertical lines on a grid of 5 by 5.

    A network that sees pairs of lines, with no teacher, should find that the single lines are what they are made of.

    Parameters
    ----------
    together : int, default=2
        The lines in each picture.

    Returns
    -------
    ndarray of shape (pictures, 25)
        Of 0 and 1, row by row. There are 10 single lines, and 45 pairs.

    Examples
    --------
    >>> lines().shape, lines(1)[0, :7].tolist()
    ((45, 25), [1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0])
    """
    single = np.vstack([np.repeat(np.eye(5), 5, axis=1), np.tile(np.eye(5), 5)])
    chosen = combinations(single, whole_number("together", together, most=len(single)))
    return np.array([np.max(picture, axis=0) for picture in chosen])


def encoder(size: int = 4, hidden: int = 2) -> tuple[Floats, Bools]:
    """Give the encoder problem, in which two groups of visible units can agree only through a few hidden units.

    Parameters
    ----------
    size : int, default=4
        The units in each group.
    hidden : int, default=2
        The hidden units.

    Returns
    -------
    X : ndarray of shape (size, 2 * size)
        In each pattern, the same one unit is on in both groups.
    connections : ndarray of bool
        For ``BoltzmannMachine``: within each group, and from each to the hidden units.

    Examples
    --------
    >>> encoder(2, 1)[0]
    array([[1., 0., 1., 0.],
           [0., 1., 0., 1.]])
    """
    sizes = [whole_number("size", size, most=1000)] * 2 + [whole_number("hidden", hidden, most=1000)]
    groups, joined = np.repeat([0, 1, 2], sizes), np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0]], bool)
    return np.tile(np.eye(size), 2), joined[np.ix_(groups, groups)]


def family_trees() -> tuple[Floats, Floats]:
    """Give Hinton's questions about two families of twelve, such as "who is Colin's father?".

    Returns
    -------
    X : ndarray of shape (104, 36)
        One of 24 people, and then one of the 12 ``RELATIONS``.
    Y : ndarray of shape (104, 24)
        Those who are that relation to that person. Eight questions have two answers.

    References
    ----------
    Hinton (1986). Learning distributed representations of concepts. Proceedings of the Eighth Annual Conference
    of the Cognitive Science Society, 1-12.

    Examples
    --------
    >>> X, Y = family_trees()
    >>> X.shape, int(Y.sum())
    ((104, 36), 112)
    """
    parent, spouse, sibling = np.zeros((3, _FAMILY, _FAMILY), bool)  # [a, b]: whether b is that to a
    for father, children in _CHILDREN.items():
        parent[np.ix_(children, [father, father + 1])] = True
        for pair in permutations(children):
            sibling[pair] = True
    spouse[np.arange(_MARRIED), np.arange(_MARRIED) ^ 1] = True
    parents_sibling = parent @ sibling | parent @ sibling @ spouse
    is_man = np.arange(_FAMILY) % 2 == 0
    kinds = (parent, spouse, parent.T, sibling, parents_sibling, parents_sibling.T)
    answers = np.array([np.kron(np.eye(2), kind & sex) for kind in kinds for sex in (is_man, ~is_man)])
    relations, people = np.nonzero(answers.any(axis=2))
    return np.hstack([np.eye(2 * _FAMILY)[people], np.eye(len(RELATIONS))[relations]]), answers[relations, people]


def reber_strings(strings: int, *, random_state: RandomState = 0) -> tuple[str, Floats]:
    """Draw strings of Reber's grammar, each from B to E, in which every branch is taken at even odds.

    Parameters
    ----------
    strings : int
        How many to draw. Each has eight symbols on average.
    random_state : int, Generator or None, default=0
        Seeds the draw.

    Returns
    -------
    symbols : str
        The strings, end to end.
    probabilities : ndarray of shape (len(symbols), 7)
        Row t is the true distribution of symbol t + 1. The columns are B, E, P, S, T, V and X.

    References
    ----------
    Reber (1967). Implicit learning of artificial grammars. Journal of Verbal Learning and Verbal Behavior.

    Examples
    --------
    >>> symbols, probabilities = reber_strings(3)
    >>> symbols[0], symbols[-1], probabilities[0].tolist()
    ('B', 'E', [0.0, 0.0, 0.5, 0.0, 0.5, 0.0, 0.0])
    """
    rng, symbols, states = random_streams(random_state, 1)[0], [], [0]
    for _ in range(whole_number("strings", strings, most=_MAX_VALUES // 10)):
        symbol = ""
        while symbol != "E":
            branches = list(_REBER[states[-1]].items())
            symbol, state = branches[int(rng.random() * len(branches))]
            symbols.append(symbol)
            states.append(state)
    shares = np.array([[(symbol in state) / len(state) for symbol in "BEPSTVX"] for state in _REBER])
    return "".join(symbols), shares[states[1:]]
