"""The figure of Cisłak et al.: training and test error by map size, for every algorithm."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fcmlab.analysis.measures import point_name
from fcmlab.analysis.scores import Scores
from fcmlab.analysis.statistics import median_interval
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.panels import Lines
from fcmlab.report.findings import record


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    for dataset, dimensionality in product(
        scores.labels["dataset"], scores.labels["dimensionality"]
    ):
        yield _by_size(scores, dataset, dimensionality)


def _by_size(scores: Scores, dataset: str, dimensionality: int) -> Plate:
    point = {"dataset": dataset, "dimensionality": dimensionality}
    problems = np.flatnonzero(scores.where(**point))
    problems = problems[np.argsort(scores.sizes[problems], kind="stable")]
    sizes = scores.sizes[problems].tolist()
    # With one size, a baseline is a level line across the panel.
    places, spread = (range(len(sizes)), problems) if sizes[1:] else ((-0.4, 0.4), problems[[0, 0]])

    lines = Lines(scores.algorithms, 2)
    for column, part in enumerate(("train", "test")):
        errors = np.maximum(scores.values(f"{part}_error")[problems], 1e-12)
        lines.trend(column, sizes, *median_interval(errors.swapaxes(0, 1)))
        baselines = [
            lines.reference(column, places, scores.stored(f"{key}_{part}_error")[spread], *style)
            for key, *style in (("mean", "mean predictor"), ("persistence", "persistence", ":"))
        ]
    lines.label(0, "concepts", f"mean {scores.runs.attrs['loss']} error", "training", log=True)
    lines.label(1, "concepts", title="test", log=True)

    lowest = record(scores, "test_error", scores.medians("test_error")[problems[-1]])
    return Plate(
        ("Error by size", dataset, point_name({"dimensionality": dimensionality})),
        f"On {point_name(point)}, at {sizes[-1]} concepts, the lowest test error is {lowest}",
        "Medians over seeds, with 95% bootstrap intervals where there are five seeds or more. The "
        "error falls with size even for the mean predictor, so read each line against the "
        "baselines. A median or bar that failed runs made infinite is not drawn.",
        lines.finish(*baselines),
    )
