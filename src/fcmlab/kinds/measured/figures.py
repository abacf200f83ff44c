"""Maps learned from a table, against the true network where one is known."""

from collections.abc import Iterator

from fcmlab.kinds.figures.learned_maps import learned_maps
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.true_edges import edge_curves
from fcmlab.plotting.figure_spec import FigureSpec


def figures(scores: Scores) -> Iterator[FigureSpec]:
    yield from edge_curves(scores)
    yield from learned_maps(scores, "auroc", beside="true_", called="true network")
