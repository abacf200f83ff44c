"""Turn stored results into `Scores`, add the derived measures, and select parts of them."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, unknown_word_error
from fcmlab.kinds.descriptions import Measure
from fcmlab.kinds.figures.medians import ratio, where
from fcmlab.kinds.figures.scores import Scores
from fcmlab.study.storage.results import Results

# What `Scores.runs` takes from the results besides the measures and the facts.
OTHER_VARIABLES = (
    "failure",
    "trace",
    "trace_seconds",
    "machine",
    "best_known_error",
    "concept_count",
)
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
    """The `Scores` of all of a study's runs, with the stored and the derived measures.

    A run that failed, or lacks a measure that its problem has, gets the measure's `failure_value`.
    """
    stored = _stored_scores(results)
    measures = dict(stored.measures)
    values = {name: stored.runs.variables[name] for name in measures}
    for name, measure, derived in _derived_measures(stored, results):
        measures[name] = measure
        values[name] = derived

    failed = stored.runs.variables["failed"]
    all_failed = failed.all(["algorithm", "seed"])
    for name, measure in measures.items():
        applies = values[name].notnull().any(["algorithm", "seed"])
        if name in stored.measures:  # where every run failed, the problem is taken to have it
            applies = applies | all_failed
        is_missing = applies & (failed | values[name].isnull())
        values[name] = where(is_missing, measure.failure_value, values[name].astype(float))
    return replace(stored, runs=stored.runs.assign(values), measures=measures)


def _stored_scores(results: Results) -> Scores:
    """`Scores` of the stored measures alone, with the values of failed runs not yet filled in.

    All axes but algorithm and seed are flattened into the dimension `problem`.
    """
    main = results.runs.attrs.get("main_measure")
    measures = dict(sorted(results.measures.items(), key=lambda item: item[0] != main))
    all_axes = results.axes
    axes = {axis: all_axes[axis] for axis in results.problem_axes}
    for measure in measures.values():
        axes |= {axis: replace(all_axes[axis], unpooled=True) for axis in measure.axes}
    facts = {
        name: fact
        for name, fact in results.facts.items()
        if set(results.runs[name].dims) <= set(axes)
    }

    wanted = dict.fromkeys([*measures, *facts, *OTHER_VARIABLES])
    runs = results.runs[[name for name in wanted if name in results.runs]]
    runs["stored_problem"] = results.runs.variables["problem"]  # the number for `Results.arrays_of`
    runs = runs.stack(problem=list(axes), create_index=False).transpose("problem", ...)
    runs = runs.assign_coords(problem=np.arange(runs.sizes["problem"]))
    runs = runs.set_coords(runs.keys() & {"concept_count"})
    runs["failed"] = runs.variables["failure"] != ""
    return Scores(runs, measures, facts, axes, results)


def _derived_measures(
    scores: Scores, results: Results
) -> Iterator[tuple[str, Measure, xr.Variable]]:
    """The name, description and values of each measure that is computed from the stored ones."""
    runs, measures = scores.runs.variables, scores.measures
    for name, fact in scores.facts.items():
        if fact.skill and fact.baseline_of in measures:
            error = measures[fact.baseline_of]
            label = f"skill over {fact.label}, by {error.label}"
            definition = f"1 − {error.label} ÷ that of {fact.label}; above 0 is better than it."
            baseline = where(runs[name] > error.resolution, runs[name], np.nan)
            skill = 1 - runs[fact.baseline_of] / baseline
            yield fact.skill, Measure(label, definition, direction="higher"), skill
    if "train_error" not in measures:
        return
    training, resolution = runs["train_error"], measures["train_error"].resolution
    if "gap" in measures:  # as stored, but 0 for a tie
        yield "gap", measures["gap"], ratio(training, runs["best_known_error"], resolution) - 1
    if "test_error" in measures:
        yield "test_to_train", TEST_TO_TRAIN, ratio(runs["test_error"], training, resolution)
    if "concept_count" in runs and training.sizes["seed"] > 1:
        numbers = runs["stored_problem"].data.tolist()
        spreads = [_weight_spread(results.arrays_of(n).variables["weights"]) for n in numbers]
        spread = xr.Variable(("problem", "algorithm"), np.array(spreads))
        for_each_seed = spread * xr.ones_like(training)
        yield "weight_spread", WEIGHT_SPREAD, for_each_seed


def _weight_spread(weights: xr.Variable) -> Floats:
    """Each algorithm's `WEIGHT_SPREAD` on one problem; NaN if under two of its runs finished.

    The mean is over the weights that are not 0 in some run of any algorithm.
    """
    values = weights.transpose("algorithm", "seed", "source", "target").to_numpy()
    in_use = np.count_nonzero((np.abs(values) > 0).any(axis=(0, 1)))
    spreads = values.std(axis=1, dtype=float, ddof=1)
    if np.isnan(spreads).any():  # skipping NaNs is much slower
        # NumPy warns of an algorithm with fewer than two finished runs.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            spreads = np.nanstd(values.astype(float), axis=1, ddof=1)
    mean_spreads: Floats = spreads.sum(axis=(1, 2)) / max(in_use, 1)
    return mean_spreads


def select_runs(
    scores: Scores, algorithms: Sequence[str] = (), datasets: Sequence[str] = ()
) -> Scores:
    """The scores of the named algorithms, in the order given, on the named data sets.

    An empty list keeps all. An unknown name raises an InputError.
    """
    if datasets and "dataset" not in scores.axes:
        raise InputError("this study has no data sets to choose from; leave out --datasets")
    for axis, names in {"algorithm": algorithms, "dataset": datasets}.items():
        for name in names:
            if name not in scores.labels(axis):
                raise unknown_word_error(scores.axis_label(axis), name, scores.labels(axis))
    if algorithms:
        scores = replace(scores, runs=scores.runs.sel(algorithm=list(dict.fromkeys(algorithms))))
    return scores.select(dataset=list(datasets)) if datasets else scores


def problem_groups(scores: Scores) -> list[Scores]:
    """The sets of problems that get statistics of their own.

    Each of `scores.scopes` is followed by its small and its large maps, if it has both.
    """
    return [group for scope in scores.scopes for group in (scope, *scope.size_groups)]


def distinct_runs(scores: Scores) -> Scores:
    """The scores with each run just once, for counting runs.

    An axis within a run, such as a forecast's horizon, repeats the run at each of its labels. Only
    the first label is kept.
    """
    run_axes = [axis for axis in scores.axes if axis not in scores.results.problem_axes]
    return scores.select(**{axis: scores.labels(axis)[0] for axis in run_axes})
