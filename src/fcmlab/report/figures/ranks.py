"""Critical-difference diagrams: mean ranks, with bars joining algorithms that do not differ.

A *scope* is a set of problems that statistics may pool; most studies have just one.
"""

from collections.abc import Iterator
from itertools import groupby

from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import FigureSpec, Plot
from fcmlab.plotting.wording import capitalized, counted, with_verb


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    """A figure for each ranked measure and scope; none if the study has just one algorithm.

    It has a panel for all maps, and one each for small and large maps if there are both.
    """
    algorithms = analysis.scores.algorithms
    if len(algorithms) == 1:
        return
    for tabs, found in groupby(analysis.rankings, ranking_tabs):
        rankings = list(found)
        first, name = rankings[0].tied_at(0), rankings[0].measure
        label = analysis.scores.measures[name].label
        title = f"{with_verb(first, 'rank')} first by {label}"
        yield FigureSpec(
            tabs,
            title if first != algorithms else f"All algorithms have the same mean rank by {label}",
            "Critical-difference diagram. Marks are mean ranks over problems, with 1 the best. A "
            "black bar joins algorithms of which no two differ significantly (Wilcoxon's test "
            "with Holm's correction, at 0.05). A panel marked untested has no bars.",
            [_rank_plot(ranking, show_size=len(rankings) > 1) for ranking in rankings],
            section="ranking",
            measures=(name,),
            scope=rankings[0].group.name,
        )


def ranking_tabs(ranking: Ranking) -> tuple[str, str]:
    """The labels of the page's tabs that hold a ranking: its measure, then its scope."""
    return capitalized(ranking.group.measures[ranking.measure].label), ranking.group.name


def _rank_plot(ranking: Ranking, show_size: bool) -> Plot:
    """The diagram of one ranking. With `show_size`, its title names the size of the maps."""
    title = counted(ranking.problems, "problem") + ("" if ranking.is_tested else ", untested")
    return Plot(
        ranking.order[["algorithm", "mean_rank"]].rename(columns={"mean_rank": "mean rank"}),
        "mean rank",
        "algorithm",
        mark="points",
        title=f"{ranking.group.size} maps: {title}" if show_size else title,
        joined=ranking.cliques,
    )
