"""Selection, crossover and elitism for the genetic algorithms `ga` and `rcga`."""

import numpy as np

from fcmlab.kernels.arithmetic.arrays import argsort
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Vector, Vector32, jitable, without_refcounts
from fcmlab.problems.objective import Objective
from fcmlab.problems.population import Population, copy_member


@without_refcounts
def tournament_winner(errors: Vector, rng: Random, entrants: int) -> int:
    """Draw `entrants` members with replacement, and return the index of the lowest in `errors`."""
    winner = rng.below(len(errors))
    for _ in range(entrants - 1):
        rival = rng.below(len(errors))
        winner = rival if errors[rival] < errors[winner] else winner
    return winner


@without_refcounts
def swap_genes(objective: Objective, pair: Population, first: int, end: int) -> None:
    """Exchange the genes `first:end` between the two members of `pair`, in place.

    A column that moves whole takes its term of the error along, and so is not scored again. The
    term of a column that becomes a mixture is marked as unknown, and so are both members' errors.
    """
    columns, terms = objective.columns, pair.terms
    pair.errors[0] = pair.errors[1] = np.inf
    for t in range(len(columns) - 1):
        swapped = slice(max(first, columns[t]), min(end, columns[t + 1]))
        a, b = pair.members[0][swapped], pair.members[1][swapped]
        differs = False
        for j in range(len(a)):
            differs |= a[j] != b[j]
            a[j], b[j] = b[j], a[j]
        if len(a) == columns[t + 1] - columns[t]:
            terms[0, t], terms[1, t] = terms[1, t], terms[0, t]
        elif differs:
            terms[0, t] = terms[1, t] = np.nan


@jitable
def keep_elite(parents: Population, children: Population, count: int) -> None:
    """Copy the `count` best parents over the first children."""
    order = argsort(parents.errors)
    for i in range(count):
        copy_member(parents, order[i], children, i)


@without_refcounts
def insert_child(
    objective: Objective, child: Vector32, pair: Population, k: int, children: Population, i: int
) -> None:
    """Score `child` and make it member `i` of `children`; do nothing if there is no member `i`.

    `child` is a mutant of `pair`'s member `k`. The columns that they share are not scored again.
    """
    if i < len(children.errors):
        copy_member(pair, k, children, i)
        objective.replace(children, i, child)
