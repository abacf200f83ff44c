"""Signs, ends and corner cells under the many names that people give them."""

import json

import networkx as nx
import numpy as np
import pytest

from fcmlab import InputError, read_map

FARM = {("rain", "crop"): 0.8, ("pests", "crop"): -0.5, ("crop", "pests"): 0.3}
SIGNS = {ends: 1 if weight > 0 else -1 for ends, weight in FARM.items()}


@pytest.fixture
def edges(tmp_path, edges_of):
    """Reads a list with this header, and each of the farm's edges spelt as `row`."""

    def read(header, row, signs="+-", **options):
        lines = [
            row.format(n=n, a=a, b=b, w=w, size=abs(w), sign=signs[w < 0])
            for n, ((a, b), w) in enumerate(FARM.items(), 1)
        ]
        (path := tmp_path / "edges.txt").write_text("\n".join([header, *lines]), "utf-8")
        return edges_of(read_map(path, **options))

    return read


@pytest.mark.parametrize(
    ("title", "signs"),
    [
        ("Vorzeichen", ("positiv", "negativ")),
        ("interaction", ("->", "-|")),
        ("kind", ("reinforcing", "balancing")),
        ("Type", ("adds to", "subtracts from")),
        ("nature", ("positive influence", "negative influence")),
        ("impact", ("more", "less")),
        ("mode", ("up-regulates", "down-regulates")),
        ("negative", ("FALSE", "TRUE")),
        ("is_inhibition", ("0", "1")),
        ("positive?", ("yes", "no")),
        ("negative", ("", "x")),
    ],
)
def test_signs(edges, title, signs):
    assert edges(f"from,to,weight,{title}", "{a},{b},{size},{sign}", signs) == FARM


def test_unknown_words_of_two_kinds_are_asked_about(edges):
    table = "from,to,weight,Wirkung", "{a},{b},{size},{sign}", ("fördert", "hemmt")
    with pytest.raises(InputError, match="'fördert', 'hemmt' in 'Wirkung' may be signs"):
        edges(*table)
    assert edges(*table, words={"fördert": 1, "hemmt": -1}) == FARM
    assert min(edges(*table, words={"fördert": 1, "hemmt": 1}).values()) == 0.3


@pytest.mark.parametrize("title", ["lower", "direct", "label"])
def test_zeros_and_ones_under_another_title_are_no_signs(edges, title):
    assert min(edges(f"from,to,weight,{title}", "{a},{b},{size},{sign}", "01").values()) == 0.3


def test_two_kinds_are_no_signs_beside_a_negative_weight(edges):
    assert edges("from,to,weight,field", "{a},{b},{w},{sign}", ("soil", "life")) == FARM


@pytest.mark.parametrize(
    ("header", "row", "right"),
    [
        ("Influenced concept,Influencing concept,Weight", "{b},{a},{w}", FARM),
        ("Response,Predictor,Estimate", "{b},{a},{w}", FARM),
        ('"from" "to" "weight"', '"{n}" "{a}" "{b}" {w}', FARM),
        ('"","Var1","Var2","value"', '"{n}","{a}","{b}",{w}', FARM),
        ("SUID,selected,shared name,weight", "7{n},false,{a} (acts on) {b},{w}", FARM),
        ("", "{a}\t{sign}\t{b}", SIGNS),
    ],
)
def test_ends(edges, header, row, right):
    assert edges(header, row) == right


def test_a_reference_number_is_no_weight(edges):
    with pytest.raises(InputError, match="give the columns titles"):
        edges("", "{a},{b},{sign},1234{n}")


@pytest.mark.parametrize(
    ("corner", "edge"),
    [
        ("affected \\ affecting", ("b", "a")),
        ("receiver/sender", ("b", "a")),
        ("influenced by", ("b", "a")),
        ("columns influence rows", ("b", "a")),
        ("sender/receiver", ("a", "b")),
        ("rows influence columns", ("a", "b")),
        ("columns are influenced by rows", ("a", "b")),
    ],
)
def test_corner_cells(tmp_path, edges_of, corner, edge):
    (path := tmp_path / "map.csv").write_text(f"{corner},a,b\na,0,0.5\nb,0,0")
    assert edges_of(read_map(path)) == {edge: 0.5}


@pytest.mark.parametrize("number", [float, np.float64])
@pytest.mark.parametrize("delimiter", [" ", ",", ";", "\t"])
def test_the_edge_list_of_networkx(tmp_path, edges_of, number, delimiter):
    graph = nx.DiGraph()
    for ends, weight in FARM.items():
        graph.add_edge(*ends, weight=number(weight), note="seen, #1")
    graph.add_edge("crop", "#market")
    nx.write_edgelist(graph, tmp_path / "map.edgelist", delimiter=delimiter)
    assert edges_of(read_map(tmp_path / "map.edgelist")) == FARM | {("crop", "#market"): 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("heavy rain crop {'weight': 1}", "line 3: .* 'heavy rain crop'; if names have spaces"),
        ("rain crop {'weight': abs(-1)}", "line 3: .* is no dictionary of plain numbers"),
        ("rain crop {'weight': 'big'}", "'big', from 'rain' to 'crop', is no weight"),
    ],
)
def test_a_faulty_edge_list_of_networkx(saved, line, message):
    with pytest.raises(InputError, match=message):
        read_map(saved(f"# a comment\npests crop {{'weight': -1}}\n{line}\n", "map.txt"))


def test_braces_in_a_column_of_notes_make_no_networkx_list(saved, edges_of):
    found = read_map(saved("from,to,weight,note\nrain,crop,0.8,{}\n"))
    assert edges_of(found) == {("rain", "crop"): 0.8}


def test_gml_and_cytoscape(tmp_path, edges_of):
    graph = nx.DiGraph([(*ends, {"weight": weight}) for ends, weight in FARM.items()])
    nx.write_gml(graph, tmp_path / "map.gml")
    (tmp_path / "map.cyjs").write_text(json.dumps(nx.cytoscape_data(graph)))
    assert edges_of(read_map(tmp_path / "map.gml")) == FARM
    assert edges_of(read_map(tmp_path / "map.cyjs")) == FARM


@pytest.mark.parametrize(
    "text",
    [
        "from,to,weight\n,,-\na,b,0.5",
        "SUID,shared name,weight\n# a comment\n7,a (acts on) b,0.5",
        ",a,b\n-,-,-\n1,0,0.5\n2,0,0",
        "```csv\n,a,b\n1.0,0,0.5\n2.0,0,0\n```",
    ],
)
def test_lines_that_say_nothing(tmp_path, edges_of, text):
    (path := tmp_path / "map.csv").write_text(text)
    assert edges_of(read_map(path)) == {("a", "b"): 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b,a,\n0.5,0,1\n0,0,2", "name each row"),
        (",a,b\n1,0,oops\n2,0,0", "line 2: 'oops'"),
        ("SUID,shared name,weight\n6,oops\n7,a (acts on) b,0.5", "line 2: 'shared name' holds no"),
        ("To,Type,Strength\na,+,0.5\nb,-,0.2", "found no map"),
    ],
)
def test_ends_in_doubt(tmp_path, text, message):
    (path := tmp_path / "map.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_map(path)
