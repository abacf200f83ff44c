"""What a run does in a study that learns maps. This file's source is part of those runs' keys."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.fingerprints import digest
from fcmlab.kinds.task import Layout, Outputs, Stacked, Task, stack_one
from fcmlab.learners.algorithm import Algorithm, resolve
from fcmlab.learners.learning import Fit, best_known, best_known_search, learn
from fcmlab.problems.checkpoints import checkpoints
from fcmlab.problems.plain_errors import plain_errors_of_many
from fcmlab.problems.problem import Problem

NUMBERS = ("evaluations", "cpu_seconds", "saturation")  # of a `Fit`, stored beside its errors
TRACES = ("trace", "trace_seconds")
REFIT = "refit_"  # starts the names of the second fit's arrays
BOUND_SLACK = 1e-6  # a search holds the bounds in float32
RTOL, ATOL = 1e-8, 1e-14  # the plain formula sums in another order
START_BUDGET = 20_000  # a run on this budget is as long as a start of the best-known search


@dataclass(frozen=True, eq=False)
class MapTask(Task):
    """Learn a map for a problem.

    A run leaves the square `weights` of the first lag, its errors and its trace; `lagged_weights`
    and `bias` if the problem has them; and `probabilities` if the learner gives them.

    Parameters
    ----------
    problem : Problem
    refit : Problem, optional
        A second problem that each run learns too. Its arrays' names start with ``refit_``.

    Examples
    --------
    >>> import fcmlab
    >>> task = MapTask(fcmlab.transition_problem([[0.0, 1.0]], [[0.5, 0.5]]))
    >>> task.outputs(100)["weights"]
    {'source': 2, 'target': 2}
    """

    problem: Problem
    refit: Problem | None = None

    @cached_property
    def digest(self) -> str:
        """A hash of the problem, its test data and any `refit`."""
        test = self.problem.test.content if self.problem.test else None
        return digest(self.problem.digest, test, self.refit and self.refit.digest)

    @property
    def group(self) -> str:
        """`maps/N`, which is shared by the problems that have N concepts."""
        return f"maps/{self.problem.n_concepts}"

    def outputs(self, evaluations: int) -> Layout:
        """The dimensions of a run's errors, traces, weights and edge probabilities, by name."""
        errors = ["train_error", "test_error"] if self.problem.test else ["train_error"]
        layout: Layout = {name: {} for name in (*errors, *NUMBERS)}
        for name in TRACES:
            layout[name] = {"checkpoint": len(checkpoints(evaluations))}
        for prefix, problem in self._problems_by_prefix().items():
            square = {"source": problem.n_concepts, "target": problem.n_concepts}
            layout[f"{prefix}weights"] = layout[f"{prefix}probabilities"] = square
            if problem.order > 1:
                layout[f"{prefix}lagged_weights"] = {"lag": problem.order, **square}
            if problem.bias:
                layout[f"{prefix}bias"] = {"target": problem.n_concepts}
        return layout

    def run(self, method: Algorithm, seed: int, evaluations: int) -> Outputs:
        """Learn the problem and then any `refit`, each on the whole budget.

        The errors, traces, evaluations and CPU time are those of the first fit alone.
        """
        fit = learn(self.problem, method, seed, evaluations)
        outputs = {name: getattr(fit, name) for name in ("train_error", *NUMBERS, *TRACES)}
        outputs |= _fit_arrays(fit)
        if self.problem.test:
            outputs["test_error"] = fit.test_error
        if self.refit:
            arrays = _fit_arrays(learn(self.refit, method, seed, evaluations))
            outputs |= {REFIT + name: array for name, array in arrays.items()}
        return outputs

    def cost(self, method: Algorithm, evaluations: int) -> float:
        """Rough seconds for learning the problem and any `refit`."""
        problems = self._problems_by_prefix().values()
        return sum(method.cost(problem, evaluations) for problem in problems)

    def faults(self, run: Outputs) -> list[str]:
        """Check a run's stored weights against their bounds, and its errors against the weights.

        Returns a message for each failed check. The errors are recomputed in plain NumPy.
        """
        return self._find_faults(stack_one(run))[0]

    def faults_of_many(self, runs: Stacked) -> list[list[str]]:
        """The `faults` of each run, found for all at once unless a subclass overrides `faults`."""
        if type(self).faults is not MapTask.faults:  # a subclass has checks of its own
            return super().faults_of_many(runs)
        return self._find_faults(runs)

    def search_plan(self) -> tuple[str, float] | None:
        """The digest and rough seconds of `search`; None for a problem without a gradient."""
        entry = best_known_search(self.problem)
        if entry is None:
            return None
        [search] = resolve(entry, Path())
        return search.digest, search.cost(self.problem, START_BUDGET * entry["starts"])

    def search(self) -> float:
        """The lowest training error that the default learner finds on an ample budget."""
        return best_known(self.problem)

    def _find_faults(self, runs: Stacked) -> list[list[str]]:
        """The `faults` of each run, with every check made on all the runs at once."""
        passed = {}  # by the message of each check, whether each run passes it
        for prefix, problem in self._problems_by_prefix().items():
            weights = feature_weights(runs, prefix)
            low, high = problem.lower - BOUND_SLACK, problem.upper + BOUND_SLACK
            inside = ((low <= weights) & (weights <= high)).all(axis=(1, 2))
            passed[f"{prefix}weights lie outside their bounds"] = inside
            same = (weights[:, : problem.n_concepts] == runs[f"{prefix}weights"]).all(axis=(1, 2))
            passed[f"{prefix}weights are not the first of the lagged weights"] = same
        errors = plain_errors_of_many(self.problem, feature_weights(runs))
        for name, expected in zip(("train_error", "test_error"), errors, strict=True):
            if name in runs:
                close = np.abs(runs[name] - expected) <= ATOL + RTOL * np.abs(expected)
                passed[f"{name} is not that of the stored weights"] = close

        faults: list[list[str]] = [[] for _ in runs["weights"]]
        for message, by_run in passed.items():
            for position in np.flatnonzero(~by_run):
                faults[position].append(message)
        return faults

    def _problems_by_prefix(self) -> dict[str, Problem]:
        """The problem and any refit, by the prefix of their arrays' names."""
        return {"": self.problem} | ({REFIT: self.refit} if self.refit else {})


def _fit_arrays(fit: Fit) -> Outputs:
    """The weights of a fit, and any probabilities, by the names that a run stores them under."""
    arrays = split_weights(fit.weights, fit.problem.order)
    return arrays if fit.probabilities is None else arrays | {"probabilities": fit.probabilities}


def split_weights(weights: Floats, order: int) -> dict[str, Floats]:
    """Split a (feature, target) matrix into the arrays that a run stores, by name.

    The key `weights` holds the first lag, as (source, target). If `order` is above 1,
    `lagged_weights` holds all lags, the first included, as (lag, source, target). If the matrix has
    a row beyond the lags, `bias` holds it, as (target,).
    """
    size = weights.shape[1]
    arrays = {"weights": weights[:size]}
    if order > 1:
        arrays["lagged_weights"] = weights[: order * size].reshape(order, size, size)
    if len(weights) > order * size:
        arrays["bias"] = weights[-1]
    return arrays


def feature_weights(run: Outputs, prefix: str = "") -> Floats:
    """Stored weights as one (feature, target) matrix; the reverse of `split_weights`.

    The stacked outputs of several runs give (run, feature, target). The arrays are those whose
    names start with `prefix`.
    """
    square = np.asarray(run[f"{prefix}weights"])
    *runs_shape, _, n_concepts = square.shape
    parts = [run.get(f"{prefix}lagged_weights", square)]
    if f"{prefix}bias" in run:
        parts.append(run[f"{prefix}bias"])
    rows = [np.asarray(part).reshape(*runs_shape, -1, n_concepts) for part in parts]
    return np.concatenate(rows, axis=-2)
