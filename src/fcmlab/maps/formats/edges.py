"""A map from its edges, for every format that lists them."""

from collections.abc import Iterable, Sequence

import numpy as np

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.words import Scale

Edge = tuple[int, int, str]
"""The positions of the source and the target, and the weight as written."""

WEIGHT_TITLES = ("weight", "influence", "strength", "value", "w")


def from_edges(
    concepts: Sequence[str], edges: Iterable[Edge], inference: Inference, scale: Scale
) -> BaseMap:
    check_size(len(concepts))
    weights = np.zeros((len(concepts),) * 2)
    given = np.zeros_like(weights, dtype=bool)
    for source, target, cell in edges:
        weight = scale.weight(cell, concepts[source], concepts[target])
        if given[source, target] and weights[source, target] != weight:
            raise InputError(
                f"the edge from {concepts[source]!r} to {concepts[target]!r} is given as both "
                f"{weights[source, target]:g} and {weight:g}; keep one, or make a map per expert"
            )
        weights[source, target], given[source, target] = weight, True
    return BaseMap(weights, concepts, inference)
