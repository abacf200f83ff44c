"""A learned map, with the way from a window of values to the state of its concepts."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from fcmlab.data.recording import Recording
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Floats, Windows
from fcmlab.kernels.inference import Inference
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.validation import Settings


class Concepts(Settings):
    """Fuzzy clusters of one series if there are `centres`, and otherwise scaled columns."""

    names: tuple[str, ...]
    weights: Array
    inference: Inference
    centres: Array | None = None
    scale: Array | None = None
    """The value of each column that becomes 0, above that which becomes 1."""

    @classmethod
    def learn(cls, recording: Recording, shape: tuple[int, int] | None, **learning: Any) -> Self:
        """`shape` is the map size and the dimensionality for a series, and None for a table."""
        from fcmlab.learners.learning import learn
        from fcmlab.problems.measured import measured_problem
        from fcmlab.problems.series import series_problem

        problem: Any
        if shape:
            problem = series_problem(recording, *shape, train_share=1.0)
            encoding = {"centres": problem.clusters.centres}
        else:
            problem = measured_problem(recording, train_share=1.0)
            encoding = {"scale": problem.scale}
        weights = learn(problem, **learning).weights
        return cls(names=problem.concepts, weights=weights, inference=problem.inference, **encoding)

    @cached_property
    def fuzzy_map(self) -> FuzzyMap:
        return FuzzyMap(self.weights, self.names, self.inference)

    @property
    def dimensionality(self) -> int:
        return 1 if self.centres is None else int(self.centres.shape[1])

    def predicted(self, windows: Windows) -> Floats:
        """What the map expects next, as (feature, window, column): every concept's membership
        for a series, and for a table each column's own concept."""
        from fcmlab.kernels.transitions import predict
        from fcmlab.problems.concepts import Clusters
        from fcmlab.problems.embedding import embed

        if self.scale is not None:
            low, high = self.scale
            return predict((windows.values[0] - low) / (high - low), self.weights, self.inference)[
                None
            ]
        assert self.centres is not None
        depth = self.dimensionality
        values = windows.values[depth - 1 :: -1, :, 0].T.ravel()  # each window is one stretch
        points, _ = embed(values, np.arange(len(values)) // depth, depth)
        states = Clusters(self.centres).memberships(points)
        return predict(states, self.weights, self.inference).T[:, :, None]
