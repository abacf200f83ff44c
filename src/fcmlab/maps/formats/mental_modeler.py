"""Read Mental Modeler's .mmp files, in JSON or in the older XML, and write them in JSON."""

import json
import math
from typing import Any
from xml.etree.ElementTree import Element

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.edges import ColumnRoles, from_edges
from fcmlab.maps.formats.inference_metadata import Metadata, metadata_text
from fcmlab.maps.formats.words import WeightParser
from fcmlab.tables.names import make_unique
from fcmlab.tables.spellings import to_number

INFERENCE = Inference("kosko", "sigmoid", 1.0)
"""How Mental Modeler runs a scenario by default."""


def from_mmp(model: Any, parser: WeightParser) -> BaseMap:
    """The map in a parsed .mmp file: `model` is its JSON, or the result of `xml_to_model`.

    Positions and scenarios are kept. The inference is `INFERENCE`, unless the file's description
    holds another. Links find their targets by id, since names may be blank or repeated.
    """
    try:
        concepts = model["concepts"]
        names = make_unique(concept.get("name") or "" for concept in concepts)
        positions = {_id_of(concept): position for position, concept in enumerate(concepts)}
        links = [
            (source, _id_of(link), str(link.get("influence") or 0))
            for source, concept in enumerate(concepts)
            for link in concept.get("relationships") or ()
        ]
        description = str((model.get("info") or {}).get("description"))
        by_id = {key: names[position] for key, position in positions.items()}
        scenarios = _read_scenarios(model.get("scenarios") or [], by_id, parser)
    except (KeyError, TypeError, AttributeError):
        raise InputError("this is no Mental Modeler model: it lacks concepts with ids") from None
    if len(positions) < len(concepts):
        raise InputError("two concepts have the same id; save it again from Mental Modeler")
    for source, key, _ in links:
        if key not in positions:
            raise InputError(f"{names[source]!r} has a link to the unknown id {key!r}; remove it")
    ends = [(source, positions[key]) for source, key, _ in links]
    cells = ["0" if parser.is_blank(cell.strip()) else cell for *_, cell in links]
    metadata = Metadata.from_text(description, INFERENCE)
    found = from_edges(names, ends, {"weight": cells}, ColumnRoles(parser, "weight"), metadata)
    for name, concept in zip(names, concepts, strict=True):
        x, y = (to_number(str(concept.get(axis))) for axis in "xy")
        if x is not None and y is not None:
            found.positions[name] = x, y
    found.scenarios = scenarios
    return found


def _id_of(entry: Any) -> str:
    """The id of a concept, of a link's target or of a scenario's entry, as text."""
    return str(entry["id"]).strip()


def _read_scenarios(
    saved: Any, names: dict[str, str], parser: WeightParser
) -> dict[str, dict[str, float]]:
    """The saved scenarios as {title: {concept: clamped value}}, without those that clamp nothing.

    `names` has each concept's name by its id. To Mental Modeler, a value of 0 means no clamp.
    """
    scenarios = {}
    for title, scenario in zip(make_unique(s.get("name") or "" for s in saved), saved, strict=True):
        clamps = {
            names[_id_of(entry)]: parser.weight(
                str(entry.get("influence") or 0), title, entry["id"]
            )
            for entry in scenario.get("concepts") or ()
            if _id_of(entry) in names  # a scenario may outlive a concept
        }
        if clamps := {name: value for name, value in clamps.items() if value}:
            scenarios[title] = clamps
    return scenarios


def xml_to_model(root: Element) -> dict[str, Any]:
    """Convert the XML of an older .mmp file to the dicts and lists of the JSON form."""

    def fields(element: Element) -> dict[str, Any]:
        """The text of each child element, by its tag."""
        return {child.tag: child.text for child in element}

    def entries(path: str, list_tag: str, item_tag: str) -> list[dict[str, Any]]:
        """The fields of each element at `path`. The key `list_tag` holds its `item_tag` items."""
        found = []
        for element in root.iterfind(path):
            items = [fields(item) for item in element.iterfind(f"{list_tag}/{item_tag}")]
            found.append(fields(element) | {list_tag: items})
        return found

    return {
        "info": {"description": root.findtext("info/description")},
        "concepts": entries("concepts/concept", "relationships", "relationship"),
        "scenarios": entries("scenarios/scenario", "concepts", "concept"),
    }


def as_mmp(fuzzy_map: BaseMap) -> bytes:
    """The map as an .mmp file in JSON. A map with a bias or with several lags is refused."""
    if fuzzy_map.order > 1 or fuzzy_map.bias.any():
        raise InputError(
            "Mental Modeler has neither a bias nor lags, so an .mmp file cannot hold this map; "
            "write .csv, .xlsx or .graphml"
        )
    names = fuzzy_map.concepts
    model = {
        "info": {"name": "Model", "version": "1.0", "description": metadata_text(fuzzy_map)},
        "groupNames": {str(group): "" for group in range(6)},
        "concepts": [_concept_entry(fuzzy_map, source) for source in range(len(names))],
        "scenarios": [
            {"name": title, "concepts": _clamp_entries(names, clamps)}
            for title, clamps in fuzzy_map.scenarios.items()
        ],
    }
    return json.dumps(model, ensure_ascii=False, separators=(",", ":")).encode()


def _concept_entry(fuzzy_map: BaseMap, source: int) -> dict[str, Any]:
    """The JSON of concept number `source` and its outgoing edges, by default placed on a grid."""
    names = fuzzy_map.concepts
    row, column = divmod(source, math.ceil(math.sqrt(len(names))))
    x, y = fuzzy_map.positions.get(names[source], (40 + 220 * column, 40 + 140 * row))
    relationships = [
        {"id": str(target + 1), "name": names[target], "confidence": "0", "influence": str(weight)}
        for target, weight in enumerate(fuzzy_map.weights[source].tolist())
        if weight
    ]
    return {
        "id": str(source + 1),
        "name": names[source],
        "notes": "",
        "units": "",
        "group": "0",
        "x": f"{x:.15g}",
        "y": f"{y:.15g}",
        "preferredState": "0",
        "relationships": relationships,
    }


def _clamp_entries(names: tuple[str, ...], clamps: dict[str, float]) -> list[dict[str, str]]:
    """A scenario's entry for every concept. Only a clamped one has the key `influence`."""
    return [
        {"selected": "True", "name": name, "id": str(number)}
        | ({"influence": str(clamps[name])} if name in clamps else {})
        for number, name in enumerate(names, 1)
    ]
