"""Write a study's report: `index.html`, `README.md` and `figures/`."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from fcmlab.analysis.tables import Analysis
from fcmlab.errors import unknown_word_error
from fcmlab.plotting.algorithm_styles import AlgorithmStyle, algorithm_styles
from fcmlab.plotting.figure_spec import Drawing, FigureSpec
from fcmlab.plotting.style import PAGE_WIDTH
from fcmlab.report import page
from fcmlab.report.figure_files import figure_files, in_parallel, panel_svg
from fcmlab.report.figures import claims, convergence, cost, profiles, ranks, tuning
from fcmlab.report.page_data import page_data

FORMATS = ("svg", "pdf", "png")
README_TOPICS = 4  # how many figures the README shows, each on another topic


@dataclass(frozen=True)
class FigureFiles:
    """Which figures are written as files, and how."""

    names: Sequence[str] | None = None
    """Write the figures whose names contain one of these: all if empty, the README's if None."""
    formats: Sequence[str] = ("svg",)
    width: float = PAGE_WIDTH
    """In inches."""
    titled: bool = True
    """Whether the title is drawn in the figure, rather than put in its caption."""


def write_report(
    analysis: Analysis, provenance: Mapping[str, Any], folder: Path, cores: int = 1
) -> None:
    """Write `index.html`, `README.md` and the README's figures into `folder`.

    `provenance` has the manifest's records of code, data and machines. The same input gives the
    same bytes.
    """
    (Path(folder) / "figures").mkdir(parents=True, exist_ok=True)
    files = report_files(analysis, named_figures(analysis), provenance, FigureFiles(), cores)
    for name, content in files.items():
        (Path(folder) / name).write_bytes(content)


def named_figures(analysis: Analysis) -> dict[str, FigureSpec]:
    """Every figure of the report, by the stem of its files; none if every run failed."""
    if analysis.scores.runs["failed"].all():
        return {}
    specs = list(ranks.figures(analysis))
    if analysis.kind:
        specs += analysis.kind.figures(analysis.scores)
    for subject in convergence, profiles, cost, claims, tuning:
        specs += subject.figures(analysis)
    figures: dict[str, FigureSpec] = {}
    for spec in specs:
        figures[_unused_stem(spec, figures)] = spec
    return figures


def _unused_stem(spec: FigureSpec, taken: Container[str]) -> str:
    """A file stem from the figure's tabs, such as "maps-tank", numbered if that is in `taken`."""
    words = spec.tabs if spec.section in ("figures", "claims") else (spec.section, *spec.tabs)
    stem = "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))[:80] or "figure"
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    return next(name for name in names if name not in taken)


def report_files(
    analysis: Analysis,
    figures: Mapping[str, FigureSpec],
    provenance: Mapping[str, Any],
    wanted: FigureFiles,
    cores: int,
    redrawn: bool = False,
) -> dict[str, bytes]:
    """The bytes of `index.html`, `README.md` and the `wanted` figures, by path in the report.

    `redrawn` says that the report will be written to a folder other than that of its results.
    """
    styles = _styles_by_rank(analysis)
    saved = figures_to_save(figures, wanted)
    drawings = {
        (name, position): partial(panel_svg, spec, panel)
        for name, spec in figures.items()
        for position, panel in enumerate(spec.panels)
        if isinstance(panel, Drawing)
    }
    options = styles, wanted.width, wanted.titled, wanted.formats
    jobs = [*(partial(figure_files, spec, *options) for spec in saved.values()), *drawings.values()]
    with in_parallel(jobs, cores) as drawn:
        variables = page.template_variables(analysis, figures, provenance)
        files = {}
        for name in saved:
            for suffix, content in next(drawn).items():
                files[f"figures/{name}.{suffix}"] = content
        pictures = {place: next(drawn)["svg"].decode() for place in drawings}
    variables |= {
        "data": page_data(analysis, figures, styles, pictures),
        "formats": dict.fromkeys(saved, wanted.formats),
        "featured": _readme_figures(saved),
        "titled": wanted.titled,
        "redrawn": redrawn,
    }
    return files | {name: page.render(name, variables) for name in ("index.html", "README.md")}


def figures_to_save(
    figures: Mapping[str, FigureSpec], wanted: FigureFiles
) -> dict[str, FigureSpec]:
    """The figures that `wanted.names` selects. An entry that matches no figure is an error."""
    if wanted.names is None:
        return _readme_figures(figures)
    for part in wanted.names:
        if not any(part in name for name in figures):
            raise unknown_word_error("figure", part, figures)
    parts = wanted.names or [""]
    return {name: spec for name, spec in figures.items() if any(part in name for part in parts)}


def _readme_figures(figures: Mapping[str, FigureSpec]) -> dict[str, FigureSpec]:
    """The README's figures, by name: the first `README_TOPICS` that each open a new topic.

    The rankings are one topic, and each top-level tab of the section `figures` is another.
    """
    firsts: dict[tuple[str, ...], str] = {}
    for name, spec in figures.items():
        if spec.section in ("ranking", "figures"):
            firsts.setdefault(spec.tabs[:1] if spec.section == "figures" else (), name)
    return {name: figures[name] for name in list(firsts.values())[:README_TOPICS]}


def _styles_by_rank(analysis: Analysis) -> dict[str, AlgorithmStyle]:
    """Each algorithm's style by name, ordered by the first ranking, best first.

    A report on a part of a study gives an algorithm the same style as the report on the whole.
    """
    styles = algorithm_styles(analysis.all_scores.algorithms)
    rankings = analysis.rankings
    order = rankings[0].order["algorithm"] if rankings else analysis.scores.algorithms
    return {name: styles[name] for name in order}
