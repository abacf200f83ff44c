"""`check_learner`, the conformance tests that built-in learners and users' own must pass."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np

from fcmlab.kernels.inference import Inference
from fcmlab.learners.algorithm import Entry
from fcmlab.learners.learning import Fit, learn, single_algorithm
from fcmlab.problems.control import control_problem, tank
from fcmlab.problems.measured import measured_problem
from fcmlab.problems.priors import sign_bounds
from fcmlab.problems.problem import Problem
from fcmlab.problems.transitions import transition_problem

BUDGETS = (1, 7, 600)


def check_learner(learner: Entry, **parameters: Any) -> None:
    """Run a learner on small test problems, and raise if it breaks the rules for learners.

    It must keep to its bounds and budget, repeat itself given the seed, and report the error of
    the weights that it returns. Problems that lack what it `needs` are skipped.

    Parameters
    ----------
    learner : str, function or dict
        Whatever `learn` takes as its algorithm.
    **parameters
        Those of the learner.

    Raises
    ------
    AssertionError
        Naming the demand that was not met, the problem and the budget.

    Examples
    --------
    >>> check_learner(lambda objective, rng: rng.uniform(objective.lower, objective.upper))
    """
    algorithm = single_algorithm(learner, **parameters)
    for (name, problem), budget in product(_test_problems().items(), BUDGETS):
        if algorithm.needs <= problem.capabilities:
            fit, again = (learn(problem, algorithm, 3, budget) for _ in range(2))
            for demand, met in _requirements_met(fit, again, budget).items():
                if not met:
                    place = f"on {name}, with {budget} evaluations"
                    raise AssertionError(f"{algorithm.name} must {demand}; it did not {place}")


def _requirements_met(fit: Fit, again: Fit, budget: int) -> dict[str, Any]:
    """Whether `fit` meets each requirement, keyed by words that complete "the learner must".

    `again` is a second run with the same seed and budget.
    """
    problem = fit.problem
    errors = problem.plain_errors(fit.weights)
    return {
        "stay within the bounds": np.all(
            fit.weights == fit.weights.clip(problem.lower, problem.upper)
        ),
        "keep to the budget": 1 <= fit.evaluations <= budget,
        "give the same result for the same seed (draw from the `rng` that it is given alone)": (
            np.array_equal(fit.weights, again.weights) and fit.evaluations == again.evaluations
        ),
        "report the errors of its weights": np.allclose(
            (fit.train_error, fit.test_error), errors, rtol=1e-8, atol=1e-12, equal_nan=True
        ),
        "end its trace at that error": np.isclose(fit.trace[-1], errors[0], rtol=1e-4, atol=1e-6),
    }


@cache
def _test_problems() -> dict[str, Problem]:
    """Small problems by description, which cover priors, lags, a bias, free runs and control."""
    rng = np.random.default_rng(0)
    edges = (rng.uniform(size=(5, 5)) < 0.4) & ~np.eye(5, dtype=bool)
    truth = np.where(edges, rng.uniform(-1, 1, (5, 5)), 0.0)
    inputs = rng.uniform(size=(70, 5))
    noise = rng.normal(0, 0.02, inputs.shape)
    plain = Inference("kosko", "sigmoid", 5.0).step(inputs, truth) + noise
    signed = Inference("rescaled", "tanh", 0.7).step(inputs, truth) + noise
    lower, upper = sign_bounds(truth, 0.1)
    lower[0, 1] = upper[0, 1] = 0.3
    lone = np.zeros((5, 5))
    lone[1, 3] = 0.9
    return {
        "a free map": transition_problem(inputs, plain, "kosko", 5.0, test=(plain, inputs)),
        "a map with priors, under absolute loss": transition_problem(
            inputs,
            signed,
            "rescaled",
            0.7,
            transfer="tanh",
            loss="absolute",
            lower=lower,
            upper=upper,
            start=(lower + upper) / 2,
        ),
        "a map with one free weight": transition_problem(
            inputs[:1], plain[:1], lower=0, upper=lone
        ),
        "a second-order map with a bias": measured_problem(plain[:, :3], order=2, bias=True),
        "a free run": measured_problem(plain[:, :3], free_run=4, rule="modified", steepness=1.0),
        "a free run of a second-order map with a bias": measured_problem(
            signed[:, :2], order=2, bias=True, free_run=3, transfer="tanh", steepness=1.0
        ),
        "the tank": control_problem(*tank()),
    }
