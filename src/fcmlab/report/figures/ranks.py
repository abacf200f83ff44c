"""Critical-difference diagrams."""

from collections.abc import Iterator
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fcmlab.analysis.measures import MEASURES
from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.algorithm_styles import Looks
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.fonts import INK
from fcmlab.plotting.panels import name_rows, room, rows_canvas
from fcmlab.report.findings import leaders, ranking_tabs
from fcmlab.report.wording import counted, verb


def plates(analysis: Analysis) -> Iterator[Plate]:
    algorithms = analysis.scores.algorithms
    if len(algorithms) == 1:
        return
    for tabs, found in groupby(analysis.rankings, ranking_tabs):
        rankings = list(found)
        if room(algorithms) and rankings[1:]:  # the names are too long for panels side by side
            yield from (_plate((*tabs, f"{r.group.size} maps"), [r], algorithms) for r in rankings)
        else:
            yield _plate(tabs, rankings, algorithms)


def _plate(tabs: tuple[str, ...], rankings: list[Ranking], algorithms: list[str]) -> Plate:
    figure = rows_canvas(algorithms, len(rankings))
    panels = figure.subplots(1, len(rankings), squeeze=False)[0]
    for ax, ranking in zip(panels, rankings, strict=True):
        _diagram(ax, ranking, algorithms)
    first, label = leaders(rankings[0]), MEASURES[rankings[0].measure].label
    title = f"{verb(first, 'ranks')} first by {label}"
    return Plate(
        tabs,
        title if first != algorithms else f"All algorithms have the same mean rank by {label}",
        "Critical-difference diagram. Marks are mean ranks over problems, with 1 the best. A black "
        "bar joins algorithms of which no two differ significantly (Wilcoxon's test with Holm's "
        "correction, at 0.05). A panel marked untested has no bars.",
        figure,
        section="ranking",
        group=rankings[0].group.name,
    )


def _diagram(ax: Axes, ranking: Ranking, algorithms: list[str]) -> None:
    count, order, looks = len(algorithms), ranking.order.index.tolist(), Looks(algorithms)
    for row, (n, rank) in enumerate(zip(order, ranking.order["mean_rank"], strict=True)):
        ax.plot(rank, row, markersize=4.5, **looks.marked(n))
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
