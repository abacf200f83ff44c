"""Checking a tuned study: that its parameters follow from its trials, and that trials rerun."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fcmlab.audit.findings import Findings
from fcmlab.audit.reruns import Rerunner
from fcmlab.audit.scores import agree
from fcmlab.study.config.paths import FileFinder, map_paths
from fcmlab.study.config.study_file import Study
from fcmlab.study.execution import tuning
from fcmlab.study.execution.plan import Run
from fcmlab.study.execution.trials import Trials, round_sizes
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import Results


def replay_trials(study: Study, results: Results, findings: Findings) -> dict[str, Trials]:
    """Repeat the tuning with the stored measures in place of runs, so that no learner runs.

    Differences from the stored trials and chosen parameters go to `findings`. Returns each tuned
    algorithm's trials, by name.
    """
    assert study.design.tune is not None
    if (stored := results.tuning) is None:
        raise ValueError("results.nc lacks the trials of a tuned study")
    entries = _untuned_entries(results)
    searches = tuning.start_trials(study, entries)
    for name, trials in searches.items():
        measured = iter(stored["measured"].sel(algorithm=name).to_numpy())
        for number, count in enumerate(round_sizes(study.design.tune.trials)):
            for _ in trials.propose(number, count):
                trials.record(next(measured))
    for array, expected in tuning.trials_dataset(study, searches).items():
        if not agree(stored[array], expected):
            findings.mismatches.append(
                f"tuning: `{array}` does not follow from the trials' results"
            )
    for entry in tuning.tuned_entries(study, entries, searches):
        if results.algorithms.get(entry["name"]) != entry:
            findings.mismatches.append(
                f"tuning: {entry['name']} did not run with the parameters that its trials choose"
            )
    findings.coverage.append(f"all {stored['score'].size:,} trials and their choices, replayed")
    return searches


def rerun_trials(
    study: Study,
    results: Results,
    searches: Mapping[str, Trials],
    find: FileFinder,
    platforms: Mapping[str, list[str]],
    rerunner: Rerunner,
) -> None:
    """Rerun a sample of the runs of the trials in `searches`, and compare the tuning measure.

    `searches` is the result of `replay_trials`. Runs with an infinite stored measure are skipped.
    `platforms` is as in `Rerunner.check`, but by name. Differences go to `rerunner.findings`.
    """
    assert study.design.tune is not None
    name = str(study.design.tune.measure)
    entries = _untuned_entries(results)
    cells = []  # for each algorithm of the plan, the tuned algorithm's name and the trial's number
    proposed = []
    for method in study.algorithms:
        if method.name in searches:
            entry = map_paths(entries[method.name], find)
            for trial, setting in enumerate(searches[method.name].settings):
                cells.append((method.name, trial))
                proposed.append(tuning.trial_entry(study, entry, trial, setting))
    plan = tuning.plan_of_trials(study, proposed, rerunner.scratch / "tuning", rerunner.cores)
    kind = study.for_tuning().kind

    def stored_measure(run: Run) -> float:
        """The run's tuning measure as the results hold it."""
        assert run.algorithm is not None
        algorithm, trial = cells[run.algorithm]
        return float(searches[algorithm].measured[trial][run.problem, run.seed])

    def differences(run: Run, record: Record) -> list[str]:
        """A list of the tuning measure's name if the rerun's value differs; otherwise empty."""
        problem = plan.problems[run.problem]
        blank = {key: np.full(tuple(own.values()), np.nan) for key, own in problem.outputs.items()}
        outputs = blank | record.numbers | record.arrays
        values = outputs | kind.score(problem.load_case(), outputs)
        return [] if agree(stored_measure(run), np.mean(values.get(name, np.nan))) else [name]

    failure_value = kind.measures()[name].failure_value  # what a failed run has stored
    runs = rerunner.draw([run for run in plan.runs() if stored_measure(run) != failure_value])
    rerunner.findings.coverage.append(f"{len(runs):,} runs of the trials, rerun and scored")
    unportable = {index: platforms[one] for index, (one, _) in enumerate(cells) if one in platforms}
    rerunner.check(plan, runs, differences, unportable)


def _untuned_entries(results: Results) -> dict[str, Any]:
    """Each algorithm's settings as the study file gave them, before tuning, by its name."""
    return {entry["name"]: entry for entry in results.study["algorithms"]}
