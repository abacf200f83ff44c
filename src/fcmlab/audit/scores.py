"""Whether the stored measures belong to the stored runs, and the stored facts to the data."""

import pickle

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.audit.findings import Findings
from fcmlab.kinds.protocol import Case, Kind
from fcmlab.study.execution.plan import Plan
from fcmlab.study.storage.results import Results
from fcmlab.study.storage.results.describing import with_gaps

RTOL, ATOL = 1e-8, 1e-14  # NumPy's last bits depend on the CPU


def agree(stored: ArrayLike, expected: ArrayLike) -> bool:
    """Whether two numbers or arrays are equal but for rounding. NaN equals NaN."""
    if np.asarray(expected).dtype.kind in "OU":
        return bool(np.array_equal(stored, expected))
    return bool(np.allclose(stored, expected, RTOL, ATOL, equal_nan=True))


def rescore(plan: Plan, results: Results, findings: Findings) -> None:
    """Check every finished run by its task's own test, and compute its measures again."""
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
        for (algorithm, seed), stored in results.finished_runs(number, layout):
            run = {name: stored[name] for name in problem.outputs}
            scores = kind.score(case, run)
            faults = case.task.faults(run) + [
                f"{name} does not follow from what the run left"
                for name in layout
                if name not in run and not agree(stored[name], scores.get(name, np.nan))
            ]
            label = f"{problem.label}, algorithm={algorithms[algorithm]}, seed={seeds[seed]}"
            wrong += [f"{label}: {fault}" for fault in faults]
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


def _case_faults(case: Case, number: int, results: Results) -> list[str]:
    """Stored facts and arrays that differ from the case's. Older results may lack some."""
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
