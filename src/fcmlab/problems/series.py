"""Concepts are fuzzy clusters of one scalar series (Cisłak, Homenda and Jastrzębska, section 4)."""

from dataclasses import dataclass
from operator import index
from typing import Any

import numpy as np

from fcmlab.encoding.clusters import Clusters, cluster
from fcmlab.encoding.embedding import embed
from fcmlab.encoding.naming import name_concepts
from fcmlab.encoding.options import MAX_DIMENSIONALITY, Embedding, Membership
from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Integers, Matrix
from fcmlab.problems.priors import prior
from fcmlab.problems.problem import Problem
from fcmlab.problems.transitions import joining, training_count
from fcmlab.tables.limits import MAX_CONCEPTS, MAX_VALUES, check_count
from fcmlab.tables.recording import Recording, as_recording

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
