"""The note by which a saved map keeps its format version and its inference rule."""

import re
from collections.abc import Mapping
from typing import Any

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import USUAL_INFERENCE
from fcmlab.tables.names import folded

VERSION = 1
STAMP = re.compile(r"fcmlab (\d+):((?: \w+=[\w.+-]+)*)")


def as_attributes(inference: Inference) -> dict[str, Any]:
    return {
        "fcmlab": VERSION,
        "rule": inference.rule,
        "transfer": inference.transfer,
        "steepness": float(inference.steepness),
    }


def from_attributes(attributes: Mapping[Any, Any]) -> Inference:
    given = as_attributes(USUAL_INFERENCE) | dict(attributes)
    try:
        version, steepness = int(given["fcmlab"]), float(given["steepness"])
    except (TypeError, ValueError) as fault:
        raise InputError(f"the stored inference rule is damaged ({fault}); mend it") from None
    if version > VERSION:
        raise InputError(f"this map has the newer format {version}; upgrade fcmlab to read it")
    return Inference(given["rule"], given["transfer"], steepness)


def as_text(inference: Inference) -> str:
    """For formats without attributes. It holds no separator of cells."""
    settings = as_attributes(inference)
    return f"fcmlab {settings.pop('fcmlab')}: " + " ".join(f"{k}={v}" for k, v in settings.items())


def from_text(text: str) -> Inference:
    found = STAMP.search(folded(text))
    if not found:
        return USUAL_INFERENCE
    return from_attributes({"fcmlab": found[1]} | dict(re.findall(r"(\w+)=(\S+)", found[2])))
