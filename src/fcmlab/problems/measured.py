"""Concepts are the columns of a table, scaled by their training range (Ren's eq. 1)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fcmlab.encoding.options import Scaling
from fcmlab.errors import InputError, check_choice, unknown
from fcmlab.kernels.arithmetic.algebra import matmul
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Matrix, Vector
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.priors import prior, signs_of
from fcmlab.problems.problem import Problem
from fcmlab.problems.transitions import joining, training_count
from fcmlab.tables.limits import MAX_CONCEPTS, check_count
from fcmlab.tables.recording import Recording, as_recording


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class MeasuredProblem(Problem):
    scale: tuple[Vector, Vector]
    """The values of each column that become 0 (-1 under tanh) and 1."""


def measured_problem(
    values: Any,
    *,
    train_share: float = 0.7,
    scaling: Scaling = "range",
    rule: Rule = "kosko",
    transfer: SmoothTransfer = "sigmoid",
    steepness: float = 5.0,
    loss: Loss = "squared",
    expert: FuzzyMap | None = None,
) -> MeasuredProblem:
    """Predict each row from the one before it. A table of several runs is split by whole runs.

    An `expert` map gives the edges, their signs and the start. The `mean` scaling puts each
    column's mean in the middle of the states' range. Under tanh that is 0, so no edge has to stand
    in for a resting level.
    """
    inference = Inference(rule, transfer, steepness)
    recording = as_recording(values)
    size = len(recording.columns)
    check_count(size, MAX_CONCEPTS, "concepts")
    cut = _training_rows(recording, train_share)
    origins = np.flatnonzero(np.diff(recording.stretch) == 0)
    trained = np.count_nonzero(origins + 1 < cut)
    if trained < 2 or (train_share < 1 and trained == len(origins)):
        counts = f"{trained} training and {len(origins) - trained} test transitions"
        raise InputError(f"the table is too short: it gives {counts}; add rows")

    low, high = recording.values[:cut].min(axis=0), recording.values[:cut].max(axis=0)
    for column in np.flatnonzero(low == high):
        name = recording.columns[column]
        raise InputError(f"column {name!r} is constant in the training part; leave it out")
    check_choice("scaling", scaling, Scaling)
    if scaling == "mean":
        mean = matmul(np.ones((1, cut)), recording.values[:cut])[0] / cut
        low, high = mean - (high - low), mean + (high - low)
    states = inference.floor + (1 - inference.floor) * ((recording.values - low) / (high - low))
    states = np.ascontiguousarray(states)
    start = in_order(expert, recording.columns, "the expert's map") if expert else None
    known = () if start is None else (*signs_of(start), start)
    return MeasuredProblem(
        inference=inference,
        loss=loss,
        concepts=recording.columns,
        train=joining(states, origins[:trained]),
        test=joining(states, origins[trained:]) or None,
        scale=(low, high),
        **prior(size, inference, *known),
    )


def _training_rows(recording: Recording, share: float) -> int:
    later_runs = np.flatnonzero(np.diff(recording.run)) + 1
    if share == 1 or not len(later_runs):
        return training_count(len(recording.values), share)
    return int(later_runs[max(training_count(len(later_runs) + 1, share), 1) - 1])


def in_order(fuzzy_map: FuzzyMap, columns: tuple[str, ...], what: str) -> Matrix:
    """The map's weights among `columns`. A column that the map lacks has no edges."""
    places = {name.casefold(): i for i, name in enumerate(columns)}
    kept = [k for k, name in enumerate(fuzzy_map.concepts) if name.casefold() in places]
    if len(kept) < min(len(columns), len(fuzzy_map.concepts)):
        stray = next(name for name in fuzzy_map.concepts if name.casefold() not in places)
        raise unknown(f"column, named in {what}:", stray, columns)
    order = [places[fuzzy_map.concepts[k].casefold()] for k in kept]
    weights = np.zeros((len(columns), len(columns)))
    weights[np.ix_(order, order)] = fuzzy_map.weights[np.ix_(kept, kept)]
    return weights
