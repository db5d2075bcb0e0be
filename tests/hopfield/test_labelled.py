"""Problems as dicts, graphs and dimod's models, and the sampler for dimod."""

import unittest

import dimod
import dimod.testing
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import yoin
from yoin.dimod import Sampler

LABELS = st.sampled_from(["a", "b", "c", 3, (0, 1), frozenset("d")])
ENTRIES = st.dictionaries(st.tuples(LABELS, LABELS), st.integers(-5, 5), min_size=1, max_size=10)


@dimod.testing.load_sampler_bqm_tests(Sampler)
class TestDimodsOwnChecks(unittest.TestCase):
    def test_the_interface(self):
        dimod.testing.assert_sampler_api(Sampler())


@given(ENTRIES)
def test_a_dict_is_the_qubo_that_dimod_takes_it_for(entries):
    result, model = yoin.qubo(entries, reads=64, sweeps=100), dimod.BQM.from_qubo(entries)
    assert_allclose(result.energies, model.energies((result.states, result.labels)))
    assert model.energy(result.best_by_label) == dimod.ExactSolver().sample(model).first.energy


@pytest.mark.parametrize("solve", [yoin.anneal, yoin.qubo])
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_dimod_model_is_minimised_by_its_own_energy(solve, vartype):
    model = dimod.generators.gnp_random_bqm(list("jihgfedcba"), 0.6, vartype, random_state=0)
    model.add_linear_from((label, -1.0) for label in "abcde")
    result, least = solve(model), dimod.ExactSolver().sample(model).first
    assert result.best_by_label == least.sample
    assert_allclose(result.energies, model.energies((result.states, result.labels)))
    assert solve(model, initial=least.sample, sweeps=0, reads=1).best_by_label == least.sample


@pytest.mark.parametrize("solve", [yoin.anneal, yoin.max_cut])
def test_every_form_of_a_graph_gives_what_its_matrix_does(solve):
    graph = nx.les_miserables_graph()
    graph.add_node("nobody")
    expected = solve(nx.to_scipy_sparse_array(graph), sweeps=20)
    nested = {node: {other: edge["weight"] for other, edge in edges.items()} for node, edges in graph.adj.items()}
    halves = nx.MultiGraph()
    halves.add_nodes_from(graph)
    halves.add_weighted_edges_from(2 * [(u, v, weight / 2) for u, v, weight in graph.edges(data="weight")])
    for form in (graph, graph.to_directed(), halves, nested, nx.to_pandas_adjacency(graph)):
        result = solve(form, sweeps=20)
        assert result.labels == list(graph)
        assert_array_equal(result.states, expected.states)
        assert_array_equal(result.energies, expected.energies)


def test_a_cut_by_label_has_the_weight_that_networkx_finds():
    graph = nx.grid_2d_graph(4, 5)
    for form in (graph, dict.fromkeys(graph.edges, 1)):
        result = yoin.max_cut(form)
        side = [node for node, spin in result.best_by_label.items() if spin > 0]
        assert nx.cut_size(graph, side) == result.cuts.max() == len(graph.edges)


def test_numbered_variables_keep_their_places_and_fields_go_by_label():
    assert yoin.anneal({(2, 1): -1, (1, 0): 1}, [1, 0, 0]).best.tolist() == [1, 1, -1]
    assert yoin.anneal(sparse.dok_array(np.array([[0, 1], [1, 0]])), {1: -1}).best.tolist() == [-1, -1]
    assert yoin.anneal({("a", "b"): -1}, {"c": -1, "b": 1}).best_by_label == {"a": -1, "b": 1, "c": -1}
    assert yoin.anneal({("a", "b"): -1}, pd.Series({"b": 1, "a": 0})).best_by_label == {"a": -1, "b": 1}


@pytest.mark.parametrize(
    ("solve", "message"),
    [
        (lambda: yoin.anneal({("a", "b"): 1, ("b", "a"): 2}), r"\('a', 'b'\) is 1 but \('b', 'a'\) is 2"),
        (lambda: yoin.anneal({"a": 1.0}), "the key 'a'"),
        (lambda: yoin.qubo({("a", "b"): "1"}), "give a number"),
        (lambda: yoin.qubo({("a", "b"): np.nan}), r"NaN or infinity at \('a', 'b'\)"),
        (lambda: yoin.max_cut(nx.Graph()), "0 variables"),
        (lambda: yoin.max_cut({("a", "b"): 1}, initial={"a": 1}), "lacks 'b'"),
        (lambda: yoin.anneal(np.eye(2), {"a": 1}), "names 'a'"),
        (lambda: yoin.max_cut(dimod.BQM({"a": 1}, {}, 0, "SPIN")), "anneal or qubo"),
        (lambda: yoin.anneal(dimod.BQM({"a": 1}, {}, 0, "SPIN"), [1]), "fields of its own"),
        (lambda: yoin.qubo(dimod.Integer("a") * dimod.Integer("b")), "give a BinaryQuadraticModel"),
        (lambda: Sampler().sample_qubo({(0, 0): 1}, num_reads=0), "num_reads=0"),
        (lambda: Sampler().sample_qubo({(0, 0): 1}, beta_range=3), "beta_range=3"),
    ],
)
def test_a_faulty_problem_is_named(solve, message):
    with pytest.raises(yoin.InputError, match=message):
        solve()


def test_the_sampler_keeps_to_its_settings_and_works_in_a_composite():
    model = dimod.generators.ran_r(1, 30, seed=0)
    first, same, other = (Sampler().sample(model, num_reads=5, num_sweeps=2, seed=seed) for seed in (1, 1, 2))
    assert len(first) == 5
    assert first == same != other
    assert len(dimod.TruncateComposite(Sampler(), 3).sample(model, beta_range=(0.1, 3))) == 3
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="chain_strength"):
        Sampler().sample(model, chain_strength=2)
