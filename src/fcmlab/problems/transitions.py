"""A problem from recorded states and the states that followed them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Integers, Matrix
from fcmlab.kernels.transitions import Transitions
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.priors import prior
from fcmlab.problems.problem import Problem
from fcmlab.tables.limits import MAX_CONCEPTS, check_count

LARGEST_STATE = 1e6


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
) -> Problem:
    """Find the map that takes each row of `inputs` to that of `targets`.

    `lower`, `upper` and `start` are numbers or [source, target] matrices, and `test` is a second
    pair of inputs and targets. Concepts are named after a DataFrame's columns.
    """
    inference = Inference(rule, transfer, steepness)
    train = _checked(inputs, targets, inference)
    size = train.inputs.shape[1]
    held_out = None if test is None else _checked(*test, inference)
    if held_out and held_out.inputs.shape[1] != size:
        raise InputError(f"the test data must have the same {size} concepts as the training data")
    names = getattr(inputs, "columns", None) if concepts is None else concepts
    return Problem(
        inference=inference,
        loss=loss,
        concepts=FuzzyMap(np.zeros((size, size)), names).concepts,
        train=train,
        test=held_out,
        **prior(size, inference, lower, upper, start),
    )


def joining(states: Matrix, rows: Integers) -> Transitions:
    """The transitions from each of `rows` to the next row: views, if the rows are consecutive."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return Transitions(states[rows[0] : rows[-1] + 1], states[rows[0] + 1 : rows[-1] + 2])
    return Transitions(states[rows], states[rows + 1])


def _checked(inputs: ArrayLike, targets: ArrayLike, inference: Inference) -> Transitions:
    before, after = (np.array(states, np.float64, order="C") for states in (inputs, targets))
    if before.ndim != 2 or before.shape != after.shape or not before.size:
        shapes = f"got {before.shape} and {after.shape}"
        raise InputError(f"inputs and targets must share one shape, (sample, concept); {shapes}")
    check_count(before.shape[1], MAX_CONCEPTS, "concepts")
    for name, states in (("inputs", before), ("targets", after)):
        for row, column in np.argwhere(~(np.abs(states) <= LARGEST_STATE))[:1]:
            remedy = f"drop the row, or scale the data to [{inference.floor:g}, 1]"
            raise InputError(f"{name}[{row}, {column}] is {states[row, column]}; {remedy}")
    return Transitions(before, after)
