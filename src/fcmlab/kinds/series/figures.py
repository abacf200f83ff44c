"""The figure of Cisłak et al.: training and test error by map size, for every algorithm."""

from collections.abc import Iterator

from fcmlab.kinds.figures.learned_maps import learned_maps
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import NO_INTERVAL, trend
from fcmlab.plotting.figure_spec import FigureSpec


def figures(scores: Scores) -> Iterator[FigureSpec]:
    error = f"mean {scores.runs.attrs['loss']} error"
    for point, part in scores.split([axis for axis in scores.axes if axis != "map_size"]):
        size = max(part.labels("map_size"))
        lowest = part.select(map_size=size).record("test_error")
        yield FigureSpec(
            ("Error by size", *(scores.describe({axis: point[axis]}) for axis in point)),
            f"On {scores.describe(point)}, at {size} concepts, the lowest test error is {lowest}",
            "Medians over seeds, with 95% bootstrap intervals. The error falls with size even for "
            f"the mean predictor, so read each line against the baselines. {NO_INTERVAL}",
            [
                trend(part, "train_error", "concept_count", y=error, title="training"),
                trend(part, "test_error", "concept_count", y=error, title="test"),
            ],
            measures=("train_error", "test_error"),
        )
    yield from learned_maps(scores)
