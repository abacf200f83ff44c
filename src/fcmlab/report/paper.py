"""The tables and captions of a report as LaTeX files, in words for a paper's readers."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from fcmlab.analysis.problem_table import ALIKE, BETTER, WORSE, problem_table
from fcmlab.analysis.tables import Analysis, without_empty_scope
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import FigureSpec, TableSpec
from fcmlab.plotting.style import COLUMN_WIDTH
from fcmlab.plotting.wording import capitalized, counted, label_of, number
from fcmlab.report.latex import Cell, escaped, fitted_tables, one_file

TOO_LONG = ("medians", "conditions")  # for any paper; `problems-MEASURE` stands in for the first
GROUPING = ("measure", "scope", "size")
HEADINGS = {
    "p_holm": "corrected p",
    "says": "statement",
    "figure": "number tested",
    "least": "minimum",
    "greatest": "maximum",
    "concept_count": "concepts",
    "size": "maps",
}


def heading(column: str, scores: Scores) -> str:
    """A column's name in plain words."""
    if fact := scores.facts.get(column):
        baseline_of = scores.measures.get(fact.baseline_of)
        return f"{baseline_of.label} of {fact.label}" if baseline_of else fact.label
    if column in scores.measures:
        return scores.measures[column].label
    return HEADINGS.get(column) or scores.axis_label(column)


def latex_tables(analysis: Analysis, against: str | None) -> dict[str, bytes]:
    """The content of each `tables/NAME.tex`. By default, tests are against the first ranked."""
    scores, files = analysis.scores, {}
    for name, table in analysis.tables.items():
        data = without_empty_scope(table.data)
        if name == "rivals":
            data = data[data["algorithm"] == (against or data["algorithm"].iloc[0])]
        if name not in TOO_LONG:
            files[name] = one_file(_tables(table, data, scores))
    for name in scores.ranked:
        rankings = [
            one for one in analysis.rankings if (one.measure, one.group.size) == (name, "all")
        ]
        files[f"problems-{name}"] = one_file(
            part
            for one in rankings
            for part in _problems(one.group, name, against or one.tied_at(0)[0])
        )
    return {f"tables/{name}.tex": content for name, content in files.items()}


def _tables(table: TableSpec, data: pd.DataFrame, scores: Scores) -> Iterator[str]:
    """A table for each measure and group of problems, which its caption names."""
    if "measure" in data:
        labels = {name: measure.label for name, measure in scores.measures.items()}
        data = data.assign(measure=data["measure"].replace(labels))
    grouping = [column for column in GROUPING if column in data and "algorithm" in data]
    parts: Any = data.groupby(grouping, sort=False) if grouping else [((), data)]
    for values, part in parts:
        about = dict(zip(grouping, values, strict=True))
        if "size" in about:
            about["size"] = "" if about["size"] == "all" else f"{about['size']} maps"
        if grouping and "problems" in part and part["problems"].nunique() == 1:
            about["problems"] = counted(int(part["problems"].iloc[0]), "problem")
        title = ": ".join(filter(None, (table.title, ", ".join(filter(None, about.values())))))
        part = part.drop(columns=list(about))
        part = part.loc[:, (part.notna() & (part != "")).any()]
        texts = [column for column in part if not pd.api.types.is_numeric_dtype(part[column])]
        names_rows = [column in (*texts, *scores.axes, "claim", "seed") for column in part]
        labels_end = [*names_rows, False].index(False)
        cells = pd.DataFrame(
            {
                heading(column, scores): [
                    _cell(value, column in scores.axes) for value in part[column].tolist()
                ]
                for column in part
            }
        )
        yield from fitted_tables(
            cells,
            labels_end if labels_end < len(names_rows) else 1,
            f"{title}. {table.caption}",
            [heading(column, scores) for column in texts],
        )


def _cell(value: object, is_label: bool) -> Cell:
    return Cell(number(value) if isinstance(value, float) and not is_label else label_of(value))


def _problems(scores: Scores, name: str, against: str) -> list[str]:
    """A row for each problem and a column for each algorithm, with the tally of marks last."""
    table = problem_table(scores, name, against)
    axes = [axis for axis in scores.axes if scores.labels(axis)[1:]] or list(scores.axes)[:1]
    repeated, marked = scores.runs.sizes["seed"] > 1, bool((table["mark"] != "").any())
    labels = {
        scores.axis_label(axis): [Cell(label_of(label)) for label in table[axis].data.tolist()]
        for axis in axes
    }
    columns = {}
    for algorithm in dict.fromkeys([against, *scores.algorithms]):
        own: Any = table.sel(algorithm=algorithm).to_dataframe()
        columns[algorithm] = [
            Cell(
                number(row.median, "#.3g"),
                row.best,
                row.mark,
                _spread(row.spread) if repeated else "",
            )
            for row in own.itertuples()
        ]
        if marked:
            tally = "/".join(str((own["mark"] == mark).sum()) for mark in (BETTER, ALIKE, WORSE))
            columns[algorithm].append(Cell("" if algorithm == against else tally))
    if marked:
        for position, cells in enumerate(labels.values()):
            cells.append(Cell("" if position else f"{BETTER}/{ALIKE}/{WORSE}"))

    caption = ", ".join(
        filter(None, (f"{scores.measures[name].label} on each problem", scores.name))
    )
    caption = f"{capitalized(caption)}. The best of each row is in bold."
    if repeated:
        seeds = scores.runs.sizes["seed"]
        caption += f" Medians over {seeds} seeds, with the interquartile range in brackets."
    if marked:
        caption += (
            f" Marks: better ({BETTER}) or worse ({WORSE}) than {against}, or not significantly "
            f"different ({ALIKE}), by the rank-sum test over seeds at 0.05, with Holm's correction "
            "within each row. The last row counts them."
        )
    elif len(columns) > 1:
        caption += " The seeds are too few for a test on one problem."
    both = pd.concat([pd.DataFrame(labels), pd.DataFrame(columns)], axis="columns")
    return fitted_tables(both, len(labels), caption)


def _spread(value: float) -> str:
    return f"({number(value, '.1e' if 0 < value < 0.01 else '.2g')})"


def latex_figures(figures: Mapping[str, FigureSpec], titled: bool, width: float) -> bytes:
    """A `figure` environment for each figure, with its caption, for the package `graphicx`."""
    blocks, environment = [], "figure" if width <= COLUMN_WIDTH else "figure*"
    for name, spec in figures.items():
        caption = spec.caption if titled else f"{spec.heading}. {spec.caption}"
        blocks.append(
            f"\\begin{{{environment}}}\n\\centering\n"
            f"\\includegraphics[width=\\linewidth,height=0.8\\textheight,keepaspectratio]{{figures/{name}}}\n"
            f"\\caption{{{escaped(caption)}}}\n\\label{{fig:{name}}}\n\\end{{{environment}}}\n"
        )
    return "\\clearpage\n".join(blocks).encode()
