"""The plan of a study: its prepared problems, and the runs to compute on them.

A plan is plain data, so that a stage can load it without importing numba.
"""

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

SHORTEST_TIME_LIMIT = 3600.0  # seconds, for a study that states no limit


class Run(NamedTuple):
    """One algorithm on one problem with one seed, or the search for a best known error."""

    key: bytes  # a hash of all that decides the result; the store keeps the run under it
    problem: int  # the position in `Plan.problems`
    algorithm: int | None  # the position on the `algorithm` axis; None for the search
    seed: int
    cost: float  # rough seconds


@dataclass(frozen=True)
class PreparedProblem:
    """One problem of a study, built and pickled in two files.

    One has its *task*, which is what a run needs. The other has the rest of its *case*, which is
    what scoring needs besides.
    """

    label: str
    """Its labels as text, such as "map_size=4, noise=0.1"."""
    file: Path
    """The pickled task, which is all that a worker gets."""
    digest: str
    """A hash of the task's content and source."""
    group: str
    """The group of `results.nc` that holds its arrays."""
    outputs: "Layout"
    """What a run may leave."""
    scored_arrays: "Layout"
    """The arrays that scoring a run gives besides the measures."""
    arrays: "Layout"
    """The case's own arrays."""
    costs: dict[int, float]
    """The rough seconds of a run, by the position of each algorithm that is to be computed."""
    unseeded: frozenset[int]
    """The positions of the algorithms that ignore the seed, so that one run serves all seeds."""
    search: tuple[str, float] | None
    """The digest and rough seconds of the search for the best known error, if one is to be made."""

    def load_case(self) -> "Case":
        """Unpickle the case, with its task."""
        case: Case = pickle.loads(self.file.with_suffix(".case").read_bytes())
        return replace(case, task=pickle.loads(self.file.read_bytes()))


class Tuning(NamedTuple):
    """The outcome of a study's `tune:`."""

    entries: list[dict[str, Any]]
    """The entries of the algorithms that the study is to run."""
    trials: "xr.Dataset"
    """The Dataset that becomes `Results.tuning`."""


@dataclass(frozen=True)
class Plan:
    """Everything that is needed to compute and gather a study's runs."""

    axes: dict[str, list[Any]]
    """The labels of each axis of the runs: the problems' axes, then algorithm and seed."""
    problems: list[PreparedProblem]
    kind: bytes
    """The pickled `Kind`."""
    algorithms: list[bytes]
    """Each pickled `Method`, in the order of the axis; empty for one whose runs are inherited."""
    algorithm_digests: dict[int, str]
    """The digest of each algorithm that is to be computed, by its position."""
    evaluations: int
    time_limit: float | None
    code: str
    """A digest of the source that every run goes through."""
    versions: dict[str, str]
    """The `computing_versions()` that a worker must have too."""
    attributes: dict[str, Any]
    """The attributes of `results.nc`."""
    provenance: dict[str, dict[str, Any]]
    """What the manifest says of each algorithm."""
    parent: Path | None = None
    """The folder of the results that the study extends, if it extends any."""
    trials: "xr.Dataset | None" = None
    """The Dataset of the tuning that chose the algorithms' parameters, if there was any."""

    def runs(self) -> Iterator[Run]:
        """Yield every run that is not inherited, and every search for a best known error.

        Runs that must give the same result share a key, as do the seeds of an unseeded algorithm.
        """
        for number, problem in enumerate(self.problems):
            if problem.search:
                search, cost = problem.search
                key = _run_key(digest(self.code, problem.digest, search), 0)
                yield Run(key, number, None, 0, cost)
            for index, algorithm in self.algorithm_digests.items():
                content = digest(self.code, problem.digest, algorithm, self.evaluations)
                for seed in self.axes["seed"]:
                    key = _run_key(content, 0 if index in problem.unseeded else seed)
                    yield Run(key, number, index, seed, problem.costs[index])

    def time_limit_of(self, run: Run) -> float:
        """The seconds that `run` may take: the study's `time_limit`, if it has one.

        Otherwise, and for any search, it is an hour or 100 times the run's `cost`, whichever is
        more.
        """
        stated = None if run.algorithm is None else self.time_limit
        return stated or max(SHORTEST_TIME_LIMIT, 100 * run.cost)

    def label(self, run: Run) -> str:
        """The run's labels as text, such as "map_size=4, algorithm=de, seed=0"."""
        problem = self.problems[run.problem].label
        if run.algorithm is None:
            return f"{problem}, best known error"
        return f"{problem}, algorithm={self.axes['algorithm'][run.algorithm]}, seed={run.seed}"

    @staticmethod
    def load(path: Path) -> "Plan":
        """Read a pickled plan."""
        plan: Plan = pickle.loads(path.read_bytes())
        return plan


def _run_key(content: str, seed: int) -> bytes:
    """A run's 16-byte key, from its seed and `content`, the digest of all else that decides it."""
    return hashlib.blake2b(f"{content}{seed}".encode(), digest_size=16).digest()


def format_point(values: Mapping[str, Any]) -> str:
    """Names and values as text, such as "map_size=4, noise=0.1"."""
    return ", ".join(f"{name}={value}" for name, value in values.items())


def grid_points(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Every combination of labels, each as a dict by axis, with the last axis changing fastest."""
    return [dict(zip(axes, labels, strict=True)) for labels in product(*axes.values())]
