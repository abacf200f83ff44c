"""Gathering a study's runs: from their records to the scored, labelled arrays of `results.nc`."""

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
from fcmlab.study.provenance.environment import cpu_model
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import Results, open_results
from fcmlab.study.storage.results.describing import add_descriptions, with_gaps

COUNTS = ("evaluations", "concept_count")  # stored as integers, unless a failure left a NaN


def gather(
    plan: Plan, records: Iterable[tuple[bytes, bytes]], failures: Mapping[str, str], cores: int = 1
) -> tuple[Results, set[str]]:
    """Collect and score a plan's runs. Returns the results, and the platforms that computed them.

    `records` has each run's key with its packed record; a run without one is NaN. `failures` says
    why runs failed, by their keys in hexadecimal. Large arrays stay on the disk, and scoring uses
    up to `cores` threads.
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
        self.best_known = np.full(problems, np.nan)
        self.search_failure = np.full(problems, "", object)
        self.origin = np.full(algorithms, "", object)  # the study that the runs are inherited from
        self.machine = np.full(self.grid.shape, "", object)
        self.platforms: set[str] = set()

    def inherit(self, parent: Results) -> None:
        """Copy the runs of the extended study into the grid, as its first algorithms."""
        count = parent.runs.sizes["algorithm"]
        self.failure[:, :count] = parent.by_problem("failure")
        self.origin[:count] = [name or parent.name for name in parent.runs["origin"].data]
        timed = parent.runs["machine"].broadcast_like(parent.runs["failure"])
        timed = timed.where(parent.runs["origin"] != "", timed + f" in {parent.name}")
        self.machine[:, :count] = timed.data.reshape(self.machine[:, :count].shape)
        if "best_known_error" in parent.runs:
            self.best_known[:] = parent.by_problem("best_known_error")
        for number, problem in enumerate(self.plan.problems):
            for batch in parent.finished_runs(number, problem.outputs):
                for (algorithm, seed), run in zip(batch.cells, unstack(batch.outputs), strict=True):
                    left = {name: value for name, value in run.items() if not np.isnan(value).all()}
                    self.grid.put((number, algorithm, seed), left)
                    self.finished[number, algorithm, seed] = True

    def collect(self, records: Iterable[tuple[bytes, bytes]], failures: Mapping[str, str]) -> None:
        """Store each record and each failure's message, given as for `gather`, in its runs' cells.

        A record of a search sets its problem's best known error.
        """
        seeds = {seed: index for index, seed in enumerate(self.plan.axes["seed"])}
        cells = defaultdict(list)  # by key; runs of equal content share one
        searches = defaultdict(list)  # by key, the problems whose best known error it gives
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
            cpu = sys.intern(cpu_model(record.platform))
            for problem in searches.get(key, ()):
                self.best_known[problem] = record.numbers["best_known_error"]
            for cell in cells.get(key, ()):
                self.grid.put(cell, record.numbers | record.arrays)
                self.finished[cell] = True
                self.machine[cell] = cpu

    def score(self) -> None:
        """Store each problem's facts and arrays, and the kind's measures of its finished runs.

        Only one problem is in memory at a time.
        """
        for number, problem in enumerate(self.plan.problems):
            case = problem.load_case()
            self.grid.put_case(number, case)
            for batch in self.grid.finished_runs(number, self.finished[number]):
                scores = self.kind.score_many(case, batch.outputs)
                for (algorithm, seed), measures in zip(batch.cells, scores, strict=True):
                    self.grid.put((number, algorithm, seed), measures)

    def _cpu_of_each_run(self) -> NDArray[Any]:
        """The CPU model that timed each run, as (problem, algorithm, seed).

        An unfinished run gets the model of a finished one, of its own algorithm if there is any, so
        as not to count as another machine.
        """
        first = next(iter(self.machine[self.finished]), "")
        by_algorithm = zip(self.machine.swapaxes(0, 1), self.finished.swapaxes(0, 1), strict=True)
        firsts = [next(iter(machines[finished]), first) for machines, finished in by_algorithm]
        return np.where(self.finished, self.machine, np.array(firsts, object)[:, None])

    def results(self) -> Results:
        """The labelled `Results`, with each run's failure message, origin, machine and gap."""
        runs = self.grid.labelled_root()

        def over_problems(values: NDArray[Any], *more: str) -> xr.Variable:
            """Label `values`, whose first axis is the problems. `more` names its other axes."""
            problems = runs["problem"]
            shape = (*problems.shape, *values.shape[1:])
            return xr.Variable((*problems.dims, *more), values.reshape(shape))

        runs["failure"] = over_problems(self.failure, "algorithm", "seed")
        runs["origin"] = "algorithm", self.origin
        machine = self._cpu_of_each_run()
        if (machine == machine[:1, :, :1]).all():
            runs["machine"] = "algorithm", machine[0, :, 0]
        else:
            runs["machine"] = over_problems(machine, "algorithm", "seed")
        if "train_error" in runs:
            runs["best_known_error"] = over_problems(self.best_known)
            runs = with_gaps(runs)
        if (self.search_failure != "").any():
            runs["best_known_failure"] = over_problems(self.search_failure)
        for name in COUNTS:
            if name in runs and runs[name].notnull().all():
                runs[name] = runs[name].astype(np.int64)
        if "trace_seconds" in runs:
            runs["trace_seconds"] = runs["trace_seconds"].astype(np.float32)
        add_descriptions(runs, self.kind)
        return Results(runs, self.grid.labelled_groups(self.finished), self.plan.trials)
