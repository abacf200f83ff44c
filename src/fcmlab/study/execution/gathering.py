"""From the records of runs to the labelled arrays of `results.nc`: collect, then score."""

import pickle
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.task import unstack
from fcmlab.study.execution.grid import Grid
from fcmlab.study.execution.plan import Plan
from fcmlab.study.execution.thread_limit import thread_limit
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import Results, open_results
from fcmlab.study.storage.results.describing import describe, with_gaps

COUNTS = ("evaluations", "concept_count")  # stored as integers, unless a failure left a NaN


def gather(
    plan: Plan, records: Iterable[tuple[bytes, bytes]], failures: Mapping[str, str], cores: int = 1
) -> tuple[Results, set[str]]:
    """The results, NaN wherever a run has no record, and the platforms that computed them.

    `failures` says why runs failed, by their keys in hexadecimal. Large arrays stay on the disk.
    """
    gathering = _Gathering(plan)
    if plan.parent:
        gathering.inherit(open_results(plan.parent))
    gathering.collect(records, failures)
    with thread_limit(cores):
        gathering.score()
    return gathering.results(), gathering.platforms


class _Gathering:
    """A study's results while they are being collected and scored."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.kind: Kind = pickle.loads(plan.kind)
        self.grid = Grid(plan, self.kind)
        problems, algorithms, _ = self.grid.shape
        self.finished = np.zeros(self.grid.shape, bool)
        self.failure = np.full(self.grid.shape, "", object)
        self.searched = np.full(problems, np.nan)
        self.search_failure = np.full(problems, "", object)
        self.origin = np.full(algorithms, "", object)
        self.machine = np.full(self.grid.shape, "", object)
        self.platforms: set[str] = set()

    def inherit(self, parent: Results) -> None:
        """Take the runs of the study that this one extends. Its algorithms come first."""
        count = parent.runs.sizes["algorithm"]
        self.failure[:, :count] = parent.by_problem("failure")
        self.origin[:count] = [name or parent.name for name in parent.runs["origin"].data]
        timed = parent.runs["machine"].broadcast_like(parent.runs["failure"])
        timed = timed.where(parent.runs["origin"] != "", timed + f" in {parent.name}")
        self.machine[:, :count] = timed.data.reshape(self.machine[:, :count].shape)
        if "best_known_error" in parent.runs:
            self.searched[:] = parent.by_problem("best_known_error")
        for number, problem in enumerate(self.plan.problems):
            for batch in parent.finished_runs(number, problem.outputs):
                for (algorithm, seed), run in zip(batch.cells, unstack(batch.outputs), strict=True):
                    left = {name: value for name, value in run.items() if not np.isnan(value).all()}
                    self.grid.put((number, algorithm, seed), left)
                    self.finished[number, algorithm, seed] = True

    def collect(self, records: Iterable[tuple[bytes, bytes]], failures: Mapping[str, str]) -> None:
        """Put each record, and each failure, in every cell that has its key."""
        seeds = {seed: index for index, seed in enumerate(self.plan.axes["seed"])}
        cells, searches = defaultdict(list), defaultdict(list)
        for run in self.plan.runs():
            if run.algorithm is None:
                searches[run.key].append(run.problem)
            else:
                cells[run.key].append((run.problem, run.algorithm, seeds[run.seed]))
        for name, text in failures.items():
            self.search_failure[searches[bytes.fromhex(name)]] = text
            for cell in cells[bytes.fromhex(name)]:
                self.failure[cell] = text
        for key, packed in records:
            record = Record.unpack(packed)
            self.platforms.add(record.platform)
            cpu = sys.intern(record.platform.partition(" #")[0])
            for problem in searches.get(key, ()):
                self.searched[problem] = record.numbers["best_known_error"]
            for cell in cells.get(key, ()):
                self.grid.put(cell, record.numbers | record.arrays)
                self.finished[cell], self.machine[cell] = True, cpu

    def score(self) -> None:
        """Compute the kind's measures of every finished run, with one case in memory at a time."""
        for number, problem in enumerate(self.plan.problems):
            case = problem.load_case()
            self.grid.put_case(number, case)
            for batch in self.grid.finished_runs(number, self.finished[number]):
                scores = self.kind.score_many(case, batch.outputs)
                for (algorithm, seed), measures in zip(batch.cells, scores, strict=True):
                    self.grid.put((number, algorithm, seed), measures)

    def _machines(self) -> NDArray[Any]:
        """Where each run was timed. A failed one has no time, so it adds no machine."""
        return np.where(self.finished, self.machine, next(iter(self.machine[self.finished]), ""))

    def results(self) -> Results:
        """Label all that was gathered, and add the failures, origins and gaps."""
        runs = self.grid.labelled_root()

        def over_problems(values: NDArray[Any], *more: str) -> xr.Variable:
            problems = runs["problem"]
            shape = (*problems.shape, *values.shape[1:])
            return xr.Variable((*problems.dims, *more), values.reshape(shape))

        runs["failure"] = over_problems(self.failure, "algorithm", "seed")
        runs["origin"] = "algorithm", self.origin
        machine = self._machines()
        if (machine == machine[:1, :, :1]).all():
            runs["machine"] = "algorithm", machine[0, :, 0]
        else:
            runs["machine"] = over_problems(machine, "algorithm", "seed")
        if "train_error" in runs:
            runs["best_known_error"] = over_problems(self.searched)
            runs = with_gaps(runs)
        if (self.search_failure != "").any():
            runs["best_known_failure"] = over_problems(self.search_failure)
        for name in COUNTS:
            if name in runs and runs[name].notnull().all():
                runs[name] = runs[name].astype(np.int64)
        if "trace_seconds" in runs:
            runs["trace_seconds"] = runs["trace_seconds"].astype(np.float32)
        describe(runs, self.kind)
        return Results(runs, self.grid.labelled_groups(self.finished), self.plan.trials)
