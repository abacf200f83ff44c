"""The part of `verify` that computes runs again and compares them with the stored ones."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fcmlab.audit.findings import Findings
from fcmlab.study.execution.cluster.pool import WorkerPool
from fcmlab.study.execution.plan import Plan, Run
from fcmlab.study.execution.running import compute_on
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import Results


@dataclass(frozen=True)
class Rerunner:
    """Reruns runs on this machine's cores, and reports those that differ."""

    sample: int | None
    """How many runs to draw; None for all."""
    cores: int
    pool: WorkerPool
    scratch: Path
    findings: Findings

    def draw(self, runs: Sequence[Run]) -> list[Run]:
        """`sample` of the runs, drawn without a fixed seed; all if it is None or they are fewer."""
        if self.sample is None:
            return list(runs)
        return random.sample(runs, min(self.sample, len(runs)))

    def check(
        self,
        plan: Plan,
        runs: Sequence[Run],
        differences: Callable[[Run, Record], list[str]],
        platforms: dict[int, list[str]],
    ) -> None:
        """Compute the runs again, and add a mismatch to `findings` for each that differs or fails.

        `differences` names the outputs in which a rerun differs from what is stored. `platforms`
        has the platforms that computed each algorithm whose results may depend on the platform, by
        the algorithm's position in the plan. Such an algorithm may differ, unless its list holds
        just the platform of the rerun.
        """
        by_key = defaultdict(list)
        for run in runs:
            by_key[run.key].append(run)
        wrong, excused = [], []

        def compare(key: bytes, packed: bytes) -> None:
            """Add each run with this key that differs from the rerun to `wrong` or `excused`."""
            record = Record.unpack(packed)
            for run in by_key[key]:
                if not (names := differences(run, record)):
                    continue
                if run.algorithm in platforms and platforms[run.algorithm] != [record.platform]:
                    excused.append(run)
                else:
                    wrong.append(f"{plan.label(run)}: a rerun gives other {', '.join(names)}")

        distinct = [same[0] for same in by_key.values()]
        tally = compute_on(self.pool, plan, distinct, compare)
        for key, failure in tally.failures.items():
            for run in by_key[bytes.fromhex(key)]:
                wrong.append(f"{plan.label(run)}: the rerun failed: {failure}")
        self.findings.add_mismatches(sorted(wrong))
        if excused:
            self.findings.coverage.append(
                f"{len(excused):,} of those differ, as they may: their learners use outside "
                "libraries, and this platform is not the one that computed them"
            )


def rerun(
    plan: Plan,
    results: Results,
    platforms: dict[int, list[str]],
    with_searches: bool,
    rerunner: Rerunner,
) -> None:
    """Rerun a sample of the plan's finished runs, and add any differences to the findings.

    `with_searches` also repeats the searches for the best known errors of those runs' problems.
    `platforms` is as in `Rerunner.check`.
    """
    stored = _StoredRuns(plan, results)
    everything = [run for run in plan.runs() if not stored.failed(run)]
    chosen = rerunner.draw([run for run in everything if run.algorithm is not None])
    problems = {run.problem for run in (everything if rerunner.sample is None else chosen)}
    searches = [
        run
        for run in everything
        if with_searches and run.algorithm is None and run.problem in problems
    ]
    rerunner.findings.coverage.append(
        f"{len(chosen):,} of {results.runs['failure'].size:,} runs and {len(searches):,} best "
        "known errors, rerun without the store and compared bit for bit"
    )
    rerunner.check(plan, chosen + searches, stored.differences, platforms)


class _StoredRuns:
    """The stored results, looked up by the runs of a plan that may hold only some algorithms."""

    def __init__(self, plan: Plan, results: Results) -> None:
        self.plan, self.results = plan, results
        self.failures = results.by_problem("failure")
        names = results.runs["algorithm"].data.tolist()
        self.columns = [names.index(name) for name in plan.axes["algorithm"]]
        self.seeds = {seed: index for index, seed in enumerate(plan.axes["seed"])}

    def failed(self, run: Run) -> bool:
        """Whether the stored results record a failure for this run."""
        results, name = self.results, "best_known_failure"
        if run.algorithm is None:
            return name in results.runs and bool(results.by_problem(name)[run.problem])
        return bool(self.failures[run.problem, *self._cell(run)])

    def differences(self, run: Run, record: Record) -> list[str]:
        """The names of the outputs in which a rerun's record differs from the stored run.

        Times and other machine-dependent outputs are ignored. A run without an algorithm is the
        search for a problem's best known error.
        """
        results = self.results
        if run.algorithm is None:
            errors = results.by_problem("train_error")[run.problem].ravel()
            best = np.fmin.reduce(errors, initial=record.numbers["best_known_error"])
            stored = results.by_problem("best_known_error")[run.problem]
            return [] if np.array_equal(best, stored, equal_nan=True) else ["best_known_error"]
        arrays, fresh = results.arrays_of(run.problem).variables, record.arrays | record.numbers
        different = []
        for name, dimensions in self.plan.problems[run.problem].outputs.items():
            if name in results.runs:
                stored = results.by_problem(name)[run.problem][self._cell(run)]
            elif name in arrays:
                stored = arrays[name][*self._cell(run), *map(slice, dimensions.values())].to_numpy()
            else:
                stored = np.nan
            value = fresh.get(name, np.nan)
            same = (stored == value) | (np.isnan(stored) & np.isnan(value))
            if name not in results.machine_dependent and not np.all(same):
                different.append(name)
        return different

    def _cell(self, run: Run) -> tuple[int, int]:
        """A run's positions on the stored results' `algorithm` and `seed` axes."""
        assert run.algorithm is not None
        return self.columns[run.algorithm], self.seeds[run.seed]
