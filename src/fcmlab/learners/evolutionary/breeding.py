"""Selection, crossover and elitism for the genetic algorithms `ga` and `rcga`."""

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
def swap_genes(a: Vector32, b: Vector32, first: int, end: int) -> None:
    """Exchange the slice `first:end` between two candidates, in place."""
    a, b = a[first:end], b[first:end]
    for j in range(len(a)):
        a[j], b[j] = b[j], a[j]


@jitable
def keep_elite(parents: Population, children: Population, count: int) -> None:
    """Copy the `count` best parents over the first children."""
    order = argsort(parents.errors)
    for i in range(count):
        copy_member(parents, order[i], children, i)


@without_refcounts
def insert_child(
    objective: Objective,
    child: Vector32,
    parents: Population,
    parent: int,
    children: Population,
    i: int,
) -> None:
    """Score `child` and make it member `i` of `children`; do nothing if there is no member `i`.

    A target concept whose weights equal those of `parents`' member `parent` is not scored again.
    """
    if i < len(children.errors):
        copy_member(parents, parent, children, i)
        objective.replace(children, i, child)
