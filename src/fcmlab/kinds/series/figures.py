"""The figures of a series study: error by map size, as in Cisłak et al., and learned maps."""

from collections.abc import Iterator

from fcmlab.kinds.figures.learned_maps import learned_map_figures
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import NO_INTERVAL, trend_plot
from fcmlab.plotting.figure_spec import FigureSpec


def figures(scores: Scores) -> Iterator[FigureSpec]:
    """Training and test error by map size, at each point of the other axes; then some maps."""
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
                trend_plot(part, "train_error", "concept_count", y=error, title="training"),
                trend_plot(part, "test_error", "concept_count", y=error, title="test"),
            ],
            measures=("train_error", "test_error"),
        )
    yield from learned_map_figures(scores)
