"""Concepts are the columns of a table, scaled by their training range (Ren's eq. 1)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fcmlab.encoding.encoders import TableEncoder
from fcmlab.encoding.options import Scaling
from fcmlab.encoding.splits import split_origins, training_rows
from fcmlab.errors import InputError, unknown
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Matrix
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.priors import prior, signs_of
from fcmlab.problems.problem import Problem
from fcmlab.problems.transitions import joining
from fcmlab.tables.limits import MAX_CONCEPTS, check_count
from fcmlab.tables.recording import as_recording


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class MeasuredProblem(Problem):
    encoder: TableEncoder

    @property
    def scale(self) -> tuple[Matrix, Matrix]:
        """The values of each column that become 0 (-1 under tanh) and 1."""
        return self.encoder.low, self.encoder.high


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
    in for a resting level. The scaling `none` is for values that are states already.
    """
    inference = Inference(rule, transfer, steepness)
    recording = as_recording(values)
    size = len(recording.columns)
    check_count(size, MAX_CONCEPTS, "concepts")
    cut = training_rows(recording.run, train_share)
    train, test = split_origins(recording.stretch, cut)
    if len(train) < 2 or (train_share < 1 and not len(test)):
        counts = f"{len(train)} training and {len(test)} test transitions"
        raise InputError(f"the table is too short: it gives {counts}; add rows")

    encoder = TableEncoder.fit(recording.values[:cut], recording.columns, scaling, inference.floor)
    states = encoder.transform(recording.values)
    start = in_order(expert, recording.columns, "the expert's map") if expert else None
    known = () if start is None else (*signs_of(start), start)
    return MeasuredProblem(
        inference=inference,
        loss=loss,
        concepts=recording.columns,
        train=joining(states, train),
        test=joining(states, test) or None,
        encoder=encoder,
        **prior(size, inference, *known),
    )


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
