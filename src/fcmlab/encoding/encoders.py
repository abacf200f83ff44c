"""Encoders, which turn recorded values into the states of concepts for studies and forecasts.

An encoder is fitted to the training part alone, and then transforms any values.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.encoding.clusters import Clusters, cluster
from fcmlab.encoding.embedding import Coordinates
from fcmlab.encoding.naming import name_concepts
from fcmlab.encoding.options import Membership, Scaling
from fcmlab.errors import InputError, check_choice


@dataclass(frozen=True, eq=False)
class SeriesEncoder:
    """Concepts are fuzzy clusters of the points of one series, and states are memberships."""

    concepts: tuple[str, ...]
    coordinates: Coordinates
    clusters: Clusters

    @classmethod
    def fit(
        cls,
        points: Floats,
        coordinates: Coordinates,
        map_size: int,
        seed: int = 0,
        membership: Membership = "fcm",
    ) -> Self:
        """Find and name `map_size` clusters among `points`, which come from `coordinates.embed`."""
        clusters = cluster(points, map_size, seed, membership)
        latest_two = coordinates.to_lags(points[:, :2])
        names = name_concepts(coordinates.to_lags(clusters.centres), latest_two)
        return cls(names, coordinates, clusters)

    def transform(self, points: Floats) -> Floats:
        """The state of each point: its memberships, as (point, concept)."""
        return self.clusters.memberships(points)


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """Concepts are the columns of a table, and states are its scaled values."""

    concepts: tuple[str, ...]
    low: Floats
    """The value of each column that becomes `floor`."""
    high: Floats
    """The value of each column that becomes 1."""
    floor: float = 0.0
    """The lowest state: 0 under the sigmoid, and -1 under tanh."""

    @classmethod
    def fit(
        cls, rows: Floats, columns: tuple[str, ...], scaling: Scaling = "range", floor: float = 0.0
    ) -> Self:
        """An encoder fitted to the training `rows`, which are (row, column) and have no NaN.

        `range` maps each column's range onto [`floor`, 1] (Ren's eq. 1). `mean` puts the column's
        mean in the middle of that interval, and shrinks its range to half the interval's width.
        Both refuse a constant column. `none` is for values that are states already.
        """
        check_choice("scaling", scaling, Scaling)
        low = rows.min(axis=0)
        high = rows.max(axis=0)
        if scaling == "none":
            _check_states(low, high, columns, floor)
            return cls(columns, np.full(len(columns), floor), np.ones(len(columns)), floor)
        constant = low == high
        if constant.any():
            name = columns[constant.argmax()]
            raise InputError(f"column {name!r} is constant in the training part; leave it out")
        if scaling == "mean":
            mean = np.cumsum(rows, axis=0)[-1] / len(rows)  # in one order on every CPU
            low, high = mean - (high - low), mean + (high - low)
        return cls(columns, low, high, floor)

    def transform(self, rows: Floats) -> Floats:
        """The state of each row: its values scaled so that `low` is `floor` and `high` is 1.

        Values beyond `low` and `high` are not clipped.
        """
        if (self.low == self.floor).all() and (self.high == 1).all():
            return np.array(rows, order="C")  # scaling there and back would round
        fractions = (rows - self.low) / (self.high - self.low)
        return np.ascontiguousarray(self.floor + (1 - self.floor) * fractions)


def _check_states(low: Floats, high: Floats, columns: tuple[str, ...], floor: float) -> None:
    """Refuse a column whose minimum `low` or maximum `high` is far outside [`floor`, 1].

    Half that range's width is allowed on each side, for noise.
    """
    margin = 0.5 * (1 - floor)
    outside = (low < floor - margin) | (high > 1 + margin)
    if outside.any():
        column = outside.argmax()
        raise InputError(
            f"column {columns[column]!r} runs from {low[column]:g} to {high[column]:g}, but states "
            f"lie in [{floor:g}, 1]; use the scaling 'range' in place of 'none'"
        )
