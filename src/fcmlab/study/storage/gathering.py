"""From the records of runs to the labelled arrays of `results.nc`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from fcmlab.dtypes import Floats
from fcmlab.kinds.edge_scores import CURVES, SHARES
from fcmlab.problems.checkpoints import checkpoints
from fcmlab.study.execution.plan import Plan
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import Results

GAP_FLOOR = 1e-12  # the least denominator of a gap, since a best known error can be zero
Arrays = dict[str, NDArray[Any]]
TRACES = {"trace": np.float64, "trace_seconds": np.float32}


def gather(
    plan: Plan, records: Iterable[tuple[bytes, bytes]], failures: Mapping[str, str]
) -> tuple[Results, set[str]]:
    """The results, NaN wherever a run has no record, and the platforms that computed them."""
    *problem_axes, _, _ = plan.axes
    shape = len(plan.problems), len(plan.axes["algorithm"]), len(plan.axes["seed"])
    counts = checkpoints(plan.evaluations)
    numbers: Arrays = {name: np.full(shape, np.nan) for name in plan.numbers}
    traces: Arrays = {
        name: np.full((*shape, len(counts)), np.nan, kind) for name, kind in TRACES.items()
    }
    searched, failure = np.full(shape[0], np.nan), np.full(shape, "", object)
    groups = _empty_groups(plan)
    refits = [problem.refit_arrays for problem in plan.problems]
    maps = {  # each problem's part of its group's arrays
        number: {name: group[name].data[row] for name in ("weights", *refits[number])}
        for group in groups.values()
        for row, number in enumerate(group["problem"].data.tolist())
    }

    seeds = {seed: index for index, seed in enumerate(plan.axes["seed"])}
    cells = defaultdict(list)  # runs of equal content share a key
    for run in plan.runs():
        cells[run.key].append((run.problem, run.algorithm, seeds.get(run.seed)))
    for name, text in failures.items():
        for cell in cells[bytes.fromhex(name)]:
            if cell[1] is not None:
                failure[cell] = text
    platforms = set()
    for key, packed in records:
        record = Record.unpack(packed)
        platforms.add(record.platform)
        for cell in cells[key]:
            if cell[1] is None:
                searched[cell[0]] = record.numbers["best_known_error"]
                continue
            for name, array in numbers.items():
                array[cell] = record.numbers[name]
            for name, array in traces.items():
                array[cell] = record.arrays[name]
            for name, array in maps[cell[0]].items():
                array[cell[1:]] = record.arrays[name]

    if not np.isnan(numbers["evaluations"]).any():
        numbers["evaluations"] = numbers["evaluations"].astype(np.int64)
    facts = {
        "problem": np.arange(shape[0]),
        "concept_count": np.array([len(problem.concepts) for problem in plan.problems]),
        "best_known_error": searched,
        **{
            name: np.array([problem.facts[name] for problem in plan.problems], np.float64)
            for name in plan.problems[0].facts
        },
    }
    grid = [len(plan.axes[axis]) for axis in problem_axes]
    dimensions = [*plan.axes, "checkpoint"]
    variables = {
        name: (dimensions[: len(grid) + array.ndim - 1], array.reshape(*grid, *array.shape[1:]))
        for name, array in (numbers | {"failure": failure} | traces | facts).items()
    }
    runs = xr.Dataset(variables, plan.axes | {"checkpoint": counts}, plan.attributes)
    return Results(with_gaps(runs), groups), platforms


def with_gaps(runs: xr.Dataset) -> xr.Dataset:
    """Lower each best known error to that of the best run, and add each run's gap to it."""
    errors, searched = runs["train_error"], runs["best_known_error"]
    best = searched.copy(data=np.fmin(searched.data, np.fmin.reduce(errors.data, axis=(-2, -1))))
    return runs.assign(best_known_error=best, gap=(errors - best) / best.clip(min=GAP_FLOOR))


def _empty_groups(plan: Plan) -> dict[int, xr.Dataset]:
    """For each map size, what is known of its problems, and room for their learned weights."""
    members = defaultdict(list)
    for number, problem in enumerate(plan.problems):
        members[len(problem.concepts)].append(number)
    groups = {}
    for size, numbers in members.items():
        problems = [plan.problems[number] for number in numbers]
        labels = {
            "problem": numbers,
            "algorithm": plan.axes["algorithm"],
            "seed": plan.axes["seed"],
        }
        variables: dict[str, Any] = {}
        for name in dict.fromkeys(["weights", *(n for p in problems for n in p.refit_arrays)]):
            own = {"share": len(SHARES)} if name in CURVES else {"source": size, "target": size}
            shape = (*map(len, labels.values()), *own.values())
            variables[name] = (*labels, *own), np.full(shape, np.nan)
        concepts = np.array([problem.concepts for problem in problems], object)
        variables["concepts"] = ("problem", "concept"), concepts
        for name, (dimensions, _) in problems[0].arrays.items():
            stack = _padded([problem.arrays[name][1] for problem in problems])
            variables[name] = ("problem", *dimensions), stack
        groups[size] = xr.Dataset(variables, labels)
    return groups


def _padded(arrays: Sequence[NDArray[Any]]) -> Floats:
    stack = np.full((len(arrays), *np.max([array.shape for array in arrays], axis=0)), np.nan)
    for layer, array in zip(stack, arrays, strict=True):
        layer[tuple(map(slice, array.shape))] = array
    return stack
