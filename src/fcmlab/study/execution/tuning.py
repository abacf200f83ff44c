"""The `tune` stage: choosing each algorithm's parameters by rounds of runs on other problems.

An algorithm's *entry* is its mapping in the study file's `algorithms`, and a *trial* is one setting
of its parameters.
"""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.kinds.descriptions import Measure
from fcmlab.study.config.study_file import Study
from fcmlab.study.config.tune import Tune
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.plan import Plan, Tuning, format_point, grid_points
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.trials import Trials, round_sizes

Compute = Callable[[Plan], tuple[Iterable[tuple[bytes, bytes]], Mapping[str, str]]]
"""Computes a plan. Returns each run's key and record, and why runs failed, by hexadecimal key."""
log = logging.getLogger(__name__)


def tune(study: Study, folder: Path, cores: int, compute: Compute) -> Tuning:
    """Run every algorithm's trials through `compute`, and choose the best parameters of each.

    The tuning problems are built on up to `cores` threads, and pickled in `folder`.
    """
    settings, measure = _tune_settings(study), _tuning_measure(study)
    entries = {method.name: method.entry for method in study.algorithms}
    searches = start_trials(study, entries)
    sizes = round_sizes(settings.trials)
    for number, count in enumerate(sizes):
        log.info("tuning %s: round %d of %d", ", ".join(searches), number + 1, len(sizes))
        proposed = [
            trial_entry(study, entries[name], len(trials.scores) + position, setting)
            for name, trials in searches.items()
            for position, setting in enumerate(trials.propose(number, count))
        ]
        plan = plan_of_trials(study, proposed, folder, cores)
        if number == 0:
            _refuse_scored_problems(study, plan, folder / "scored", cores)
        values = _measure_trials(plan, compute, str(settings.measure), measure)
        by_trial = iter(values)  # in the order of `proposed`
        for trials in searches.values():
            for _ in range(count):
                trials.record(next(by_trial))
    for name, trials in searches.items():
        if not math.isfinite(trials.scores[trials.best]):
            cause = f"its runs failed, or the tuning problems have no {settings.measure}"
            raise InputError(f"no trial of {name} has a score: {cause}", ("tune",))
        log.info("tuned %s: %s", name, format_point(trials.settings[trials.best]))
    return Tuning(tuned_entries(study, entries, searches), trials_dataset(study, searches))


def describe_cost(study: Study, folder: Path, cores: int) -> str:
    """A line of text with the number of runs and the core-hours that tuning would take."""
    settings = _tune_settings(study)
    tuned = [one.entry for one in study.algorithms if settings.ranges[one.name]]
    runs = {run.key: run for run in plan_of_trials(study, tuned, folder, cores).runs()}.values()
    hours = settings.trials * sum(run.cost for run in runs) / 3600
    return (
        f"tuning: {settings.trials * len(runs):,} runs, about {hours:.2g} core-hours unless they "
        "are stored; the study's own runs are counted untuned"
    )


def start_trials(study: Study, entries: Mapping[str, Any]) -> dict[str, Trials]:
    """A new `Trials` for each algorithm that has ranges, by the algorithm's name.

    `entries` has each algorithm's entry by name, and gives the untuned parameters.
    """
    return {
        name: Trials(spans, study.kind.parameters(entries[name]), _tuning_measure(study))
        for name, spans in _tune_settings(study).ranges.items()
        if spans
    }


def trial_entry(study: Study, entry: Any, trial: int, setting: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of an algorithm's entry with the parameters in `setting`, named `NAME (trial N)`."""
    changed = study.kind.with_parameters(entry, setting)
    return {**changed, "name": f"{entry['name']} (trial {trial})"}


def plan_of_trials(study: Study, entries: list[Any], folder: Path, cores: int) -> Plan:
    """The plan that runs `entries` on the tuning problems, with no search for best known errors."""
    plan = prepare(study.for_tuning().with_entries(entries), folder, cores)
    return replace(plan, problems=[replace(problem, search=None) for problem in plan.problems])


def tuned_entries(
    study: Study, entries: Mapping[str, Any], searches: Mapping[str, Trials]
) -> list[dict[str, Any]]:
    """The entries that the study is to run, with the best trial's parameters in each tuned one.

    Unless `defaults` is off, they are followed by each tuned algorithm's original entry, renamed.
    `entries` and `searches` are by the algorithm's name.
    """
    chosen = dict(entries)
    for name, trials in searches.items():
        chosen[name] = study.kind.with_parameters(entries[name], trials.settings[trials.best])
    defaults = _tune_settings(study).default_names().items()
    return [*chosen.values(), *(entries[name] | {"name": label} for name, label in defaults)]


def trials_dataset(study: Study, searches: Mapping[str, Trials]) -> xr.Dataset:
    """The settings, results and scores of all trials, as the group `tuning` of `results.nc`."""
    settings = _tune_settings(study)
    every = list(searches.values())
    parameters = list(dict.fromkeys(name for trials in every for name in trials.spans))

    def by_parameter(values: Mapping[str, Any]) -> list[float]:
        """`values` in the order of `parameters`, with NaN for one that is absent or no number."""
        found = (values.get(name) for name in parameters)
        return [float(value) if isinstance(value, int | float) else np.nan for value in found]

    tried = [list(map(by_parameter, trials.settings)) for trials in every]
    sizes = round_sizes(settings.trials)
    variables: dict[str, Any] = {
        "value": (("algorithm", "trial", "parameter"), tried),
        "measured": (("algorithm", "trial", "problem", "seed"), [one.measured for one in every]),
        "score": (("algorithm", "trial"), [trials.scores for trials in every]),
        "chosen": ("algorithm", [trials.best for trials in every]),
        "round": ("trial", np.repeat(np.arange(len(sizes)), sizes)),
    }
    for field in ("low", "high", "log"):
        rows = []
        for trials in every:
            values = {name: getattr(span, field) for name, span in trials.spans.items()}
            rows.append(by_parameter(values))
        variables[field] = ("algorithm", "parameter"), rows
    labels: dict[str, Any] = {
        "algorithm": list(searches),
        "trial": range(settings.trials),
        "parameter": parameters,
        "problem": [format_point(point) for point in grid_points(study.for_tuning().kind.axes())],
        "seed": range(settings.seeds),
    }
    attributes = {"measure": settings.measure, "better": _tuning_measure(study).direction}
    return xr.Dataset(variables, labels, attributes)


def _measure_trials(plan: Plan, compute: Compute, name: str, measure: Measure) -> Floats:
    """Run a plan of trials, and return the measure `name` as (trial, problem, seed).

    The measure is averaged over any axes of its own. A failed run gets `measure.failure_value`.
    """
    results, _ = gather(plan, *compute(plan))
    values = results.by_problem(name)
    values = values.reshape(*values.shape[:3], -1).mean(axis=3)
    failed = results.by_problem("failure") != ""
    return np.where(failed, measure.failure_value, values).swapaxes(0, 1)


def _refuse_scored_problems(study: Study, trials: Plan, folder: Path, cores: int) -> None:
    """Refuse a tuning problem with the same content as one of the study's own, under any name.

    To compare them, the study's own problems are built and pickled in `folder`.
    """
    scored = prepare(replace(study, algorithms=[], parent=None), folder, cores).problems
    labels = {problem.digest: problem.label for problem in scored}
    for problem in trials.problems:
        if problem.digest in labels:
            overlap = f"{problem.label} is the study's own {labels[problem.digest]}"
            raise InputError(f"{overlap}; tune on other problems", ("tune", "problems"))


def _tune_settings(study: Study) -> Tune:
    """The `tune:` of a study that has one."""
    assert study.design.tune is not None
    return study.design.tune


def _tuning_measure(study: Study) -> Measure:
    """The measure by which the study's trials are judged."""
    return study.kind.measures()[str(_tune_settings(study).measure)]
