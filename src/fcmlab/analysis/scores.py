"""From stored results to `Scores`, with the measures that are derived from the stored ones."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from fcmlab.errors import InputError, unknown
from fcmlab.kinds.descriptions import Measure
from fcmlab.kinds.figures.medians import ratio
from fcmlab.kinds.figures.scores import Scores
from fcmlab.study.storage.results import Results

OTHER_VARIABLES = ("failure", "trace", "trace_seconds", "machine", "best_known_error")
TEST_TO_TRAIN = Measure(
    "test ÷ training error", "Far above 1, it shows overfitting.", direction="lower"
)
WEIGHT_SPREAD = Measure(
    "spread of weights over seeds",
    "The standard deviation of a weight over seeds, averaged over the weights that are not "
    "always 0.",
    direction="none",
)


def scores_of(results: Results) -> Scores:
    """All of a study's runs. Here, and nowhere else, a failed run is given the worst values."""
    main = results.runs.attrs.get("main_measure")
    measures = dict(sorted(results.measures.items(), key=lambda item: item[0] != main))
    further = dict.fromkeys(axis for measure in measures.values() for axis in measure.axes)
    axes = {axis: results.axes[axis] for axis in results.problem_axes}
    axes |= {axis: replace(results.axes[axis], unpooled=True) for axis in further}
    facts = {
        name: fact
        for name, fact in results.facts.items()
        if set(results.runs[name].dims) <= set(axes)
    }

    wanted = dict.fromkeys([*measures, *facts, *OTHER_VARIABLES, "concept_count"])
    runs = results.runs[[name for name in wanted if name in results.runs]]
    runs = runs.stack(problem=list(axes), create_index=False).transpose("problem", ...)
    runs = runs.assign_coords(problem=np.arange(runs.sizes["problem"]))
    runs = runs.set_coords(runs.keys() & {"concept_count"})
    runs["failed"] = runs["failure"] != ""

    stored = Scores(runs, measures, facts, axes, results)
    derived = {name: (measure, values) for name, measure, values in _derived(stored)}
    measures = measures | {name: measure for name, (measure, _) in derived.items()}
    runs = runs.assign({name: values for name, (_, values) in derived.items()})
    all_failed = runs["failed"].all(["algorithm", "seed"])
    for name, measure in measures.items():
        applies = runs[name].notnull().any(["algorithm", "seed"])
        if name in results.measures:  # where every run failed, nothing shows that it does not
            applies |= all_failed
        lost = applies & (runs["failed"] | runs[name].isnull())
        runs[name] = runs[name].astype(float).where(~lost, measure.failure_value)
    return replace(stored, runs=runs, measures=measures)


def _derived(scores: Scores) -> Iterator[tuple[str, Measure, xr.DataArray]]:
    """Each measure that follows from what the study has stored."""
    runs, measures = scores.runs, scores.measures
    for name, fact in scores.facts.items():
        if fact.skill and fact.baseline_of in measures:
            error = measures[fact.baseline_of]
            label = f"skill over {fact.label}, by {error.label}"
            definition = f"1 − {error.label} ÷ that of {fact.label}; above 0 is better than it."
            baseline = runs[name].where(runs[name] > error.resolution)
            skill = 1 - runs[fact.baseline_of] / baseline
            yield fact.skill, Measure(label, definition, direction="higher"), skill
    if "train_error" not in measures:
        return
    training, resolution = runs["train_error"], measures["train_error"].resolution
    if "gap" in measures:  # as stored, but 0 for a tie
        yield "gap", measures["gap"], ratio(training, runs["best_known_error"], resolution) - 1
    if "test_error" in measures:
        yield "test_to_train", TEST_TO_TRAIN, ratio(runs["test_error"], training, resolution)
    if "concept_count" in runs and runs.sizes["seed"] > 1:
        spreads = [_weight_spread(scores, problem) for problem in scores.labels("problem")]
        spread = xr.DataArray(np.array(spreads), dims=("problem", "algorithm"))
        yield "weight_spread", WEIGHT_SPREAD, spread.broadcast_like(training)


def _weight_spread(scores: Scores, problem: int) -> Any:
    """For each algorithm, on one problem."""
    weights: Any = scores.maps(problem)["weights"].variable.astype(float)  # NaN if a run failed
    in_use = (weights.fillna(0) != 0).any(["algorithm", "seed"]).sum().clip(min=1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # under two finished
        return weights.std("seed", ddof=1).sum(["source", "target"], skipna=False) / in_use


def chosen(scores: Scores, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()) -> Scores:
    """The runs of these algorithms on these data sets; of all, where none is named."""
    if datasets and "dataset" not in scores.axes:
        raise InputError("this study has no data sets to choose from; leave out --datasets")
    for axis, names in {"algorithm": algorithms, "dataset": datasets}.items():
        for name in names:
            if name not in scores.labels(axis):
                raise unknown(scores.axis_label(axis), name, scores.labels(axis))
    if algorithms:
        scores = replace(scores, runs=scores.runs.sel(algorithm=list(dict.fromkeys(algorithms))))
    return scores.select(dataset=list(datasets)) if datasets else scores


def groups(scores: Scores) -> list[Scores]:
    """The sets of problems that statistics are pooled over: each scope, and its sizes of map."""
    return [group for scope in scores.scopes for group in (scope, *scope.by_size)]


def distinct_runs(scores: Scores) -> Scores:
    """With each run once, where a further axis of the measures repeats it."""
    further = [axis for axis in scores.axes if axis not in scores.results.problem_axes]
    return scores.select(**{axis: scores.labels(axis)[0] for axis in further})
