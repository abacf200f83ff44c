"""How fast the training error falls, on a scale that different problems share.

The *excess* of an error is its distance from the best known error, as a fraction of the error
without learning, which is the first baseline of the training error.
"""

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis.scores import groups
from fcmlab.kinds.figures.medians import tied
from fcmlab.kinds.figures.scores import Scores

TARGETS = np.array([float(f"{digit}e{power}") for power in range(-5, 0) for digit in (1, 2, 5)])
MOMENTS = 30  # at which the curves over CPU time are read
RUNS = ["problem", "seed"]


def trace(scores: Scores) -> xr.DataArray:
    """The training error at each checkpoint: infinite until a map is scored, or if a run failed."""
    return scores.runs["trace"].where(~scores.runs["failed"]).fillna(np.inf)


def elapsed(scores: Scores) -> xr.DataArray:
    """The CPU seconds at each checkpoint."""
    seconds = scores.runs["trace_seconds"].fillna(0).transpose(..., "checkpoint")
    return seconds.copy(data=np.maximum.accumulate(seconds.to_numpy(), axis=-1))


def untrained(scores: Scores) -> str:
    """The fact that holds the training error without learning."""
    return next(name for name, fact in scores.facts.items() if fact.baseline_of == "train_error")


def excess(scores: Scores) -> xr.DataArray:
    """The excess error of each run at each checkpoint."""
    resolution, errors = scores.measures["train_error"].resolution, trace(scores)
    best, scale = scores.runs["best_known_error"].fillna(0), scores.runs[untrained(scores)]
    scale = scale.where(scale > resolution, 1.0)  # where not learning is exact, keep the own scale
    return ((errors - best) / scale).where(~tied(errors, best, resolution), 0.0)


def excess_by_seconds(scores: Scores) -> xr.DataArray:
    """The excess error of each run at some moments of CPU time, in place of the checkpoints."""
    seconds = elapsed(scores)
    last = max(float(seconds.max()), 1e-5)
    moments = np.geomspace(max(float(seconds.min()), last / 1e5), last, MOMENTS)
    passed = xr.concat(
        [(seconds <= moment).sum("checkpoint") for moment in moments],
        pd.Index(moments, name="seconds"),
    )
    return excess(scores).drop_vars("checkpoint").isel(checkpoint=passed - 1).where(passed, np.inf)


def quartiles(errors: xr.DataArray) -> xr.Dataset:
    """The `low`, `median` and `high` quartile over all runs of each algorithm."""
    found = errors.quantile([0.25, 0.5, 0.75], RUNS, method="inverted_cdf", skipna=False)
    return found.assign_coords(quantile=["low", "median", "high"]).to_dataset("quantile")


def targets_reached(errors: xr.DataArray) -> xr.DataArray:
    """The fraction of all pairs of a run and a target that are met, at each checkpoint."""
    errors = errors.transpose(..., "checkpoint")
    lowest = np.minimum.accumulate(errors.to_numpy(), axis=-1)
    met = errors.copy(data=len(TARGETS) - np.searchsorted(TARGETS, lowest))
    return met.mean(RUNS) / len(TARGETS)


def effort(scores: Scores, targets: xr.DataArray, in_seconds: bool) -> xr.DataArray:
    """What each run spent to reach its problem's target error; infinite if it never did."""
    errors, resolution = trace(scores), scores.measures["train_error"].resolution
    met = (errors < np.inf) & ((errors <= targets) | tied(errors, targets, resolution))
    spent = elapsed(scores) if in_seconds else errors["checkpoint"]
    return spent.where(met, np.inf).min("checkpoint")


def nearest_checkpoint(scores: Scores, evaluations: int) -> int:
    """The checkpoint that stands in for a number of evaluations."""
    return int(min(scores.labels("checkpoint"), key=lambda count: abs(count - evaluations)))


def targets_table(scores: Scores) -> pd.DataFrame:
    """The fraction of targets reached near each power of ten, and at the whole budget."""
    budget = scores.labels("checkpoint")[-1]
    powers = (10**power for power in range(1, len(str(budget))))
    checkpoints = sorted({budget, *(nearest_checkpoint(scores, power) for power in powers)})
    tables = []
    for group in groups(scores):
        reached = targets_reached(excess(group).sel(checkpoint=checkpoints))
        columns = {"scope": group.name, "size": group.size, "algorithm": group.algorithms}
        failed = {"failed_runs": group.runs["failed"].sum(RUNS)}
        by_budget = {f"by_{count}": reached.sel(checkpoint=count) for count in checkpoints}
        tables.append(pd.DataFrame(columns | failed | by_budget))
    return pd.concat(tables, ignore_index=True)
