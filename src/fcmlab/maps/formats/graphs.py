"""Convert maps to and from networkx graphs, and read and write graph files through those.

The files are GraphML, GEXF, GML, Pajek, JSON, and networkx's own edge lists.
"""

import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import networkx as nx
import numpy as np
from networkx.readwrite.gexf import GEXFReader

from fcmlab.errors import InputError, prefix_errors
from fcmlab.maps.base import BaseMap, check_concept_count
from fcmlab.maps.formats.edges import BIAS, UNDIRECTED, WEIGHT_TITLES, ColumnRoles, from_edges
from fcmlab.maps.formats.inference_metadata import Metadata, metadata_attributes
from fcmlab.maps.formats.words import WeightParser
from fcmlab.tables.names import comparison_key, make_unique, quote_names
from fcmlab.tables.spellings import to_number

_NUMPY_SCALAR = re.compile(r"np\.(?:float|int)\d+\(([^()]*)\)")
_ID_FIELDS = ("_id", "suid", "name", "shared_name", "shared_interaction")


def to_networkx(fuzzy_map: BaseMap) -> nx.DiGraph:
    """The map as a `DiGraph`; with several lags, as a `MultiDiGraph` whose edges have a `lag`.

    Edges have a `weight`, and nodes a `bias` if the map has any. The graph's attributes hold the
    metadata.
    """
    has_lags = fuzzy_map.order > 1
    graph_type = nx.MultiDiGraph if has_lags else nx.DiGraph
    graph = graph_type(**metadata_attributes(fuzzy_map))
    names = fuzzy_map.concepts
    graph.add_nodes_from(names)
    if fuzzy_map.bias.any():
        nx.set_node_attributes(graph, dict(zip(names, fuzzy_map.bias.tolist(), strict=True)), BIAS)
    for lag, weights in enumerate(fuzzy_map.lagged_weights, 1):
        attributes = {"lag": lag} if has_lags else {}
        edges = ((names[s], names[t], weights.item(s, t)) for s, t in np.argwhere(weights).tolist())
        graph.add_weighted_edges_from(edges, **attributes)
    return graph


def from_networkx(graph: nx.DiGraph, parser: WeightParser) -> BaseMap:
    """The map in a directed graph.

    A concept is named by its node's `label` or `name`, or else by the node itself, and takes the
    node's `bias`. An edge without a weight counts as 1, and a weight of None is a blank cell.
    """
    if not graph.is_directed():
        raise InputError(UNDIRECTED)
    names = make_unique(
        str(next((data[key] for key in ("label", "Label", "name") if key in data), node))
        for node, data in graph.nodes(data=True)
    )
    positions = {node: position for position, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    keys = dict.fromkeys(key for _, _, data in edges for key in data)
    defaults = {key: 1 if comparison_key(key) in WEIGHT_TITLES else "" for key in keys}
    columns = {}
    for key, default in (defaults | graph.graph.get("edge_default", {})).items():
        values = [data.get(key, default) for _, _, data in edges]
        columns[str(key)] = ["" if value is None else str(value).strip() for value in values]
    ends = ((positions[source], positions[target]) for source, target, _ in edges)
    metadata = Metadata.from_attributes(graph.graph)
    found = from_edges(names, ends, columns, ColumnRoles.infer(columns, parser), metadata)
    for position, (_, bias) in enumerate(graph.nodes(data=BIAS, default=0)):
        found.bias[position] += parser.weight(str(bias), "the bias", names[position])
    return found


def from_graphml(root: Element, parser: WeightParser) -> BaseMap:
    """The map in the parsed XML of a GraphML file. `root` is changed in place."""
    reader = nx.GraphMLReader()
    for edge in root.iterfind(".//{*}edge"):  # yEd may draw the arrowhead at the source
        arrows = edge.find(".//{*}Arrows")
        if arrows is not None and arrows.get("target") == "none" and arrows.get("source") != "none":
            edge.attrib.update(source=edge.get("target", ""), target=edge.get("source", ""))
    for element in root.iter():  # networkx sees only elements in GraphML's namespace
        if not element.tag.startswith("{"):
            element.tag = f"{{{reader.NS_GRAPHML}}}{element.tag}"
    graph = _read_single_graph(
        root, lambda xml: reader.make_graph(xml, *reader.find_graphml_keys(root))
    )
    return from_networkx(graph, parser)


def from_gexf(root: Element, parser: WeightParser) -> BaseMap:
    """The map in the parsed XML of a GEXF file. `root` is changed in place."""
    reader = GEXFReader()
    for element in root.iter():  # every version of GEXF has its own namespace
        element.tag = f"{{{reader.NS_GEXF}}}{element.tag.rpartition('}')[2]}"
    return from_networkx(_read_single_graph(root, reader.make_graph), parser)


def _read_single_graph(root: Element, read: Callable[[Element], Any]) -> Any:
    """Check that an XML document has one `graph` element, and return `read(element)`."""
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise InputError(f"it holds {len(graphs)} graphs; save one graph")
    check_concept_count(len(graphs[0].findall(".//{*}node")))
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(graphs[0])
    except (nx.NetworkXError, ValueError, KeyError, TypeError, RecursionError) as fault:
        raise InputError(f"the graph is faulty ({fault}); save it again") from None


def from_gml(text: str, parser: WeightParser) -> BaseMap:
    """The map in the text of a GML file."""
    try:
        graph = nx.parse_gml(text, label=None)
    except (nx.NetworkXError, ValueError, TypeError, AttributeError, RecursionError) as fault:
        raise InputError(f"the graph is faulty ({fault}); save it as GraphML") from None
    return from_networkx(graph, parser)


def from_networkx_edge_list(text: str, parser: WeightParser) -> BaseMap:
    """The map in the text that networkx's `write_edgelist` saves, as in `a b {'weight': 1}`.

    networkx parses the attributes with `ast.literal_eval`, which runs no code.
    """
    graph = nx.MultiDiGraph()
    for line, content in enumerate(text.splitlines(), 1):
        if content.rstrip().endswith("}"):  # and otherwise it is blank or a comment
            with prefix_errors(f"line {line}"):
                graph.add_edges_from(_parse_networkx_edge(content.strip()))
    return from_networkx(graph, parser)


def _parse_networkx_edge(content: str) -> Any:
    """One line of networkx's edge list, as an iterable of one (source, target, attributes)."""
    ends, brace, attributes = content.partition("{")
    separator = ends[-1:]
    if not separator or ends.count(separator) != 2:
        raise InputError(
            f"cannot tell the source from the target in {ends.strip()!r:.80}; if names have "
            "spaces, save the graph with networkx's write_graphml, or with another delimiter"
        )
    content = ends + brace + _NUMPY_SCALAR.sub(r"\1", attributes)
    try:
        graph = nx.parse_edgelist([content], None, separator, create_using=nx.DiGraph)
    except TypeError:
        raise InputError(
            f"{brace + attributes:.80} is no dictionary of plain numbers and words; "
            "save the graph with networkx's write_weighted_edgelist"
        ) from None
    return graph.edges(data=True)


def from_pajek(text: str, parser: WeightParser) -> BaseMap:
    """The map in the text of a Pajek file, from its `*Arcs`, `*Arcslist` or `*Matrix`.

    Undirected `*Edges` are refused. networkx's parser is not used, since it takes `*Edges` and
    `*Arcslist` for `*Arcs`.
    """
    graph = nx.MultiDiGraph()
    section, row = "", 0
    for line, content in enumerate(text.splitlines(), 1):
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', content)]
        if not words or words[0].startswith("%"):
            continue
        try:
            if words[0].startswith("*"):
                section, row = words[0].lower(), 0
                if section == "*vertices":
                    check_concept_count(int(words[1]))
                    graph.add_nodes_from(range(1, int(words[1]) + 1))
            elif section == "*vertices":
                graph.nodes[int(words[0])]["label"] = words[1] if len(words) > 1 else words[0]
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
    return from_networkx(graph, parser)


def _pajek_arcs(section: str, words: list[str], row: int) -> list[tuple[int, int, str]]:
    """The source, target and weight of each arc in the `words` of one line of a Pajek `section`.

    Vertices count from 1. `row` is the line's number within the section, and a `*matrix`'s source.
    """
    if section == "*arcs":
        weighted = len(words) > 2 and not words[2].isalpha()  # a letter starts a drawing option
        return [(int(words[0]), int(words[1]), words[2] if weighted else "1")]
    if section == "*arcslist":
        return [(int(words[0]), int(target), "1") for target in words[1:]]
    if section == "*matrix":
        return [(row, target, cell) for target, cell in enumerate(words, 1) if to_number(cell) != 0]
    raise InputError(UNDIRECTED if section.startswith("*edges") else "give *Vertices, then *Arcs")


def from_json(document: Any, parser: WeightParser) -> Iterator[tuple[str, BaseMap]]:
    """Yield (expert, map) for each map in parsed JSON.

    A graph as Kumu, Cytoscape or networkx save it gives one ("", map). In any other document, each
    list that holds a link is the edges of the expert that its key names, and other lists are left
    out with a note.
    """
    if isinstance(document.get("elements"), dict):  # Cytoscape
        document = document["elements"]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    edges = next((lists[key] for key in ("connections", "links", "edges") if key in lists), None)
    if document.get("directed") is False:
        raise InputError(UNDIRECTED)
    nodes = lists.pop("elements" if "elements" in lists else "nodes", [])
    if edges is not None:
        graph = _json_graph(nodes, edges)
        with suppress(TypeError, ValueError):  # a mere title holds no metadata
            graph.graph.update(document.get("graph", {}))
        yield "", from_networkx(graph, parser)
        return
    experts = {key: links for key, links in lists.items() if any(map(_is_json_link, links))}
    if experts and (others := [key for key in lists if key not in experts]):
        logging.getLogger("fcmlab").warning(
            "note: found no edges in %s, and left that out", quote_names(others)
        )
    for expert, links in experts.items():
        with prefix_errors(f"expert {expert!r}"):
            yield expert, from_networkx(_json_graph(nodes, links), parser)


def _is_json_link(entry: Any) -> bool:
    """Whether an entry of a JSON list has a source or a target."""
    try:
        return not _json_fields(entry).keys().isdisjoint(("source", "from", "target", "to"))
    except (TypeError, AttributeError):
        return False


def _json_graph(nodes: list[Any], links: list[Any]) -> nx.MultiDiGraph:
    """The graph that JSON's lists of nodes and of links describe. A faulty entry is refused."""
    graph = nx.MultiDiGraph()
    for number, entry in enumerate(nodes, 1):
        try:
            node = _json_fields(entry)
            key = node.pop("_id", None) or node.get("id", node.get("label"))
            graph.add_nodes_from([(key, node)])
        except (TypeError, AttributeError, ValueError):
            raise InputError(f"node {number} has no `id` or `label`; give it one") from None
    for number, entry in enumerate(links, 1):
        try:
            link = _json_fields(entry)
            source = link.pop("source" if "source" in link else "from")
            target = link.pop("target" if "target" in link else "to")
            attributes = {key: value for key, value in link.items() if key not in _ID_FIELDS}
            graph.add_edges_from([(source, target, attributes)])
        except (KeyError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"edge {number} needs a name as its `source` and as its `target`; "
                "mend it, or remove it"
            ) from None
    return graph


def _json_fields(entry: dict[str, Any]) -> dict[str, Any]:
    """A JSON node's or link's fields as one flat dict with lower-case keys.

    Fields that are null or false are left out, except a weight, which would then count as 1.
    """
    fields = entry.get("data") or entry | entry.get("attributes", {})
    fields.pop("attributes", None)
    return {
        key.lower(): value
        for key, value in fields.items()
        if (value is not None and value is not False) or comparison_key(key) in WEIGHT_TITLES
    }


def as_graphml(fuzzy_map: BaseMap) -> bytes:
    """The map as a GraphML file.

    Nodes get plain ids, since GraphML allows no spaces in them, and their names as labels.
    """
    graph = nx.convert_node_labels_to_integers(to_networkx(fuzzy_map), label_attribute="label")
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, prettyprint=len(graph.edges) < 100_000)
    return file.getvalue()
