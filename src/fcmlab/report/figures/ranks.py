"""Critical-difference diagrams."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fcmlab.analysis.measures import RANKED
from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.tables import Analysis
from fcmlab.maps.drawing import INK
from fcmlab.report.findings import leaders, ranking_tabs
from fcmlab.report.panels import look, name_rows, room, rows_canvas
from fcmlab.report.plates import Plate
from fcmlab.report.wording import counted, verb


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    for name in RANKED if len(scores.algorithms) > 1 else ():
        for scope in scores.scopes:
            groups = (scope, *scores.by_size(scope))
            rankings = [one for g in groups if (one := analysis.ranking(name, g.scope, g.size))]
            if not rankings:
                continue
            across, down = (1, len(rankings)) if room(scores.algorithms) else (len(rankings), 1)
            figure = rows_canvas(scores.algorithms, across, down)
            panels = figure.subplots(down, across, squeeze=False).ravel()
            for ax, ranking in zip(panels, rankings, strict=True):
                _diagram(ax, ranking, scores.algorithms)
            first, label = leaders(rankings[0]), scores.measure(name).label
            title = f"{verb(first, 'ranks')} first by {label}"
            if len(first) == len(scores.algorithms):
                title = f"All algorithms have the same mean rank by {label}"
            yield Plate(
                ranking_tabs(rankings[0]),
                title,
                "Critical-difference diagram. Marks are mean ranks over problems, with 1 the best. "
                "A black bar joins algorithms of which no two differ significantly (Wilcoxon's "
                "test with Holm's correction, at 0.05). A panel marked untested has no bars.",
                figure,
                section="ranking",
                group=scope.name,
            )


def _diagram(ax: Axes, ranking: Ranking, algorithms: list[str]) -> None:
    count, order = len(algorithms), ranking.order.index.tolist()
    for row, (n, rank) in enumerate(zip(order, ranking.order["mean_rank"], strict=True)):
        ax.plot(rank, row, markersize=4.5, **look(n))
    # The bars stand left of rank 1, each in the first lane that is free.
    lanes: list[int] = []
    step = 0.045 * count
    for first, last in ranking.cliques:
        lane = next((n for n, end in enumerate(lanes) if end < first), len(lanes))
        lanes[lane : lane + 1] = [last]
        x, ends = 1 - step * (lane + 1.5), (first - 0.25, last + 0.25)
        ax.plot((x, x), ends, color=INK, linewidth=1.8, solid_capstyle="butt")
    name_rows(ax, algorithms, order)
    marks = MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count)
    ax.set_xticks(sorted({1, *(int(mark) for mark in marks if 1 + count / 10 < mark <= count)}))
    ax.set(xlim=(1 - step * (len(lanes) + 1.5), count + step), xlabel="mean rank")
    size = f"{counted(ranking.problems, 'problem')}{'' if ranking.tested else ', untested'}"
    ax.set_title(f"{ranking.group.size} maps\n{size}")
