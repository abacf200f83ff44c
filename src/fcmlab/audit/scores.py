"""Checking that stored measures follow from the runs' outputs, and stored facts from the data."""

import pickle

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.audit.findings import Findings
from fcmlab.kinds.protocol import Case, Kind
from fcmlab.kinds.task import Layout, Stacked
from fcmlab.study.execution.plan import Plan
from fcmlab.study.storage.results import Results
from fcmlab.study.storage.results.describing import with_gaps

RTOL, ATOL = 1e-8, 1e-14  # NumPy's last bits depend on the CPU


def agree(stored: ArrayLike, expected: ArrayLike) -> bool:
    """Whether two numbers or arrays are equal but for rounding. NaN equals NaN; text is exact."""
    if np.asarray(expected).dtype.kind in "OU":
        return bool(np.array_equal(stored, expected))
    return bool(np.allclose(stored, expected, RTOL, ATOL, equal_nan=True))


def rescore(plan: Plan, results: Results, findings: Findings) -> None:
    """Recompute each finished run's measures from its stored outputs, without running a learner.

    Each run is also checked by its task's `faults`, and each problem's facts and each run's `gap`
    are recomputed. Every fault or difference is added to `findings`.
    """
    kind: Kind = pickle.loads(plan.kind)
    runs = results.runs
    measures = {
        name: {axis: runs.sizes[axis] for axis in measure.axes}
        for name, measure in kind.measures().items()
        if name in runs
    }
    algorithms, seeds = runs["algorithm"].data, runs["seed"].data
    wrong = []
    for number, problem in enumerate(plan.problems):
        case = problem.load_case()
        wrong += [f"{problem.label}: {fault}" for fault in _case_faults(case, number, results)]
        layout = measures | problem.scored_arrays | problem.outputs
        for batch in results.finished_runs(number, layout):
            found = _run_faults(kind, case, batch.outputs, problem.outputs)
            for (algorithm, seed), faults in zip(batch.cells, found, strict=True):
                for fault in faults:
                    run = f"algorithm={algorithms[algorithm]}, seed={seeds[seed]}"
                    wrong.append(f"{problem.label}, {run}: {fault}")
    findings.add_mismatches(wrong)

    if "best_known_error" in runs:
        derived = with_gaps(runs)
        for name in ("best_known_error", "gap"):
            if not agree(runs[name], derived[name].transpose(*runs[name].dims)):
                findings.mismatches.append(f"{name} does not follow from the errors")
    failed = int((runs["failure"] != "").sum())
    findings.coverage.append(f"all {runs['failure'].size - failed:,} stored runs, rescored")
    if failed:
        findings.coverage.append(f"nothing of {failed:,} runs that are recorded as failed")


def _run_faults(kind: Kind, case: Case, stored: Stacked, outputs: Layout) -> list[list[str]]:
    """For each stored run, its task's `faults`, and a message for each measure that is wrong.

    `outputs` names the arrays in `stored` that the learner produced. All the others are recomputed
    from those and compared.
    """
    runs = {name: stored[name] for name in outputs}
    scores = kind.score_many(case, runs)
    faults = [list(own) for own in case.task.faults_of_many(runs)]
    for name, values in stored.items():
        if name in outputs:
            continue
        expected = np.empty(values.shape)
        for position, measures in enumerate(scores):
            expected[position] = measures.get(name, np.nan)
        close = np.isclose(values, expected, RTOL, ATOL, equal_nan=True)
        for position in np.flatnonzero(~close.reshape(len(values), -1).all(axis=1)).tolist():
            faults[position].append(f"{name} does not follow from what the run left")
    return faults


def _case_faults(case: Case, number: int, results: Results) -> list[str]:
    """A message for each stored fact or array of problem `number` that differs from `case`.

    `case` is the problem as rebuilt from the data. Arrays of text are skipped, and so is whatever
    is not stored, since older results lack some facts and arrays.
    """
    stored = results.arrays_of(number)
    wrong = [
        name
        for name, value in case.facts.items()
        if name in results.runs and not agree(results.by_problem(name)[number], value)
    ]
    for name, (_, array) in case.arrays.items():
        is_text = np.asarray(array).dtype.kind in "OU"  # a later release may word names otherwise
        unpadded = tuple(map(slice, np.shape(array)))
        if name in stored and not is_text and not agree(stored[name].variable[unpadded], array):
            wrong.append(name)
    return [f"{name} differs from what the data give" for name in wrong]
