"""Whether the stored errors belong to the stored maps, and the stored facts to the data."""

import pickle
from collections import defaultdict

import numpy as np
import xarray as xr

from fcmlab.audit.findings import Findings
from fcmlab.dtypes import Floats
from fcmlab.study.execution.plan import Plan
from fcmlab.study.storage.gathering import with_gaps
from fcmlab.study.storage.results import Results

RELATIVE, ABSOLUTE = 1e-8, 1e-14  # the plain formula sums in another order


def apart(stored: xr.DataArray, expected: Floats) -> xr.DataArray:
    close = np.isclose(stored.data, expected.reshape(stored.shape), RELATIVE, ABSOLUTE, True)
    return stored.copy(data=~close)


def rescore(plan: Plan, results: Results, measures: bool, findings: Findings) -> None:
    """Score every map by the plain float64 formula, and if asked by the kind's measures too."""
    runs = results.runs
    finished = (runs["failure"].data == "").reshape(-1, *runs["failure"].shape[-2:])
    scores: dict[str, Floats] = defaultdict(lambda: np.full(finished.shape, np.nan))
    for number, prepared in enumerate(plan.problems):
        case = pickle.loads(prepared.file.read_bytes())
        maps = results.groups[len(prepared.concepts)].load().sel(problem=number)
        weights = maps["weights"].data
        refits = maps["refit_weights"].data if prepared.refit_arrays else None
        for algorithm, seed in np.argwhere(finished[number]):
            matrix = weights[algorithm, seed]
            found = dict(
                zip(("train_error", "test_error"), case.problem.plain_errors(matrix), strict=True)
            )
            if measures:
                found |= case.measure(matrix, None if refits is None else refits[algorithm, seed])
            for name, value in found.items():
                scores[name][number, algorithm, seed] = value
        slack = 1e-6  # the search holds the bounds in float32
        outside = (weights < case.problem.lower - slack) | (weights > case.problem.upper + slack)
        wrong = maps["weights"].copy(data=outside).any(["source", "target"])
        findings.name(wrong, "weights lie outside their bounds", prepared.label)
        for name, (_, array) in prepared.arrays.items():
            stored = maps[name][tuple(map(slice, array.shape))]
            if apart(stored, array).any():
                findings.mismatches.append(
                    f"{prepared.label}: {name} differ from what the data give"
                )

    for name in plan.numbers:
        if name in scores:
            findings.name(
                apart(runs[name], scores[name]), f"{name} is not that of the stored weights"
            )
    for name in plan.problems[0].facts:
        facts = np.array([prepared.facts[name] for prepared in plan.problems])
        findings.name(apart(runs[name], facts), f"{name} differs from what the data give")
    derived = with_gaps(runs)
    for name in ("best_known_error", "gap"):
        findings.name(
            apart(runs[name], derived[name].data), f"{name} does not follow from the errors"
        )
    also = " and by the study's measures" if measures else ""
    findings.coverage.append(f"all {finished.sum():,} stored maps, rescored in plain float64{also}")
    if failed := np.count_nonzero(~finished):
        findings.coverage.append(f"nothing of {failed:,} runs that are recorded as failed")
