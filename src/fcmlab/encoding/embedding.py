"""Embed a series as points: each value with its differences, or with the values before it."""

from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.encoding.options import MAX_DIMENSIONALITY, Embedding
from fcmlab.errors import InputError, check_choice
from fcmlab.tables.limits import check_count


@dataclass(frozen=True)
class Coordinates:
    """What a point holds: (z, Δz, ΔΔz, ...) for `differences`, or (z_t, z_t-1, ...) for `lags`.

    The values that make up a point lie `spacing` steps apart.
    """

    dimensionality: int = 2
    embedding: Embedding = "differences"
    spacing: int = 1

    def __post_init__(self) -> None:
        check_choice("embedding", self.embedding, Embedding)
        if self.dimensionality < 1 or self.spacing < 1:
            raise InputError("dimensionality and spacing must be at least 1")
        check_count(self.dimensionality, MAX_DIMENSIONALITY, "dimensions", "use fewer")

    @property
    def lags(self) -> Integers:
        """How many steps back each of a point's values lies."""
        return np.arange(self.dimensionality) * self.spacing

    @property
    def span(self) -> int:
        """The number of consecutive values that one point covers."""
        return (self.dimensionality - 1) * self.spacing + 1

    def embed(self, series: Floats, stretch: Integers) -> tuple[Floats, Integers]:
        """The points of a series as (point, coordinate), and the index of each one's latest value.

        `stretch` labels each value with the unbroken part of the series that it lies in. Points
        whose values would come from two stretches are left out.
        """
        rows = np.arange(self.span - 1, len(series))
        rows = rows[stretch[rows] == stretch[rows - (self.span - 1)]]
        return self.from_lags(series[rows - self.lags[:, None]].T), rows

    def from_lags(self, lagged: Floats) -> Floats:
        """Turn each row of values at `lags`, the latest first, into a point's coordinates."""
        points = np.array(lagged, order="F")  # whole columns are subtracted
        if self.embedding == "differences":
            for order in range(1, points.shape[1]):
                points[:, order:] = points[:, order - 1 : -1] - points[:, order:]
        return np.ascontiguousarray(points)

    def to_lags(self, points: Floats) -> Floats:
        """Turn each point back into the series' values at `lags`, the latest first."""
        return self.from_lags(points)
