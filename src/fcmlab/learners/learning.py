"""One run: a pure function of the problem, the algorithm, the seed and the budget."""

from contextlib import suppress
from dataclasses import dataclass, field
from operator import index
from pathlib import Path
from typing import Any

import numpy as np

from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Vector
from fcmlab.learners.algorithm import Algorithm, resolve
from fcmlab.learners.link import Stage
from fcmlab.learners.registry import default_for
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.ledger import Ledger
from fcmlab.problems.objective import BudgetSpent, Objective
from fcmlab.problems.problem import Problem

BEST_KNOWN = {"use": "gauss_newton", "starts": 5, "tolerance": 1e-7}


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Matrix = field(repr=False)
    """[source, target]"""
    train_error: float
    test_error: float
    """NaN where the problem has no test data."""
    evaluations: int
    cpu_seconds: float
    saturation: float
    """The share of the free weights that sit on a bound."""
    trace: Vector = field(repr=False)
    """The error at each of `kernels.checkpoints.checkpoints(budget)`."""
    trace_seconds: Vector = field(repr=False)
    problem: Problem = field(repr=False)

    @property
    def map(self) -> FuzzyMap:
        return FuzzyMap(self.weights, self.problem.concepts, self.problem.inference)


def learn(
    problem: Problem,
    algorithm: Any = None,
    seed: int = 0,
    evaluations: int = 20_000,
    **parameters: Any,
) -> Fit:
    """Learn a map. `algorithm` is a name, a function, or an entry as a study file would have it.

    The default is `gauss_newton`, or `de` for a control problem.
    """
    if parameters or not isinstance(algorithm, Algorithm):
        algorithm = single(algorithm or default_for(problem.offers), **parameters)
    algorithm.check(problem.offers)
    if not 1 <= index(evaluations) <= 10**12:
        raise InputError(f"evaluations must be from 1 to 10¹²; got {evaluations}")

    space, rng = problem.space, Random.seeded(index(seed), problem.digest)
    start = None if problem.start is None else space.candidate(problem.start)
    ledger = Ledger.open(len(space.lower), evaluations)
    for k, stage in enumerate(algorithm.stages):
        used = int(ledger.used[0])
        left = evaluations - used
        even = left / (len(algorithm.stages) - k)
        budget = min(left, max(1, int(stage.share * evaluations if stage.share else even)))
        if budget:
            _run(stage, problem.objective(ledger, used + budget, start), rng)
            start = ledger.best
    seconds = ledger.close()

    weights = space.weights(ledger.best)
    train_error, test_error = problem.errors(weights)
    return Fit(
        weights=weights,
        train_error=train_error,
        test_error=test_error,
        evaluations=int(ledger.used[0]),
        cpu_seconds=seconds,
        saturation=space.saturation(ledger.best),
        trace=ledger.trace,
        trace_seconds=ledger.trace_seconds,
        problem=problem,
    )


def best_known(problem: Problem) -> float:
    """The lowest training error from several starts of `gauss_newton`; NaN without a gradient."""
    if "gradient" not in problem.offers:
        return np.nan
    return learn(problem, BEST_KNOWN, seed=-1, evaluations=10**9).train_error


def single(use: Any, **parameters: Any) -> Algorithm:
    use = use.entry if isinstance(use, Algorithm) else use
    entry = use if isinstance(use, dict) else {"use": use}
    algorithm, *others = resolve(entry | parameters, Path.cwd())
    if others:
        raise InputError("a list of values is a sweep, which needs a study; give a single value")
    return algorithm


def _run(stage: Stage, objective: Objective, rng: Random) -> None:
    """A learner that returns weights has them scored. Otherwise the best that it saw stands."""
    generator = rng if stage.listing else np.random.default_rng(rng.below(2**53))
    with suppress(BudgetSpent):
        result = stage.function(objective, generator, **stage.parameters)
        if result is not None:
            objective.settle(objective.space.candidate(result) if np.ndim(result) == 2 else result)
    if np.isnan(objective.ledger.best_error[0]):
        raise InputError(f"{stage.use} scored no candidate and returned no weights")
