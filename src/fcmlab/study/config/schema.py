"""The study file's JSON schema, for editors. `make schema` writes it to config/schema.json."""

import json
from typing import Any

from fcmlab.validation import Settings

Schema = dict[str, Any]
TEXT = {"type": "string"}
ALGORITHM = {"$ref": "#/$defs/Algorithm"}
# The sections for which a plain string, a name or a path, may stand.
STRING_OR_MAPPING = ("SeriesSource", "TableSource", "ControlSource", "MapFile")


def study_schema() -> Schema:
    """The schema of a study file: of a built-in kind, with `extends`, or of a user's own kind.

    Keys are described by their docstrings only if no section of settings has been imported yet.
    """
    # To find them, pydantic parses the source of each class, which would slow every command down.
    Settings.model_config["use_attribute_docstrings"] = True
    from fcmlab.kinds.registry import KINDS, built_in_kind
    from fcmlab.study.config.study_file import DEFAULT_KIND, Design

    definitions: Schema = {"Algorithm": _algorithm_schema()}
    shared = Design.model_json_schema()
    definitions |= shared["$defs"]
    shared["properties"]["algorithms"] |= {"anyOf": [ALGORITHM, _list_of(ALGORITHM)]}
    for name in KINDS:
        kind = built_in_kind(name)
        assert kind is not None
        own = kind.model_json_schema()
        definitions |= own.pop("$defs", {})
        required = own.get("required", []) + ([] if name == DEFAULT_KIND else ["kind"])
        keys = {"kind": {"const": name}} | shared["properties"] | own["properties"]
        definitions[name] = own | {"properties": keys, "required": required}
    # These take their other keys from the study that they extend, or from a class of the user's.
    definitions["extension"] = {"properties": shared["properties"], "required": ["extends"]}
    own_kind = {"kind": TEXT | {"pattern": r":|\.py$"}}
    definitions["own_kind"] = {"properties": own_kind | shared["properties"], "required": ["kind"]}
    _allow_short_forms(definitions)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An fcmlab study",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in (*KINDS, "extension", "own_kind")],
        "$defs": definitions,
    }


def _allow_short_forms(definitions: Schema) -> None:
    """Change `definitions` to accept short forms too, such as `[low, high]` for a range.

    Validators expand these forms, so pydantic's own schema leaves them out.
    """
    definitions["Span"] = {"anyOf": [{"type": "array"}, definitions["Span"]]}
    for name in STRING_OR_MAPPING:
        definitions[name] = {"anyOf": [TEXT, definitions[name] | {"required": []}]}
    # A claim takes one label, or one selection, wherever it takes a list of them.
    for key, value in definitions["Claim"]["properties"].items():
        if "array" in json.dumps(value):
            definitions["Claim"]["properties"][key] = {"description": value.get("description", "")}


def _list_of(item: Schema) -> Schema:
    """The schema of a non-empty list of `item`."""
    return {"type": "array", "items": item, "minItems": 1}


def _algorithm_schema() -> Schema:
    """The schema of an entry of `algorithms`, in which any parameter may be a list to sweep."""
    from fcmlab.learners import registry

    keys = {"name": TEXT, "use": TEXT, "share": {"type": "number"}, "chain": _list_of(ALGORITHM)}
    rules = []
    for name in registry.LEARNERS:
        parameters = registry.parameters(name).model_json_schema()["properties"]
        swept = {key: {"anyOf": [one, _list_of(one)]} for key, one in parameters.items()}
        rules.append(
            {
                "if": {"properties": {"use": {"const": name}}, "required": ["use"]},
                "then": {
                    "properties": dict.fromkeys(keys, True) | swept,
                    "additionalProperties": False,
                },
            }
        )
    mapping = {"type": "object", "properties": keys, "allOf": rules}
    return {"anyOf": [{"enum": list(registry.BUILT_IN)}, TEXT, mapping]}


if __name__ == "__main__":
    print(json.dumps(study_schema(), indent=1, ensure_ascii=False))
