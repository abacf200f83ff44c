import json
from zipfile import ZIP_DEFLATED, ZipFile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from openpyxl import load_workbook

from fcmlab import FuzzyMap, InputError, read_map, read_maps
from fcmlab.kernels.inference import Inference
from fcmlab.maps.files import write_maps
from fcmlab.tables.names import clean_name

FORMATS = [
    *((suffix, edge_list) for suffix in ("csv", "tsv", "xlsx") for edge_list in (False, True)),
    ("mmp", False),
    ("graphml", False),
]
TRICKY = ["source", "target", "weight", "0", "1", "0.5", "-1", "high", "NA", "a", "A", "#x", "'=x"]
NAMES = st.sampled_from(TRICKY) | st.text("ab ,;|\"'=+-@<>&$_#\\.é水Ж", min_size=1, max_size=6)


@st.composite
def maps(draw):
    names = draw(st.lists(NAMES.map(clean_name).filter(bool), min_size=1, max_size=5, unique=True))
    values = st.sampled_from([0.0, 1.0]) | st.floats(-2, 2)
    rule = Inference("kosko", "tanh", draw(st.floats(1e-9, 1e9)))
    return FuzzyMap(draw(arrays(float, (len(names),) * 2, elements=values)), names, rule)


@pytest.mark.parametrize(("suffix", "edge_list"), FORMATS)
@settings(max_examples=60)
@given(original=maps())
def test_any_map_survives_a_round_trip(suffix, edge_list, original, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"round_trip.{suffix}"
    original.write(path, edge_list, overwrite=True)
    assert read_map(path) == original


def test_an_edge_list_that_looks_like_a_matrix(tmp_path):
    original = FuzzyMap([[1, 0], [1, 1]], ["source", "1"])
    original.write(tmp_path / "edges.xlsx", edge_list=True)
    assert read_map(tmp_path / "edges.xlsx") == original


def test_other_programs_read_what_is_written(tank, tmp_path, edges_of):
    for name in ("m.csv", "m.xlsx", "m.graphml"):
        tank.write(tmp_path / name)
    tank.write(tmp_path / "edges.csv", edge_list=True)
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "m.csv", index_col=0), tank.weights)
    np.testing.assert_array_equal(
        pd.read_excel(tmp_path / "m.xlsx", index_col=0, engine="openpyxl"), tank.weights
    )
    graph = nx.read_graphml(tmp_path / "m.graphml")
    np.testing.assert_array_equal(nx.to_numpy_array(graph), tank.weights)
    edges = pd.read_csv(tmp_path / "edges.csv", index_col=["source", "target"])
    assert edges["weight"].to_dict() == edges_of(tank)


def test_names_are_never_formulas(awkward_names, tmp_path):
    original = FuzzyMap(np.eye(6), awkward_names)
    write_maps({"=a/b": original, "=a?b": original}, tmp_path / "m.xlsx")
    original.write(tmp_path / "m.csv")
    header = load_workbook(tmp_path / "m.xlsx").active[1][1:]
    assert [(cell.value, cell.data_type) for cell in header] == [(n, "s") for n in awkward_names]
    assert list(read_maps(tmp_path / "m.xlsx").values()) == [original, original]
    frame = pd.read_csv(tmp_path / "m.csv", index_col=0)
    assert not any(name.startswith(tuple("=+-@")) for name in [*frame.index, *frame.columns])


def test_an_existing_file_is_kept(tank, saved):
    path = saved("mine")
    with pytest.raises(InputError, match="overwrite"):
        tank.write(path)
    assert path.read_text() == "mine"


def test_the_stored_format_has_a_version(saved):
    text = "source \\ target (fcmlab {}: rule=kosko transfer=sigmoid steepness=5.0),A\nA,0.5\n"
    assert read_map(saved(text.format(1))).inference == Inference("kosko", "sigmoid", 5)
    with pytest.raises(InputError, match="newer format 3"):
        read_map(saved(text.format(3)))


def test_mental_modeler_xml(saved):
    links = "".join(
        f"<relationship ><id>{key}</id><influence><![CDATA[{word}]]></influence></relationship>"
        for key, word in [(7, "H+"), (8, "M-"), (9, "L+")]
    )
    text = f"""<?xml version="1.0" encoding="UTF-8"?><mentalModeler><concepts>
        <concept><id>7</id><name>Rain </name><relationships>{links}</relationships></concept>
        <concept><id>8</id><name>Rain</name></concept><concept><id>9</id><name/></concept>
        </concepts><scenarios><scenario><concepts><concept><id>7</id></concept></concepts>
        </scenario></scenarios></mentalModeler>"""
    found = read_map(saved(text, "m.mmp", "utf-8-sig"))
    assert found.concepts == ("Rain", "Rain (2)", "unnamed")
    np.testing.assert_array_equal(found.weights, [[1, -0.62, 0.25], [0, 0, 0], [0, 0, 0]])


def test_mental_modeler_json_links_by_id(saved, edges_of):
    links = [{"id": 3, "name": "stale", "influence": "-0.5"}, {"id": "2", "influence": "0"}]
    concepts = [
        {"id": "1", "name": "A", "relationships": links},
        {"id": "2", "name": ""},
        {"id": "3", "name": "A "},
    ]
    found = read_map(saved(json.dumps({"concepts": concepts}), "m.mmp"))
    assert edges_of(found) == {("A", "A (2)"): -0.5}


def test_graphml_with_labels_and_a_default_weight(saved, edges_of):
    text = """<graphml><key id="w" for="edge" attr.name="Weight" attr.type="double">
        <default>0.25</default></key><key id="l" for="node" attr.name="label" attr.type="string"/>
        <graph edgedefault="directed"><node id="a"><data key="l">Rain</data></node><node id="b"/>
        <edge source="a" target="b"/><edge source="b" target="a"><data key="w">-1</data></edge>
        </graph></graphml>"""
    assert edges_of(read_map(saved(text, "m.graphml"))) == {("Rain", "b"): 0.25, ("b", "Rain"): -1}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.mmp", '<!DOCTYPE a [<!ENTITY x "y"><!ENTITY z "&x;&x;">]><a>&z;</a>', "entities"),
        ("m.graphml", '<!DOCTYPE a [<!ENTITY x "y">]><graphml>&x;</graphml>', "entities"),
        ("m.graphml", "<graphml><graph>", "damaged"),
        ("m.graphml", "<graphml/>", "0 graphs"),
        ("m.mmp", "[" * 100_000, "damaged"),
        ("m.mmp", "[1]", "no Mental Modeler"),
        ("m.mmp", '{"concepts": [{"id": 1}, {"id": 1}]}', "same id"),
        ("m.mmp", '{"concepts": [{"id": 1, "relationships": [{"id": 2}]}]}', "unknown id '2'"),
        ("m.mmp", json.dumps({"concepts": [{"id": n} for n in range(1001)]}), "limit of 1,000"),
        ("m.xls", "old", "no readable workbook"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_document_is_refused(name, text, message, saved):
    with pytest.raises(InputError, match=message):
        read_map(saved(text, name))


def test_a_workbook_that_expands_is_refused(tmp_path):
    path = tmp_path / "m.xlsx"
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book, book.open("a.xml", "w") as part:
        for _ in range(101):
            part.write(bytes(1_000_000))
    with pytest.raises(InputError, match="unzipped"):
        read_map(path)


@pytest.mark.parametrize(
    ("name", "concepts", "edges", "total"),
    [
        ("maps/fish_wetland_ozesmi.mmp", 5, 11, 1.3),
        ("maps/fire_model.mmp", 24, 41, 1.25),
        ("maps/fire_model_js.mmp", 24, 40, 1.5),
        ("mirror/DREAM4_GoldStandard_InSilico_Size10_2.tsv", 10, 16, 16),
    ],
)
def test_real_maps(name, concepts, edges, total, real_data):
    found = read_map(real_data / name)
    assert (len(found.concepts), found.measures().edges) == (concepts, edges)
    assert found.weights.sum() == pytest.approx(total)


def test_a_real_workbook(real_data, tmp_path):
    found = read_maps(real_data / "maps/AllParticipants_Adjacency_Matrix_Example.xlsx")
    assert [len(each.concepts) for each in found.values()] == [40] * 13
    assert found["P1"].measures().edges == 79
    write_maps(found, tmp_path / "all.xlsx")
    assert read_maps(tmp_path / "all.xlsx") == found


@st.composite
def richer_maps(draw):
    names = draw(maps()).concepts
    values = st.sampled_from([0.0, 1.0]) | st.floats(-2, 2)
    weights = draw(
        arrays(float, (draw(st.integers(1, 3)), len(names), len(names)), elements=values)
    )
    inference = Inference("kosko", normalize=draw(st.booleans()))
    return FuzzyMap(
        weights, names, inference, bias=draw(arrays(float, len(names), elements=values))
    )


@pytest.mark.parametrize(("suffix", "edge_list"), [f for f in FORMATS if f[0] != "mmp"])
@given(original=richer_maps())
def test_bias_lags_and_normalizing_survive_too(suffix, edge_list, original, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"richer.{suffix}"
    original.write(path, edge_list, overwrite=True)
    assert read_map(path) == original


def test_bias_and_lags_in_pandas_networkx_and_mental_modeler(tmp_path):
    weights = np.arange(8).reshape(2, 2, 2) / 10
    original = FuzzyMap(weights, "ab", Inference(normalize=True), bias=[0.5, -1])
    assert list(original.to_pandas().index) == ["a", "b", "a (lag 2)", "b (lag 2)", "(bias)"]
    assert FuzzyMap.from_pandas(original.to_pandas()) == original
    assert FuzzyMap.from_networkx(original.to_networkx()) == original
    with pytest.raises(InputError, match="neither a bias nor lags"):
        original.write(tmp_path / "m.mmp")
    assert not list(tmp_path.iterdir())
