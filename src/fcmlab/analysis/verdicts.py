"""Judge the claims of a study file against the study's results.

A claim computes one number for each problem. It falls into *parts*, one for each algorithm, pair or
label that it covers. It is supported if every part is, which needs no correction for multiple
tests. It is contradicted if any part is: after Holm's correction, if the claim is about most
problems. A claim about some or all problems is judged by counting them, without a test.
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
from fcmlab.study.config.claims import TRACE_AXIS, TRACE_MEASURES, Claim

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"

Point = dict[str, Any]
"""One label on each of some axes."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """A claim, whether the results support it, and the evidence."""

    claim: Claim
    verdict: str
    """`SUPPORTED`, `CONTRADICTED` or `INCONCLUSIVE`."""
    quantity: str
    """In words, the number that is computed for each problem."""
    parts: pd.DataFrame
    """A row for each part, with its test and its verdict."""
    numbers: dict[str, Floats]
    """By the name of each part, the claim's number on each of its problems."""


def judge(claim: Claim, scores: Scores) -> Verdict:
    """The verdict on a claim, with its evidence."""
    evidence = _Evidence(claim, scores)
    rows = []
    numbers = {}
    for part, sides in evidence.parts():
        numbers[part] = evidence.numbers(sides)
        test = _test_part(claim, numbers[part], evidence.why_untestable(sides))
        rows.append({"part": part} | test)
    parts = pd.DataFrame(rows)
    parts.insert(parts.columns.size - 1, "p_holm", holm(parts["p"]))
    if claim.holds_for == "most":
        holds = (parts["effect"] > 0) & (parts["p"] < ALPHA)
        fails = (parts["effect"] < 0) & (parts["p_holm"] < ALPHA)
    else:
        enough = parts["holds_on"] >= (1 if claim.holds_for == "some" else parts["problems"])
        holds = enough & (parts["note"] == "")
        fails = ~enough & (parts["note"] == "")
    parts["verdict"] = np.select([holds, fails], [SUPPORTED, CONTRADICTED], INCONCLUSIVE)
    if fails.any():
        verdict = CONTRADICTED
    elif holds.all():
        verdict = SUPPORTED
    else:
        verdict = INCONCLUSIVE
    return Verdict(claim, verdict, evidence.quantity(), parts, numbers)


def named_algorithms(claim: Claim, scores: Scores) -> list[str]:
    """The algorithms that a claim names in `where`, `of` or `against`, each once.

    The word `others` is replaced by the algorithms that it stands for.
    """
    names: list[Any] = []
    for selection in claim.where, claim.of, claim.denominators({"algorithm": scores.algorithms}):
        names += selection.get("algorithm", [])
    return [str(name) for name in dict.fromkeys(names)]


def _test_part(claim: Claim, numbers: Floats, why_untestable: str) -> dict[str, Any]:
    """One part's row of evidence, from its number on each problem. `judge` adds the verdict.

    `holds_on` counts the problems that meet all the claim's limits. If the claim is about most
    problems, each limit gets a signed-rank test, and `effect` is that of the least favourable,
    positive if it favours the claim. Without a test, `effect` and `p` are NaN. `note` says why a
    part cannot be judged.
    """
    leads = np.array([side * _distance_above(numbers, limit) for limit, side in claim.limits])
    note = why_untestable or ("" if len(numbers) else "this study does not measure it")
    p = effect = np.nan
    if claim.holds_for == "most" and not note:
        if len(numbers) < MIN_BLOCKS:
            note = f"too few problems for a test, which needs {MIN_BLOCKS}"
        elif not leads.any():
            note = "ties throughout"
        else:
            two_sided, effects = statistics.signed_rank(leads)
            effect = effects.min()
            p = two_sided[effects.argmin()]
            if claim.within is not None and effect > 0:  # two one-sided tests, of which both count
                p = two_sided.max() / 2
    padded = xr.DataArray(np.append(numbers, np.nan), dims="problem")  # never empty
    interval = median_interval(padded, "problem")
    return {
        "problems": len(numbers),
        "holds_on": int(np.all(leads > 0, axis=0).sum()),
        **{name: float(interval[name]) for name in ("median", "low", "high")},
        "least": min(numbers, default=np.nan),
        "greatest": max(numbers, default=np.nan),
        "effect": effect,
        "p": p,
        "note": note,
    }


def _distance_above(numbers: Floats, limit: float) -> Any:
    """How far each number lies above `limit`, and 0 for a tie.

    The distance is a `relative_difference` if the limit is positive and no number is negative.
    """
    if limit > 0 and (numbers >= 0).all():
        return statistics.relative_difference(numbers, limit)
    return np.where(tied(numbers, limit), 0.0, numbers - limit)


def _all_points(selection: dict[str, list[Any]]) -> list[Point]:
    """Every combination of one label from each axis of the selection."""
    return [dict(zip(selection, labels, strict=True)) for labels in product(*selection.values())]


class _Evidence:
    """Computes the numbers that one claim is tested on.

    A *side* is a point that selects runs. A part of a claim about a ratio has two sides, the
    numerator and the denominator. A part of any other claim has one.
    """

    def __init__(self, claim: Claim, scores: Scores) -> None:
        self.claim, self.scores = claim, scores
        self.labels = {axis: scores.labels(axis) for axis in (*scores.axes, "algorithm", "seed")}
        self.against = claim.denominators(self.labels)

    def quantity(self) -> str:
        """The claim's number in words, such as "ratio of training error"."""
        claim, axis_label = self.claim, self.scores.axis_label
        measure = self._measure_label(claim.measure)
        if claim.correlated_with:
            other, axis = (
                self._measure_label(claim.correlated_with),
                axis_label(claim.correlated_over),
            )
            return f"rank correlation, by {axis}, of {measure} with {other}"
        if claim.spread_over:
            return f"highest ÷ lowest {measure} by {axis_label(claim.spread_over)}"
        return f"ratio of {measure}" if claim.of else measure

    def parts(self) -> Iterator[tuple[str, list[Point]]]:
        """The name of each part, and its one or two sides."""
        claim = self.claim
        labels = self.labels | claim.where
        unpooled = [name for name, axis in self.scores.axes.items() if axis.unpooled]
        axes = [*self.scores.varying_axes(unpooled), *claim.for_each, "algorithm"]
        if TRACE_AXIS in claim.where:
            axes.append(TRACE_AXIS)
        split = {axis: labels[axis] for axis in axes if axis not in claim.compared_axes}
        for fixed, own, other in product(*map(_all_points, (split, claim.of, self.against))):
            if not own:
                yield self._describe(fixed) or "all", [fixed]
            elif own != other:
                name = f"{self._describe(own)} ÷ {self._describe(other)}"
                if fixed:
                    name = f"{self._describe(fixed)}: {name}"
                yield name, [fixed | own, fixed | other]

    def why_untestable(self, sides: list[Point]) -> str:
        """Why this part's runs cannot be used to judge it; empty if they can.

        The reasons are a failed run, evaluations beyond the budget, too few labels to compare, and
        timings from different machines.
        """
        claim, runs = self.claim, self.scores.runs
        failed = sum(int(self._select(runs["failed"], side).sum()) for side in sides)
        if failed:
            return f"{failed} of its runs failed"
        for side in sides:
            if TRACE_AXIS in side and side[TRACE_AXIS] > runs["checkpoint"].max():
                return "it is beyond the budget"
        if not claim.of:
            labels = self.labels | claim.where
            for axis in claim.compared_axes:
                if len(labels[axis]) < (3 if claim.correlated_with else 2):
                    return f"too few labels of {self.scores.axis_label(axis)}"
        if "machine" in runs and any(map(self._is_timing, claim.measures)):
            machines = runs["machine"].broadcast_like(runs["failed"])
            used: set[str] = set()
            for side in sides:
                used.update(self._select(machines, side).data.flat)
            if len(used) > 1:
                return "its runs were timed on different machines"
        return ""

    def numbers(self, sides: list[Point]) -> Floats:
        """The claim's number on each problem of this part. NaNs are left out.

        It is the measure itself, the ratio of the two sides, highest ÷ lowest along an axis, or a
        rank correlation. If the claim compares along an axis such as map size, problems that differ
        only on that axis share one number.
        """
        claim, resolution = self.claim, self._resolution(self.claim.measure)
        found = self._medians(claim.measure, sides[0])
        if claim.of:
            found = ratio(found, self._medians(claim.measure, sides[1]), resolution)
        elif claim.spread_over:
            axis = claim.spread_over
            found = ratio(found.max(axis, skipna=False), found.min(axis, skipna=False), resolution)
        elif claim.correlated_with:
            axis = claim.correlated_over
            other = self._medians(claim.correlated_with, sides[0])
            found = statistics.spearman(
                statistics.ranks(found, axis, resolution),
                statistics.ranks(other, axis, self._resolution(claim.correlated_with)),
                axis,
            ).where((found.notnull() & other.notnull()).all(axis))
        numbers: Floats = found.to_numpy().ravel()
        return numbers[~np.isnan(numbers)]

    def _medians(self, name: str, side: Point) -> xr.DataArray:
        """The measure `name` on one side, as medians over seeds; NaN if any seed's value is NaN.

        If the claim compares seeds, each seed keeps its own value.
        """
        values = self._select(self._run_values(name, side), side)
        if "seed" in values.dims and "seed" not in self.claim.compared_axes:
            return values.median("seed", skipna=False)
        return values

    def _run_values(self, name: str, side: Point) -> xr.DataArray:
        """Every run's value of the measure `name`; NaN if the study has no such measure.

        If the side has a number of evaluations, the training error is that of the nearest
        checkpoint. One of `TRACE_MEASURES` is the cost of reaching `_target_errors`.
        """
        scores = self.scores
        if name in TRACE_MEASURES:
            return progress.cost_to_target(
                scores, self._target_errors(), in_seconds=self._is_timing(name)
            )
        if TRACE_AXIS in side and name == "train_error":
            checkpoint = progress.nearest_checkpoint(scores, side[TRACE_AXIS])
            return progress.trace(scores).sel(checkpoint=checkpoint, drop=True)
        if name in scores.measures:
            return scores.runs[name]
        return xr.full_like(scores.runs["failed"], np.nan, float)

    def _target_errors(self) -> xr.DataArray:
        """For each problem, the highest median final error among the claim's algorithms.

        If the claim names no algorithm, all count.
        """
        named = named_algorithms(self.claim, self.scores)
        final = progress.trace(self.scores).isel(checkpoint=-1, drop=True).median("seed")
        return final.sel(algorithm=named or self.scores.algorithms).max("algorithm")

    def _select(self, values: xr.DataArray, side: Point) -> xr.DataArray:
        """The `values` that `side` and the claim's `where` select, with a dimension for each axis.

        The axes replace the dimension `problem`, and those that `side` fixes are dropped.
        """
        index = pd.MultiIndex.from_frame(self.scores.points)
        grid = values.reset_coords(drop=True).drop_vars("problem")
        grid = grid.assign_coords(xr.Coordinates.from_pandas_multiindex(index, "problem"))
        chosen = {axis: at for axis, at in (self.claim.where | side).items() if axis in self.labels}
        return grid.unstack("problem").sel(chosen, drop=True)

    def _describe(self, point: Point) -> str:
        """A point in words, with the nearest checkpoint in place of a number of evaluations."""
        if TRACE_AXIS in point:
            checkpoint = progress.nearest_checkpoint(self.scores, point[TRACE_AXIS])
            point = point | {TRACE_AXIS: checkpoint}
        return self.scores.describe(point)

    def _measure_label(self, name: str) -> str:
        """The label of a measure, be it stored or read from the trace."""
        measures = self.scores.measures
        return measures[name].label if name in measures else TRACE_MEASURES.get(name, name)

    def _resolution(self, name: str) -> float:
        """The absolute difference within which two values of a measure tie; 0 if it has none."""
        return self.scores.measures[name].resolution if name in self.scores.measures else 0.0

    def _is_timing(self, name: str) -> bool:
        """Whether a measure is a CPU time."""
        measures = self.scores.measures
        return measures[name].timing if name in measures else name == "seconds_to_target"
