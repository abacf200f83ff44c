"""A study's results as the analysis and a kind's figures see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.kinds.descriptions import Axis, Fact, Measure
from fcmlab.kinds.figures.medians import median_interval, sign, tied
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.wording import label_of, listed, number

LARGEST_SMALL_MAP = 10


class StoredResults(Protocol):
    problem_axes: tuple[str, ...]

    def maps(self, **point: Any) -> xr.Dataset: ...
    def fuzzy_map(self, *, refit: bool = False, **point: Any) -> FuzzyMap: ...


@dataclass(frozen=True, eq=False)
class Scores:
    """The runs on some of a study's problems, whatever its axes are."""

    runs: xr.Dataset
    """Over `problem`, `algorithm` and `seed`, with each axis as a coordinate on `problem`.

    A failed run has the worst value of each measure, and is marked in `failed`. A measure is NaN
    throughout a problem that lacks it.
    """
    measures: Mapping[str, Measure]
    facts: Mapping[str, Fact]
    axes: Mapping[str, Axis]
    """The problem axes, then any further axis of the measures, such as a forecast's horizon."""
    results: StoredResults
    name: str = ""
    """The labels of these problems on the axes that are never pooled, such as "prior none"."""
    size: str = "all"
    """Whether these are all maps, the "small" ones or the "large" ones."""

    @cached_property
    def algorithms(self) -> list[str]:
        return self.labels("algorithm")

    @cached_property
    def points(self) -> pd.DataFrame:
        """The labels of each problem, indexed by its number."""
        labels = {axis: self.runs[axis].to_numpy() for axis in self.axes}
        return pd.DataFrame(labels, self.runs.indexes["problem"])

    @cached_property
    def machines(self) -> list[str]:
        """Where the runs were timed. CPU times are compared only if that is one machine."""
        return self.labels("machine") if "machine" in self.runs else [""]

    @cached_property
    def measured(self) -> list[str]:
        """The measures that have a value here, and that may be compared."""
        return [
            name
            for name, measure in self.measures.items()
            if self.runs[name].notnull().any() and not (measure.timing and self.machines[1:])
        ]

    @cached_property
    def ranked(self) -> list[str]:
        """The measures by which the algorithms are ranked. The first is the main one."""
        return [name for name in self.measured if self.measures[name].ranked]

    @property
    def skills(self) -> set[str]:
        """The measures that say how much better a run is than a baseline."""
        return {fact.skill for fact in self.facts.values() if fact.skill}

    def labels(self, axis: str) -> list[Any]:
        """The distinct labels on an axis, in the study's order."""
        return list(dict.fromkeys(self.runs[axis].to_numpy().ravel().tolist()))

    def describe(self, point: Mapping[str, Any]) -> str:
        """Such as "synth3, map size 4": algorithms and data sets need no introduction."""
        return ", ".join(
            str(label)
            if axis in ("algorithm", "dataset")
            else f"{self.axis_label(axis)} {label_of(label)}"
            for axis, label in point.items()
        )

    def axis_label(self, axis: str) -> str:
        return self.axes[axis].label if axis in self.axes else axis.replace("_", " ")

    def point(self, problem: int) -> dict[str, Any]:
        """The labels of one problem on the problem axes."""
        row: Any = self.points.loc[[problem], list(self.results.problem_axes)].to_dict("records")
        return dict(row[0])

    def where(self, chosen: xr.DataArray, **changes: str) -> "Scores":
        """The problems that are `chosen`, with any other `name` or `size`."""
        return replace(self, runs=self.runs.isel(problem=chosen.to_numpy()), **changes)  # type: ignore[arg-type]

    def select(self, **labels: Any) -> "Scores":
        """The problems that have this label, or one of these, on each of the axes."""
        chosen = xr.ones_like(self.runs["problem"], bool)
        for axis, wanted in labels.items():
            chosen &= self.runs[axis].isin(wanted)
        return self.where(chosen)

    def split(self, axes: Sequence[str]) -> list[tuple[dict[str, Any], "Scores"]]:
        """Each combination of labels on these axes, with its problems."""
        if not axes:
            return [({}, self)]
        distinct: Any = self.points[list(axes)].drop_duplicates().to_dict("records")
        return [(point, self.select(**point)) for point in distinct]

    @cached_property
    def scopes(self) -> list["Scores"]:
        """What may be pooled: all problems, or those of each label of the unpooled axes."""
        unpooled = [name for name, axis in self.axes.items() if axis.unpooled]
        parts = self.split([axis for axis in unpooled if self.labels(axis)[1:]])
        return [replace(part, name=self.describe(point)) for point, part in parts]

    @cached_property
    def by_size(self) -> list["Scores"]:
        """The small maps and the large ones; nothing unless there are both."""
        if "concept_count" not in self.runs:
            return []
        small = self.runs["concept_count"] <= LARGEST_SMALL_MAP
        if small.all() or not small.any():
            return []
        return [self.where(small, size="small"), self.where(~small, size="large")]

    def medians(self, name: str) -> xr.DataArray:
        """A measure's median over seeds, for each problem and algorithm."""
        return self.runs[name].median("seed")

    def summary(self, name: str, by: Sequence[str] = ()) -> pd.DataFrame:
        """A tidy table of a measure: the axes `by`, `algorithm`, `median`, `low` and `high`.

        It is the median over problems of the median over seeds, with an interval over problems. If
        every row is of a single problem, the intervals are over seeds.
        """
        columns = [*by, "algorithm", "median", "low", "high"]
        if by and not pd.DataFrame({axis: self.runs[axis] for axis in by}).duplicated().any():
            return median_interval(self.runs[name], "seed").to_dataframe().reset_index()[columns]
        medians = self.medians(name)
        if not by:
            return median_interval(medians, "problem").to_dataframe().reset_index()[columns]
        groups = medians.to_dataset().groupby(list(by))
        found = groups.map(lambda group: median_interval(group[name], "problem"))
        return found.to_dataframe([*by, "algorithm"]).reset_index()[columns]

    def best(self, name: str, medians: "pd.Series[float]") -> list[str]:
        """The algorithms that tie for the best of these values of a measure, indexed by them."""
        losses = sign(self.measures[name]) * medians.dropna()
        flags = tied(losses.to_numpy(), losses.min(), self.measures[name].resolution)
        return list(losses.index[flags])

    def record(self, name: str) -> str:
        """The best median of a measure, and who has it: "0.01, from a and b"."""
        medians = self.summary(name).set_index("algorithm")["median"]
        if not (holders := self.best(name, medians)):
            return "unknown"
        measure = self.measures[name]
        best = medians.max() if measure.direction == "higher" else medians.min()
        text = f"{number(best)}, from {listed(holders)}"
        if holders[1:] and len({number(medians[holder]) for holder in holders}) > 1:
            text += " (a tie, within rounding)"
        if measure.chance is None:
            return text
        if sign(measure) * best >= sign(measure) * measure.chance:
            return f"{text}, which is no better than chance ({number(measure.chance)})"
        return f"{text}, where chance gives {number(measure.chance)}"

    def maps(self, problem: int) -> xr.Dataset:
        """The weights and other arrays of one problem."""
        arrays = self.results.maps(**self.point(problem))
        if "algorithm" in arrays.dims and arrays["algorithm"].data.tolist() != self.algorithms:
            return arrays.sel(algorithm=self.algorithms)
        return arrays

    def typical_seed(self, problem: int, algorithm: str) -> int | None:
        """The seed of the finished run that is median by the main measure, if any finished."""
        runs = self.runs[[self.ranked[0], "failed"]].sel(problem=problem, algorithm=algorithm)
        finished = runs[self.ranked[0]].to_series()[~runs["failed"].to_numpy()]
        ordered = finished.sort_values(kind="stable").index
        return int(ordered[(len(ordered) - 1) // 2]) if len(ordered) else None

    def fuzzy_map(self, problem: int, algorithm: str, refit: bool = False) -> FuzzyMap | None:
        """The map of the typical seed, as `Results.fuzzy_map` gives it."""
        if (seed := self.typical_seed(problem, algorithm)) is None:
            return None
        run = self.point(problem) | {"algorithm": algorithm, "seed": seed}
        return self.results.fuzzy_map(refit=refit, **run)

    def leader(self, problem: int, name: str) -> str | None:
        """The first of the algorithms with the best median of a measure on one problem."""
        return next(
            iter(self.best(name, self.medians(name).sel(problem=problem).to_series())), None
        )

    def example(self, concepts: int) -> int:
        """The first problem whose size is nearest to this. No result sways the choice."""
        return int(np.abs(self.runs["concept_count"].to_series() - concepts).idxmin())
