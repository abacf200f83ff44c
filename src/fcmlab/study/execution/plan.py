"""A study's grid with every problem prepared, as plain data that needs no compiler to read."""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from fcmlab.fingerprints import digest

LEAST_TIME_LIMIT = 3600.0


class Run(NamedTuple):
    """A cell of the grid. With no algorithm, the search for the problem's best known error."""

    key: bytes
    problem: int
    algorithm: int | None
    seed: int
    cost: float  # rough seconds


@dataclass(frozen=True)
class Prepared:
    """A problem whose pickled case lies in `file`."""

    label: str
    file: Path
    digest: str
    concepts: tuple[str, ...]
    facts: dict[str, float]
    arrays: dict[str, tuple[tuple[str, ...], NDArray[Any]]]
    refit_arrays: tuple[str, ...]  # the names of those that a second fit adds to a run's record
    costs: list[float]  # of a run of each algorithm
    best_known_cost: float


@dataclass(frozen=True)
class Plan:
    axes: dict[str, list[Any]]  # the problems' axes, then algorithm and seed
    problems: list[Prepared]
    algorithms: list[bytes]  # pickled
    algorithm_digests: list[str]
    best_known_digest: str
    evaluations: int
    numbers: list[str]  # the names of those in a run's record
    time_limit: float | None
    code: str  # digest of the source that every run goes through
    versions: dict[str, str]  # what a worker must match
    attributes: dict[str, Any]  # of results.nc

    def runs(self) -> Iterator[Run]:
        for number, problem in enumerate(self.problems):
            stem = digest(self.code, problem.digest, self.best_known_digest)
            yield Run(_key(stem, 0), number, None, 0, problem.best_known_cost)
            for index, algorithm in enumerate(self.algorithm_digests):
                stem = digest(self.code, problem.digest, algorithm, self.evaluations)
                for seed in self.axes["seed"]:
                    yield Run(_key(stem, seed), number, index, seed, problem.costs[index])

    def limit(self, run: Run) -> float:
        """The seconds that `run` may take. The study's own limit is for its own algorithms."""
        stated = None if run.algorithm is None else self.time_limit
        return stated or max(LEAST_TIME_LIMIT, 100 * run.cost)

    def label(self, run: Run) -> str:
        problem = self.problems[run.problem].label
        if run.algorithm is None:
            return f"{problem}, best known error"
        return f"{problem}, algorithm={self.axes['algorithm'][run.algorithm]}, seed={run.seed}"

    @staticmethod
    def load(path: Path) -> "Plan":
        plan: Plan = pickle.loads(path.read_bytes())
        return plan


def _key(stem: str, seed: int) -> bytes:
    return hashlib.blake2b(f"{stem}{seed}".encode(), digest_size=16).digest()


def points_of(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Every combination of labels, with the last axis changing fastest."""
    return [dict(zip(axes, labels, strict=True)) for labels in product(*axes.values())]
