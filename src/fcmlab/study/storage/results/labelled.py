"""A study's results: every run over labelled axes, and the arrays that the runs left."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from fcmlab.errors import InputError, unknown_word_error
from fcmlab.fingerprints import digest, digest_of_blocks
from fcmlab.kernels.inference import Inference
from fcmlab.kinds.descriptions import Axis, Fact, Measure
from fcmlab.kinds.task import Layout
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.study.storage.blocks import blocks
from fcmlab.study.storage.run_batches import RunBatch, run_batches

# They tell how and where runs were computed, so two computations of one study may differ in them.
MACHINE_DEPENDENT = ("cpu_seconds", "trace_seconds", "machine", "origin", "best_known_failure")


class Results:
    """A study's results, as `open_results` and `run_study` give them.

    Attributes
    ----------
    runs : xarray.Dataset
        Every measure of every run, over the problem axes, `algorithm` and `seed`.
    groups : dict of xarray.Dataset
        The arrays that the runs left, such as weights. `maps` picks those of one problem.
    tuning : xarray.Dataset or None
        The trials of `tune:`, over `algorithm` and `trial`.
    problem_axes : tuple of str
        The names of the axes that tell the problems apart, such as `dataset` and `map_size`.

    Examples
    --------
    >>> errors = xr.DataArray([[[0.2, 0.4]]], dims=["size", "algorithm", "seed"])
    >>> runs = xr.Dataset(
    ...     {"error": errors, "failure": xr.full_like(errors, "", object)},
    ...     {"size": [4], "algorithm": ["de"], "seed": [0, 1]},
    ...     {"problem_axes": "size"},
    ... )
    >>> Results(runs, {}).to_frame()[["size", "algorithm", "seed", "error"]]
       size algorithm  seed  error
    0     4        de     0    0.2
    1     4        de     1    0.4
    """

    def __init__(
        self, runs: xr.Dataset, groups: Mapping[str, xr.Dataset], tuning: xr.Dataset | None = None
    ) -> None:
        self.runs = runs
        self.groups = groups
        self.tuning = tuning
        self.problem_axes: tuple[str, ...] = tuple(runs.attrs["problem_axes"].split())

    def __repr__(self) -> str:
        sizes = " × ".join(f"{n} {axis}" for axis, n in self.runs["failure"].sizes.items())
        return f"<Results of {self.name}: {sizes}>"

    @property
    def name(self) -> str:
        """The study's name."""
        return str(self.runs.attrs.get("name", "a study"))

    @cached_property
    def study(self) -> dict[str, Any]:
        """The study file, with every default filled in."""
        return dict(json.loads(self.runs.attrs["study"]))

    @cached_property
    def algorithms(self) -> dict[str, dict[str, Any]]:
        """Each algorithm's study-file entry with the parameters that it ran with, by name."""
        stored = self.runs.attrs.get("algorithms")
        entries = json.loads(stored) if stored else self.study["algorithms"]
        return {entry["name"]: entry for entry in entries}

    @property
    def measures(self) -> dict[str, Measure]:
        """What each measure means, by name."""
        return {
            str(name): Measure.from_attributes(values.attrs, axes=self._run_axes(values))
            for name, values in self.runs.items()
            if "direction" in values.attrs
        }

    @property
    def facts(self) -> dict[str, Fact]:
        """What each fact of a problem means, by name."""
        return {
            str(name): Fact.from_attributes(values.attrs, axes=self._run_axes(values))
            for name, values in self.runs.items()
            if "label" in values.attrs and "direction" not in values.attrs
        }

    @property
    def axes(self) -> dict[str, Axis]:
        """What each axis means, by name."""
        return {
            str(axis): Axis.from_attributes(self.runs[axis].attrs, label=str(axis))
            for axis in self.runs.dims
        }

    @property
    def inference(self) -> Inference:
        """The maps' rule, transfer and steepness; in a control study, those of the first map."""
        return _inference_from(self.runs.attrs)

    def to_frame(self) -> pd.DataFrame:
        """A table with a row for each run: its labels, its measures and its problem's facts.

        Failed runs are included: the column `failure` says why, and is empty for the others.
        A measure with an axis of its own has a column for each label, such as ``rmse_horizon_12``.
        Facts with an axis of their own, traces and weights are left out.

        Returns
        -------
        pandas.DataFrame
        """
        grid, measures = self.runs["failure"].dims, self.measures
        columns = {}
        for name, values in self.runs.items():
            further = self._run_axes(values)
            if further and name not in measures:
                continue
            for position in np.ndindex(*(values.sizes[axis] for axis in further)):
                part = values.isel(dict(zip(further, position, strict=True)))
                labels = "".join(f"_{axis}_{part[axis].item()}" for axis in further)
                columns[f"{name}{labels}"] = part.drop_vars(further)
        return xr.Dataset(columns).to_dataframe(dim_order=grid).reset_index()

    def maps(self, **point: Any) -> xr.Dataset:
        """The weights and other arrays of one problem, for every algorithm and seed.

        Parameters
        ----------
        **point
            A label for each problem axis. An axis with one label may be left out.

        Returns
        -------
        xarray.Dataset
        """
        labels = self._checked_labels(point, self.problem_axes)
        return self.arrays_of(int(self.runs["problem"].sel(labels)))

    arrays = maps  # the name that suits a kind without maps

    def arrays_of(self, problem: int) -> xr.Dataset:
        """Like `maps`, for the problem with this number, as in ``runs["problem"]``."""
        group, row = self._group_and_row[problem]
        return group.isel(problem=row)

    def fuzzy_map(self, *, refit: bool = False, **point: Any) -> FuzzyMap:
        """The map that one run learned. It is an error if the run failed or left no map.

        Parameters
        ----------
        refit : bool, default False
            Give the map that was learned from all the data and scored against the true network,
            in place of the one that has the training and test errors.
        **point
            A label for each problem axis, the `algorithm` and the `seed`. An axis with one label
            may be left out.

        Returns
        -------
        FuzzyMap
        """
        run = self._checked_labels(point, (*self.problem_axes, "algorithm", "seed"))
        if failure := self.runs["failure"].sel(run).item():
            raise InputError(f"that run failed, so it has no map: {failure}")
        problem = {axis: run[axis] for axis in self.problem_axes}
        arrays = self.maps(**problem).sel(algorithm=run["algorithm"], seed=run["seed"])
        prefix = "refit_" if refit else ""

        def stored(name: str) -> NDArray[Any] | None:
            """The run's array of this name (its refit's, if asked); None if absent or all NaN."""
            absent = prefix + name not in arrays or arrays[prefix + name].isnull().all()
            return None if absent else arrays[prefix + name].to_numpy()

        weights, lagged = stored("weights"), stored("lagged_weights")
        if weights is None:
            raise InputError(f"that run left no {'refitted ' if refit else ''}map")
        if lagged is not None:
            weights = lagged[~np.isnan(lagged[:, 0, 0])]  # without the padding of higher orders
        own = {
            key: arrays[key].item() for key in ("rule", "transfer", "steepness") if key in arrays
        }
        concepts = [str(concept) for concept in arrays["concepts"].to_numpy()]
        return FuzzyMap(
            weights, concepts, _inference_from(self.runs.attrs | own), bias=stored("bias")
        )

    @property
    def grid(self) -> dict[str, list[Any]]:
        """The labels of each axis of the runs: the problems' axes, then algorithm and seed."""
        return {str(axis): self.runs[axis].data.tolist() for axis in self.runs["failure"].dims}

    def by_problem(self, name: str) -> NDArray[Any]:
        """A variable of `runs` as a NumPy array, with the problem axes flattened into one axis.

        A measure comes as (problem, algorithm, seed), and a fact as (problem,). Any axis of the
        variable's own, such as `horizon`, follows these.
        """
        values = np.asarray(self.runs.variables[name].data)
        return values.reshape(-1, *values.shape[len(self.problem_axes) :])

    def finished_runs(self, problem: int, layout: Layout) -> Iterator[RunBatch]:
        """The runs of problem number `problem` that did not fail, in batches that fit in memory.

        `layout` names the outputs to read. An output that is not stored is NaN.
        """
        arrays = self.arrays_of(problem).variables

        def read(name: str, part: tuple[slice, ...]) -> NDArray[Any] | None:
            """The slices `part` of `name`, from `runs` or the problem's arrays; None if absent.

            A variable of `runs` is sliced only by algorithm and seed.
            """
            if name in self.runs:
                return np.asarray(self.by_problem(name)[problem][part[:2]])
            return arrays[name][part].to_numpy() if name in arrays else None

        return run_batches(self.by_problem("failure")[problem] == "", layout, read)

    @property
    def machine_dependent(self) -> set[str]:
        """The names of the variables that tell how and where runs were computed, such as times."""
        return {*MACHINE_DEPENDENT, *(name for name, one in self.measures.items() if one.timing)}

    @cached_property
    def digest(self) -> str:
        """The `results_digest` of these results, computed once."""
        return results_digest(self)

    @cached_property
    def _group_and_row(self) -> dict[int, tuple[xr.Dataset, int]]:
        """For each problem's number, the group that holds its arrays and its row there."""
        return {
            number: (group, row)
            for group in self.groups.values()
            for row, number in enumerate(group["problem"].data.tolist())
        }

    def _run_axes(self, values: xr.DataArray) -> tuple[str, ...]:
        """A variable's axes besides the problem axes, algorithm and seed, such as `horizon`."""
        return tuple(str(axis) for axis in values.dims if axis not in self.runs["failure"].dims)

    def _checked_labels(self, point: Mapping[str, Any], axes: tuple[str, ...]) -> dict[str, Any]:
        """The label in `point` for each of `axes`, or an axis's only label if `point` has none.

        An unknown axis or label raises an InputError, as does a missing choice.
        """
        for axis in point:
            if axis not in axes:
                raise unknown_word_error("axis", axis, axes)
        chosen = {}
        for axis in axes:
            labels = self.runs[axis].to_numpy().tolist()
            if axis not in point and len(labels) > 1:
                raise InputError(f"say which {axis}: {', '.join(map(str, labels))}")
            label = point.get(axis, labels[0])
            if label not in labels:
                raise unknown_word_error(axis, label, map(str, labels))
            chosen[axis] = labels[labels.index(label)]
        return chosen


def _inference_from(settings: Mapping[Any, Any]) -> Inference:
    """The `Inference` with the `rule`, `transfer` and `steepness` in `settings`."""
    return Inference(settings["rule"], settings["transfer"], float(settings["steepness"]))


def results_digest(results: Results) -> str:
    """A hash of all labels and values that a rerun reproduces: all but `machine_dependent` ones."""

    def digest_of(variable: xr.Variable) -> str:
        """A hash of a variable's shape and values. Floats are read in blocks."""
        if variable.dtype.kind != "f":
            return digest(variable.shape, variable.to_numpy().ravel().tolist())
        parts = (variable[block].to_numpy() for block in blocks(variable.shape))
        plain = (np.where(np.isnan(part), np.nan, part) for part in parts)  # a NaN's sign varies
        return digest_of_blocks(variable.dtype, variable.shape, plain)

    names = sorted(results.groups, key=lambda name: (len(str(name)), name))  # maps/4, maps/12
    parts = [results.runs, *(results.groups[name] for name in names)]
    if results.tuning is not None:
        parts.append(results.tuning)
    skipped = results.machine_dependent
    digests = []
    for part in parts:
        kept = [name for name in part.variables if name not in skipped]
        digests.append({str(name): digest_of(part.variables[name]) for name in kept})
    return digest(digests)
