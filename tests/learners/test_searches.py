"""The searches: their contract, how near they get to the optimum, and `de` against DEAP."""

import random

import numpy as np
import pytest
from deap import base, tools
from scipy import stats

import fcmlab
from fcmlab.learners.evolutionary.breeding import swap_genes
from fcmlab.learners.registry import BUILT_IN, LEARNERS, parameters
from fcmlab.problems.population import Population
from fcmlab.problems.tracker import Tracker

PER_COLUMN = [name for name in LEARNERS if "per_column" in parameters(name).model_fields]


@pytest.mark.parametrize("name", BUILT_IN)
def test_conformance(name):
    fcmlab.check_learner(name)


@pytest.mark.parametrize(
    "entry",
    [
        *({"use": name, "per_column": True} for name in PER_COLUMN),
        {"use": "lbfgsb", "numeric_gradient": True},
        {"use": "rcga", "roulette": True, "population": 5, "elite": 1.0},
        {"use": "ga", "population": 5, "elite": 0.0, "crossover": 1.0},
        {"use": "abc", "population": 4, "employed": 0.99},
        {"use": "pso_informed", "population": 1},
        {"use": "bbbc", "centre_of_mass": True},
        {"use": "shade", "population": 4, "greed": 0.99},
        {"use": "cmaes", "separable_above": 0},
        {"use": "nhl", "recorded": True, "retention": 0.98},
        {"use": "gauss_newton", "ridge": 0.01, "l1": 0.01},
        {"chain": ["de", {"use": "lbfgsb", "share": 0.1}, "nhl"]},
    ],
    ids=str,
)
def test_conformance_of_variants(entry):
    fcmlab.check_learner(entry)


@pytest.mark.parametrize(
    ("name", "gap"),
    {
        **dict.fromkeys(["de", "pso_informed", "lbfgsb", "sa", "es", "shade", "cmaes"], 0.01),
        **dict.fromkeys(["egda", "nhl_egda", "rcga", "bbbc"], 0.01),
        **dict.fromkeys(["ga", "hs", "ihs", "nhl_de"], 0.1),
        "abc": 1.0,
    }.items(),
)
def test_searches_approach_the_optimum_and_beat_sampling(problem, name, gap):
    error = fcmlab.learn(problem, name).train_error
    assert error < (1 + gap) * fcmlab.learn(problem).train_error
    assert error < fcmlab.learn(problem, "random").train_error


@pytest.mark.parametrize("name", ["egda", "nhl_egda", "sa", "rcga", "es", "bbbc"])
def test_our_defaults_recover_a_small_noise_free_map(name):
    rng = np.random.default_rng(5)
    truth = rng.uniform(-1, 1, (5, 5)) * (1 - np.eye(5))
    states = rng.random((200, 5))
    problem = fcmlab.transition_problem(states, 1 / (1 + np.exp(-states - states @ truth)))
    assert np.abs(fcmlab.learn(problem, name, evaluations=50_000).weights - truth).mean() < 0.005


@pytest.mark.parametrize("name", [name for name in PER_COLUMN if name != "de_split"])
def test_selection_per_column_helps(problem, name):
    whole, split = (fcmlab.learn(problem, name, 0, 1500, per_column=way) for way in (False, True))
    assert split.train_error < whole.train_error


@pytest.mark.parametrize(
    ("first", "end", "unknown"),
    [(0, 16, []), (4, 12, []), (5, 16, [1]), (2, 9, [0, 2]), (13, 14, [])],
)
def test_crossover_keeps_the_terms_of_the_columns_that_stay_whole(first, end, unknown):
    rng = np.random.default_rng(0)
    problem = fcmlab.transition_problem(*rng.random((2, 50, 4)), "kosko")
    objective = problem.objective(Tracker.start(16, 10), 10, None)
    parents = rng.uniform(-1, 1, (2, 16)).astype(np.float32)
    parents[0, 13] = parents[1, 13]
    terms = np.array([objective.terms_of(parent) for parent in parents])
    pair = Population(parents.copy(), terms, terms.sum(axis=1))

    swap_genes(objective, pair, first, end)

    parents[:, first:end] = parents[::-1, first:end].copy()
    expected = np.array([objective.terms_of(child) for child in parents])
    expected[:, unknown] = np.nan
    np.testing.assert_array_equal(pair.members, parents)
    np.testing.assert_array_equal(pair.terms, expected)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in ("de_split", "sqp")])
def test_every_number_that_can_be_set_has_an_effect(problem, name):
    gentle = {"passes": 1} if name in ("nhl", "ahl") else {}  # or every weight ends on a bound
    usual = fcmlab.learn(problem, name, evaluations=1500, **gentle).weights
    thresholds = {"tolerance", "iterations", "separable_above", "difference", "folds"}
    thresholds |= {"find_perturbation", "trees"}  # need several runs; change no weight
    for key, value in dict(parameters(name)()).items():
        if isinstance(value, int | float) and key not in thresholds:
            other = not value if isinstance(value, bool) else value / 4 or 0.01
            other = int(other) + 4 + 500 * (key == "limit") if type(value) is int else other
            changed = fcmlab.learn(problem, name, evaluations=1500, **gentle, **{key: other})
            assert not np.array_equal(changed.weights, usual), key


def deap_de(problem, seed, population, evaluations):
    """The loop of DEAP's example, with partners that differ from each other and from the agent."""
    random.seed(seed)
    size = problem.n_concepts
    fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,)})

    class Agent(list):
        def __init__(self, genes):
            super().__init__(np.clip(genes, -1, 1))
            self.fitness = fitness(problem.plain_errors(np.reshape(self, (size, size)))[:1])

    def uniform():
        return Agent(tools.initRepeat(list, lambda: random.uniform(-1, 1), size * size))

    agents = tools.initRepeat(list, uniform, population)
    for _ in range(evaluations // population - 1):
        for k, agent in enumerate(agents):
            a, b, c = random.sample(agents[:k] + agents[k + 1 :], 3)
            forced = random.randrange(size * size)
            trial = Agent(
                [
                    a[i] + 0.25 * (b[i] - c[i]) if i == forced or random.random() < 0.5 else gene
                    for i, gene in enumerate(agent)
                ]
            )
            if trial.fitness > agent.fitness:
                agents[k] = trial
    return tools.selBest(agents, 1)[0].fitness.values[0]


def test_de_is_distributed_like_deaps(problem):
    theirs = [deap_de(problem, seed, 30, 750) for seed in range(40)]

    def ours(**changes):
        fits = (fcmlab.learn(problem, "de", s, 750, population=30, **changes) for s in range(200))
        return [fit.train_error for fit in fits]

    assert stats.ks_2samp(ours(), theirs).pvalue > 0.05
    assert stats.ks_2samp(ours(crossover=0.25), theirs).pvalue < 0.001  # the test can tell
