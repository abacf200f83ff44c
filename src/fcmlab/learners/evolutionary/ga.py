"""The genetic algorithm of Cisłak, Homenda and Jastrzębska (section 3 and Appendix B)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.evolutionary.breeding import (
    insert_child,
    keep_elite,
    swap_genes,
    tournament_winner,
)
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.problems.population import copy_member
from fcmlab.validation import Count, Probability


@compiled
def ga(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    crossover: Annotated[Probability, Range(0, 1)] = 0.2,
    mutation: Annotated[Probability, Range(0.001, 0.2, log=True)] = 0.05,
    tournament: Annotated[Count, Range(2, 20)] = 10,
    elite: Annotated[Probability, Range(0, 0.5)] = 0.25,
) -> None:
    """Search by a genetic algorithm with tournaments, two-point crossover and an elite.

    `crossover` is the probability per pair of parents, and `mutation` that of redrawing a gene.
    `tournament` is the number of entrants, and `elite` the fraction that survives unchanged.
    """
    parents = objective.populate(rng, population)
    children = objective.empty_population(population)
    pair = objective.empty_population(2)
    child = np.empty(objective.size, np.float32)
    survivors = min(int(elite * population + 0.5), population - 1)
    while objective.remaining:
        keep_elite(parents, children, survivors)
        for i in range(survivors, population, 2):
            mother = tournament_winner(parents.errors, rng, tournament)
            father = tournament_winner(parents.errors, rng, tournament)
            copy_member(parents, mother, pair, 0)
            copy_member(parents, father, pair, 1)
            if rng.uniform() < crossover:
                cut = rng.below(objective.size + 1)
                other = rng.below_except(objective.size + 1, cut)
                swap_genes(objective, pair, min(cut, other), max(cut, other))
            for k in range(2):
                assign(child, pair.members[k])
                chance = rng.uniforms(len(child))
                fresh = objective.sample_uniform(rng)
                for j in range(len(child)):
                    gene, redrawn = child[j], fresh[j]
                    child[j] = redrawn if chance[j] < mutation else gene
                insert_child(objective, child, pair, k, children, i + k)
        parents, children = children, parents
