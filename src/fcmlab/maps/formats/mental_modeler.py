"""Mental Modeler's .mmp files, which were XML at first and are JSON now."""

import json
import math
from typing import Any
from xml.etree.ElementTree import Element

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.edges import Roles, from_edges
from fcmlab.maps.formats.inference_metadata import Metadata, as_text
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.names import distinct
from fcmlab.tables.spellings import to_number

INFERENCE = Inference("kosko", "sigmoid", 1.0)
"""How Mental Modeler runs a scenario by default."""


def from_mmp(model: Any, scale: Scale) -> BaseMap:
    """The map in the tree of the JSON form. Links go by id, as names may be blank or repeated."""
    try:
        concepts = model["concepts"]
        names = distinct(concept.get("name") or "" for concept in concepts)
        positions = {_id(concept): position for position, concept in enumerate(concepts)}
        links = [
            (source, _id(link), str(link.get("influence") or 0))
            for source, concept in enumerate(concepts)
            for link in concept.get("relationships") or ()
        ]
        description = str((model.get("info") or {}).get("description"))
        by_id = {key: names[position] for key, position in positions.items()}
        scenarios = _scenarios(model.get("scenarios") or [], by_id, scale)
    except (KeyError, TypeError, AttributeError):
        raise InputError("this is no Mental Modeler model: it lacks concepts with ids") from None
    if len(positions) < len(concepts):
        raise InputError("two concepts have the same id; save it again from Mental Modeler")
    for source, key, _ in links:
        if key not in positions:
            raise InputError(f"{names[source]!r} has a link to the unknown id {key!r}; remove it")
    ends = [(source, positions[key]) for source, key, _ in links]
    cells = ["0" if scale.is_blank(cell.strip()) else cell for *_, cell in links]
    metadata = Metadata.from_text(description, INFERENCE)
    found = from_edges(names, ends, {"weight": cells}, Roles(scale, "weight"), metadata)
    for name, concept in zip(names, concepts, strict=True):
        x, y = (to_number(str(concept.get(axis))) for axis in "xy")
        if x is not None and y is not None:
            found.positions[name] = x, y
    found.scenarios = scenarios
    return found


def _id(entry: Any) -> str:
    return str(entry["id"]).strip()


def _scenarios(saved: Any, names: dict[str, str], scale: Scale) -> dict[str, dict[str, float]]:
    """The clamps of each scenario that has any. To Mental Modeler, 0 means no clamp."""
    scenarios = {}
    for title, scenario in zip(distinct(s.get("name") or "" for s in saved), saved, strict=True):
        clamps = {
            names[_id(entry)]: scale.weight(str(entry.get("influence") or 0), title, entry["id"])
            for entry in scenario.get("concepts") or ()
            if _id(entry) in names  # a scenario may outlive a concept
        }
        if clamps := {name: value for name, value in clamps.items() if value}:
            scenarios[title] = clamps
    return scenarios


def as_tree(root: Element) -> Any:
    """The XML form as the tree that the JSON form has."""

    def entries(parent: Element, path: str) -> list[dict[str, Any]]:
        return [{field.tag: field.text for field in entry} for entry in parent.iterfind(path)]

    def nested(path: str, key: str, tag: str) -> list[dict[str, Any]]:
        pairs = zip(entries(root, path), root.iterfind(path), strict=True)
        return [entry | {key: entries(element, f"{key}/{tag}")} for entry, element in pairs]

    return {
        "info": {"description": root.findtext("info/description")},
        "concepts": nested("concepts/concept", "relationships", "relationship"),
        "scenarios": nested("scenarios/scenario", "concepts", "concept"),
    }


def as_mmp(fuzzy_map: BaseMap) -> bytes:
    """The JSON form, with the concepts on a grid unless they have positions."""
    if fuzzy_map.order > 1 or fuzzy_map.bias.any():
        raise InputError(
            "Mental Modeler has neither a bias nor lags, so an .mmp file cannot hold this map; "
            "write .csv, .xlsx or .graphml"
        )
    names, across = fuzzy_map.concepts, math.isqrt(len(fuzzy_map.concepts) - 1) + 1
    grid = {
        name: (40 + 220 * (i % across), 40 + 140 * (i // across)) for i, name in enumerate(names)
    }
    places = grid | fuzzy_map.positions
    concepts = [
        {
            "id": str(source + 1),
            "name": names[source],
            "notes": "",
            "units": "",
            "group": "0",
            "x": f"{places[names[source]][0]:.15g}",
            "y": f"{places[names[source]][1]:.15g}",
            "preferredState": "0",
            "relationships": [
                {
                    "id": str(target + 1),
                    "name": names[target],
                    "confidence": "0",
                    "influence": str(w),
                }
                for target, w in enumerate(weights)
                if w
            ],
        }
        for source, weights in enumerate(fuzzy_map.weights.tolist())
    ]
    model = {
        "info": {
            "name": "Model",
            "version": "1.0",
            "description": as_text(fuzzy_map),
        },
        "groupNames": {str(group): "" for group in range(6)},
        "concepts": concepts,
        "scenarios": [
            {"name": title, "concepts": _clamp_entries(names, clamps)}
            for title, clamps in fuzzy_map.scenarios.items()
        ],
    }
    return json.dumps(model, ensure_ascii=False, separators=(",", ":")).encode()


def _clamp_entries(names: tuple[str, ...], clamps: dict[str, float]) -> list[dict[str, str]]:
    """A scenario as Mental Modeler lists it: every concept, with its clamp if it has one."""
    return [
        {"selected": "True", "name": name, "id": str(number)}
        | ({"influence": str(clamps[name])} if name in clamps else {})
        for number, name in enumerate(names, 1)
    ]
