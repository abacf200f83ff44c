"""Maps as networkx graphs, and through them as GraphML, GEXF, Pajek and lists of links in JSON."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

import networkx as nx
import numpy as np
from networkx.readwrite.gexf import GEXFReader

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.edges import BIAS, UNDIRECTED, WEIGHT_TITLES, Roles, from_edges
from fcmlab.maps.formats.inference_metadata import Metadata, as_attributes
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.names import distinct, folded
from fcmlab.tables.spellings import to_number

_ENDS = (("source", "from"), ("target", "to"))
_IDS = ("_id", "suid", "name", "shared_name", "shared_interaction")


def to_networkx(fuzzy_map: BaseMap) -> nx.DiGraph:
    """A `DiGraph`; with several lags, a `MultiDiGraph` whose edges have a `lag`."""
    lagged = fuzzy_map.order > 1
    graph = (nx.MultiDiGraph if lagged else nx.DiGraph)(**as_attributes(fuzzy_map))
    names = fuzzy_map.concepts
    graph.add_nodes_from(names)
    if fuzzy_map.bias.any():
        nx.set_node_attributes(graph, dict(zip(names, fuzzy_map.bias.tolist(), strict=True)), BIAS)
    for lag, weights in enumerate(fuzzy_map.lagged_weights, 1):
        edges = ((names[s], names[t], weights.item(s, t)) for s, t in np.argwhere(weights).tolist())
        graph.add_weighted_edges_from(edges, **({"lag": lag} if lagged else {}))
    return graph


def from_networkx(graph: nx.DiGraph, scale: Scale) -> BaseMap:
    """The map in a directed graph.

    A node's name is its label, if it has one. An edge without a weight counts as 1.
    """
    if not graph.is_directed():
        raise InputError(UNDIRECTED)
    names = distinct(
        str(next((data[key] for key in ("label", "Label", "name") if key in data), node))
        for node, data in graph.nodes(data=True)
    )
    positions = {node: position for position, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    defaults = {key: 1 if folded(key) in WEIGHT_TITLES else "" for *_, d in edges for key in d}
    columns = {
        str(key): [str(data.get(key, default)).strip() for *_, data in edges]
        for key, default in (defaults | graph.graph.get("edge_default", {})).items()
    }
    ends = ((positions[source], positions[target]) for source, target, _ in edges)
    metadata = Metadata.from_attributes(graph.graph)
    found = from_edges(names, ends, columns, Roles.of(columns, scale), metadata)
    for position, (_, bias) in enumerate(graph.nodes(data=BIAS, default=0)):
        found.bias[position] += scale.weight(str(bias), "the bias", names[position])
    return found


def from_graphml(root: Element, scale: Scale) -> BaseMap:
    """The map in the parsed XML of a GraphML file."""
    reader = nx.GraphMLReader()
    for edge in root.iterfind(".//{*}edge"):  # yEd may draw the arrowhead at the source
        arrows = edge.find(".//{*}Arrows")
        if arrows is not None and arrows.get("target") == "none" and arrows.get("source") != "none":
            edge.attrib.update(source=edge.get("target", ""), target=edge.get("source", ""))
    for element in root.iter():  # networkx sees only elements in GraphML's namespace
        if not element.tag.startswith("{"):
            element.tag = f"{{{reader.NS_GRAPHML}}}{element.tag}"
    graph = _only_graph(root, lambda xml: reader.make_graph(xml, *reader.find_graphml_keys(root)))
    return from_networkx(graph, scale)


def from_gexf(root: Element, scale: Scale) -> BaseMap:
    """The map in the parsed XML of a GEXF file."""
    reader = GEXFReader()
    for element in root.iter():  # every version of GEXF has its own namespace
        element.tag = f"{{{reader.NS_GEXF}}}{element.tag.rpartition('}')[2]}"
    return from_networkx(_only_graph(root, reader.make_graph), scale)


def _only_graph(root: Element, read: Callable[[Element], Any]) -> Any:
    """The document's one graph, as `read` makes it from its element."""
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise InputError(f"it holds {len(graphs)} graphs; save one graph")
    check_size(len(graphs[0].findall(".//{*}node")))
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(graphs[0])
    except (nx.NetworkXError, ValueError, KeyError, TypeError, RecursionError) as fault:
        raise InputError(f"the graph is faulty ({fault}); save it again") from None


def from_gml(text: str, scale: Scale) -> BaseMap:
    """The map in the text of a GML file."""
    try:
        graph = nx.parse_gml(text, label=None)
    except (nx.NetworkXError, ValueError, TypeError, AttributeError, RecursionError) as fault:
        raise InputError(f"the graph is faulty ({fault}); save it as GraphML") from None
    return from_networkx(graph, scale)


def from_pajek(text: str, scale: Scale) -> BaseMap:
    """The map in the text of a Pajek file.

    networkx's own parser takes the `*Edges` and `*Arcslist` of such a file for `*Arcs`.
    """
    graph, section, row = nx.MultiDiGraph(), "", 0
    for line, content in enumerate(text.splitlines(), 1):
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', content)]
        if not words or words[0].startswith("%"):
            continue
        try:
            if words[0].startswith("*"):
                section, row = words[0].lower(), 0
                if section == "*vertices":
                    check_size(int(words[1]))
                    graph.add_nodes_from(range(1, int(words[1]) + 1))
            elif section == "*vertices":
                graph.nodes[int(words[0])]["label"] = [*words, words[0]][1]
            else:
                row += 1
                for source, target, weight in _pajek_arcs(section, words, row):
                    if source not in graph or target not in graph:
                        raise KeyError(source, target)
                    graph.add_edge(source, target, weight=weight)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        except (ValueError, LookupError):
            raise InputError(f"line {line} names no listed vertex by its number; mend it") from None
    return from_networkx(graph, scale)


def _pajek_arcs(section: str, words: list[str], row: int) -> list[tuple[int, int, str]]:
    """The source, target and weight of each arc on one line, the `row`th of its section."""
    if section == "*arcs":
        weighted = len(words) > 2 and not words[2].isalpha()  # a letter starts a drawing option
        return [(int(words[0]), int(words[1]), words[2] if weighted else "1")]
    if section == "*arcslist":
        return [(int(words[0]), int(target), "1") for target in words[1:]]
    if section == "*matrix":
        return [(row, target, cell) for target, cell in enumerate(words, 1) if to_number(cell) != 0]
    raise InputError(UNDIRECTED if section.startswith("*edges") else "give *Vertices, then *Arcs")


def from_links(document: Any, scale: Scale) -> Iterator[tuple[str, BaseMap]]:
    """The maps in JSON: a graph as Kumu, Cytoscape or networkx save it, or each expert's edges."""
    if isinstance(document.get("elements"), dict):  # Cytoscape
        document = document["elements"]
    lists = {k: v for k, v in document.items() if isinstance(v, list)}
    edges = next((lists[key] for key in ("connections", "links", "edges") if key in lists), None)
    if document.get("directed") is False:
        raise InputError(UNDIRECTED)
    for expert, links in ({"": edges} if edges is not None else lists).items():
        graph = nx.MultiDiGraph()
        try:
            graph.graph.update(document.get("graph", {}) if edges is not None else {})
            for node in map(_flat, lists.get("elements", lists.get("nodes", []))):
                key = node.pop("_id", None) or node.get("id", node.get("label"))
                graph.add_nodes_from([(key, node)])
            for link in map(_flat, links):
                ends = [link.pop(a) if a in link else link.pop(b) for a, b in _ENDS]
                graph.add_edges_from([(*ends, {k: v for k, v in link.items() if k not in _IDS})])
        except (KeyError, TypeError, AttributeError, ValueError):
            return
        yield expert, from_networkx(graph, scale)


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry's fields and attributes under titles in lower case, without those left unset."""
    fields = entry.get("data") or entry | entry.get("attributes", {})
    fields.pop("attributes", None)
    return {k.lower(): v for k, v in fields.items() if v is not None and v is not False}


def as_graphml(fuzzy_map: BaseMap) -> bytes:
    """The map as a GraphML file.

    Nodes get plain ids, since GraphML allows no spaces in them, and their names as labels.
    """
    graph = nx.convert_node_labels_to_integers(to_networkx(fuzzy_map), label_attribute="label")
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, prettyprint=len(graph.edges) < 100_000)
    return file.getvalue()
