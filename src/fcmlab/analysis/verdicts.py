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

from fcmlab.analysis import progress, statistics
from fcmlab.analysis.statistics import MIN_BLOCKS
from fcmlab.dtypes import Floats
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import ALPHA, median_interval, ratio, tied
from fcmlab.kinds.figures.scores import Scores
from fcmlab.study.config.claims import EFFORTS, TRACE_AXIS, Claim

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"

Point = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Verdict:
    claim: Claim
    verdict: str
    quantity: str
    """In words, the number that is computed for each problem."""
    parts: pd.DataFrame
    """A row for each part, with its test and its verdict."""
    numbers: dict[str, Floats]
    """For each part, the number of each problem."""


def judge(claim: Claim, scores: Scores) -> Verdict:
    """The verdict on a claim, with its evidence."""
    evidence = _Evidence(claim, scores)
    rows, numbers = [], {}
    for part, sides in evidence.parts():
        numbers[part] = evidence.numbers(sides)
        rows.append({"part": part} | _test(claim, numbers[part], evidence.obstacle(sides)))
    parts = pd.DataFrame(rows)
    parts.insert(parts.columns.size - 1, "p_holm", holm(parts["p"]))
    if claim.holds_for == "most":
        holds = (parts["effect"] > 0) & (parts["p"] < ALPHA)
        fails = (parts["effect"] < 0) & (parts["p_holm"] < ALPHA)
    else:
        enough = parts["holds_on"] >= (1 if claim.holds_for == "some" else parts["problems"])
        holds, fails = enough & (parts["note"] == ""), ~enough & (parts["note"] == "")
    parts["verdict"] = np.select([holds, fails], [SUPPORTED, CONTRADICTED], INCONCLUSIVE)
    verdict = CONTRADICTED if fails.any() else SUPPORTED if holds.all() else INCONCLUSIVE
    return Verdict(claim, verdict, evidence.quantity(), parts, numbers)


def _test(claim: Claim, numbers: Floats, obstacle: str) -> dict[str, Any]:
    """The evidence on one part. Each limit of the claim gets a signed-rank test."""
    leads = np.array([side * _difference(numbers, limit) for limit, side in claim.limits])
    note = obstacle or ("" if len(numbers) else "this study does not measure it")
    p = effect = np.nan
    if claim.holds_for == "most" and not note:
        if len(numbers) < MIN_BLOCKS:
            note = f"too few problems for a test, which needs {MIN_BLOCKS}"
        elif not leads.any():
            note = "ties throughout"
        else:
            two_sided, effects = statistics.signed_rank(leads)
            effect, p = effects.min(), two_sided[effects.argmin()]
            if claim.within is not None and effect > 0:  # two one-sided tests, of which both count
                p = two_sided.max() / 2
    padded = xr.DataArray(np.append(numbers, np.nan), dims="problem")  # never empty
    return {
        "problems": len(numbers),
        "holds_on": int(np.all(leads > 0, axis=0).sum()),
        **{str(name): float(value) for name, value in median_interval(padded, "problem").items()},
        "least": min(numbers, default=np.nan),
        "greatest": max(numbers, default=np.nan),
        "effect": effect,
        "p": p,
        "note": note,
    }


def _difference(numbers: Floats, limit: float) -> Any:
    """How far each number is above a limit: relatively if all are on a positive scale."""
    if limit > 0 and (numbers >= 0).all():
        return statistics.relative_difference(numbers, limit)
    return np.where(tied(numbers, limit), 0.0, numbers - limit)


def _points(selection: dict[str, list[Any]]) -> list[Point]:
    return [dict(zip(selection, labels, strict=True)) for labels in product(*selection.values())]


class _Evidence:
    """The numbers that one claim rests on. A *side* is the labels of a numerator or denominator."""

    def __init__(self, claim: Claim, scores: Scores) -> None:
        self.claim, self.scores = claim, scores
        self.labels = {axis: scores.labels(axis) for axis in (*scores.axes, "algorithm", "seed")}
        self.against = claim.denominators(self.labels)

    def quantity(self) -> str:
        claim, axis_label = self.claim, self.scores.axis_label
        measure = self._label(claim.measure)
        if claim.correlated_with:
            other, axis = self._label(claim.correlated_with), axis_label(claim.correlated_over)
            return f"rank correlation, by {axis}, of {measure} with {other}"
        if claim.spread_over:
            return f"highest ÷ lowest {measure} by {axis_label(claim.spread_over)}"
        return f"ratio of {measure}" if claim.of else measure

    def parts(self) -> Iterator[tuple[str, list[Point]]]:
        """The name of each part, and its one or two sides."""
        claim, labels = self.claim, self.labels | self.claim.where
        unpooled = [name for name, axis in self.scores.axes.items() if axis.unpooled]
        apart = [
            *(axis for axis in unpooled if self.labels[axis][1:]),
            *claim.for_each,
            "algorithm",
        ]
        if TRACE_AXIS in claim.where:
            apart.append(TRACE_AXIS)
        split = {axis: labels[axis] for axis in apart if axis not in claim.compared_axes}
        for fixed, own, other in product(*map(_points, (split, claim.of, self.against))):
            if not own:
                yield self._name(fixed) or "all", [fixed]
            elif own != other:
                names = self._name(fixed), f"{self._name(own)} ÷ {self._name(other)}"
                yield ": ".join(filter(None, names)), [fixed | own, fixed | other]

    def obstacle(self, sides: list[Point]) -> str:
        """Why a part cannot be judged, if it cannot."""
        claim, runs, labels = self.claim, self.scores.runs, self.labels | self.claim.where
        if failed := sum(int(self._select(runs["failed"], side).sum()) for side in sides):
            return f"{failed} of its runs failed"
        for side in sides:
            if TRACE_AXIS in side and side[TRACE_AXIS] > runs["checkpoint"].max():
                return "it is beyond the budget"
        for axis in () if claim.of else claim.compared_axes:
            if len(labels[axis]) < (3 if claim.correlated_with else 2):
                return f"too few labels of {self.scores.axis_label(axis)}"
        if "machine" in runs and any(map(self._is_timing, claim.measures)):
            machines = runs["machine"].broadcast_like(runs["failed"])
            if len({name for side in sides for name in self._select(machines, side).data.flat}) > 1:
                return "its runs were timed on different machines"
        return ""

    def numbers(self, sides: list[Point]) -> Floats:
        """One for each problem, or for each set of problems along the axis that is compared."""
        claim, resolution = self.claim, self._resolution(self.claim.measure)
        found = self._medians(claim.measure, sides[0])
        if claim.of:
            found = ratio(found, self._medians(claim.measure, sides[1]), resolution)
        elif axis := claim.spread_over:
            found = ratio(found.max(axis, skipna=False), found.min(axis, skipna=False), resolution)
        elif claim.correlated_with:
            axis, other = claim.correlated_over, self._medians(claim.correlated_with, sides[0])
            found = statistics.spearman(
                statistics.ranks(found, axis, resolution),
                statistics.ranks(other, axis, self._resolution(claim.correlated_with)),
                axis,
            ).where((found.notnull() & other.notnull()).all(axis))
        numbers: Floats = found.to_numpy().ravel()
        return numbers[~np.isnan(numbers)]

    def _medians(self, name: str, side: Point) -> xr.DataArray:
        """A measure on one side, as its median over seeds unless the seeds are compared."""
        values = self._select(self._of_runs(name, side), side)
        if "seed" in values.dims and "seed" not in self.claim.compared_axes:
            return values.median("seed", skipna=False)
        return values

    def _of_runs(self, name: str, side: Point) -> xr.DataArray:
        scores = self.scores
        if name in EFFORTS:
            return progress.effort(scores, self._targets(), in_seconds=self._is_timing(name))
        if TRACE_AXIS in side and name == "train_error":
            checkpoint = progress.nearest_checkpoint(scores, side[TRACE_AXIS])
            return progress.trace(scores).sel(checkpoint=checkpoint, drop=True)
        if name in scores.measures:
            return scores.runs[name]
        return xr.full_like(scores.runs["failed"], np.nan, float)

    def _targets(self) -> xr.DataArray:
        """For each problem, the highest median error among the claim's algorithms."""
        selections = (self.claim.where, self.claim.of, self.against)
        named = [name for selection in selections for name in selection.get("algorithm", ())]
        final = progress.trace(self.scores).isel(checkpoint=-1, drop=True).median("seed")
        return final.sel(algorithm=named or self.scores.algorithms).max("algorithm")

    def _select(self, values: xr.DataArray, side: Point) -> xr.DataArray:
        """The values on the study's grid, at the labels of one side."""
        index = pd.MultiIndex.from_frame(self.scores.points)
        grid = values.reset_coords(drop=True).drop_vars("problem")
        grid = grid.assign_coords(xr.Coordinates.from_pandas_multiindex(index, "problem"))
        chosen = {axis: at for axis, at in (self.claim.where | side).items() if axis in self.labels}
        return grid.unstack("problem").sel(chosen, drop=True)

    def _name(self, point: Point) -> str:
        if TRACE_AXIS in point:  # name the checkpoint that stands in for it
            point = point | {
                TRACE_AXIS: progress.nearest_checkpoint(self.scores, point[TRACE_AXIS])
            }
        return self.scores.describe(point)

    def _label(self, name: str) -> str:
        measures = self.scores.measures
        return measures[name].label if name in measures else EFFORTS.get(name, name)

    def _resolution(self, name: str) -> float:
        return self.scores.measures[name].resolution if name in self.scores.measures else 0.0

    def _is_timing(self, name: str) -> bool:
        measures = self.scores.measures
        return measures[name].timing if name in measures else name == "seconds_to_target"
