"""Combinatorial problems as QUBOs: each function returns (Q, constant), for a cost of x.Q.x + constant."""

import numpy as np
from scipy import sparse

# TSPLIB's burma14, as degrees.minutes of latitude and longitude. The shortest tour is 3323 km.
BURMA = np.array(
    [
        [16.47, 16.47, 20.09, 22.39, 25.23, 22.00, 20.47, 17.20, 16.30, 14.05, 16.53, 21.52, 19.41, 20.09],
        [96.10, 94.44, 92.54, 93.37, 97.24, 96.05, 97.02, 96.29, 97.38, 98.12, 97.38, 95.59, 97.13, 94.55],
    ]
)


def equalities(rows, totals):
    """The penalty |A x - b|^2."""
    totals = np.broadcast_to(totals, len(rows))
    return rows.T @ rows - 2 * np.diag(totals @ rows), float(totals @ totals)


def one_in_each_row_and_column(side):
    ones, identity = np.ones((1, side)), np.eye(side)
    return equalities(np.vstack([np.kron(identity, ones), np.kron(ones, identity)]), 1.0)


def random_graph(nodes, degree, rng):
    edges = np.triu(rng.random((nodes, nodes)) < degree / nodes, 1)
    return 1.0 * (edges | edges.T)


def independent_set(conflicts, most=0):
    """Each choice earns 1, and each pair in conflict costs 2. The cost is how far the count falls short of `most`."""
    costs = sparse.csr_array(conflicts, dtype=float).toarray()
    np.fill_diagonal(costs, -1)
    return costs, most


def same(values):
    return values[:, None] == values


def queens(side):
    row, column = np.divmod(np.arange(side**2), side)
    return independent_set(same(row) | same(column) | same(row + column) | same(row - column), side)


def sudoku(givens, rng):
    """One variable for each digit that a blank cell could still take."""
    row, column, digit = np.indices((9, 9, 9)).reshape(3, -1)
    cell, box = 9 * row + column, 3 * (row // 3) + column // 3
    conflicts = same(cell) | (same(digit) & (same(row) | same(column) | same(box)))
    is_solution = digit == (3 * row + row // 3 + column) % 9
    is_given = is_solution & np.isin(cell, rng.permutation(81)[:givens])
    is_open = ~conflicts[is_given].any(axis=0)
    return independent_set(conflicts[is_open][:, is_open], 81 - givens)


def portfolio(assets, chosen, rng, penalty=1.5):
    factors = rng.standard_normal((assets, 10))
    count, constant = equalities(np.ones((1, assets)), chosen)
    return 0.002 * factors @ factors.T - np.diag(rng.random(assets)) + penalty * count, penalty * constant


def burma_distances():
    """By TSPLIB's rule for GEO instances."""
    latitude, longitude = np.radians(np.trunc(BURMA) + BURMA % 1 * 5 / 3)
    across = np.cos(longitude[:, None] - longitude)
    cosine = np.outer(np.sin(latitude), np.sin(latitude)) + np.outer(np.cos(latitude), np.cos(latitude)) * across
    return np.trunc(6378.388 * np.arccos(np.minimum(cosine, 1)) + 1) * (1 - np.eye(14))


def tour(distances):
    """One variable for each city at each stop. The constraints are weighted by the longest distance."""
    rules, constant = one_in_each_row_and_column(len(distances))
    next_stop = np.roll(np.eye(len(distances)), 1, axis=1)
    return np.kron(distances, next_stop) + distances.max() * rules, distances.max() * constant


def colouring(graph, colours):
    rules, constant = equalities(np.kron(np.eye(len(graph)), np.ones((1, colours))), 1.0)
    return rules + np.kron(graph, np.eye(colours)) / 2, constant


def vertex_cover(graph, weights, penalty):
    return np.diag(weights) + penalty * (graph / 2 - np.diag(graph.sum(axis=1))), penalty * graph.sum() / 2


def bisection(graph):
    balance, constant = equalities(np.ones((1, len(graph))), len(graph) / 2)
    return np.diag(graph.sum(axis=1)) - graph + balance / 2, constant / 2


def assignment(side, rng):
    rules, constant = one_in_each_row_and_column(side)
    return np.diag(rng.random(side**2)) + rules, constant


def knapsack(items, rng):
    """Binary slack variables make the limit on weight an equality."""
    values, weights = rng.integers(1, 50, items), rng.integers(1, 20, items)
    limit, constant = equalities(np.append(weights, 2.0 ** np.arange(7))[None], 127.0)
    return limit - np.diag(np.append(values, np.zeros(7))), constant


def partition(count, rng):
    numbers = rng.integers(1, 1000, count).astype(float)
    return equalities(numbers[None], numbers.sum() / 2)


def set_cover(sets, elements, rng):
    """Exact cover at least cost, with one planted."""
    members = 1.0 * (rng.random((elements, sets)) < 0.05)
    members[:, :20] = np.arange(elements)[:, None] % 20 == np.arange(20)
    rules, constant = equalities(members, 1.0)
    return np.diag(rng.random(sets)) + 2 * rules, 2 * constant


def unconstrained(size, rng):
    return rng.integers(-100, 101, (size, size)) * (rng.random((size, size)) < 0.1) * 1.0, 0.0
