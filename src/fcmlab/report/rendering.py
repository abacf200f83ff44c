"""A study's report: `index.html`, `README.md` and `figures/`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from fcmlab.analysis.tables import Analysis
from fcmlab.errors import unknown
from fcmlab.kinds.protocol import Kind
from fcmlab.plotting.algorithm_styles import AlgorithmStyle, algorithm_styles
from fcmlab.plotting.figure_spec import Drawing, FigureSpec
from fcmlab.plotting.style import PAGE_WIDTH
from fcmlab.report import page
from fcmlab.report.figure_files import figure_files, in_parallel, panel_svg
from fcmlab.report.figures import claims, convergence, cost, profiles, ranks, tuning
from fcmlab.report.page_data import page_data
from fcmlab.study.storage.results import Results

FORMATS = ("svg", "pdf", "png")
README_TOPICS = 4  # how many of the first topics of figures the README shows


@dataclass(frozen=True)
class FigureFiles:
    """Which figures are written as files, and how."""

    names: Sequence[str] | None = None
    """Parts of their names; all figures if empty, and those of the README if None."""
    formats: Sequence[str] = ("svg",)
    width: float = PAGE_WIDTH
    titled: bool = True


def write_report(
    results: Results,
    provenance: Mapping[str, Any],
    folder: Path,
    kind: type[Kind] | None = None,
    cores: int = 1,
) -> None:
    """Write the pages and the figures that they show. The same input gives the same bytes."""
    analysis = Analysis(results, kind)
    (Path(folder) / "figures").mkdir(parents=True, exist_ok=True)
    files = report_files(analysis, named_figures(analysis), provenance, FigureFiles(), cores)
    for name, content in files.items():
        (Path(folder) / name).write_bytes(content)


def named_figures(analysis: Analysis) -> dict[str, FigureSpec]:
    """Every figure of the report, by the name of its files."""
    if analysis.scores.runs["failed"].all():
        return {}
    own = analysis.kind.figures(analysis.scores) if analysis.kind else ()
    general = (one.figures(analysis) for one in (convergence, profiles, cost, claims, tuning))
    figures: dict[str, FigureSpec] = {}
    for spec in (*ranks.figures(analysis), *own, *(spec for specs in general for spec in specs)):
        words = spec.tabs if spec.section in ("figures", "claims") else (spec.section, *spec.tabs)
        stem = "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))[:80] or "figure"
        names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        figures[next(name for name in names if name not in figures)] = spec
    return figures


def report_files(
    analysis: Analysis,
    figures: Mapping[str, FigureSpec],
    provenance: Mapping[str, Any],
    wanted: FigureFiles,
    cores: int,
    redrawn: bool = False,
) -> dict[str, bytes]:
    """The content of each file, by its path. A `redrawn` report lies apart from its results."""
    styles, saved = _styles(analysis), saved_figures(figures, wanted)
    drawings = {
        (name, position): partial(panel_svg, spec, panel)
        for name, spec in figures.items()
        for position, panel in enumerate(spec.panels)
        if isinstance(panel, Drawing)
    }
    options = styles, wanted.width, wanted.titled, wanted.formats
    jobs = [*(partial(figure_files, spec, *options) for spec in saved.values()), *drawings.values()]
    with in_parallel(jobs, cores) as drawn:
        contents = page.contents(analysis, figures, provenance)
        files = {
            f"figures/{name}.{suffix}": content
            for name in saved
            for suffix, content in next(drawn).items()
        }
        pictures = {place: next(drawn)["svg"].decode() for place in drawings}
    contents |= {
        "data": page_data(analysis, figures, styles, pictures),
        "formats": dict.fromkeys(saved, wanted.formats),
        "featured": _featured(saved),
        "titled": wanted.titled,
        "redrawn": redrawn,
    }
    return files | {name: page.render(name, contents) for name in ("index.html", "README.md")}


def saved_figures(figures: Mapping[str, FigureSpec], wanted: FigureFiles) -> dict[str, FigureSpec]:
    """Those that are written as files."""
    if wanted.names is None:
        return _featured(figures)
    for part in wanted.names:
        if not any(part in name for name in figures):
            raise unknown("figure", part, figures)
    parts = wanted.names or [""]
    return {name: spec for name, spec in figures.items() if any(part in name for part in parts)}


def _featured(figures: Mapping[str, FigureSpec]) -> dict[str, FigureSpec]:
    """For the README: the first ranking, and the first figure on each of the first few topics."""
    firsts: dict[tuple[str, ...], str] = {}
    for name, spec in figures.items():
        if spec.section in ("ranking", "figures"):
            firsts.setdefault(spec.tabs[:1] if spec.section == "figures" else (), name)
    return {name: figures[name] for name in list(firsts.values())[:README_TOPICS]}


def _styles(analysis: Analysis) -> dict[str, AlgorithmStyle]:
    """The style that each algorithm has in the whole study, with the best ranked first."""
    styles, rankings = algorithm_styles(analysis.whole.algorithms), analysis.rankings
    order = rankings[0].order["algorithm"] if rankings else analysis.scores.algorithms
    return {name: styles[name] for name in order}
