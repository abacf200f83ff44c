"""Maps as networkx graphs, and through them as GraphML."""

import io
import warnings
from typing import Any

import networkx as nx
import numpy as np

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats import inference_metadata
from fcmlab.maps.formats.edges import WEIGHT_TITLES, from_edges
from fcmlab.maps.formats.markup import parse_xml
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.names import distinct, folded


def to_networkx(fuzzy_map: BaseMap) -> Any:
    graph = nx.DiGraph(**inference_metadata.as_attributes(fuzzy_map.inference))
    names, weights = fuzzy_map.concepts, fuzzy_map.weights
    graph.add_nodes_from(names)
    edges = np.argwhere(weights).tolist()
    graph.add_weighted_edges_from((names[s], names[t], weights.item(s, t)) for s, t in edges)
    return graph


def from_networkx(graph: Any, scale: Scale) -> BaseMap:
    """A node's name is its label, if it has one. An edge without a weight counts as 1."""
    if not graph.is_directed():
        raise InputError("the graph is undirected, and a map needs to know what acts on what")
    names = distinct(
        str(next((data[key] for key in ("label", "Label", "name") if key in data), node))
        for node, data in graph.nodes(data=True)
    )
    defaults = graph.graph.get("edge_default", {})
    keys = {folded(k): k for *_, data in graph.edges(data=True) for k in data}
    keys |= {folded(key): key for key in defaults}
    key = next((keys[title] for title in (*WEIGHT_TITLES, "label") if title in keys), None)
    if key is None and (others := sorted(keys.keys() - {"id"})):
        raise InputError(f"the edges have {', '.join(others)} but no 'weight'; give one that name")
    default = defaults.get(key, "unlabelled" if folded(key) == "label" else 1)
    positions = {node: position for position, node in enumerate(graph)}
    edges = (
        (positions[source], positions[target], str(data.get(key, default)))
        for source, target, data in graph.edges(data=True)
    )
    return from_edges(names, edges, inference_metadata.from_attributes(graph.graph), scale)


def from_graphml(text: str, scale: Scale) -> BaseMap:
    root = parse_xml(text)
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise InputError(f"it holds {len(graphs)} graphs; save one graph as GraphML")
    check_size(len(graphs[0].findall("{*}node")))
    for element in root.iter():  # networkx sees only elements in GraphML's namespace
        if not element.tag.startswith("{"):
            element.tag = f"{{{nx.GraphMLReader.NS_GRAPHML}}}{element.tag}"
    reader = nx.GraphMLReader()
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = reader.make_graph(graphs[0], *reader.find_graphml_keys(root))
    except (nx.NetworkXError, ValueError, KeyError, RecursionError) as fault:
        raise InputError(f"the GraphML is faulty ({fault}); save it again") from None
    return from_networkx(graph, scale)


def as_graphml(fuzzy_map: BaseMap) -> bytes:
    """Nodes get plain ids, since GraphML allows no spaces in them, and their names as labels."""
    graph = nx.convert_node_labels_to_integers(to_networkx(fuzzy_map), label_attribute="label")
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, prettyprint=len(graph.edges) < 100_000)
    return file.getvalue()
