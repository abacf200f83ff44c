"""From a study to its plan: each problem is built once, and saved for the workers.

A built problem is a *case*, and its *task* is the part of it that a run needs.
"""

import json
import logging
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fcmlab.errors import InputError
from fcmlab.fingerprints import digest, source_digest
from fcmlab.kinds.protocol import Case
from fcmlab.learners.plugins import Plugin
from fcmlab.study.config.study_file import Study
from fcmlab.study.execution.inheriting import check_inherited_runs, open_parent
from fcmlab.study.execution.plan import Plan, PreparedProblem, Tuning, format_point, grid_points
from fcmlab.study.execution.thread_limit import thread_limit
from fcmlab.study.provenance.environment import computing_versions
from fcmlab.study.provenance.manifest import describe_algorithms, public_entries, resolved_settings
from fcmlab.study.storage.results import Results
from fcmlab.tables.limits import check_count

MAX_VALUES = 2_000_000_000  # in the largest array of each run, over all runs: 16 GB of disk
log = logging.getLogger(__name__)


def prepare(study: Study, folder: Path, cores: int, tuning: Tuning | None = None) -> Plan:
    """Build the study's problems, pickle them in `folder`, and return the plan of its runs.

    This uses up to `cores` threads. With `tuning`, its entries replace the study's algorithms;
    without, even a study with `tune:` is planned untuned.
    """
    if tuning:
        study = study.with_entries(tuning.entries)
    points = grid_points(study.kind.axes())
    parent = open_parent(study)
    preparer = _Preparer(study, folder, points, parent)
    folder.mkdir(parents=True, exist_ok=True)
    with thread_limit(max(1, cores // len(points))):
        first = preparer.build(0)  # alone, so that the code it needs is loaded just once
        problems = [preparer.save(0, first)]
        with ThreadPoolExecutor(cores) as pool:
            others = range(1, len(points))
            problems += pool.map(lambda n: preparer.save(n, preparer.build(n)), others)
    inherited = [b""] * len(study.inherited)
    computed = [_pickle_with_source(method, study.kind_source) for method in study.algorithms]
    return Plan(
        axes=study.axes,
        problems=problems,
        kind=_pickle_with_source(study.kind, study.kind_source),
        algorithms=inherited + computed,
        algorithm_digests={index: method.digest for index, method in preparer.methods.items()},
        evaluations=study.design.evaluations,
        time_limit=study.design.time_limit,
        code=source_digest("fcmlab.study.execution.performing"),
        versions=computing_versions(),
        attributes=_results_attributes(study, first, parent),
        provenance=describe_algorithms(study),
        parent=study.parent.folder if study.parent else None,
        trials=tuning.trials if tuning else None,
    )


class _Preparer:
    """Builds and saves the cases of a study, from any number of threads."""

    def __init__(
        self, study: Study, folder: Path, points: list[dict[str, Any]], parent: Results | None
    ) -> None:
        self.study = study
        self.folder = folder
        self.points = points
        self.parent = parent
        self.methods = dict(enumerate(study.algorithms, len(study.inherited)))
        self.runs_per_problem = len(study.axes["algorithm"]) * len(study.axes["seed"])
        self.sizes: list[int] = []
        self.logged: set[str] = set()

    def build(self, number: int) -> Case:
        """Build the case of the problem with that number, and log its notes about the data."""
        point = self.points[number]
        try:
            case = self.study.kind.case(**point)
        except InputError as error:
            raise InputError(f"{error} (at {format_point(point)})") from None
        for note in case.notes:
            first_label = next(iter(point.values()))  # usually the data set's name
            line = f"{first_label}: {note}"
            if line not in self.logged:
                self.logged.add(line)
                log.info("%s", line)
        return case

    def save(self, number: int, case: Case) -> PreparedProblem:
        """Pickle the case of the problem with that number, and return its description.

        Raises an InputError if the study's outputs grow too large, or an inherited run is faulty.
        """
        task, source = case.task, self.study.kind_source
        label = format_point(self.points[number])
        evaluations = self.study.design.evaluations
        outputs = task.outputs(evaluations)
        largest = max(math.prod(dimensions.values()) for dimensions in outputs.values())
        self.sizes.append(largest * self.runs_per_problem)
        check_count(sum(self.sizes), MAX_VALUES, "weights or forecasts", "split the study")
        if self.parent:
            check_inherited_runs(self.parent, number, task, outputs, label)

        file = self.folder / f"{number}.pickle"
        file.write_bytes(_pickle_with_source(task, source))
        file.with_suffix(".case").write_bytes(_pickle_with_source(replace(case, task=None), source))
        return PreparedProblem(
            label=label,
            file=file,
            digest=digest(task.digest, _task_source_digest(type(task).__module__, source)),
            group=task.group,
            outputs=outputs,
            scored_arrays=case.scored_arrays,
            arrays={
                name: dict(zip(dimensions, np.shape(array), strict=True))
                for name, (dimensions, array) in case.arrays.items()
            },
            costs={index: task.cost(method, evaluations) for index, method in self.methods.items()},
            unseeded=frozenset(
                index for index, method in self.methods.items() if not task.uses_seed(method)
            ),
            search=None if self.parent else task.search_plan(),
        )


@cache
def _task_source_digest(module: str, kind_source: Plugin | None) -> str:
    """A digest of the module that defines a class of tasks, and of all that it imports."""
    if kind_source is None or module.startswith("fcmlab."):
        return source_digest(module)
    return Plugin.find(f"{module}:", kind_source.root).digest


def _pickle_with_source(value: Any, kind_source: Plugin | None) -> bytes:
    """Pickle a value, together with the code of a user's kind if given, which workers may lack."""
    pickled = pickle.dumps(value)
    return pickle.dumps(_WithSource(kind_source, pickled)) if kind_source else pickled


class _WithSource:
    """Unpickles as the value in `pickled`, after importing the user's kind from `source`."""

    def __init__(self, source: Plugin, pickled: bytes) -> None:
        self.source, self.pickled = source, pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return _import_and_unpickle, (self.source, self.pickled)


def _import_and_unpickle(source: Plugin, pickled: bytes) -> Any:
    """Import the user's kind from `source`, and then unpickle a value that may need it."""
    source.load()
    return pickle.loads(pickled)


def _results_attributes(study: Study, case: Case, parent: Results | None) -> dict[str, Any]:
    """The attributes of `results.nc`, given the study's first case."""
    settings = resolved_settings(study)
    entries = [*(parent.algorithms.values() if parent else ()), *public_entries(study)]
    return {
        "name": study.design.name,
        "kind": settings["kind"],
        "problem_axes": " ".join(study.kind.axes()),
        "study": json.dumps(settings, ensure_ascii=False),
        "algorithms": json.dumps(entries, ensure_ascii=False),
        "budget": study.design.evaluations,
        **study.kind.attributes(case),
    }
