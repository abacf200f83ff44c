"""Scored candidates, each with the terms of its error, so that unchanged columns cost nothing."""

from typing import NamedTuple

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.jit.compiling import Matrix, Matrix32, Vector, Vector32, without_refcounts


class Population(NamedTuple):
    members: Matrix32  # (member, free weight)
    terms: Matrix  # (member, term)
    errors: Vector


@without_refcounts
def adopt(population: Population, i: int, candidate: Vector32, terms: Vector, error: float) -> None:
    """Make a scored candidate member `i`."""
    assign(population.members[i], candidate)
    assign(population.terms[i], terms)
    population.errors[i] = error


@without_refcounts
def copy_member(source: Population, i: int, destination: Population, k: int) -> None:
    """Copy member `i` of `source` over member `k` of `destination`."""
    adopt(destination, k, source.members[i], source.terms[i], source.errors[i])
