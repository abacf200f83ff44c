"""A forecaster's fuzzy cognitive map, and how windows of values become its concepts' states."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt, model_validator

from fcmlab.dtypes import Flags, Floats
from fcmlab.encoding.embedding import Coordinates
from fcmlab.errors import InputError
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Column
from fcmlab.kernels.inference import Inference
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

if TYPE_CHECKING:
    from fcmlab.encoding.encoders import SeriesEncoder, TableEncoder

Gate = Literal["predicted", "present", "none"]
"""What multiplies each concept's linear model: its predicted state, its present state, or 1."""

MARGIN = 0.25  # how far outside its training range the map is used, as a fraction of that range
STEEPNESS = 8.0  # of a series' map, so that a weight of 1 lifts a membership from 0.01 to 0.97
CLUSTERED_POINTS = 3000  # the size of the sample that clusters are found in


class ConceptLayout(Settings):
    """How a series becomes `map_size` concepts, which are fuzzy clusters of points.

    A point is made from `dimensionality` values that lie `spacing` steps apart.
    """

    map_size: PositiveInt
    dimensionality: PositiveInt
    spacing: PositiveInt = 1

    @property
    def coordinates(self) -> Coordinates:
        """The embedding that turns the series into points: a value and its differences."""
        return Coordinates(self.dimensionality, "differences", self.spacing)

    def encode(self, column: Column) -> tuple["SeriesEncoder", Floats]:
        """Cluster the column's points. Returns the encoder, and the states as (row, concept).

        A row's state is NaN if its point would reach into a hole, or before the start of the run.
        """
        from fcmlab.encoding.encoders import SeriesEncoder

        coordinates = self.coordinates
        rows = np.flatnonzero(column.known_lengths >= coordinates.span)
        if len(rows) <= self.map_size:
            raise InputError(
                f"the history is too short: it gives {len(rows)} points for {self.map_size} "
                "concepts; use a longer history, a smaller map or a lower dimensionality"
            )
        points = coordinates.from_lags(column.values[rows[:, None] - coordinates.lags])
        # An even stride could fall in step with a season. RandomState's stream never changes.
        sample = np.sort(np.random.RandomState(0).permutation(len(points))[:CLUSTERED_POINTS])
        encoder = SeriesEncoder.fit(points[sample], coordinates, self.map_size)
        states = np.full((len(column.values), self.map_size), np.nan)
        states[rows] = encoder.transform(points)
        return encoder, states


class Concepts(Settings):
    """A learned map, with all that is needed to compute its concepts' states from values.

    The concepts are fuzzy clusters of one series if there are `centres`, and otherwise the scaled
    columns of a table.
    """

    names: tuple[str, ...]
    weights: Array
    """(feature, target): a row for each source concept, then one for the bias if there is one."""
    inference: Inference
    ranges: Array
    """Row 0 is each column's minimum in training, and row 1 its maximum."""
    centres: Array | None = None
    """(concept, coordinate): the clusters' centres."""
    coordinates: Coordinates = Coordinates(1)
    halvings: NonNegativeInt = 0
    """How often the clusters' fuzzifier was brought halfway from 2 to 1."""
    all_or_none: bool = False
    """Whether one column outside its range suspends the map for all, as in format version 1."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        """Require a first-order map, and ranges and centres that match its concepts."""
        size = len(self.fuzzy_map.concepts)
        fits = self.ranges.shape == (2, size if self.centres is None else 1)
        if self.centres is not None:
            fits &= self.centres.shape == (size, self.coordinates.dimensionality)
        if not fits or self.fuzzy_map.order != 1:
            raise ValueError("its arrays do not fit each other")
        return self

    @classmethod
    def of_table(cls, grid: Recording, **learning: Any) -> Self:
        """Learn a map whose concepts are the columns. `learning` is passed to `fcmlab.learn`."""
        from fcmlab.learners.learning import learn
        from fcmlab.problems.measured import measured_problem

        problem = measured_problem(grid[grid.complete], train_share=1.0, bias=True)
        return cls(
            names=problem.concepts,
            weights=learn(problem, **learning).weights,
            inference=problem.inference,
            ranges=np.array([problem.encoder.low, problem.encoder.high]),
        )

    @classmethod
    def of_series(cls, column: Column, layout: ConceptLayout, **learning: Any) -> Self:
        """Cluster a series, and learn a map of the clusters. `learning` goes to `fcmlab.learn`.

        Each bias is fixed so that a concept without input rests at its median membership, kept
        within 0.01 to 0.5. Weights lie from 0 to 1, so an edge means that its source leads to its
        target.
        """
        from fcmlab.learners.learning import learn
        from fcmlab.problems.transitions import transition_problem

        encoder, states = layout.encode(column)
        origins = column.origins(layout.coordinates.span)
        inputs, targets = states[origins], states[origins + 1]
        resting = np.clip(np.median(targets, axis=0), 0.01, 0.5)
        bias = np.log(resting / (1 - resting)).round(2) / STEEPNESS
        shape = layout.map_size, layout.map_size
        problem = transition_problem(
            inputs,
            targets,
            "kosko",
            STEEPNESS,
            bias=True,
            lower=np.vstack([np.zeros(shape), bias]),
            upper=np.vstack([np.ones(shape), bias]),
        )
        return cls(
            names=encoder.concepts,
            weights=learn(problem, **learning).weights,
            inference=Inference("kosko", "sigmoid", STEEPNESS, normalize=True),
            ranges=np.array([[np.nanmin(column.values)], [np.nanmax(column.values)]]),
            centres=encoder.clusters.centres,
            coordinates=encoder.coordinates,
            halvings=encoder.clusters.halvings,
        )

    @cached_property
    def fuzzy_map(self) -> FuzzyMap:
        """The weights, names and inference rule as a `FuzzyMap`."""
        return FuzzyMap.from_features(self.weights, self.names, self.inference)

    @cached_property
    def _encoder(self) -> "SeriesEncoder | TableEncoder":
        """The encoder that turns values into states, rebuilt from the saved fields."""
        from fcmlab.encoding.clusters import Clusters
        from fcmlab.encoding.encoders import SeriesEncoder, TableEncoder

        if self.centres is None:
            return TableEncoder(self.names, self.ranges[0], self.ranges[1])
        clusters = Clusters(self.centres, halvings=self.halvings)
        return SeriesEncoder(self.names, self.coordinates, clusters)

    def n_gates(self, gate: Gate) -> int:
        """The gates per column: one for each concept of a series; 1 for a table or gate "none"."""
        return 1 if self.centres is None or gate == "none" else len(self.names)

    def gates(self, windows: Floats, gate: Gate) -> Floats:
        """The factors on the read-out's local models, as (origin, column, gate).

        `windows` is (origin, column, lag). By `gate`, the factors are the concepts' present states,
        the next states that the map predicts, or 1. A series' states are squared and normalized.
        The factors are NaN where a column's latest value is not `in_range`, as on a trend.
        """
        latest = windows[:, :, 0]
        if gate == "none":
            states = np.ones(latest.shape)
        elif self.centres is None:
            states = np.clip(self._encoder.transform(latest), -MARGIN, 1 + MARGIN)
        else:
            points = self.coordinates.from_lags(windows[:, 0, self.coordinates.lags])
            states = self._encoder.transform(points)
        if gate == "predicted":
            states = self._next_states(states)
        if self.inference.normalize:
            states = normalized_squares(states)
        gates = states.reshape(*latest.shape, self.n_gates(gate))
        gates[~self.in_range(latest)] = np.nan
        return gates

    def in_range(self, latest: Floats) -> Flags:
        """For values that are (row, column), whether each is in or near its training range.

        Near is within `MARGIN` times the range's width. NaN is outside. With `all_or_none`, one
        value outside makes its whole row False.
        """
        low, high = self.ranges
        near = np.abs((latest - low) / (high - low) - 0.5) <= 0.5 + MARGIN
        if self.all_or_none:
            near &= near.all(axis=1, keepdims=True)
        return np.asarray(near)

    def _next_states(self, states: Floats) -> Floats:
        """Apply the map once to states that are (row, concept), without normalizing the result."""
        constant = np.ones((len(states), len(self.weights) - len(self.names)))
        # Stacked rows are multiplied one at a time, so none affects another's bits.
        return self.inference.step(np.hstack([states, constant])[:, None], self.weights)[:, 0]


def normalized_squares(memberships: Floats) -> Floats:
    """Square the memberships, as c-means does to weigh points, and scale each row to sum to 1."""
    squares = memberships * memberships
    return np.asarray(squares / squares.sum(axis=1, keepdims=True))
