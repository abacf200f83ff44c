"""How fast the training error falls, on a scale that different problems share.

The *excess* of an error is its distance from the best known error, as a share of the error
without learning: that of the mean predictor or, where there is none, of the starting map.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fcmlab.analysis.scores import Group, Scores
from fcmlab.analysis.statistics import tied
from fcmlab.dtypes import Floats

TARGETS = np.array([float(f"{digit}e{power}") for power in range(-5, 0) for digit in (1, 2, 5)])
MOMENTS = 30


@dataclass(frozen=True, eq=False)
class Curves:
    budgets: Floats
    quartiles: Floats
    """Of the excess over all runs, over (quartile, algorithm, budget)."""
    reached: Floats
    """The share of pairs of a run and a target that are met, over (algorithm, budget)."""


class Progress:
    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.checkpoints = scores.runs["checkpoint"].values
        trace = scores.stored("trace")
        self.trace: Floats = np.where(np.isnan(trace) | scores.failed[..., None], np.inf, trace)
        """Over (problem, algorithm, seed, checkpoint); infinite until a candidate is scored."""
        self.seconds: Floats = np.maximum.accumulate(
            np.nan_to_num(scores.stored("trace_seconds")), -1
        )

    def excess(self, group: Group) -> Floats:
        scores, resolution = self.scores, self.scores.measure("train_error").resolution
        untrained = "mean_train_error" if "mean_train_error" in scores.runs else "start_error"
        best, scale = (
            np.nan_to_num(scores.stored(name))[group.members, None, None, None]
            for name in ("best_known_error", untrained)
        )
        # Where not learning is already exact, errors are left on their own scale.
        scale = np.where(scale > resolution, scale, 1.0)
        trace = self.trace[group.members]
        return np.where(tied(trace, best, resolution), 0.0, (trace - best) / scale)

    def by_evaluations(self, group: Group) -> Curves:
        return _curves(self.checkpoints, self.excess(group))

    def by_seconds(self, group: Group) -> Curves:
        seconds, excess = self.seconds[group.members], self.excess(group)
        last = max(seconds.max(), 1e-5)
        moments = np.geomspace(max(seconds[..., 0].min(), last / 1e5), last, MOMENTS)
        passed = np.stack([np.sum(seconds <= moment, -1) for moment in moments], -1)
        return _curves(
            moments, np.where(passed > 0, np.take_along_axis(excess, passed - 1, -1), np.inf)
        )

    def effort(self, targets: Floats, in_seconds: bool) -> Floats:
        """What each run spent to reach its problem's target error; infinite if it never did."""
        resolution = self.scores.measure("train_error").resolution
        goal = targets[:, None, None, None]
        met = np.isfinite(self.trace) & ((self.trace <= goal) | tied(self.trace, goal, resolution))
        spent = self.seconds if in_seconds else self.checkpoints
        return np.asarray(np.where(met, spent, np.inf).min(-1))

    def nearest(self, evaluations: int) -> int:
        """The position of the checkpoint nearest to a number of evaluations."""
        return int(np.abs(self.checkpoints - evaluations).argmin())

    def table(self) -> pd.DataFrame:
        """The share of targets reached near each power of ten, and at the whole budget."""
        budget = int(self.checkpoints[-1])
        powers = (10**power for power in range(1, len(str(budget))))
        positions = sorted({*map(self.nearest, powers), len(self.checkpoints) - 1})
        tables = []
        for group in self.scores.groups:
            reached = _reached(self.excess(group)[..., positions])
            shares = {f"by_{self.checkpoints[at]}": reached[:, n] for n, at in enumerate(positions)}
            labels = {"scope": group.scope, "size": group.size, "algorithm": self.scores.algorithms}
            failed = {"failed_runs": self.scores.failed[group.members].sum((0, 2))}
            tables.append(pd.DataFrame(labels | failed | shares))
        return pd.concat(tables)


def _curves(budgets: Floats, excess: Floats) -> Curves:
    quartiles = np.quantile(excess, (0.25, 0.5, 0.75), (0, 2), method="inverted_cdf")
    return Curves(budgets, quartiles, _reached(excess))


def _reached(excess: Floats) -> Floats:
    met = len(TARGETS) - np.searchsorted(TARGETS, np.minimum.accumulate(excess, -1))
    return np.asarray(met.mean((0, 2)) / len(TARGETS))
