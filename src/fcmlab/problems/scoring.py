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
from fcmlab.kernels.jit.lanes import differ, load_first, store_first

MARGIN = 1 + 1e-4  # covers the rounding of a partial sum, so that stopping early decides nothing


@without_refcounts
def score_changed(
    objective: Any, candidate: Vector32, known: Vector32, known_terms: Vector, threshold: float
) -> float:
    """Clip and score `candidate`, reusing the terms of the columns in which it equals `known`.

    Its terms are left in `objective.terms`. The error is infinite if the budget is spent, and may
    be if it is above `threshold`.
    """
    if objective.remaining <= 0:
        return np.inf
    lower, upper = objective.lower, objective.upper
    pieces, first_pieces, slots = objective.pieces, objective.first_pieces, objective.slots
    terms, moved, ledger = objective.terms, objective.moved, objective.ledger
    for j in range(len(candidate)):
        candidate[j] = min(max(candidate[j], lower[j]), upper[j])

    matrix, count = objective.flat, 0
    allowance = np.inf  # what the terms of the changed columns may add up to
    if ledger.best_error[0] >= 0:
        allowance = max(threshold, ledger.best_error[0]) * MARGIN
    for t in range(len(terms)):
        changed = False
        for k in range(first_pieces[t], first_pieces[t + 1]):
            first, length = pieces[k], pieces[k + np.uint32(1)] - pieces[k]
            weights = load_first(candidate, first, length)
            store_first(matrix, slots[first], length, weights)
            changed |= differ(weights, load_first(known, first, length))
        if not changed and known_terms[t] >= 0:
            terms[t] = known_terms[t]
            allowance -= terms[t]
        else:
            moved[count] = t
            count += 1

    arguments = objective.data, objective.matrix, moved[:count], allowance, terms, objective.scratch
    error = np.inf
    if count == 0 or call_kernel(objective.kernel, arguments):
        error = 0.0
        for t in range(len(terms)):
            error += terms[t]
    ledger.keep(candidate, error)
    ledger.charge(1)
    return error


@without_refcounts
def take_better_columns(
    objective: Any, candidate: Vector32, member: Vector32, terms: Vector
) -> float:
    """Give `member` each column of `candidate`, just scored, whose term is below its own `terms`.

    Returns the member's new error.
    """
    columns, scored, error = objective.columns, objective.terms, 0.0
    for t in range(len(terms)):
        if scored[t] < terms[t]:
            terms[t] = scored[t]
            assign(member[columns[t] : columns[t + 1]], candidate[columns[t] : columns[t + 1]])
        error += terms[t]
    return error
