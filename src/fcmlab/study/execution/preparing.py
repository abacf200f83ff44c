"""From a study to its plan: each problem is built once, and saved for the workers."""

import json
import logging
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError
from fcmlab.fingerprints import source_digest
from fcmlab.kernels.jit import threads
from fcmlab.kinds.case import Case
from fcmlab.learners.algorithm import resolve
from fcmlab.learners.learning import BEST_KNOWN
from fcmlab.study.config.study_file import Study
from fcmlab.study.execution.plan import Plan, Prepared, points_of
from fcmlab.study.provenance.environment import computing_versions
from fcmlab.study.provenance.manifest import resolved
from fcmlab.tables.limits import check_count

MAX_WEIGHTS = 1_000_000_000  # in all of a study's maps: 8 GB
BEST_KNOWN_EFFORT = 100_000  # evaluations of gauss_newton that take about as long
log = logging.getLogger(__name__)


def prepare(study: Study, folder: Path, cores: int) -> Plan:
    """Build the problems on up to `cores` threads, and pickle each one in `folder`."""
    evaluations, points = study.design.evaluations, points_of(study.kind.axes())
    runs = len(study.algorithms) * len(study.design.seeds)
    [search] = resolve(BEST_KNOWN, folder)
    sizes: list[int] = []
    told: set[str] = set()

    def build(number: int) -> Case:
        try:
            return study.kind.case(**points[number])
        except InputError as error:
            raise InputError(f"{error} (at {_spelled(points[number])})") from None

    def save(number: int, case: Case) -> Prepared:
        sizes.append(case.problem.size**2 * runs)
        check_count(sum(sizes), MAX_WEIGHTS, "learned weights", "split the study")
        for note in case.notes:
            if (line := f"{next(iter(points[number].values()))}: {note}") not in told:
                told.add(line)
                log.info("%s", line)
        file = folder / f"{number}.pickle"
        prepared = Prepared(
            label=_spelled(points[number]),
            file=file,
            digest=case.digest,
            concepts=case.problem.concepts,
            facts=case.facts,
            arrays=case.arrays,
            refit_arrays=("refit_weights", *case.curves(case.refit.upper)) if case.refit else (),
            costs=[algorithm.cost(case.problem, evaluations) for algorithm in study.algorithms],
            best_known_cost=search.cost(case.problem, BEST_KNOWN_EFFORT),
        )
        file.write_bytes(pickle.dumps(case))
        return prepared

    folder.mkdir(parents=True, exist_ok=True)
    threads.limit(max(1, cores // len(points)))
    first = build(0)  # alone, so that the code it needs is loaded just once
    problems = [save(0, first)]
    with ThreadPoolExecutor(cores) as pool:
        problems += pool.map(lambda number: save(number, build(number)), range(1, len(points)))
    threads.limit(None)
    return Plan(
        axes=study.axes,
        problems=problems,
        algorithms=[pickle.dumps(algorithm) for algorithm in study.algorithms],
        algorithm_digests=[algorithm.digest for algorithm in study.algorithms],
        best_known_digest=search.digest,
        evaluations=evaluations,
        numbers=_numbers(first),
        time_limit=study.design.time_limit,
        code=source_digest("fcmlab.study.execution.performing"),
        versions=computing_versions(),
        attributes=_attributes(study, first),
    )


def _spelled(point: dict[str, Any]) -> str:
    return ", ".join(f"{axis}={label}" for axis, label in point.items())


def _numbers(case: Case) -> list[str]:
    """Known beforehand, so that the results have the same variables even if every run fails."""
    errors = ["train_error", "test_error"] if case.problem.test is not None else ["train_error"]
    middle = (case.problem.lower + case.problem.upper) / 2
    measures = case.measure(middle, middle if case.refit else None)
    return [*errors, "evaluations", "cpu_seconds", "saturation", *measures]


def _attributes(study: Study, case: Case) -> dict[str, Any]:
    settings, inference = resolved(study), case.problem.inference
    return {
        "name": study.design.name,
        "kind": settings["kind"],
        "problem_axes": " ".join(study.kind.axes()),
        "unpooled_axes": " ".join(study.kind.unpooled),
        "study": json.dumps(settings, ensure_ascii=False),
        "loss": case.problem.loss,
        "rule": inference.rule,
        "transfer": inference.transfer,
        "steepness": float(inference.steepness),
        "budget": study.design.evaluations,
    }
