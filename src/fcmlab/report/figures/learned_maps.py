"""A few of the learned maps, each as a graph and as a heat map."""

from collections.abc import Iterator

import numpy as np

from fcmlab.analysis.measures import point_name
from fcmlab.analysis.scores import Scores
from fcmlab.analysis.statistics import ranks
from fcmlab.analysis.tables import Analysis
from fcmlab.dtypes import Flags
from fcmlab.plotting.figure_spec import Plate
from fcmlab.report.wording import number

MOST_SHOWN = 3
LEGIBLE_SIZE = 6


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    axis = (scores.unpooled or scores.axes)[0]
    errors, resolution = scores.medians("train_error"), scores.measure("train_error").resolution
    for label in scores.labels[axis][:MOST_SHOWN]:
        problem = example(scores, scores.where(**{axis: label}), LEGIBLE_SIZE)
        algorithm = int(ranks(errors[problem], resolution).argmin())
        seed = scores.typical_seed(problem, algorithm)
        if seed is None:
            continue
        name, point = scores.algorithms[algorithm], scores.points[problem]
        learned = scores.results.fuzzy_map(
            **point, algorithm=name, seed=scores.labels["seed"][seed]
        )
        error = scores.values("train_error")[problem, algorithm, seed]
        for view in "graph", "heat map":
            yield Plate(
                (point_name({axis: label}), view),
                f"On {point_name(point)}, no algorithm fits better than {name}; "
                f"this map has a training error of {number(error)}",
                f"The run of median error, with seed {scores.labels['seed'][seed]}. Every run's "
                "map is in results.nc, and fcmlab.open_results(folder).fuzzy_map(…) takes it out.",
                learned.draw(heat_map=view == "heat map"),
                section="maps",
            )


def example(scores: Scores, members: Flags, size: int) -> int:
    """The first of these problems whose size is nearest to `size`; no result sways the choice."""
    return int(np.where(members, np.abs(scores.sizes - size), np.inf).argmin())
