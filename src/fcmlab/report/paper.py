"""A report's tables and figure captions as LaTeX files, for a paper."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from fcmlab.analysis.problem_table import ALIKE, BETTER, WORSE, problem_table
from fcmlab.analysis.tables import Analysis, without_empty_scope
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import FigureSpec, TableSpec
from fcmlab.plotting.style import COLUMN_WIDTH
from fcmlab.plotting.wording import capitalized, counted, label_text, number
from fcmlab.report.latex import Cell, escape, join_tables, tables_to_fit_page

TOO_LONG = ("medians", "conditions")  # for any paper; `problems-MEASURE` stands in for the first
GROUPING = ("measure", "scope", "size")  # each combination of these columns gets its own table
HEADINGS = {
    "p_holm": "corrected p",
    "says": "statement",
    "figure": "number tested",
    "least": "minimum",
    "greatest": "maximum",
    "concept_count": "concepts",
    "size": "maps",
}


def column_heading(column: str, scores: Scores) -> str:
    """The heading that a reader sees for a column of one of the analysis's tables."""
    if fact := scores.facts.get(column):
        baseline_of = scores.measures.get(fact.baseline_of)
        return f"{baseline_of.label} of {fact.label}" if baseline_of else fact.label
    if column in scores.measures:
        return scores.measures[column].label
    return HEADINGS.get(column) or scores.axis_label(column)


def latex_tables(analysis: Analysis, against: str | None) -> dict[str, bytes]:
    """The bytes of each file of LaTeX tables, by its path, `tables/NAME.tex`.

    There is one for each of the analysis's tables but those in `TOO_LONG`, and `problems-MEASURE`
    for each ranked measure. The tables `rivals` and `problems-MEASURE` test the other algorithms
    against the algorithm `against`, or against the first ranked if that is None.
    """
    scores = analysis.scores
    files = {}
    for name, table in analysis.tables.items():
        data = without_empty_scope(table.data)
        if name == "rivals":
            data = data[data["algorithm"] == (against or data["algorithm"].iloc[0])]
        if name not in TOO_LONG:
            files[name] = join_tables(_tables_by_group(table, data, scores))
    for name in scores.ranked_measures:
        tables = []
        for ranking in analysis.rankings:
            if ranking.measure == name and ranking.group.size == "all":
                tables += _problem_tables(ranking.group, name, against or ranking.tied_at(0)[0])
        files[f"problems-{name}"] = join_tables(tables)
    return {f"tables/{name}.tex": content for name, content in files.items()}


def _tables_by_group(table: TableSpec, data: pd.DataFrame, scores: Scores) -> Iterator[str]:
    """LaTeX tables of the rows in `data`, with the title and the caption of `table`.

    Rows that are by algorithm are split by the `GROUPING` columns, whose values go into the titles.
    """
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
        yield from _frame_tables(
            part.drop(columns=list(about)), f"{title}. {table.caption}", scores
        )


def _frame_tables(data: pd.DataFrame, caption: str, scores: Scores) -> list[str]:
    """The LaTeX of a data frame without its empty columns, as one table or several that fit."""
    data = data.loc[:, (data.notna() & (data != "")).any()]
    columns = list(data.columns)
    texts = [column for column in columns if not pd.api.types.is_numeric_dtype(data[column])]
    is_label = [column in (*texts, *scores.axes, "claim", "seed") for column in columns]
    label_count = 1 if all(is_label) else is_label.index(False)
    cells = {}
    for column in columns:
        values = data[column].tolist()
        heading = column_heading(column, scores)
        cells[heading] = [_value_cell(value, column in scores.axes) for value in values]
    text_headings = [column_heading(column, scores) for column in texts]
    return tables_to_fit_page(pd.DataFrame(cells), label_count, caption, text_headings)


def _value_cell(value: object, is_label: bool) -> Cell:
    """The cell of one value. A float is rounded, unless `is_label` says that it labels an axis."""
    return Cell(number(value) if isinstance(value, float) and not is_label else label_text(value))


def _problem_tables(scores: Scores, name: str, against: str) -> list[str]:
    """LaTeX tables of the measure `name`, with problems down and algorithms across.

    The algorithm `against` comes first. If the seeds allow tests, the others are marked as better
    than, like or worse than it, and a last row counts the marks.
    """
    table = problem_table(scores, name, against)
    axes = scores.varying_axes(scores.axes) or list(scores.axes)[:1]
    repeated = scores.runs.sizes["seed"] > 1
    marked = bool((table["mark"] != "").any())
    labels = {
        scores.axis_label(axis): [Cell(label_text(label)) for label in table[axis].data.tolist()]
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
                _bracketed_spread(row.spread) if repeated else "",
            )
            for row in own.itertuples()
        ]
        if marked:
            tally = "/".join(str((own["mark"] == mark).sum()) for mark in (BETTER, ALIKE, WORSE))
            columns[algorithm].append(Cell("" if algorithm == against else tally))
    if marked:
        for position, cells in enumerate(labels.values()):
            cells.append(Cell("" if position else f"{BETTER}/{ALIKE}/{WORSE}"))

    both = pd.concat([pd.DataFrame(labels), pd.DataFrame(columns)], axis="columns")
    return tables_to_fit_page(both, len(labels), _problem_caption(scores, name, against, marked))


def _problem_caption(scores: Scores, name: str, against: str, marked: bool) -> str:
    """The caption of `_problem_tables`. `marked` says whether the table has marks from tests."""
    caption = f"{capitalized(scores.measures[name].label)} on each problem"
    if scores.name:
        caption += f", {scores.name}"
    caption += ". The best of each row is in bold."
    seeds = scores.runs.sizes["seed"]
    if seeds > 1:
        caption += f" Medians over {seeds} seeds, with the interquartile range in brackets."
    if marked:
        caption += (
            f" Marks: better ({BETTER}) or worse ({WORSE}) than {against}, or not significantly "
            f"different ({ALIKE}), by the rank-sum test over seeds at 0.05, with Holm's correction "
            "within each row. The last row counts them."
        )
    elif len(scores.algorithms) > 1:
        caption += " The seeds are too few for a test on one problem."
    return caption


def _bracketed_spread(value: float) -> str:
    """An interquartile range to two digits in brackets, such as "(0.12)" or "(3.4e−5)"."""
    return f"({number(value, '.1e' if 0 < value < 0.01 else '.2g')})"


def latex_figures(figures: Mapping[str, FigureSpec], titled: bool, width: float) -> bytes:
    """A LaTeX file with a `figure` environment and a caption for each figure. It needs `graphicx`.

    Unless the figures are `titled`, each caption opens with the title. If `width`, in inches, is
    more than `COLUMN_WIDTH`, the figures span both columns.
    """
    blocks = []
    environment = "figure" if width <= COLUMN_WIDTH else "figure*"
    for name, spec in figures.items():
        caption = spec.caption if titled else f"{spec.heading}. {spec.caption}"
        blocks.append(
            f"\\begin{{{environment}}}\n\\centering\n"
            f"\\includegraphics[width=\\linewidth,height=0.8\\textheight,keepaspectratio]{{figures/{name}}}\n"
            f"\\caption{{{escape(caption)}}}\n\\label{{fig:{name}}}\n\\end{{{environment}}}\n"
        )
    return "\\clearpage\n".join(blocks).encode()
