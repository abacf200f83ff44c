"""The files of `fcmlab report`: the pages, the chosen figures, and CSV and LaTeX tables."""

from collections.abc import Mapping
from typing import Any

from fcmlab.analysis.tables import Analysis, csv_files
from fcmlab.errors import unknown_word_error
from fcmlab.report import paper
from fcmlab.report.rendering import FigureFiles, figures_to_save, named_figures, report_files


def redrawn_files(
    analysis: Analysis,
    provenance: Mapping[str, Any],
    wanted: FigureFiles,
    against: str | None = None,
    cores: int = 1,
) -> dict[str, bytes]:
    """The bytes of each file of a report that is drawn again from finished results, by its path.

    `figures.tex` is among them only if PDF or PNG figures are `wanted`. The LaTeX tables test the
    other algorithms against the algorithm `against`, by default the first ranked.
    """
    if against is not None and against not in analysis.scores.algorithms:
        raise unknown_word_error("algorithm", against, analysis.scores.algorithms)
    figures = named_figures(analysis)
    files = report_files(analysis, figures, provenance, wanted, cores, redrawn=True)
    if {"pdf", "png"} & set(wanted.formats):
        saved = figures_to_save(figures, wanted)
        files["figures.tex"] = paper.latex_figures(saved, wanted.titled, wanted.width)
    return files | csv_files(analysis) | paper.latex_tables(analysis, against)
