"""Learned weights against a true network, for the kinds of study that have one."""

from collections.abc import Iterator

from fcmlab.analysis.edges import detection
from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.edge_scores import SHARES
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.panels import Lines, ticks
from fcmlab.report.findings import record


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    for scope in scores.scopes:
        if not (found := detection(scores, scope.members)):
            continue
        lines = Lines(scores.algorithms, 2)
        for column, curves in enumerate((found.sensitivity, found.precision)):
            lines.curves(column, SHARES, curves)
            ticks(lines.axes[0, column].xaxis)
        lines.reference(0, (0, 1), (0, 1), "chance")
        chance = lines.reference(1, (0, 1), (found.density, found.density), "chance")
        lines.label(0, "false positive rate", "true positive rate", "ROC")
        lines.label(1, "recall", "precision", "precision and recall")
        auroc = analysis.summary("auroc", scope.scope)["median"].to_numpy(float)
        yield Plate(
            ("Edges", scope.name),
            f"The highest median AUROC is {record(scores, 'auroc', auroc)}",
            "An edge is called where the size of a weight passes a threshold; self-loops are left "
            "out. Curves are means over problems and seeds, and a failed run finds no edge.",
            lines.finish(chance),
            headline=True,
            group=scope.name,
        )
