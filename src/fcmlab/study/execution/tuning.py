"""The `tune` step: rounds of ordinary runs on the tuning problems, which choose the parameters."""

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
from fcmlab.study.execution.plan import Plan, Tuning, in_words, points_of
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.trials import Trials, round_sizes

Compute = Callable[[Plan], tuple[Iterable[tuple[bytes, bytes]], Mapping[str, str]]]
"""Gives the key and record of each run of a plan, and the failures by key in hexadecimal."""
log = logging.getLogger(__name__)


def tune(study: Study, folder: Path, cores: int, compute: Compute) -> Tuning:
    """Run every algorithm's trials, with the problems pickled in `folder`."""
    settings, measure = _tune_of(study), _measure_of(study)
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
        values = _measured(plan, compute, str(settings.measure), measure)
        for position, own in enumerate(values):
            list(searches.values())[position // count].record(own)
    for name, trials in searches.items():
        if not math.isfinite(trials.scores[trials.best]):
            cause = f"its runs failed, or the tuning problems have no {settings.measure}"
            raise InputError(f"no trial of {name} has a score: {cause}", ("tune",))
        log.info("tuned %s: %s", name, in_words(trials.settings[trials.best]))
    return Tuning(tuned_entries(study, entries, searches), trials_dataset(study, searches))


def estimate(study: Study, folder: Path, cores: int) -> str:
    """A line on the tuning to come, for a dry run."""
    settings = _tune_of(study)
    tuned = [one.entry for one in study.algorithms if settings.ranges[one.name]]
    runs = list(plan_of_trials(study, tuned, folder, cores).runs())
    hours = settings.trials * sum(run.cost for run in runs) / 3600
    return (
        f"tuning: {settings.trials * len(runs):,} runs, about {hours:.2g} core-hours unless they "
        "are stored; the study's own runs are counted untuned"
    )


def start_trials(study: Study, entries: Mapping[str, Any]) -> dict[str, Trials]:
    """For each algorithm that has ranges, its trials before the first round."""
    return {
        name: Trials(spans, study.kind.parameters(entries[name]), _measure_of(study))
        for name, spans in _tune_of(study).ranges.items()
        if spans
    }


def trial_entry(study: Study, entry: Any, trial: int, setting: Mapping[str, Any]) -> dict[str, Any]:
    """An algorithm's entry with the parameters of one trial."""
    changed = study.kind.with_parameters(entry, setting)
    return {**changed, "name": f"{entry['name']} (trial {trial})"}


def plan_of_trials(study: Study, entries: list[Any], folder: Path, cores: int) -> Plan:
    """The runs of these entries on the tuning problems, which need no best known error."""
    plan = prepare(study.for_tuning().with_entries(entries), folder, cores)
    return replace(plan, problems=[replace(problem, search=None) for problem in plan.problems])


def tuned_entries(
    study: Study, entries: Mapping[str, Any], searches: Mapping[str, Trials]
) -> list[dict[str, Any]]:
    """Each algorithm with its best trial's parameters, and then the untuned ones if asked for."""
    chosen = dict(entries)
    for name, trials in searches.items():
        chosen[name] = study.kind.with_parameters(entries[name], trials.settings[trials.best])
    defaults = _tune_of(study).default_names().items()
    return [*chosen.values(), *(entries[name] | {"name": label} for name, label in defaults)]


def trials_dataset(study: Study, searches: Mapping[str, Trials]) -> xr.Dataset:
    """All trials, as `results.nc` keeps them."""
    settings, everyone = _tune_of(study), list(searches.values())
    parameters = list(dict.fromkeys(name for trials in everyone for name in trials.spans))

    def by_parameter(values: Mapping[str, Any]) -> list[float]:
        found = (values.get(name) for name in parameters)
        return [float(value) if isinstance(value, int | float) else np.nan for value in found]

    variables: dict[str, Any] = {
        "value": (
            ("algorithm", "trial", "parameter"),
            [[by_parameter(setting) for setting in trials.settings] for trials in everyone],
        ),
        "measured": (("algorithm", "trial", "problem", "seed"), [one.measured for one in everyone]),
        "score": (("algorithm", "trial"), [trials.scores for trials in everyone]),
        "chosen": ("algorithm", [trials.best for trials in everyone]),
        "round": (
            "trial",
            [n for n, size in enumerate(round_sizes(settings.trials)) for _ in range(size)],
        ),
    }
    for end in ("low", "high", "log"):
        ends = ({name: getattr(span, end) for name, span in one.spans.items()} for one in everyone)
        variables[end] = ("algorithm", "parameter"), [by_parameter(own) for own in ends]
    labels: dict[str, Any] = {
        "algorithm": list(searches),
        "trial": range(settings.trials),
        "parameter": parameters,
        "problem": [in_words(point) for point in points_of(study.for_tuning().kind.axes())],
        "seed": range(settings.seeds),
    }
    attributes = {"measure": settings.measure, "better": _measure_of(study).direction}
    return xr.Dataset(variables, labels, attributes)


def _measured(plan: Plan, compute: Compute, name: str, measure: Measure) -> Floats:
    """Run a plan of trials, and give the measure over (trial, problem, seed).

    It is averaged over any axes of its own, and a failed run gets the worst value.
    """
    results, _ = gather(plan, *compute(plan))
    values = results.by_problem(name)
    values = values.reshape(*values.shape[:3], -1).mean(axis=3)
    return np.where(results.by_problem("failure") != "", measure.failure_value, values).swapaxes(
        0, 1
    )


def _refuse_scored_problems(study: Study, trials: Plan, folder: Path, cores: int) -> None:
    """Refuse a tuning problem that has the content of a scored one, whatever its name."""
    scored = prepare(replace(study, algorithms=[], parent=None), folder, cores).problems
    labels = {problem.digest: problem.label for problem in scored}
    for problem in trials.problems:
        if problem.digest in labels:
            overlap = f"{problem.label} is the study's own {labels[problem.digest]}"
            raise InputError(f"{overlap}; tune on other problems", ("tune", "problems"))


def _tune_of(study: Study) -> Tune:
    assert study.design.tune is not None
    return study.design.tune


def _measure_of(study: Study) -> Measure:
    return study.kind.measures()[str(_tune_of(study).measure)]
