"""How the `Objective` scores a candidate. Each counts as one evaluation, however it is scored.

Two shortcuts change no bit of any result. The error is a sum of one term per column of the map, so
only the columns that moved are rescored; and a candidate that has to beat a threshold is dropped
once it is sure not to.
"""

from typing import Any

import numpy as np

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.jit.calling import call_kernel
from fcmlab.kernels.jit.compiling import Vector, Vector32, without_refcounts
from fcmlab.kernels.jit.lanes import any_unequal, load_first, store_first

MARGIN = 1 + 1e-4  # covers the rounding of a partial sum, so that stopping early decides nothing


@without_refcounts
def score_changed(
    objective: Any, candidate: Vector32, known: Vector32, known_terms: Vector, threshold: float
) -> float:
    """Clip `candidate` in place and return its error. The tracker counts it, and keeps it if best.

    `known` is a candidate that was scored earlier, with its `known_terms` (NaN if there are none).
    Columns in which the two candidates are equal are not scored again. The terms are left in
    `objective.terms`. The result is infinite if the budget is spent, and may be infinite if the
    true error is above `threshold`.
    """
    if objective.remaining <= 0:
        return np.inf
    lower, upper = objective.lower, objective.upper
    pieces, first_pieces, slots = objective.pieces, objective.first_pieces, objective.slots
    terms, changed_terms, tracker = objective.terms, objective.changed_terms, objective.tracker
    for j in range(len(candidate)):
        candidate[j] = min(max(candidate[j], lower[j]), upper[j])

    matrix = objective.flat
    count = 0
    allowance = np.inf  # what the terms of the changed columns may add up to
    if tracker.best_error[0] >= 0:
        allowance = max(threshold, tracker.best_error[0]) * MARGIN
    for t in range(len(terms)):
        changed = False
        for k in range(first_pieces[t], first_pieces[t + 1]):
            first = pieces[k]
            length = pieces[k + np.uint32(1)] - pieces[k]
            weights = load_first(candidate, first, length)
            store_first(matrix, slots[first], length, weights)
            changed |= any_unequal(weights, load_first(known, first, length))
        if not changed and known_terms[t] >= 0:
            terms[t] = known_terms[t]
            allowance -= terms[t]
        else:
            changed_terms[count] = t
            count += 1

    arguments = (
        objective.data,
        objective.matrix,
        changed_terms[:count],
        allowance,
        terms,
        objective.scratch,
    )
    error = np.inf
    if count == 0 or call_kernel(objective.kernel, arguments):
        error = 0.0
        for t in range(len(terms)):
            error += terms[t]
    tracker.keep_if_best(candidate, error)
    tracker.add_evaluations(1)
    return error


@without_refcounts
def take_better_columns(
    objective: Any, candidate: Vector32, member: Vector32, terms: Vector
) -> float:
    """Copy into `member` each column in which `candidate` has the lower term of the error.

    `candidate` must be the one that was last scored. `terms` are the member's, and are updated too.
    Returns the member's new error.
    """
    columns, scored = objective.columns, objective.terms
    error = 0.0
    for t in range(len(terms)):
        if scored[t] < terms[t]:
            terms[t] = scored[t]
            assign(member[columns[t] : columns[t + 1]], candidate[columns[t] : columns[t + 1]])
        error += terms[t]
    return error
