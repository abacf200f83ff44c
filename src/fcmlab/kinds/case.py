"""One point of a study's grid: a problem, and what its kind knows and measures besides."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from fcmlab.fingerprints import digest, source_digest
from fcmlab.kernels.jit.compiling import Matrix, Vector
from fcmlab.problems.problem import Problem

SQUARE = ("source", "target")


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    problem: Problem
    facts: dict[str, float]
    arrays: dict[str, tuple[tuple[str, ...], NDArray[Any]]]
    """By name, with their dimensions."""
    hidden: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Whatever else `measure` reads. It is never stored."""
    refit: Problem | None = None
    """A second problem that every run also learns, for `measure` alone."""
    notes: tuple[str, ...] = ()

    def measure(self, weights: Matrix, refit_weights: Matrix | None = None) -> dict[str, float]:
        raise NotImplementedError

    def curves(self, refit_weights: Matrix) -> dict[str, Vector]:
        """What a run keeps of its second fit besides the weights, each over `edges.SHARES`."""
        return {}

    @cached_property
    def digest(self) -> str:
        test = self.problem.test and vars(self.problem.test)
        problems = self.problem.digest, test or None, self.refit and self.refit.digest
        return digest(problems, self.arrays, self.hidden, source_digest(type(self).__module__))


def baselines(problem: Problem) -> dict[str, float]:
    """The errors of predicting the mean training target, and of predicting no change."""
    assert problem.train is not None
    mean, facts = problem.train.targets.mean(axis=0), {}
    for name, part in (("train", problem.train), ("test", problem.test)):
        assert part is not None
        facts[f"mean_{name}_error"] = problem.loss_of(part.targets - mean)
        facts[f"persistence_{name}_error"] = problem.loss_of(part.targets - part.inputs)
    return facts
