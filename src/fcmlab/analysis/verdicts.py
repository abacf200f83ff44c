"""Judge a study's claims.

A claim falls into parts, one for each algorithm, pair or label that it is made of. It is supported
if every part is, which needs no correction. It is contradicted if any part is, after Holm's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis import statistics
from fcmlab.analysis.measures import MEASURES, axis_name, point_name
from fcmlab.analysis.progress import Progress
from fcmlab.analysis.statistics import ALPHA, LEAST_BLOCKS
from fcmlab.dtypes import Floats
from fcmlab.study.config.claims import TRACE_AXIS, Claim
from fcmlab.study.execution.plan import points_of

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"

Point = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Verdict:
    claim: Claim
    verdict: str
    figure: str
    """In words, what is computed for each problem."""
    parts: pd.DataFrame


def judge(claim: Claim, progress: Progress) -> Verdict:
    trial = _Trial(claim, progress)
    parts = pd.DataFrame([trial.evidence(*part) for part in trial.parts()])
    parts.insert(parts.columns.size - 1, "p_holm", statistics.holm(parts["p"].to_numpy()))
    if claim.holds_for == "most":
        holds = (parts["effect"] > 0) & (parts["p"] < ALPHA)
        fails = (parts["effect"] < 0) & (parts["p_holm"] < ALPHA)
    else:
        holds = parts["holds_on"] >= (1 if claim.holds_for == "some" else parts["problems"])
        holds, fails = holds & (parts["note"] == ""), ~holds & (parts["note"] == "")
    parts["verdict"] = np.select([holds, fails], [SUPPORTED, CONTRADICTED], INCONCLUSIVE)
    verdict = CONTRADICTED if fails.any() else SUPPORTED if holds.all() else INCONCLUSIVE
    return Verdict(claim, verdict, _figure_in_words(claim), parts)


def _figure_in_words(claim: Claim) -> str:
    measure = MEASURES[claim.measure].label
    if claim.correlated_with:
        other, axis = MEASURES[claim.correlated_with].label, axis_name(claim.correlated_over)
        return f"rank correlation, by {axis}, of {measure} with {other}"
    if claim.spread_over:
        return f"highest ÷ lowest {measure} by {axis_name(claim.spread_over)}"
    return f"ratio of {measure}" if claim.of else measure


class _Trial:
    """The figures that one claim rests on."""

    def __init__(self, claim: Claim, progress: Progress) -> None:
        self.claim, self.progress, self.scores = claim, progress, progress.scores
        self.resolution = self.scores.measure(claim.measure).resolution

    def parts(self) -> Iterator[tuple[Point, Point, Point]]:
        """The labels that a part fixes, then those of its numerator and of its denominator."""
        claim, labels = self.claim, self.scores.labels | self.claim.where
        apart = [*self.scores.unpooled, *claim.for_each, "algorithm"]
        apart += [TRACE_AXIS] * (TRACE_AXIS in claim.where)
        split = {axis: labels[axis] for axis in apart if axis not in claim.compared_axes}
        for fixed, own, other in product(*map(points_of, (split, claim.of, claim.against))):
            if not own or own != other:
                yield fixed, own, other

    def evidence(self, fixed: Point, own: Point, other: Point) -> dict[str, Any]:
        claim = self.claim
        sides = [fixed | own, fixed | other] if own else [fixed]
        figures = self._figures(sides)
        figures = figures[~np.isnan(figures)]
        failed = sum(int(self._select(self.scores.failed, side).sum()) for side in sides)
        lead = statistics.contrast(figures, claim.threshold) * (1 if claim.below is None else -1)
        note = self._obstacle(sides, lead, failed)
        median, low, high = statistics.median_interval(figures if len(lead) else np.full(1, np.nan))
        p = effect = np.nan
        if claim.holds_for == "most" and not note:
            (p,), (effect,) = statistics.signed_rank(lead[None])
        ratio = " ÷ ".join(point_name(self._as_read(side)) for side in (own, other) if side)
        return {
            "part": ": ".join(filter(None, (point_name(self._as_read(fixed)), ratio))) or "all",
            "problems": len(figures),
            "holds_on": int(np.sum(lead > 0)),
            "median": float(median),
            "low": float(low),
            "high": float(high),
            "least": min(figures, default=np.nan),
            "greatest": max(figures, default=np.nan),
            "effect": effect,
            "p": p,
            "note": note,
        }

    def _obstacle(self, sides: list[Point], lead: Floats, failed: int) -> str:
        """Why a part cannot be judged."""
        claim, labels = self.claim, self.scores.labels | self.claim.where
        if failed:
            return f"{failed} of its runs failed"
        if not len(lead):
            return "this study does not measure it"
        if any(side.get(TRACE_AXIS, 0) > self.progress.checkpoints[-1] for side in sides):
            return "it is beyond the budget"
        for axis in () if claim.of else claim.compared_axes:
            if len(labels[axis]) < (3 if claim.correlated_with else 2):
                return f"too few labels of {axis_name(axis)}"
        if claim.holds_for == "most" and len(lead) < LEAST_BLOCKS:
            return f"too few problems for a test, which needs {LEAST_BLOCKS}"
        return "ties throughout" if claim.holds_for == "most" and not lead.any() else ""

    def _figures(self, sides: list[Point]) -> Floats:
        """One for each problem, or for each set of problems along the axis compared."""
        claim = self.claim
        first = self._values(claim.measure, sides[0])
        if claim.of:
            return statistics.ratio(first, self._values(claim.measure, sides[1]), self.resolution)
        if claim.spread_over:
            return statistics.ratio(first.max(-1), first.min(-1), self.resolution)
        if claim.correlated_with:
            second = self._values(claim.correlated_with, sides[0])
            correlation = statistics.spearman(
                statistics.ranks(first, self.resolution),
                statistics.ranks(second, self.scores.measure(claim.correlated_with).resolution),
            )
            return np.where(np.isnan(first + second).any(-1), np.nan, correlation)
        return first

    def _values(self, name: str, point: Point) -> Floats:
        """Medians over seeds: over problems, and then over the axis of a spread or correlation."""
        values = self._select(self._runs(name, point), point)
        along = [] if self.claim.of else self.claim.compared_axes
        if "seed" in values.dims and "seed" not in along:
            values = values.median("seed", skipna=False)
        return values.transpose(..., *along).values.reshape(-1, *(values.sizes[a] for a in along))

    def _runs(self, name: str, point: Point) -> Floats:
        if name.endswith("_to_target"):
            return self.progress.effort(self._targets(), in_seconds=name == "seconds_to_target")
        if TRACE_AXIS in point and name == "train_error":
            return self.progress.trace[..., self.progress.nearest(point[TRACE_AXIS])]
        return self.scores.values(name)

    def _targets(self) -> Floats:
        """For each problem, the highest median error among the claim's algorithms."""
        claim = self.claim
        selections = (claim.where, claim.of, claim.against)
        named = [name for selection in selections for name in selection.get("algorithm", ())]
        columns = np.isin(self.scores.algorithms, named or self.scores.algorithms)
        return np.asarray(np.median(self.progress.trace[..., -1], -1)[:, columns].max(1))

    def _select(self, runs: Any, point: Point) -> xr.DataArray:
        labels = self.scores.labels
        cube = xr.DataArray(runs.reshape(*map(len, labels.values())), labels, list(labels))
        chosen = self.claim.where | point
        return cube.sel({axis: chosen[axis] for axis in labels if axis in chosen})

    def _as_read(self, point: Point) -> Point:
        """With the checkpoint that stands in for a number of evaluations."""
        if TRACE_AXIS not in point:
            return point
        return point | {
            TRACE_AXIS: self.progress.checkpoints[self.progress.nearest(point[TRACE_AXIS])]
        }
