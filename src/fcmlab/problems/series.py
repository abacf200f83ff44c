"""Concepts are fuzzy clusters of one scalar series (Cisłak, Homenda and Jastrzębska, section 4)."""

from dataclasses import dataclass
from operator import index
from typing import Any

import numpy as np

from fcmlab.data.limits import MAX_CONCEPTS, MAX_VALUES, check_count
from fcmlab.data.recording import Recording, as_recording
from fcmlab.errors import InputError
from fcmlab.kernels.algebra import matmul, regress
from fcmlab.kernels.compiling import Integers, Matrix
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.problems.case import Case, baselines
from fcmlab.problems.concepts import Clusters, cluster
from fcmlab.problems.embedding import embed
from fcmlab.problems.kinds import MAX_DIMENSIONALITY, Embedding, Membership
from fcmlab.problems.naming import name_concepts
from fcmlab.problems.priors import prior
from fcmlab.problems.problem import Problem
from fcmlab.problems.transitions import joining, training_count

MAX_STATES = 1_000_000_000  # values × concepts, which is 8 GB of memberships


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SeriesProblem(Problem):
    clusters: Clusters
    points: Matrix
    origins: Integers
    """The point that each transition starts from: the training ones, then the test ones."""


def series_problem(
    values: Any,
    map_size: int,
    dimensionality: int = 2,
    *,
    embedding: Embedding = "differences",
    membership: Membership = "fcm",
    train_share: float = 0.7,
    concept_seed: int = 0,
    rule: Rule = "kosko",
    transfer: SmoothTransfer = "sigmoid",
    steepness: float = 5.0,
    loss: Loss = "squared",
) -> SeriesProblem:
    """Predict each point's memberships from those of the point before it.

    The first `train_share` of the values are the training part, and the concepts see it alone.
    """
    inference = Inference(rule, transfer, steepness)
    recording = as_recording(values)
    _check_size(recording, index(map_size), index(dimensionality))
    cut = training_count(len(recording.values), train_share)
    points, rows = embed(recording.values[:, 0], recording.stretch, dimensionality, embedding)
    origins = np.flatnonzero(np.diff(recording.stretch[rows]) == 0)
    trained = np.count_nonzero(rows[origins + 1] < cut)
    if trained < map_size or (train_share < 1 and trained == len(origins)):
        raise InputError(
            f"the series is too short: its {len(recording.values)} values give {trained} training "
            f"and {len(origins) - trained} test transitions at dimensionality {dimensionality}, "
            f"for {map_size} concepts; use a longer series or a smaller map"
        )
    if np.ptp(recording.values[:cut]) == 0:
        constant = f"the series is constant ({recording.values[0, 0]:g}) in its training part"
        raise InputError(f"{constant}, so there is nothing to learn; check the column")

    seen = points[: np.count_nonzero(rows < cut)]
    clusters = cluster(seen, map_size, concept_seed, membership)
    states = clusters.memberships(points)
    return SeriesProblem(
        inference=inference,
        loss=loss,
        concepts=name_concepts(clusters.centres, seen, embedding),
        train=joining(states, origins[:trained]),
        test=joining(states, origins[trained:]) or None,
        clusters=clusters,
        points=points,
        origins=origins,
        **prior(map_size, inference),
    )


def _check_size(recording: Recording, map_size: int, dimensionality: int) -> None:
    length, columns = recording.values.shape
    if columns != 1:
        raise InputError(f"a series is one column of values; got {columns}. Choose one")
    if map_size < 2 or dimensionality < 1:
        raise InputError("map_size must be at least 2, and dimensionality at least 1")
    check_count(length, MAX_VALUES, "values")
    check_count(map_size, MAX_CONCEPTS, "concepts", "use a smaller map")
    check_count(dimensionality, MAX_DIMENSIONALITY, "dimensions", "use fewer")
    states = length * max(map_size, dimensionality)
    check_count(states, MAX_STATES, "memberships", "use a smaller map or a part of the series")


class SeriesCase(Case):
    def measure(self, weights: Matrix, refit_weights: Matrix | None = None) -> dict[str, float]:
        """The one-step error in the series' own units, from a linear read-out of the predicted
        memberships and the current point that is fitted on the training part."""
        problem, points, changes = self.problem, self.hidden["points"], self.hidden["changes"]
        assert problem.train is not None and problem.test is not None
        cut = len(problem.train)
        train = np.hstack([problem.predict(problem.train.inputs, weights), points[:cut]])
        test = np.hstack([problem.predict(problem.test.inputs, weights), points[cut:]])
        read_out = regress(train, changes[:cut], ridge=1e-6 * cut)
        return {"test_rmse": _root_mean_square(matmul(test, read_out) - changes[cut:])}


def series_case(recording: Recording, **settings: Any) -> Case:
    problem = series_problem(recording, **settings)
    assert problem.train is not None
    points, cut = problem.points[problem.origins], len(problem.train)
    changes = problem.points[problem.origins + 1, 0] - points[:, 0]
    low, high = points[:cut].min(axis=0), points[:cut].max(axis=0)
    scaled = (points - low) / np.where(high > low, high - low, 1.0)
    return SeriesCase(
        problem=problem,
        facts=baselines(problem) | {"naive_rmse": _root_mean_square(changes[cut:])},
        arrays={"centres": (("concept", "coordinate"), problem.clusters.centres)},
        hidden={"points": np.column_stack([scaled, np.ones(len(points))]), "changes": changes},
        notes=recording.notes,
    )


def _root_mean_square(misses: Matrix) -> float:
    return float(np.sqrt(np.mean(misses * misses)))
