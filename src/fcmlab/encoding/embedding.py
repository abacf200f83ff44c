"""A scalar series as points: each value with its differences, or with the values before it."""

import numpy as np

from fcmlab.encoding.options import Embedding
from fcmlab.errors import check_choice
from fcmlab.kernels.jit.compiling import Integers, Matrix, Vector


def embed(
    values: Vector, stretch: Integers, dimensionality: int, embedding: Embedding = "differences"
) -> tuple[Matrix, Integers]:
    """The points (z, Δz, ΔΔz, ...) or (z_t, z_t-1, ...), and the index in `values` of each.

    No point reaches from one stretch into another.
    """
    check_choice("embedding", embedding, Embedding)
    rows = np.arange(dimensionality - 1, len(values))
    rows = rows[stretch[rows] == stretch[rows - (dimensionality - 1)]]
    points = np.ravel(values)[rows[:, None] - np.arange(dimensionality)]
    if embedding == "differences":
        for order in range(1, dimensionality):
            points[:, order:] = points[:, order - 1 : -1] - points[:, order:]
    return points, rows
