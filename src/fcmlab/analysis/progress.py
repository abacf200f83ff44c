"""How fast the training error falls, on a scale that different problems share.

The *excess* of an error is its distance above the best known error, as a fraction of the error
without learning. A *checkpoint* is a count of evaluations at which each run's best error so far was
recorded. The *targets* are fixed excess errors, from 0.5 down to 1e-5.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis.scores import problem_groups
from fcmlab.kinds.figures.medians import tied
from fcmlab.kinds.figures.scores import Scores

TARGETS = np.array([float(f"{digit}e{power}") for power in range(-5, 0) for digit in (1, 2, 5)])
TIME_POINTS = 30  # at which the curves over CPU time are sampled
RUN_DIMS = ["problem", "seed"]  # over which the runs of one algorithm are pooled


def trace(scores: Scores) -> xr.DataArray:
    """Each run's lowest training error so far, at each checkpoint.

    The error is infinite until the run has scored a map, and throughout if the run failed.
    """
    return scores.runs["trace"].where(~scores.runs["failed"]).fillna(np.inf)


def elapsed_seconds(scores: Scores) -> xr.DataArray:
    """The CPU seconds that each run had used at each checkpoint."""
    seconds = scores.runs["trace_seconds"].fillna(0).transpose(..., "checkpoint")
    return seconds.copy(data=np.maximum.accumulate(seconds.to_numpy(), axis=-1))


def baseline_name(scores: Scores) -> str:
    """The name in `scores.runs` of the training error without learning; the first, if several."""
    return next(name for name, fact in scores.facts.items() if fact.baseline_of == "train_error")


def excess_error(scores: Scores) -> xr.DataArray:
    """The excess error of each run at each checkpoint; 0 where it ties with the best known."""
    errors = trace(scores)
    resolution = scores.measures["train_error"].resolution
    best = scores.runs["best_known_error"].fillna(0)
    scale = scores.runs[baseline_name(scores)]
    scale = scale.where(scale > resolution, 1.0)  # a baseline without error cannot be a scale
    return ((errors - best) / scale).where(~tied(errors, best, resolution), 0.0)


def excess_by_seconds(scores: Scores) -> xr.DataArray:
    """Each run's excess error at log-spaced CPU times, which form the dimension `seconds`.

    Each time gets the error of the last checkpoint passed by then, or infinity before the first.
    """
    seconds = elapsed_seconds(scores)
    last = max(float(seconds.max()), 1e-5)
    moments = np.geomspace(max(float(seconds.min()), last / 1e5), last, TIME_POINTS)
    passed = xr.concat(
        [(seconds <= moment).sum("checkpoint") for moment in moments],
        pd.Index(moments, name="seconds"),
    )
    return (
        excess_error(scores)
        .drop_vars("checkpoint")
        .isel(checkpoint=passed - 1)
        .where(passed, np.inf)
    )


def quartiles(errors: xr.DataArray) -> xr.Dataset:
    """The quartiles `low`, `median` and `high` of `errors`, pooled over problems and seeds."""
    found = errors.quantile([0.25, 0.5, 0.75], RUN_DIMS, method="inverted_cdf", skipna=False)
    return found.assign_coords(quantile=["low", "median", "high"]).to_dataset("quantile")


def targets_reached(errors: xr.DataArray) -> xr.DataArray:
    """The fraction of `TARGETS` reached, by algorithm and checkpoint, as a mean over runs.

    `errors` are excess errors, as `excess_error` returns them.
    """
    errors = errors.transpose(..., "checkpoint")
    lowest = np.minimum.accumulate(errors.to_numpy(), axis=-1)
    met = errors.copy(data=len(TARGETS) - np.searchsorted(TARGETS, lowest))
    return met.mean(RUN_DIMS) / len(TARGETS)


def cost_to_target(scores: Scores, targets: xr.DataArray, in_seconds: bool) -> xr.DataArray:
    """The evaluations, or CPU seconds, that each run took to reach its problem's target error.

    `targets` has a training error for each problem. The cost is read at the first checkpoint that
    meets the target, and is infinite if none does.
    """
    errors, resolution = trace(scores), scores.measures["train_error"].resolution
    met = (errors < np.inf) & ((errors <= targets) | tied(errors, targets, resolution))
    spent = elapsed_seconds(scores) if in_seconds else errors["checkpoint"]
    return spent.where(met, np.inf).min("checkpoint")


def nearest_checkpoint(scores: Scores, evaluations: int) -> int:
    """The checkpoint nearest to a number of evaluations."""
    return int(min(scores.labels("checkpoint"), key=lambda count: abs(count - evaluations)))


def targets_table(scores: Scores) -> pd.DataFrame:
    """The fraction of targets reached, with a row for each group of problems and algorithm.

    A column `by_N` holds the fraction after N evaluations. There is one for the checkpoint nearest
    to each power of ten, and one for the whole budget.
    """
    budget = scores.labels("checkpoint")[-1]
    powers = (10**power for power in range(1, len(str(budget))))
    checkpoints = sorted({budget, *(nearest_checkpoint(scores, power) for power in powers)})
    tables = []
    for group in problem_groups(scores):
        runs = group.runs.reset_coords(drop=True).sel(checkpoint=checkpoints)
        reached = targets_reached(excess_error(replace(group, runs=runs)))
        labels = {"scope": group.name, "size": group.size, "algorithm": group.algorithms}
        table = pd.DataFrame(labels | {"failed_runs": runs["failed"].sum(RUN_DIMS).data})
        by_checkpoint = reached.transpose("algorithm", "checkpoint").to_pandas().add_prefix("by_")
        tables.append(table.join(by_checkpoint, on="algorithm"))
    return pd.concat(tables, ignore_index=True)
