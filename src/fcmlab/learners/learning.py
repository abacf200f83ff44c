"""`learn`, which runs one algorithm on one problem, and its result `Fit`.

A run depends on nothing but the problem, the algorithm, the seed and the budget.
"""

import logging
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError, whole_number
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Vector
from fcmlab.learners.algorithm import Algorithm, Entry, resolve
from fcmlab.learners.link import Link
from fcmlab.learners.registry import BUILT_IN, default_for
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.objective import BudgetSpent, Estimate, Objective
from fcmlab.problems.problem import Problem
from fcmlab.problems.space import Space
from fcmlab.problems.tracker import Tracker
from fcmlab.problems.user_objective import UserObjective

MAX_EVALUATIONS = 10**12


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of `learn`.

    Attributes
    ----------
    weights : array of shape (n_features, n_concepts)
        With order 1 and no bias, that is [source, target].
    map : FuzzyMap
        The same weights with their concepts, as lags and a bias.
    probabilities : array of shape (n_concepts, n_concepts), or None
        The probability that each edge exists, as [source, target], if the learner estimates it.
    train_error, test_error : float
        In float64. `test_error` is NaN without test data.
    evaluations : int
        How many of the budget were used.
    cpu_seconds : float
        Without the time spent compiling.
    saturation : float
        The fraction of the free weights that sit on a bound.
    trace, trace_seconds : array
        The lowest error and the CPU time at up to 50 log-spaced counts of evaluations.
    problem : Problem
    """

    weights: Matrix = field(repr=False)
    train_error: float
    test_error: float
    evaluations: int
    cpu_seconds: float
    saturation: float
    trace: Vector = field(repr=False)
    trace_seconds: Vector = field(repr=False)
    problem: Problem = field(repr=False)
    probabilities: Matrix | None = field(default=None, repr=False)

    @property
    def map(self) -> FuzzyMap:
        """The weights as a `FuzzyMap`, with the problem's concepts and inference."""
        problem = self.problem
        return FuzzyMap.from_features(
            self.weights, problem.concepts, problem.inference, order=problem.order
        )


def learn(
    problem: Problem,
    algorithm: Entry | Algorithm | None = None,
    seed: int = 0,
    evaluations: float = 20_000,
    **parameters: Any,
) -> Fit:
    """Learn the weights of a map.

    Parameters
    ----------
    problem : Problem
        From `series_problem`, `measured_problem`, `transition_problem` or `control_problem`.
    algorithm : str, function or dict, optional
        A name, your own learner, or an entry as a study file would have it. The default is
        `gauss_newton`, or `quasi_newton` under a free-run loss. For a control problem it is `sqp`
        if the least change is sought, and otherwise `de`.
    seed : int
        With the training data, it sets the random numbers.
    evaluations : int
        The budget.
    **parameters
        Those of the algorithm.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import fcmlab
    >>> states = np.random.default_rng(0).uniform(size=(50, 2))
    >>> following = fcmlab.Inference("modified").step(states, np.array([[0, 0.5], [-0.8, 0]]))
    >>> fcmlab.learn(fcmlab.transition_problem(states, following)).weights.round(3)
    array([[ 0. ,  0.5],
           [-0.8,  0. ]])
    """
    if not isinstance(problem, Problem):
        raise InputError(
            f"learn takes a problem; got {type(problem).__name__}. Build one from your data with "
            "series_problem, measured_problem or transition_problem"
        )
    algorithm = algorithm or default_for(problem.capabilities)
    if isinstance(algorithm, str) and algorithm in BUILT_IN and not parameters:
        algorithm = _built_in_with_defaults(algorithm)
    elif parameters or not isinstance(algorithm, Algorithm):
        algorithm = single_algorithm(algorithm, **parameters)
    algorithm.check(problem.capabilities)
    evaluations = whole_number("evaluations", evaluations)
    if not 1 <= evaluations <= MAX_EVALUATIONS:
        raise InputError(f"evaluations must be from 1 to 10¹²; got {evaluations}")

    space = problem.space
    rng = Random.seeded(whole_number("seed", seed), problem.digest)
    start = None if problem.start is None else space.candidate(problem.start)
    tracker = Tracker.start(len(space.lower), evaluations)
    probabilities = None
    for k, link in enumerate(algorithm.links):
        used = int(tracker.used[0])
        left = evaluations - used
        wanted = link.share * evaluations if link.share else left / (len(algorithm.links) - k)
        budget = min(left, max(1, int(wanted)))
        if budget:
            probabilities = _run_link(link, problem.objective(tracker, used + budget, start), rng)
            start = tracker.best
    seconds = tracker.finish()

    weights = space.weights(tracker.best)
    train_error, test_error = problem.errors(weights)
    if "least change" in problem.capabilities and problem.start is not None:
        _warn_if_worse(algorithm.name, train_error, problem.errors(problem.start)[0])
    return Fit(
        weights=weights,
        train_error=train_error,
        test_error=test_error,
        evaluations=int(tracker.used[0]),
        cpu_seconds=seconds,
        saturation=space.saturation(tracker.best),
        trace=tracker.trace.copy(),
        trace_seconds=tracker.trace_seconds.copy(),
        problem=problem,
        probabilities=probabilities,
    )


def best_known_search(problem: Problem) -> dict[str, Any] | None:
    """The algorithm, as an entry of a study file, that finds a problem's best known error.

    It is the default learner with five starts, or fewer on a large map, where further ones cost
    much and seldom gain. Returns None for a problem without a gradient.
    """
    if "gradient" not in problem.capabilities:
        return None
    starts = max(1, min(5, 20_000 // len(problem.space.lower)))
    return {"use": default_for(problem.capabilities), "starts": starts, "tolerance": 1e-7}


def best_known(problem: Problem) -> float:
    """The lowest training error that `best_known_search` finds; NaN if there is no such search."""
    search = best_known_search(problem)
    return learn(problem, search, seed=-1, evaluations=10**9).train_error if search else np.nan


def single_algorithm(use: Entry | Algorithm, **parameters: Any) -> Algorithm:
    """The `Algorithm` for a name, function or entry, with `parameters` overriding its own.

    Lists of values, which would give several algorithms, are refused.
    """
    use = use.entry if isinstance(use, Algorithm) else use
    entry = use if isinstance(use, dict) else {"use": use}
    algorithm, *others = resolve(entry | parameters, Path.cwd())
    if others:
        raise InputError("a list of values is a sweep, which needs a study; give a single value")
    return algorithm


@cache
def _built_in_with_defaults(name: str) -> Algorithm:
    """A built-in algorithm with its default parameters, which are validated only once."""
    return single_algorithm(name)


def _warn_if_worse(name: str, error: float, untouched_error: float) -> None:
    """Log a warning if the algorithm `name` ended with a higher error than its starting map's."""
    if error > untouched_error + 1e-6:  # more than rounding the weights to float32 explains
        logging.getLogger(__name__).warning(
            "%s ended worse than the untouched map: its error is %.6g, against %.6g",
            name,
            error,
            untouched_error,
        )


def _run_link(link: Link, objective: Objective, rng: Random) -> Matrix | None:
    """Run one learner of a chain, and return its edge probabilities if it gives any.

    The result is left in `objective.tracker`: the weights that the learner returns or, if it
    returns none, the best candidate so far. A learner that breaks its contract raises `InputError`.
    """
    probabilities = None
    with suppress(BudgetSpent):
        result = _call_learner(link, objective, rng)
        if isinstance(result, Estimate):
            probabilities = _checked_probabilities(result.probabilities, objective.n_concepts)
            result = result.weights
        if result is not None:
            objective.set_result(_as_candidate(result, objective.space))

    space = objective.space
    best = objective.tracker.best
    if np.isnan(objective.tracker.best_error[0]):
        raise InputError(f"{link.use} scored no candidate and returned no weights")
    if not ((space.lower <= best) & (best <= space.upper)).all():
        raise InputError(f"{link.use} ended on weights outside their bounds")
    if objective.remaining < 0:
        raise InputError(f"{link.use} used {-objective.remaining} evaluations beyond its budget")
    return probabilities


def _call_learner(link: Link, objective: Objective, rng: Random) -> Any:
    """Call a link's learner with its parameters, and return what it returns.

    A user's learner gets a `UserObjective` and a NumPy generator. One that is loaded as a `Plugin`
    also gets a deep copy of its parameters, so that it cannot affect another run.
    """
    if link.built_in:
        return link.function(objective, rng, **link.parameters)
    parameters = link.parameters if callable(link.learner) else deepcopy(link.parameters)
    generator = np.random.default_rng(rng.below(2**53))
    return link.function(UserObjective(objective), generator, **parameters)


def _as_candidate(result: Any, space: Space) -> ArrayLike:
    """Convert what a learner returned, a vector or a weight matrix, to a vector of free weights."""
    try:
        weights = np.asarray(result, np.float64)
    except (TypeError, ValueError):
        expected = "a learner must return nothing, a candidate, a weight matrix or an Estimate"
        raise InputError(f"{expected}; got {type(result).__name__}") from None
    return space.candidate(weights) if weights.ndim == 2 else weights


def _checked_probabilities(values: Any, n_concepts: int) -> Matrix:
    """A learner's edge probabilities as a matrix, refused unless square and within [0, 1]."""
    probabilities = np.array(values, np.float64)
    if probabilities.shape != (n_concepts, n_concepts):
        expected = f"probabilities must be {n_concepts} × {n_concepts}, as [source, target]"
        raise InputError(f"{expected}; got shape {probabilities.shape}")
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise InputError("probabilities must lie from 0 to 1")
    return probabilities
