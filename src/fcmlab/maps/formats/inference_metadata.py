"""The note by which a saved map keeps its format version, its inference rule and its order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import USUAL_INFERENCE, BaseMap
from fcmlab.tables.names import folded

VERSION = 2
STAMP = re.compile(r"fcmlab (\d+):((?: \w+=[\w.+-]+)*)")


@dataclass(frozen=True)
class Metadata:
    """What a file says about its map besides the weights."""

    inference: Inference = USUAL_INFERENCE
    order: int = 1
    """The least order of the map; its last lags may have no edge."""

    @classmethod
    def from_attributes(cls, attributes: Mapping[Any, Any]) -> Self:
        """Read what `as_attributes` wrote; a key that is absent takes its usual value."""
        usual = USUAL_INFERENCE
        try:
            version, order = int(attributes.get("fcmlab", 1)), 1
            if version > 1:
                order = int(attributes.get("order", 1))
            steepness = float(attributes.get("steepness", usual.steepness))
        except (TypeError, ValueError) as fault:
            raise InputError(f"the stored inference rule is damaged ({fault}); mend it") from None
        if version > VERSION:
            raise InputError(f"this map has the newer format {version}; upgrade fcmlab to read it")
        rule = attributes.get("rule", usual.rule)
        transfer = attributes.get("transfer", usual.transfer)
        normalize = folded(attributes.get("normalize")) == "true"
        return cls(Inference(rule, transfer, steepness, normalize), order)

    @classmethod
    def from_text(cls, text: str, default: Inference = USUAL_INFERENCE) -> Self:
        """Read the note that `as_text` wrote, from anywhere in `text`, if there is one."""
        if not (found := STAMP.search(folded(text))):
            return cls(default)
        return cls.from_attributes(
            {"fcmlab": found[1]} | dict(re.findall(r"(\w+)=(\S+)", found[2]))
        )


def as_attributes(fuzzy_map: BaseMap) -> dict[str, Any]:
    """The format's version and the map's inference, by name.

    The version is 2 only where version 1 would lose something, so that older readers refuse no more
    than they must.
    """
    inference = fuzzy_map.inference
    attributes = {
        "fcmlab": 1,
        "rule": inference.rule,
        "transfer": inference.transfer,
        "steepness": float(inference.steepness),
    }
    if inference.normalize or fuzzy_map.order > 1 or fuzzy_map.bias.any():
        attributes |= {"fcmlab": 2, "normalize": inference.normalize, "order": fuzzy_map.order}
    return attributes


def as_text(fuzzy_map: BaseMap) -> str:
    """`as_attributes` as one line with no separator of cells, for formats without attributes."""
    attributes = as_attributes(fuzzy_map)
    version = attributes.pop("fcmlab")
    settings = " ".join(f"{key}={value}".lower() for key, value in attributes.items())
    return f"fcmlab {version}: {settings}"
