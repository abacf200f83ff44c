"""A study's results as arrays over (problem, algorithm, seed), whatever its axes are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis.measures import MEASURES, SKILLS, SQUARED, Measure, point_name
from fcmlab.analysis.statistics import ratio
from fcmlab.dtypes import Flags, Floats
from fcmlab.study.execution.plan import points_of
from fcmlab.study.storage.results import Results

LARGEST_SMALL_MAP = 10


@dataclass(frozen=True, eq=False)
class Group:
    """Problems that statistics may be pooled over."""

    members: Flags
    scope: str = ""
    """Their labels on the axes that are never pooled, such as "prior none"."""
    size: str = "all"
    """All, small or large maps."""

    @property
    def name(self) -> str:
        sizes = "" if self.size == "all" else f"{self.size} maps"
        return ", ".join(filter(None, (self.scope, sizes)))


class Scores:
    """Here, and nowhere else, a failed run is given the worst value of each measure."""

    def __init__(self, results: Results) -> None:
        self.results, self.runs = results, results.runs
        self.axes = list(results.problem_axes)
        self.labels: dict[str, list[Any]] = {
            axis: self.runs[axis].values.tolist() for axis in (*self.axes, "algorithm", "seed")
        }
        self.algorithms: list[str] = self.labels["algorithm"]
        self.unpooled = [a for a in self.runs.attrs["unpooled_axes"].split() if self.labels[a][1:]]
        self.points = points_of({axis: self.labels[axis] for axis in self.axes})
        self.problems = pd.DataFrame(self.points)
        self.failed: Flags = self.stored("failure") != ""
        self.sizes = self.stored("concept_count").astype(int)
        self._values: dict[str, Floats] = {}

    def stored(self, name: str) -> Any:
        """A variable of the results as it is, with the problem axes flattened into one."""
        variable = self.runs[name]
        ordered = variable.transpose(*(axis for axis in self.labels if axis in variable.dims), ...)
        return ordered.values.reshape(len(self.points), *ordered.shape[len(self.axes) :])

    def measure(self, name: str) -> Measure:
        if name in ("train_error", "test_error") and self.runs.attrs["loss"] == "squared":
            return replace(MEASURES[name], resolution=SQUARED)
        return MEASURES[name]

    @cached_property
    def measured(self) -> list[str]:
        """The measures that have a value for some problem."""
        return [name for name in MEASURES if not np.isnan(self.values(name)).all()]

    def values(self, name: str) -> Floats:
        """Over (problem, algorithm, seed); NaN throughout a problem that lacks the measure."""
        if name not in self._values:
            values = self._raw(name)
            unknown = np.isnan(values)
            applies = ~unknown.all((1, 2), keepdims=True)
            if name in self.runs:  # where every run failed, nothing shows that it does not apply
                applies |= self.failed.all((1, 2), keepdims=True)
            lost = applies & (self.failed | unknown)
            self._values[name] = np.where(lost, MEASURES[name].worst, values)
        return self._values[name]

    def medians(self, name: str) -> Floats:
        """Over (problem, algorithm). A measure with no worst value is of the finished runs."""
        values = np.sort(self.values(name))
        count = np.sum(~np.isnan(values), -1, keepdims=True)
        middle = np.concatenate([(count - 1) // 2, count // 2], -1)
        return np.asarray(np.take_along_axis(values, middle, -1).mean(-1))

    def _raw(self, name: str) -> Floats:
        resolution = self.measure("train_error").resolution
        if name == "gap":  # as stored, but 0 for a tie
            best = self.stored("best_known_error")[:, None, None]
            return ratio(self.stored("train_error"), best, resolution) - 1
        if name in self.runs:
            return np.asarray(self.stored(name), np.float64)
        if name in SKILLS and all(part in self.runs for part in SKILLS[name]):
            error, baseline = map(self.stored, SKILLS[name])
            baseline = np.where(baseline > resolution, baseline, np.nan)
            return np.asarray(1 - error / baseline[:, None, None])
        if name == "test_to_train" and "test_error" in self.runs:
            return ratio(self.stored("test_error"), self.stored("train_error"), resolution)
        if name == "weight_spread" and self.failed.shape[-1] > 1:
            spreads = [self._weight_spread(problem) for problem in range(len(self.points))]
            return np.broadcast_to(np.array(spreads)[..., None], self.failed.shape)
        return np.full(self.failed.shape, np.nan)

    def _weight_spread(self, problem: int) -> list[float]:
        """The standard deviation over seeds of a weight that some run made non-zero, on average."""
        weights = self.maps(problem)["weights"].values.astype(np.float64)
        used = (np.nan_to_num(weights) != 0).any((0, 1))
        finished = (own[~lost] for own, lost in zip(weights, self.failed[problem], strict=True))
        return [
            own.std(0, ddof=1).sum() / max(used.sum(), 1) if len(own) > 1 else np.nan
            for own in finished
        ]

    def maps(self, problem: int) -> xr.Dataset:
        return self.results.maps(**self.points[problem])

    def typical_seed(self, problem: int, algorithm: int) -> int | None:
        """The position of the finished run of median training error, if any finished."""
        finished = np.sum(~self.failed[problem, algorithm])
        order = np.argsort(self.values("train_error")[problem, algorithm], kind="stable")
        return int(order[(finished - 1) // 2]) if finished else None

    def where(self, **point: Any) -> Flags:
        """Which problems have these labels."""
        return np.array([point.items() <= own.items() for own in self.points])

    @cached_property
    def scopes(self) -> list[Group]:
        """All problems, or one group for each label of the axes that are never pooled."""
        points = points_of({axis: self.labels[axis] for axis in self.unpooled})
        return [Group(self.where(**point), point_name(point)) for point in points]

    def by_size(self, scope: Group) -> list[Group]:
        """The small and the large maps of a scope; nothing unless it has both."""
        small = self.sizes <= LARGEST_SMALL_MAP
        groups = [
            Group(scope.members & small, scope.scope, "small"),
            Group(scope.members & ~small, scope.scope, "large"),
        ]
        return groups if all(group.members.any() for group in groups) else []

    @cached_property
    def groups(self) -> list[Group]:
        return [group for scope in self.scopes for group in (scope, *self.by_size(scope))]
