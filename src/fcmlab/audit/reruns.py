"""Whether running the study again, without the store, gives the same bits."""

import random
from pathlib import Path

import numpy as np

from fcmlab.audit.findings import SHOWN, Findings
from fcmlab.audit.scores import ABSOLUTE, RELATIVE
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.plan import Plan, Run
from fcmlab.study.execution.running import compute
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import TIMINGS, Results

EXACT_ARRAYS = {"weights", "refit_weights", "trace"}
EXACT = EXACT_ARRAYS | {"train_error", "test_error", "evaluations", "saturation"}


class Stored:
    """The stored results, looked up by the runs of a plan that may hold only some algorithms."""

    def __init__(self, plan: Plan, results: Results) -> None:
        runs, depth = results.runs, len(results.problem_axes)
        self.flat = {
            name: array.data.reshape(-1, *array.shape[depth:]) for name, array in runs.items()
        }
        names = runs["algorithm"].data.tolist()
        self.columns = [names.index(name) for name in plan.axes["algorithm"]]
        self.seeds = {seed: index for index, seed in enumerate(plan.axes["seed"])}
        self.maps = {
            number: {name: array.data[row] for name, array in group.load().items()}
            for group in results.groups.values()
            for row, number in enumerate(group["problem"].data.tolist())
        }

    def get(self, run: Run, name: str) -> np.ndarray:
        assert run.algorithm is not None
        source = self.flat[name][run.problem] if name in self.flat else self.maps[run.problem][name]
        return np.asarray(source[self.columns[run.algorithm], self.seeds[run.seed]])

    def differences(self, run: Run, record: Record) -> list[str]:
        if run.algorithm is None:
            errors = self.flat["train_error"][run.problem].ravel()
            best = np.fmin.reduce(errors, initial=record.numbers["best_known_error"])
            stored = self.flat["best_known_error"][run.problem]
            return [] if np.array_equal(best, stored, equal_nan=True) else ["best_known_error"]
        return [
            name
            for name, value in (record.arrays | record.numbers).items()
            if name not in TIMINGS
            and not (
                np.array_equal(self.get(run, name), value, equal_nan=True)
                if name in EXACT
                else np.allclose(self.get(run, name), value, RELATIVE, ABSOLUTE, equal_nan=True)
            )
        ]


def rerun(
    plan: Plan,
    results: Results,
    sample: int | None,
    exempt: set[int],
    platforms: list[str],
    cores: int,
    scratch: Path,
    findings: Findings,
) -> None:
    """Rerun `sample` runs, or all.

    The `exempt` algorithms are not portable: their bits must match only if `platforms` is just
    this one.
    """
    stored = Stored(plan, results)
    everything = list(plan.runs())
    chosen = [
        run for run in everything if run.algorithm is not None and stored.get(run, "failure") == ""
    ]
    if sample is not None:
        chosen = random.sample(chosen, min(sample, len(chosen)))
    problems = {run.problem for run in (everything if sample is None else chosen)}
    searches = [run for run in everything if run.algorithm is None and run.problem in problems]
    by_key: dict[bytes, list[Run]] = {}
    for run in chosen + searches:
        by_key.setdefault(run.key, []).append(run)

    wrong: list[str] = []
    excused: list[Run] = []

    def compare(key: bytes, packed: bytes) -> None:
        record = Record.unpack(packed)
        for run in by_key[key]:
            if not (names := stored.differences(run, record)):
                continue
            if run.algorithm in exempt and platforms != [record.platform]:
                excused.append(run)
            else:
                wrong.append(f"{plan.label(run)}: a rerun gives other {', '.join(names)}")

    distinct = [runs[0] for runs in by_key.values()]
    tally = compute(plan, distinct, Profile(), cores, scratch, compare)
    for key, failure in tally.failures.items():
        wrong += [
            f"{plan.label(run)}: the rerun failed: {failure}" for run in by_key[bytes.fromhex(key)]
        ]
    findings.mismatches += sorted(wrong)[:SHOWN]
    if len(wrong) > SHOWN:
        findings.mismatches.append(f"{len(wrong) - SHOWN:,} more reruns differ")

    total = results.runs["failure"].size
    findings.coverage.append(
        f"{len(chosen):,} of {total:,} runs and {len(searches):,} best known errors, "
        "rerun without the store and compared bit for bit"
    )
    if excused:
        findings.coverage.append(
            f"{len(excused):,} of those differ, as they may: their learners use outside libraries, "
            "and this platform is not the study's"
        )
