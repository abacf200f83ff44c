"""Mental Modeler's .mmp files, which were XML at first and are JSON now."""

import json
import math
from typing import Any

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats import inference_metadata
from fcmlab.maps.formats.edges import from_edges
from fcmlab.maps.formats.markup import parse_xml
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.names import distinct


def from_mmp(text: str, scale: Scale) -> BaseMap:
    """Links go by id, since names may be blank or repeated."""
    model = _from_xml(text) if text.lstrip().startswith("<") else _from_json(text)
    try:
        concepts = model["concepts"]
        names = distinct(concept.get("name") or "" for concept in concepts)
        ids = [str(concept["id"]).strip() for concept in concepts]
        links = [
            (source, str(link["id"]).strip(), link.get("influence"))
            for source, concept in enumerate(concepts)
            for link in concept.get("relationships") or ()
        ]
        description = str((model.get("info") or {}).get("description"))
    except (KeyError, TypeError, AttributeError):
        raise InputError("this is no Mental Modeler model: it lacks concepts with ids") from None
    positions = {key: position for position, key in enumerate(ids)}
    if len(positions) < len(ids):
        raise InputError("two concepts have the same id; save it again from Mental Modeler")
    edges = []
    for source, key, influence in links:
        if key not in positions:
            raise InputError(f"{names[source]!r} has a link to the unknown id {key!r}; remove it")
        edges.append((source, positions[key], "" if influence is None else str(influence)))
    return from_edges(names, edges, inference_metadata.from_text(description), scale)


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as fault:
        raise InputError(f"the JSON is damaged ({fault}); save it again") from None


def _from_xml(text: str) -> Any:
    """The same tree that the JSON form has."""
    root = parse_xml(text)
    concepts = [
        {field.tag: field.text for field in concept}
        | {
            "relationships": [
                {field.tag: field.text for field in link}
                for link in concept.iterfind("relationships/relationship")
            ]
        }
        for concept in root.iterfind("concepts/concept")
    ]
    return {"info": {"description": root.findtext("info/description")}, "concepts": concepts}


def as_mmp(fuzzy_map: BaseMap) -> bytes:
    """The JSON form, with the concepts laid out on a grid."""
    names, across = fuzzy_map.concepts, math.isqrt(len(fuzzy_map.concepts) - 1) + 1
    concepts = [
        {
            "id": str(source + 1),
            "name": names[source],
            "notes": "",
            "units": "",
            "group": "0",
            "x": str(40 + 220 * (source % across)),
            "y": str(40 + 140 * (source // across)),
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
            "description": inference_metadata.as_text(fuzzy_map.inference),
        },
        "groupNames": {str(group): "" for group in range(6)},
        "concepts": concepts,
        "scenarios": [],
    }
    return json.dumps(model, ensure_ascii=False, separators=(",", ":")).encode()
