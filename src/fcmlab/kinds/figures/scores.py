"""`Scores`: the view of a study's results from which all tables and figures are computed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.kinds.descriptions import Axis, Fact, Measure
from fcmlab.kinds.figures.medians import loss_sign, median, median_interval, tied
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.wording import join_words, label_text, number

LARGEST_SMALL_MAP = 10  # concepts


class StoredResults(Protocol):
    """The members of `fcmlab.Results` that `Scores` uses. That class lies in a higher layer."""

    problem_axes: tuple[str, ...]

    def maps(self, **point: Any) -> xr.Dataset:
        """The stored weights and other arrays at the given labels."""

    def fuzzy_map(self, *, refit: bool = False, **point: Any) -> FuzzyMap:
        """The map that one run learned; with `refit`, the one learned from all the data."""


@dataclass(frozen=True, eq=False)
class Scores:
    """The measures of the runs on some or all of a study's problems.

    The study's axes are flattened into the one dimension `problem`, so the same code serves every
    kind of study. A *point* is a dict with a label for each of some axes. A *scope* is a set of
    problems that statistics may pool: see `scopes`.
    """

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
    """The name of the scope, such as "prior none"; empty if the study has only one."""
    size: str = "all"
    """Whether these are all maps, the "small" ones or the "large" ones."""

    @cached_property
    def algorithms(self) -> list[str]:
        """The algorithms' names, in the study's order."""
        return self.labels("algorithm")

    @cached_property
    def points(self) -> pd.DataFrame:
        """A row for each problem, indexed by its number, with its label on each axis."""
        labels = {axis: self.runs[axis].to_numpy() for axis in self.axes}
        return pd.DataFrame(labels, self.runs.indexes["problem"])

    @cached_property
    def machines(self) -> list[str]:
        """The names of the machines that timed the runs; one empty name if none is recorded."""
        return self.labels("machine") if "machine" in self.runs else [""]

    @cached_property
    def usable_measures(self) -> list[str]:
        """The names of the measures that have any value here.

        Times are left out if they come from several machines, as they cannot then be compared.
        """
        names = [
            name for name in self.measures if not np.isnan(self.runs.variables[name].data).all()
        ]
        if len(self.machines) > 1:
            return [name for name in names if not self.measures[name].timing]
        return names

    @cached_property
    def ranked_measures(self) -> list[str]:
        """The names of the measures that the algorithms are ranked by, the main one first."""
        return [name for name in self.usable_measures if self.measures[name].ranked]

    @property
    def skill_measures(self) -> set[str]:
        """The names of the measures that are a skill: 1 - error / the error of a baseline."""
        return {fact.skill for fact in self.facts.values() if fact.skill}

    def labels(self, axis: str) -> list[Any]:
        """The distinct labels on an axis, in the study's order."""
        return list(dict.fromkeys(self.runs[axis].to_numpy().ravel().tolist()))

    def varying_axes(self, axes: Iterable[str]) -> list[str]:
        """Those of `axes` on which these problems have more than one label."""
        return [axis for axis in axes if len(self.labels(axis)) > 1]

    def describe(self, point: Mapping[str, Any]) -> str:
        """A point in words, such as "synth3, map size 4"."""
        words = []
        for axis, label in point.items():
            if axis in (
                "algorithm",
                "dataset",
            ):  # their labels are names, which speak for themselves
                words.append(str(label))
            else:
                words.append(f"{self.axis_label(axis)} {label_text(label)}")
        return ", ".join(words)

    def axis_label(self, axis: str) -> str:
        """The name of an axis as a report prints it, such as "map size" for `map_size`."""
        return self.axes[axis].label if axis in self.axes else axis.replace("_", " ")

    def point(self, problem: int) -> dict[str, Any]:
        """The label of one problem on each problem axis, as `Results.maps` takes them."""
        labels = self._labels_by_problem[problem]
        return {axis: labels[axis] for axis in self.results.problem_axes}

    @cached_property
    def _labels_by_problem(self) -> dict[Any, dict[Any, Any]]:
        """`points` as a dict of dicts, by problem number and then by axis, for quick look-up."""
        return self.points.to_dict("index")

    def filter_problems(self, keep: xr.DataArray) -> "Scores":
        """The scores of the problems where `keep`, a mask over `problem`, is true."""
        mask = keep.to_numpy()
        return self if mask.all() else replace(self, runs=self.runs.isel(problem=mask))

    def select(self, **labels: Any) -> "Scores":
        """The scores of the problems that have the given label, or one of a list, on each axis."""
        keep = np.ones(self.runs.sizes["problem"], bool)
        for axis, wanted in labels.items():
            keep &= np.isin(self.runs.variables[axis].data, wanted)
        return self.filter_problems(xr.DataArray(keep, dims="problem"))

    def split(self, axes: Sequence[str]) -> list[tuple[dict[str, Any], "Scores"]]:
        """A (point, scores) pair for each combination of labels on `axes` that has a problem."""
        if not axes:
            return [({}, self)]
        distinct: Any = self.points[list(axes)].drop_duplicates().to_dict("records")
        return [(point, self.select(**point)) for point in distinct]

    @cached_property
    def scopes(self) -> list["Scores"]:
        """The sets of problems that statistics may pool.

        There is one for each combination of labels on the axes marked `unpooled`, and so just one
        in a study without such axes.
        """
        unpooled = [name for name, axis in self.axes.items() if axis.unpooled]
        parts = self.split(self.varying_axes(unpooled))
        return [replace(part, name=self.describe(point)) for point, part in parts]

    @cached_property
    def size_groups(self) -> list["Scores"]:
        """The scores of maps of up to `LARGEST_SMALL_MAP` concepts, then those of larger maps.

        The list is empty unless there are both.
        """
        if "concept_count" not in self.runs:
            return []
        small = self.runs["concept_count"] <= LARGEST_SMALL_MAP
        if small.all() or not small.any():
            return []
        return [
            replace(self.filter_problems(small), size="small"),
            replace(self.filter_problems(~small), size="large"),
        ]

    def medians(self, name: str) -> xr.DataArray:
        """A measure's median over seeds, for each problem and algorithm."""
        return median(self.runs[name], "seed")

    def summary(self, name: str, by: Sequence[str] = ()) -> pd.DataFrame:
        """A measure's medians, with a row for each algorithm and combination of labels on `by`.

        The columns are the axes `by`, `algorithm`, `median`, `low` and `high`. `median` is the
        median over problems of the median over seeds, and `low` and `high` are its 95% interval
        over problems. If `by` is not empty and gives each problem its own rows, the intervals are
        over seeds.
        """
        labels = pd.DataFrame({axis: self.runs.variables[axis].data for axis in by})
        if not by:
            table = median_interval(self.medians(name), "problem").to_dataframe()
        elif not labels.duplicated().any():
            table = median_interval(self.runs[name], "seed").to_dataframe()
        else:
            groups = self.medians(name).to_dataset().groupby(list(by))
            found = groups.map(lambda group: median_interval(group[name], "problem"))
            table = found.to_dataframe([*by, "algorithm"])
        return table.reset_index()[[*by, "algorithm", "median", "low", "high"]]

    def tied_for_best(self, name: str, medians: "pd.Series[float]") -> list[str]:
        """The algorithms that tie for the best median of the measure `name`, ignoring NaNs.

        `medians` is indexed by algorithm, and the result keeps its order.
        """
        losses = loss_sign(self.measures[name]) * medians.dropna()
        flags = tied(losses.to_numpy(), losses.min(), self.measures[name].resolution)
        return list(losses.index[flags])

    def record(self, name: str) -> str:
        """The best median of a measure and the algorithms that have it, in words.

        Such as "0.01, from a and b", or "unknown" if no algorithm has a median. If guessing has a
        known score, that is added.
        """
        medians = self.summary(name).set_index("algorithm")["median"]
        holders = self.tied_for_best(name, medians)
        if not holders:
            return "unknown"
        measure = self.measures[name]
        best = medians.max() if measure.direction == "higher" else medians.min()
        text = f"{number(best)}, from {join_words(holders)}"
        if len({number(medians[holder]) for holder in holders}) > 1:
            text += " (a tie, within rounding)"
        if measure.chance is None:
            return text
        if loss_sign(measure) * best >= loss_sign(measure) * measure.chance:
            return f"{text}, which is no better than chance ({number(measure.chance)})"
        return f"{text}, where chance gives {number(measure.chance)}"

    def maps(self, problem: int) -> xr.Dataset:
        """The stored weights and other arrays of one problem, for these algorithms."""
        arrays = self.results.maps(**self.point(problem))
        if "algorithm" in arrays.dims and arrays["algorithm"].data.tolist() != self.algorithms:
            return arrays.sel(algorithm=self.algorithms)
        return arrays

    def typical_seed(self, problem: int, algorithm: str) -> int | None:
        """The seed of the finished run with the median value of the first of `ranked_measures`.

        Of two middle runs, it is the one with the lower value. The result is None if all failed.
        """
        main = self.ranked_measures[0]
        runs = self.runs[[main, "failed"]].sel(problem=problem, algorithm=algorithm)
        finished = runs[main].to_series()[~runs["failed"].to_numpy()]
        seeds = finished.sort_values(kind="stable").index
        return int(seeds[(len(seeds) - 1) // 2]) if len(seeds) else None

    def fuzzy_map(self, problem: int, algorithm: str, refit: bool = False) -> FuzzyMap | None:
        """The map that an algorithm learned with its `typical_seed`; None if all its runs failed.

        With `refit`, it is the map learned from all the data, test part included.
        """
        if (seed := self.typical_seed(problem, algorithm)) is None:
            return None
        run = self.point(problem) | {"algorithm": algorithm, "seed": seed}
        return self.results.fuzzy_map(refit=refit, **run)

    def typical_maps(self, problem: int) -> dict[str, FuzzyMap]:
        """The `fuzzy_map` of each algorithm that finished a run on the problem, by its name."""
        maps = {name: self.fuzzy_map(problem, name) for name in self.algorithms}
        return {name: learned for name, learned in maps.items() if learned is not None}

    def best_algorithm(self, problem: int, name: str) -> str | None:
        """The algorithm with the best median over seeds of the measure `name` on one problem.

        Of several that tie, it is the first. The result is None if the problem lacks the measure.
        """
        best = self.tied_for_best(name, self.medians(name).sel(problem=problem).to_series())
        return best[0] if best else None

    def problem_of_size(self, concepts: int) -> int:
        """The number of the first problem whose count of concepts is nearest to `concepts`."""
        return int(np.abs(self.runs["concept_count"].to_series() - concepts).idxmin())
