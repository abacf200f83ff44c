"""The arrays that hold a study's outputs and measures while its runs are gathered."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from fcmlab.errors import InputError
from fcmlab.kinds.protocol import Case, Kind
from fcmlab.kinds.task import Layout, Outputs
from fcmlab.study.execution.plan import Plan, PreparedProblem
from fcmlab.study.storage.blocks import DiskArray
from fcmlab.study.storage.run_batches import RunBatch, run_batches

Cell = tuple[int, int, int]  # the positions of a run's problem, algorithm and seed


class Grid:
    """Storage for every run's outputs and measures, which are NaN until they are put.

    Numbers, and arrays over the kind's run axes (such as checkpoints), stay in memory in `root`,
    for the root group of `results.nc`. Other arrays, such as weights, go to the disk, in their
    problem's `group`. A `number` is a problem's position in the plan.
    """

    def __init__(self, plan: Plan, kind: Kind) -> None:
        self.plan = plan
        self.kind = kind
        self.shape = len(plan.problems), len(plan.axes["algorithm"]), len(plan.axes["seed"])
        self.run_axes = kind.run_axes(plan.evaluations)
        self.layout: Layout = {}
        for problem in plan.problems:
            for name, dimensions in problem.outputs.items():
                if dimensions.keys() <= self.run_axes.keys():
                    self.layout[name] = dimensions
        for name, measure in kind.measures().items():
            self.layout[name] = {axis: len(self.run_axes[axis]) for axis in measure.axes}
        self.root = {
            name: np.full((*self.shape, *dimensions.values()), np.nan)
            for name, dimensions in self.layout.items()
        }
        self.facts: dict[str, NDArray[Any]] = {}
        members: dict[str, dict[int, PreparedProblem]] = defaultdict(dict)
        for number, problem in enumerate(plan.problems):
            members[problem.group][number] = problem
        self.groups = {name: _Group(own, self.shape[1:]) for name, own in members.items()}

    def put(self, cell: Cell, values: Outputs) -> None:
        """Store named outputs or measures of one run. A name that is not declared is an error."""
        number, algorithm, seed = cell
        group = self.groups[self.plan.problems[number].group]
        for name, value in values.items():
            if name in self.root:
                self.root[name][cell] = value
            elif name in group.run_layout:
                group.array(name).write((group.rows[number], algorithm, seed), value)
            else:
                raise InputError(f"the kind scores {name!r}; describe it in its `measures` too")

    def finished_runs(self, number: int, finished: NDArray[np.bool_]) -> Iterator[RunBatch]:
        """The stored outputs of one problem's finished runs, in batches.

        `finished` is a mask over (algorithm, seed).
        """
        problem = self.plan.problems[number]
        group = self.groups[problem.group]

        def read(name: str, part: tuple[slice, ...]) -> NDArray[Any] | None:
            """That part of this problem's output `name`; None if no array of that name was made."""
            if name in self.root:
                return np.asarray(self.root[name][number][part[:2]])
            if name in group.arrays:
                return group.arrays[name].read((group.rows[number], *part))
            return None

        return run_batches(finished, problem.outputs, read)

    def put_case(self, number: int, case: Case) -> None:
        """Store the facts and the arrays of one problem."""
        for name, value in case.facts.items():
            if name not in self.facts:
                self.facts[name] = np.full((self.shape[0], *np.shape(value)), np.nan)
            self.facts[name][number] = value
        group = self.groups[self.plan.problems[number].group]
        for name, (_, array) in case.arrays.items():
            group.put_problem_array(number, name, np.asarray(array))

    def labelled_root(self) -> xr.Dataset:
        """The root group of `results.nc`: the runs' numbers and the problems' facts, labelled."""
        *problem_axes, _, _ = self.plan.axes
        lengths = [len(self.plan.axes[axis]) for axis in problem_axes]
        described = self.kind.facts()
        variables = {}
        for name, array in self.root.items():
            dimensions = [*self.plan.axes, *self.layout[name]]
            variables[name] = dimensions, array.reshape(*lengths, *array.shape[1:])
        for name, array in ({"problem": np.arange(self.shape[0])} | self.facts).items():
            dimensions = [*problem_axes, *(described[name].axes if name in described else ())]
            variables[name] = dimensions, array.reshape((*lengths, *array.shape[1:]))
        return xr.Dataset(variables, self.plan.axes | self.run_axes, self.plan.attributes)

    def labelled_groups(self, finished: NDArray[np.bool_]) -> dict[str, xr.Dataset]:
        """The groups of `results.nc` below the root, by name, with arrays that are read when used.

        `finished` is a mask over (problem, algorithm, seed). An array that no run produced is
        dropped, unless no run of its group finished; then it is all NaN.
        """
        labels = {axis: self.plan.axes[axis] for axis in ("algorithm", "seed")}
        groups = {}
        for name, group in self.groups.items():
            if not finished[list(group.rows)].any():
                for array in group.run_layout.keys() - self.root.keys():
                    group.array(array)
            arrays = xr.Dataset(group.variables(), {"problem": list(group.rows)} | labels)
            used = {axis: own for axis, own in self.run_axes.items() if axis in arrays.dims}
            groups[name] = arrays.assign_coords(used)
        return groups


class _Group:
    """The arrays of the problems in one group of `results.nc`, padded to the longest of them.

    `problems` is by position in the plan, and `runs` is (number of algorithms, number of seeds).
    """

    def __init__(self, problems: dict[int, PreparedProblem], runs: tuple[int, ...]) -> None:
        self.rows = {number: row for row, number in enumerate(problems)}
        self.runs = runs
        self.folder = next(iter(problems.values())).file.parent
        self.run_layout: Layout = {}
        self.problem_layout: Layout = {}
        self.lengths: dict[str, int] = defaultdict(int)
        for problem in problems.values():
            self.run_layout |= problem.outputs | problem.scored_arrays
            self.problem_layout |= problem.arrays
            for dimensions in (problem.outputs | problem.scored_arrays | problem.arrays).values():
                for dimension, length in dimensions.items():
                    self.lengths[dimension] = max(self.lengths[dimension], length)
        self.arrays: dict[str, DiskArray] = {}
        self.texts: dict[str, NDArray[Any]] = {}

    def array(self, name: str) -> DiskArray:
        """The array of that name, which is made when it is first needed."""
        if name not in self.arrays:
            grid = (len(self.rows), *(self.runs if name in self.run_layout else ()))
            self.arrays[name] = DiskArray(grid, self._padded_shape(name), self.folder)
        return self.arrays[name]

    def put_problem_array(self, number: int, name: str, values: NDArray[Any]) -> None:
        """Store an array of the problem with that number: text in memory, numbers on the disk."""
        if values.dtype.kind not in "OU":
            self.array(name).write((self.rows[number],), values)
            return
        if name not in self.texts:
            self.texts[name] = np.full((len(self.rows), *self._padded_shape(name)), "", object)
        place: Any = (self.rows[number], *map(slice, values.shape))
        self.texts[name][place] = values.tolist()

    def variables(self) -> dict[str, xr.Variable]:
        """Each array that has been made, by name, as an xarray variable with named dimensions."""
        data = {name: array.lazy() for name, array in self.arrays.items()} | self.texts
        dimensions = {}
        for name, own in self.run_layout.items():
            dimensions[name] = ("problem", "algorithm", "seed", *own)
        for name, own in self.problem_layout.items():
            dimensions[name] = ("problem", *own)
        stored = [name for name in dimensions if name in data]
        return {name: xr.Variable(dimensions[name], data[name]) for name in stored}

    def _padded_shape(self, name: str) -> tuple[int, ...]:
        """The shape of one run's or one problem's array, with each dimension at its longest."""
        dimensions = (self.run_layout | self.problem_layout)[name]
        return tuple(self.lengths[dimension] for dimension in dimensions)
