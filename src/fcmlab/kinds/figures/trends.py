"""A measure along one axis of a study, as a line for each algorithm."""

from typing import Any

import pandas as pd

from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import Plot

NO_INTERVAL = (
    "There is no interval with fewer than five values, or where they agree, as the seeds of a "
    "deterministic learner do. A median that failed runs made infinite is not drawn."
)


def trend(scores: Scores, name: str, axis: str, intervals: bool = True, **options: Any) -> Plot:
    """Medians at each label of an axis, beside the measure's baselines, on a logarithmic scale.

    `options` are fields of the `Plot`, such as `y` to relabel the values.
    """
    x = "concepts" if axis == "concept_count" else scores.axis_label(axis)
    defaults = {"y": scores.measures[name].label, "x_scale": "category", "y_scale": "log"}
    options = defaults | {"floor": scores.measures[name].resolution} | options
    columns = {axis: x, "median": options["y"]}
    data = scores.summary(name, [axis]).sort_values(axis, kind="stable").rename(columns=columns)
    baselines = [
        scores.runs[baseline].to_series().groupby(scores.runs[axis].to_series()).median()
        .reset_index(name="median").assign(reference=fact.label)
        for baseline, fact in scores.facts.items()
        if fact.baseline_of == name
    ]  # fmt: skip
    if baselines:
        options["references"] = pd.concat(baselines).rename(columns=columns)
    return Plot(data if intervals else data.drop(columns=["low", "high"]), x, **options)
