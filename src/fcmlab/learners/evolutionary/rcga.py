"""The real-coded genetic algorithm (Stach, Kurgan, Pedrycz and Reformat, 2005)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.arithmetic.elementary import exp, log
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Vector32, compiled, jitable
from fcmlab.learners.evolutionary.breeding import (
    insert_child,
    keep_elite,
    swap_genes,
    tournament_winner,
)
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.problems.population import copy_member
from fcmlab.validation import Count, NonNegative, Probability


def rcga(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 20,
    crossover: Annotated[Probability, Range(0, 1)] = 0.9,
    mutation: Annotated[Probability | None, Range(0.002, 0.5, log=True)] = None,
    shrink: Annotated[NonNegative, Range(1, 10)] = 3.0,
    tournament: Annotated[Count, Range(2, 20)] = 4,
    roulette: bool = False,
    elite: Probability = 0.05,
) -> None:
    """Search by a genetic algorithm with one-point crossover and non-uniform mutation.

    Parents are chosen by tournaments or, with `roulette`, in proportion to 1 / error. `mutation` is
    a rate per gene; the default is 3 / the number of genes, and at most 0.5. Mutations get smaller
    as the budget is spent, and a larger `shrink` speeds that up. The rest is as in `ga`.
    """
    if mutation is None:
        mutation = min(3 / objective.size, 0.5)
    _evolve(objective, rng, population, crossover, mutation, shrink, tournament, roulette, elite)


@compiled
def _evolve(
    objective: Objective,
    rng: Random,
    population: int,
    crossover: float,
    mutation: float,
    shrink: float,
    tournament: int,
    roulette: bool,
    elite: float,
) -> None:
    """The compiled loop of `rcga`, with the mutation rate filled in."""
    parents = objective.populate(rng, population)
    children = objective.empty_population(population)
    pair = objective.empty_population(2)
    child = np.empty(objective.size, np.float32)
    survivors = min(int(elite * population + 0.5), population - 1)
    wheel = np.empty(population)
    while objective.remaining:
        keep_elite(parents, children, survivors)
        total = 0.0
        for i in range(population):
            total += 1 / (parents.errors[i] + 1e-30)
            wheel[i] = total
        exponent = exp(shrink * log(1 - objective.progress))  # (1 - t/T) to the power `shrink`
        for i in range(survivors, population, 2):
            if roulette:
                mother, father = rng.weighted_index(wheel), rng.weighted_index(wheel)
            else:
                mother = tournament_winner(parents.errors, rng, tournament)
                father = tournament_winner(parents.errors, rng, tournament)
            copy_member(parents, mother, pair, 0)
            copy_member(parents, father, pair, 1)
            if rng.uniform() < crossover:
                swap_genes(objective, pair, 1 + rng.below(objective.size - 1), objective.size)
            for k in range(2):
                assign(child, pair.members[k])
                _mutate(child, objective.lower, objective.upper, rng, mutation, exponent)
                insert_child(objective, child, pair, k, children, i + k)
        parents, children = children, parents


@jitable
def _mutate(
    child: Vector32, lower: Vector32, upper: Vector32, rng: Random, rate: float, exponent: float
) -> None:
    """Mutate each gene of `child` in place with probability `rate`.

    A gene moves the fraction 1 - r ** `exponent` of the way to a randomly chosen one of its two
    bounds, for a uniform r.
    """
    chance = rng.uniforms(len(child))
    for j in range(len(child)):
        if chance[j] < rate:
            bound = upper[j] if rng.uniform() < 0.5 else lower[j]
            child[j] += (bound - child[j]) * (1 - exp(exponent * log(1 - rng.uniform())))
