"""A learned map, with the way from a window of values to the state of its concepts."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from fcmlab.dtypes import Flags, Floats
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Windows
from fcmlab.kernels.inference import Inference
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

MARGIN = 0.25  # of the range


class Concepts(Settings):
    """Fuzzy clusters of one series if there are `centres`, and otherwise scaled columns."""

    names: tuple[str, ...]
    weights: Array
    inference: Inference
    ranges: Array
    """The lowest value of each column that the map has seen, above the highest."""
    centres: Array | None = None

    @classmethod
    def learn(cls, recording: Recording, shape: tuple[int, int] | None, **learning: Any) -> Self:
        """`shape` is the map size and the dimensionality for a series, and None for a table."""
        from fcmlab.learners.learning import learn
        from fcmlab.problems.measured import measured_problem
        from fcmlab.problems.series import series_problem

        problem: Any
        if shape:
            problem = series_problem(recording, *shape, train_share=1.0)

        else:
            problem = measured_problem(recording, train_share=1.0)

        return cls(
            names=problem.concepts,
            weights=learn(problem, **learning).weights,
            inference=problem.inference,
            ranges=np.array([recording.values.min(axis=0), recording.values.max(axis=0)]),
            centres=problem.clusters.centres if shape else None,
        )

    @cached_property
    def fuzzy_map(self) -> FuzzyMap:
        return FuzzyMap(self.weights, self.names, self.inference)

    @property
    def dimensionality(self) -> int:
        return 1 if self.centres is None else int(self.centres.shape[1])

    def knows(self, windows: Windows) -> Flags:
        """(window, 1): whether the values are near those learned from. A trend soon leaves them."""
        near = np.abs(self._scaled(windows) - 0.5) <= 0.5 + MARGIN
        return np.asarray(near.all(axis=1, keepdims=True))

    def _scaled(self, windows: Windows) -> Floats:
        low, high = self.ranges
        return np.asarray((windows.values[0] - low) / (high - low))

    def predicted(self, windows: Windows) -> Floats:
        """What the map expects next, as (feature, window, column): every concept's membership
        for a series, and for a table each column's own concept."""
        from fcmlab.encoding.clusters import Clusters
        from fcmlab.encoding.embedding import Coordinates
        from fcmlab.kernels.transitions import predict

        if self.centres is None:
            return predict(self._scaled(windows), self.weights, self.inference)[None]
        depth = self.dimensionality
        values = windows.values[depth - 1 :: -1, :, 0].T.ravel()  # each window is one stretch
        points, _ = Coordinates(depth).embed(values, np.arange(len(values)) // depth)
        states = Clusters(self.centres).memberships(points)
        return predict(states, self.weights, self.inference).T[:, :, None]
