"""The structure of a map in numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fcmlab.dtypes import Floats, Integers

ROLES = np.array([["isolated", "driver"], ["receiver", "ordinary"]])


@dataclass(frozen=True, eq=False)
class Measures:
    """Graph measures; the arrays have one entry for each concept."""

    edges: int
    density: float
    """The share of the possible edges between different concepts that exist."""
    edges_in: Integers
    edges_out: Integers
    indegree: Floats
    """The sum of the absolute weights that arrive; likewise `outdegree` for those that leave."""
    outdegree: Floats
    centrality: Floats
    """Indegree plus outdegree."""
    role: NDArray[np.str_]
    """A driver only acts on other concepts, and a receiver is only acted on."""


def measure(weights: Floats) -> Measures:
    present, size = weights != 0, len(weights)
    between = present & ~np.eye(size, dtype=bool)
    indegree, outdegree = np.abs(weights).sum(axis=0), np.abs(weights).sum(axis=1)
    return Measures(
        edges=int(present.sum()),
        density=int(between.sum()) / max(1, size * (size - 1)),
        edges_in=present.sum(axis=0),
        edges_out=present.sum(axis=1),
        indegree=indegree,
        outdegree=outdegree,
        centrality=indegree + outdegree,
        role=ROLES[between.any(axis=0).astype(int), between.any(axis=1).astype(int)],
    )
