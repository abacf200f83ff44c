"""The metadata of a saved map: its format version, its inference rule and its order.

Graphs and frames keep it as attributes. Other formats keep it as a line of text, such as `fcmlab 1:
rule=kosko transfer=sigmoid steepness=5.0`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import DEFAULT_INFERENCE, BaseMap
from fcmlab.tables.names import comparison_key

VERSION = 2
METADATA_PATTERN = re.compile(r"fcmlab (\d+):((?: \w+=[\w.+-]+)*)")


@dataclass(frozen=True)
class Metadata:
    """What a file says about its map besides the weights."""

    inference: Inference = DEFAULT_INFERENCE
    order: int = 1
    """The least order of the map; its last lags may have no edge."""

    @classmethod
    def from_attributes(cls, attributes: Mapping[Any, Any]) -> Self:
        """Parse the result of `metadata_attributes`. An absent key takes its default."""
        default = DEFAULT_INFERENCE
        try:
            version = int(attributes.get("fcmlab", 1))
            order = int(attributes.get("order", 1)) if version > 1 else 1
            steepness = float(attributes.get("steepness", default.steepness))
        except (TypeError, ValueError) as fault:
            raise InputError(f"the stored inference rule is damaged ({fault}); mend it") from None
        if version > VERSION:
            raise InputError(f"this map has the newer format {version}; upgrade fcmlab to read it")
        rule = attributes.get("rule", default.rule)
        transfer = attributes.get("transfer", default.transfer)
        normalize = comparison_key(attributes.get("normalize")) == "true"
        return cls(Inference(rule, transfer, steepness, normalize), order)

    @classmethod
    def from_text(cls, text: str, default: Inference = DEFAULT_INFERENCE) -> Self:
        """Find and parse a `metadata_text` in `text`; without one, the inference is `default`."""
        if not (found := METADATA_PATTERN.search(comparison_key(text))):
            return cls(default)
        settings = dict(re.findall(r"(\w+)=(\S+)", found[2]))
        return cls.from_attributes({"fcmlab": found[1]} | settings)


def metadata_attributes(fuzzy_map: BaseMap) -> dict[str, Any]:
    """A map's metadata as a dict, with the format version under the key `fcmlab`.

    The version is 2 only for a map with `normalize`, several lags or a bias, so that readers of
    version 1 can read every other map.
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


def metadata_text(fuzzy_map: BaseMap) -> str:
    """A map's metadata as one line of text, which holds no comma, semicolon or tab."""
    attributes = metadata_attributes(fuzzy_map)
    version = attributes.pop("fcmlab")
    settings = " ".join(f"{key}={value}".lower() for key, value in attributes.items())
    return f"fcmlab {version}: {settings}"
