"""A problem from recorded states and the states that followed them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, prefix_errors
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.maps.base import BaseMap, check_concept_count
from fcmlab.problems.lags import Lags
from fcmlab.problems.losses import Transitions
from fcmlab.problems.priors import prior
from fcmlab.problems.problem import Problem
from fcmlab.tables.names import Names

LARGEST_STATE = 1e6
CONSECUTIVE_SAMPLES = "samples in time order, each starting from the target of the one before"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TransitionProblem(Problem):
    """A problem whose data are recorded transitions."""

    train: Transitions
    test: Transitions | None = None


def transition_problem(
    inputs: ArrayLike,
    targets: ArrayLike,
    rule: Rule = "modified",
    steepness: float = 1.0,
    *,
    transfer: SmoothTransfer = "sigmoid",
    loss: Loss = "squared",
    lower: ArrayLike = -1.0,
    upper: ArrayLike = 1.0,
    start: ArrayLike | None = None,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    concepts: Iterable[str] | None = None,
    order: int = 1,
    bias: bool = False,
    free_run: int = 1,
) -> TransitionProblem:
    """Build the problem of finding a map that takes each row of `inputs` to that of `targets`.

    DataFrames are matched to the concepts by their labels, in whatever order those stand. For
    `order` and `free_run`, a sample continues the one before it if its state is that one's target.

    Parameters
    ----------
    inputs : array or DataFrame of shape (sample, concept)
        States. It may also hold all `order` earlier states side by side, the latest first.
    targets : array or DataFrame of shape (sample, concept)
        The states that followed.
    rule, steepness, transfer
        As in `Inference`.
    loss : {"squared", "absolute"}
    lower, upper : float, or matrix of shape (source, target) or (feature, target)
        The bounds of the weights. Square ones hold at every lag.
    start : float, or matrix of shape (source, target) or (feature, target), optional
        Where learners start. A square one is the first lag.
    test : (inputs, targets), optional
        Transitions that no learner sees.
    concepts : list of str, optional
        The names; by default a DataFrame's columns.
    order : int
        How many earlier states the next one depends on.
    bias : bool
        Whether each concept has a constant term.
    free_run : int
        Over how many steps of the map's own predictions the error is taken.

    Returns
    -------
    Problem

    Examples
    --------
    >>> states = np.array([[0.1, 0.9], [0.4, 0.6], [0.5, 0.3], [0.7, 0.2]])
    >>> transition_problem(states[:-1], states[1:], order=2, bias=True).train.inputs
    array([[0.4, 0.6, 0.1, 0.9, 1. ],
           [0.5, 0.3, 0.4, 0.6, 1. ]])
    """
    inference = Inference(rule, transfer, steepness)
    lags = Lags.checked(order, bias, free_run)
    n_concepts = _parse_states("targets", targets).shape[1]
    check_concept_count(n_concepts)
    concepts = None if concepts is None else list(concepts)
    if concepts is not None and len(concepts) != n_concepts:
        raise InputError(
            f"`concepts` must name the {n_concepts} columns; got {len(concepts)} names"
        )
    if test is not None and len(test) != 2:
        raise InputError("`test` must be a pair: its inputs and its targets")
    columns = _first_column_labels([inputs, targets, start, lower, upper], n_concepts)
    names = BaseMap(np.zeros((n_concepts,) * 2), columns if concepts is None else concepts).concepts
    labels = [Names(names)]
    if columns is not None:  # `concepts` may rename them
        labels.append(Names(map(str, columns)))

    def in_concept_order(what: str, given: Any) -> Any:
        """A DataFrame as an array with both axes in the concepts' order; anything else as it is.

        `what` names the argument in an error message.
        """
        if not hasattr(given, "columns"):
            return given
        with prefix_errors(f"`{what}`"):
            rows, targets = (_concept_order(axis, labels, n_concepts) for axis in given.axes)
        return given.infer_objects().to_numpy()[np.ix_(rows, targets)]

    train = _parse_transitions(inputs, targets, labels, n_concepts, lags)
    if lags.free_run > 1 and not train.follows.any():
        raise InputError(f"a free run needs {CONSECUTIVE_SAMPLES}")
    with prefix_errors("`test`"):
        held_out = None if test is None else _parse_transitions(*test, labels, n_concepts, lags)
    known = (
        in_concept_order("lower", lower),
        in_concept_order("upper", upper),
        in_concept_order("start", start),
    )
    return TransitionProblem(
        inference=inference,
        loss=loss,
        concepts=names,
        train=train,
        test=held_out,
        **prior(n_concepts, inference, *known, order=lags.order, bias=lags.bias),
    )


def _parse_transitions(
    inputs: Any, targets: Any, labels: list[Names], n_concepts: int, lags: Lags
) -> Transitions:
    """A user's inputs and targets as `Transitions`, checked and in the order of the concepts.

    `labels` are the alternative lists of concept names that a DataFrame's columns may use. If the
    inputs hold one state each, samples that lack `lags.order` consecutive states are dropped.
    """
    before, after = _parse_states("inputs", inputs), _parse_states("targets", targets)
    n_lagged = lags.order * n_concepts
    if lags.bias and before.shape[1] == n_lagged + 1 and (before[:, -1] == 1).all():
        before = before[:, :-1]  # the constant is there already
    if after.shape != (len(before), n_concepts) or before.shape[1] not in (n_concepts, n_lagged):
        expected = f"inputs and targets must share one shape, (sample, {n_concepts} concepts)"
        raise InputError(f"{expected}; got {before.shape} and {after.shape}")
    if hasattr(inputs, "columns"):
        with prefix_errors("`inputs`"):
            columns = inputs.columns[: before.shape[1]]
            before = before.take(_concept_order(columns, labels, n_concepts), axis=1)
    if hasattr(targets, "columns"):
        with prefix_errors("`targets`"):
            after = after.take(
                _concept_order(targets.columns, labels, n_concepts, renamed=True), axis=1
            )

    follows = np.append(False, (before[1:, :n_concepts] == after[:-1]).all(axis=1))
    samples = np.arange(len(before))
    if before.shape[1] < n_lagged:
        samples = lags.with_history(samples, stretch=np.cumsum(~follows))
        if not len(samples):
            remedy = f"or all {lags.order} earlier states side by side in `inputs`"
            raise InputError(f"order {lags.order} needs {CONSECUTIVE_SAMPLES}, {remedy}")
        before = lags.earlier_states(before, samples)
        after = after[samples]
        follows = follows[samples] & np.append(False, np.diff(samples) == 1)
    return lags.transitions(before, after, follows)


def _parse_states(what: str, values: Any) -> Floats:
    """A float64 copy of `values`, refused unless it is a matrix within ±`LARGEST_STATE`.

    `what` names the argument in an error message.
    """
    try:
        states = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"`{what}` must hold numbers alone: {error}") from None
    if states.ndim != 2 or not states.size:
        raise InputError(f"`{what}` must have the shape (sample, concept); got {states.shape}")
    usable = np.abs(states) <= LARGEST_STATE
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        remedy = "drop the row, or scale the data to the range of the transfer"
        raise InputError(f"{what}[{row}, {column}] is {states[row, column]}; {remedy}")
    return states


def _first_column_labels(tables: list[Any], n_concepts: int) -> Any:
    """The column labels of the first DataFrame in `tables` with `n_concepts` columns, or None."""
    frames = (table for table in tables if len(getattr(table, "columns", ())) == n_concepts)
    return next((frame.columns for frame in frames), None)


def _concept_order(axis: Any, labels: list[Names], n_concepts: int, renamed: bool = False) -> Any:
    """The indices that put the labels `axis` of a DataFrame in the order of the concepts.

    Each group of `n_concepts` labels, one lag, is sorted on its own, by whichever naming in
    `labels` matches most of them. A group that matches no concept at all is refused, unless it is
    0, 1, 2 and so on, the axis has more labels than concepts, or `renamed` allows other names (such
    as "rain tomorrow"). It then keeps its order.
    """
    positions = np.arange(len(axis))
    for first in range(0, len(axis) - n_concepts + 1, n_concepts):
        piece = list(axis[first : first + n_concepts])
        found = [sum(names.find(label) is not None for label in piece) for names in labels]
        may_stay = renamed or len(axis) > n_concepts or piece == list(range(n_concepts))
        if max(found) or not may_stay:
            names = labels[found.index(max(found))]
            positions[first : first + n_concepts] = first + np.argsort(names.positions(piece))
    return positions
