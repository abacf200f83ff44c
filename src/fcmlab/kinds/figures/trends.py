"""A plot of a measure along one axis of a study, with a line for each algorithm."""

from typing import Any

import pandas as pd

from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import Plot

NO_INTERVAL = (
    "There is no interval with fewer than five values, or where they agree, as the seeds of a "
    "deterministic learner do. A median that failed runs made infinite is not drawn."
)


def trend_plot(
    scores: Scores, name: str, axis: str, intervals: bool = True, **options: Any
) -> Plot:
    """A plot of the medians of the measure `name` at each label of `axis`, with its baselines.

    `intervals` adds the medians' 95% intervals. The value axis is logarithmic by default. `options`
    are fields of the `Plot`, such as `y` to relabel the values.
    """
    measure = scores.measures[name]
    x = "concepts" if axis == "concept_count" else scores.axis_label(axis)
    defaults = {"y": measure.label, "x_scale": "category", "y_scale": "log"}
    options = defaults | {"floor": measure.resolution} | options
    columns = {axis: x, "median": options["y"]}
    data = scores.summary(name, [axis]).sort_values(axis, kind="stable").rename(columns=columns)
    baselines = []
    for fact_name, fact in scores.facts.items():
        if fact.baseline_of == name:
            by_label = scores.runs[fact_name].to_series().groupby(scores.runs[axis].to_series())
            medians = by_label.median().reset_index(name="median")
            baselines.append(medians.assign(reference=fact.label))
    if baselines:
        options["references"] = pd.concat(baselines).rename(columns=columns)
    return Plot(data if intervals else data.drop(columns=["low", "high"]), x, **options)
