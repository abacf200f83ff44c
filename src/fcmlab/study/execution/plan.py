"""A study's grid with every problem prepared, as plain data that needs no compiler to read."""

import hashlib
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fcmlab.fingerprints import digest

if TYPE_CHECKING:
    import xarray as xr

    from fcmlab.kinds.protocol import Case
    from fcmlab.kinds.task import Layout

SHORTEST_TIME_LIMIT = 3600.0


class Run(NamedTuple):
    """A cell of the grid. With no algorithm, the search for the problem's best known error."""

    key: bytes
    problem: int
    algorithm: int | None
    seed: int
    cost: float  # rough seconds


@dataclass(frozen=True)
class PreparedProblem:
    """One point of the grid. Its task and the rest of its case are pickled in two files."""

    label: str
    file: Path
    """The task, which is all that a worker gets."""
    digest: str
    """A hash of the task's content and source."""
    group: str
    outputs: "Layout"
    """What a run may leave."""
    scored_arrays: "Layout"
    arrays: "Layout"
    """The case's own arrays."""
    costs: dict[int, float]
    """The rough seconds of a run, for each algorithm that is to be computed."""
    unseeded: frozenset[int]
    """The algorithms of which one run stands for all seeds."""
    search: tuple[str, float] | None
    """The digest and rough seconds of the search for the best known error, if one is to be made."""

    def load_case(self) -> "Case":
        case: Case = pickle.loads(self.file.with_suffix(".case").read_bytes())
        return replace(case, task=pickle.loads(self.file.read_bytes()))


class Tuning(NamedTuple):
    """What `tune:` chose."""

    entries: list[dict[str, Any]]
    """The entries of the algorithms that the study is to run."""
    trials: "xr.Dataset"
    """The Dataset that becomes `Results.tuning`."""


@dataclass(frozen=True)
class Plan:
    """All that computing and gathering a study's runs needs."""

    axes: dict[str, list[Any]]
    """The problems' axes, then algorithm and seed."""
    problems: list[PreparedProblem]
    kind: bytes
    """Pickled."""
    algorithms: list[bytes]
    """Pickled; empty for one whose runs are inherited."""
    algorithm_digests: dict[int, str]
    """By position, for the algorithms that are to be computed."""
    evaluations: int
    time_limit: float | None
    code: str
    """A digest of the source that every run goes through."""
    versions: dict[str, str]
    """What a worker must match."""
    attributes: dict[str, Any]
    """The attributes of `results.nc`."""
    provenance: dict[str, dict[str, Any]]
    """What the manifest says of each algorithm."""
    parent: Path | None = None
    """The results from which the runs of the other algorithms are inherited."""
    trials: "xr.Dataset | None" = None
    """The Dataset of the tuning that chose the algorithms' parameters, if there was any."""

    def runs(self) -> Iterator[Run]:
        """Every run that is not inherited. Runs of equal content have the same key."""
        for number, problem in enumerate(self.problems):
            if problem.search:
                search, cost = problem.search
                yield Run(_key(digest(self.code, problem.digest, search), 0), number, None, 0, cost)
            for index, algorithm in self.algorithm_digests.items():
                stem = digest(self.code, problem.digest, algorithm, self.evaluations)
                for seed in self.axes["seed"]:
                    key = _key(stem, 0 if index in problem.unseeded else seed)
                    yield Run(key, number, index, seed, problem.costs[index])

    def limit(self, run: Run) -> float:
        """The seconds that `run` may take. The study's own limit is for its own algorithms."""
        stated = None if run.algorithm is None else self.time_limit
        return stated or max(SHORTEST_TIME_LIMIT, 100 * run.cost)

    def label(self, run: Run) -> str:
        """The run's place in the grid, in words."""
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


def in_words(values: Mapping[str, Any]) -> str:
    """Such as "map_size=4, noise=0.1"."""
    return ", ".join(f"{name}={value}" for name, value in values.items())


def points_of(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Every combination of labels, with the last axis changing fastest."""
    return [dict(zip(axes, labels, strict=True)) for labels in product(*axes.values())]
