"""A population of scored candidates, as the compiled searches keep it."""

from typing import NamedTuple

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.jit.compiling import Matrix, Matrix32, Vector, Vector32, without_refcounts


class Population(NamedTuple):
    """Candidates and their errors, with the terms that spare rescoring an unchanged column."""

    members: Matrix32  # (member, free weight)
    terms: Matrix  # (member, term)
    errors: Vector


@without_refcounts
def set_member(
    population: Population, i: int, candidate: Vector32, terms: Vector, error: float
) -> None:
    """Copy a scored candidate, with its terms and its error, over member `i`."""
    assign(population.members[i], candidate)
    assign(population.terms[i], terms)
    population.errors[i] = error


@without_refcounts
def copy_member(source: Population, i: int, destination: Population, k: int) -> None:
    """Copy member `i` of `source` over member `k` of `destination`."""
    set_member(destination, k, source.members[i], source.terms[i], source.errors[i])
