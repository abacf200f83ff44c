"""The figures of a measured study: its learned maps, against the true network if one is known."""

from collections.abc import Iterator

from fcmlab.kinds.figures.learned_maps import learned_map_figures
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.true_edges import edge_curve_figures
from fcmlab.plotting.figure_spec import FigureSpec


def figures(scores: Scores) -> Iterator[FigureSpec]:
    """The ROC and precision-recall curves, then some of the learned maps."""
    yield from edge_curve_figures(scores)
    yield from learned_map_figures(
        scores, "auroc", known_prefix="true_", known_title="true network"
    )
