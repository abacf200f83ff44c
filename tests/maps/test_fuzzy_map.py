import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from fcmlab import FuzzyMap, InputError


@pytest.mark.parametrize(
    ("weights", "concepts", "message"),
    [
        (np.zeros((2, 3)), None, "square"),
        (np.zeros((2, 2)), "abc", "square"),
        ([[0, 1], [0]], None, "square of numbers"),
        ([[np.nan]], None, "finite"),
        (np.zeros((2, 2)), ["a", "a "], "called 'a'"),
        (np.zeros((2, 2)), ["a", " "], "concept 2 has no name"),
        (np.zeros((0, 0)), None, "at least one"),
        (np.zeros((1001, 1001)), None, "limit of 1,000"),
        (pd.DataFrame([[0]]), None, "from_pandas"),
    ],
)
def test_a_faulty_map_is_refused(weights, concepts, message):
    with pytest.raises(InputError, match=message):
        FuzzyMap(weights, concepts)


def test_importing_loads_no_heavy_library():
    code = "import sys, fcmlab.maps.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "networkx", "matplotlib", "numba", "openpyxl"} & set(loaded)


def test_measures_agree_with_networkx():
    random = np.random.default_rng(0)
    weights = random.uniform(-1, 1, (30, 30)) * (random.random((30, 30)) < 0.1)
    np.fill_diagonal(weights, 0)
    graph = nx.from_numpy_array(abs(weights), create_using=nx.DiGraph)
    measures = FuzzyMap(weights).measures()
    assert (measures.edges, measures.density) == (len(graph.edges), nx.density(graph))
    for ours, theirs in [
        (measures.edges_in, graph.in_degree()),
        (measures.edges_out, graph.out_degree()),
        (measures.indegree, graph.in_degree(weight="weight")),
        (measures.outdegree, graph.out_degree(weight="weight")),
        (measures.centrality, graph.degree(weight="weight")),
    ]:
        np.testing.assert_allclose(ours, [degree for _, degree in theirs])


def test_a_self_loop_changes_neither_role_nor_density():
    measures = FuzzyMap(np.eye(4) + np.diag([0.5, -0.5, 0], 1)).measures()
    assert list(measures.role) == ["driver", "ordinary", "receiver", "isolated"]
    assert measures.density == 2 / 12


def test_pandas_and_networkx_keep_the_map_and_its_rule(tank):
    tank = tank.using("rescaled", "tanh", 2.5)
    assert tank.to_pandas().loc["valve 3", "height"] == -0.9
    assert tank.to_networkx()["valve 3"]["height"]["weight"] == -0.9
    assert FuzzyMap.from_pandas(tank.to_pandas()) == tank
    assert FuzzyMap.from_networkx(tank.to_networkx()) == tank


def test_frames_match_by_label(tank, edges_of):
    frame = tank.to_pandas()
    for form in (frame[::-1], frame.replace(0, np.nan), frame.reset_index()):
        assert FuzzyMap.from_pandas(form) == tank
    assert FuzzyMap.from_pandas(frame.reset_index(drop=True)) == tank
    edges = nx.to_pandas_edgelist(tank.to_networkx())
    for form in (edges, edges[::-1]):
        assert edges_of(FuzzyMap.from_pandas(form)) == edges_of(tank)


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_a_frame_without_labels_goes_by_position(size):
    weights = np.random.default_rng(size).integers(0, 2, (size, size))
    np.testing.assert_array_equal(FuzzyMap.from_pandas(pd.DataFrame(weights)).weights, weights)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([(1, 2)]), "undirected"),
        (nx.DiGraph([(1, 2, {"score": 0.5})]), "score but no 'weight'"),
        (nx.MultiDiGraph([(1, 2, {"weight": 1}), (1, 2, {"weight": -1})]), "both 1 and -1"),
    ],
)
def test_an_ambiguous_graph_is_refused(graph, message):
    with pytest.raises(InputError, match=message):
        FuzzyMap.from_networkx(graph)
