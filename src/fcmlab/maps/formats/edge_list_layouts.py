"""Find an edge list in a table: which columns hold the edges' *ends*, their source and target.

The layouts are those that people type, and those that R, pandas, Cytoscape and FCMpy save.
"""

import re
from collections.abc import Iterator
from itertools import islice

from fcmlab.errors import InputError, prefix_errors
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.edge_list import EdgeList, is_comment_or_dashes
from fcmlab.maps.formats.edges import pop_title
from fcmlab.maps.formats.inference_metadata import METADATA_PATTERN
from fcmlab.maps.formats.matrix import TITLE_LINES, Lines
from fcmlab.maps.formats.words import SOURCE_TARGET_WORDS, WeightParser
from fcmlab.tables.names import comparison_key
from fcmlab.tables.spellings import to_number

SOURCE_TITLES = ("source", "from", "cause", "antecedent", "regulator", "tf")
TARGET_TITLES = ("target", "to", "effect", "consequent")
EXPERT_TITLES = ("expert", "participant", "respondent", "stakeholder")
_CYTOSCAPE_EDGE = re.compile(r"(.+) \([^()]*\) (.+)")  # such as `rain (activates) crop`
_CYTOSCAPE_TITLES = ("SUID", "name", "selected", "shared name", "shared interaction")
_QUESTION = re.compile(r"(.+?) *(?:->|→) *(.+?) *(?:\(([-+−])\))?")


def find_edge_list_by_titles(lines: Lines, parser: WeightParser) -> EdgeList | None:
    """The edge list under the first header that names a source and a target column, or None.

    If only one other column has cells, and all are weights, it is taken for the weights even under
    an unknown title.
    """
    for header, cells in islice(lines.items(), TITLE_LINES):
        found = _find_end_columns(cells)
        if found is None:
            continue
        source, target, titles = found
        expert = pop_title(titles, EXPERT_TITLES)
        below = {line: row for line, row in lines.items() if line > header and row != cells}
        filled = {column for row in below.values() for column in row}
        for column in filled - cells.keys():
            titles[column] = "index" if column < min(cells) else f"column {column + 1}"
        others = filled & titles.keys()
        if len(others) == 1:
            third = others.pop()
            if not _has_role(titles[third], parser) and _holds_weights(below, third, parser):
                titles[third] = "weight"  # the only other column, in any language
        return EdgeList(below, source, target, titles, expert)
    return None


def _holds_weights(lines: Lines, column: int, parser: WeightParser) -> bool:
    """Whether every line has a weight from -1 to 1 in this column."""
    weights = (parser.find(cells.get(column, "?")) for cells in lines.values())
    return all(weight is not None and abs(weight) <= 1 for weight in weights)


def _find_end_columns(header: dict[int, str]) -> tuple[int, int, dict[int, str]] | None:
    """A header's source column, target column and other titles; None unless it has both ends."""
    pairs = [([source], [target]) for source, target in SOURCE_TARGET_WORDS]
    for source_words, target_words in [(SOURCE_TITLES, TARGET_TITLES), *pairs]:
        titles = dict(header)
        source = pop_title(titles, source_words)
        target = pop_title(titles, target_words)
        if source is not None and target is not None:
            return source, target, titles
    return None


def normalize_edge_table(lines: Lines, parser: WeightParser) -> Lines:
    """The table with Cytoscape's edge names split into source and target, or row numbers removed.

    A table that has neither edge names nor row numbers, or that fcmlab wrote, is returned
    unchanged.
    """
    header = next(iter(lines.values()))
    if len(lines) == 1 or METADATA_PATTERN.search(list(header.values())[-1]):
        return lines
    for column, title in header.items():
        if title == "shared name" and _find_end_columns(header) is None:
            return _split_cytoscape_names(lines, column)
    return _without_row_numbers(lines, parser)


def _split_cytoscape_names(lines: Lines, name_column: int) -> Lines:
    """The table with a source and a target column, numbered -2 and -1, from the edges' names.

    The columns that Cytoscape adds to every table are dropped. A line among the edges that has no
    such name is refused, unless it is a comment or dashes.
    """
    header_line, header = next(iter(lines.items()))
    ends = {header_line: {-2: "source", -1: "target"}}
    for line, cells in islice(lines.items(), 1, None):
        if match := _CYTOSCAPE_EDGE.fullmatch(cells.get(name_column, "")[:400]):
            ends[line] = {-2: match[1], -1: match[2]}
    last_edge = max(ends)
    kept = [column for column, title in header.items() if title not in _CYTOSCAPE_TITLES]
    table = {}
    for line, cells in lines.items():
        if line not in ends and line < last_edge:
            if is_comment_or_dashes(cells):
                continue
            raise InputError(
                f"line {line}: 'shared name' holds no edge such as 'rain (activates) crop'; "
                "mend it, or remove the line"
            )
        table[line] = ends.get(line, {}) | {c: cells[c] for c in kept if c in cells}
    return table


def _without_row_numbers(lines: Lines, parser: WeightParser) -> Lines:
    """The table without its first column, if that has no title and counts the rows from 0 or 1.

    The column stays unless two names follow the first number, since numbers can name concepts too.
    """
    (header_line, header), (_, first_row) = islice(lines.items(), 2)
    first_number = 1 if first_row.get(0) == "1" else 0
    rows = enumerate(islice(lines.values(), 1, None), first_number)
    if not all(cells.get(0) == str(number) for number, cells in rows):
        return lines
    if any(parser.find(first_row.get(column, "")) is not None for column in (1, 2)):
        return lines  # no two names follow the number, so it is a concept's name itself
    if 0 in header:
        if max(header) >= max(first_row):
            return lines
        header = {column + 1: title for column, title in header.items()}  # R omits the corner cell
    table = {header_line: header}
    for line, cells in islice(lines.items(), 1, None):
        table[line] = {column: cell for column, cell in cells.items() if column != 0}
    return table


def _has_role(title: str, parser: WeightParser) -> bool:
    """Whether a column's title is id, index, lag or weight, or is itself a weight such as `-VH`."""
    return (
        comparison_key(title) in ("id", "index", "lag", "weight") or parser.find(title) is not None
    )


def find_edge_list_by_cells(lines: Lines, parser: WeightParser) -> EdgeList | None:
    """The edge list in a table without known titles, recognized by its cells; or None.

    The columns must be source, target, and a weight, a sign or both; or source, sign and target.
    """
    rows = [list(cells.values()) for cells in lines.values()]
    if all(len(row) == 3 and parser.sign(row[1]) and parser.find(row[2]) is None for row in rows):
        lines = {  # the order of a .sif file
            line: {0: source, 1: target, 2: sign}
            for line, (source, sign, target) in zip(lines, rows, strict=True)
        }
    first = next((line for line, cells in lines.items() if _looks_like_edge(cells, parser)), None)
    if first is None:
        return None
    below = {line: cells for line, cells in lines.items() if line >= first}
    if any(len(cells) > len(lines[first]) for cells in below.values()):
        return None
    source, target, *others = lines[first]
    names = {cells.get(end, "") for cells in below.values() for end in (source, target)}
    if not _could_name_concepts(names):
        return None
    if len(others) > 1 and any(abs(to_number(lines[first][c]) or 0) > 100 for c in others):
        raise InputError(f"line {first} has a sign and a vast number; give the columns titles")
    # A line above that names a concept is no header, but an edge with a faulty weight.
    above = {
        line: cells
        for line, cells in lines.items()
        if line < first and not names.isdisjoint(cells.values())
    }
    return EdgeList(above | below, source, target, dict.fromkeys(others, "weight"))


def _looks_like_edge(cells: dict[int, str], parser: WeightParser) -> bool:
    """Whether the cells after a line's first two are one weight, one sign, or one of each."""
    rest = list(cells.values())[2:]
    signs = [cell for cell in rest if to_number(cell) is None and parser.sign(cell)]
    weights = [cell for cell in rest if cell not in signs and parser.find(cell) is not None]
    return len(signs) <= 1 and len(weights) <= 1 and len(signs + weights) == len(rest) > 0


def _could_name_concepts(cells: set[str]) -> bool:
    """Whether the cells are all text, or all whole numbers from 0.

    It is False if both `+` and `-` are among them.
    """
    if {"+", "-"} <= cells:
        return False
    numbers = {to_number(cell) for cell in cells if cell and not cell.startswith("#")}
    return numbers == {None} or all(n is not None and n >= 0 and n % 1 == 0 for n in numbers)


def from_questionnaire(lines: Lines, parser: WeightParser) -> Iterator[tuple[str, BaseMap]]:
    """Yield (expert, map) for each line under a header of edges, such as `rain -> crop (+)`.

    This is one of FCMpy's layouts. The experts are named `expert 1`, `expert 2` and so on, and
    other columns are ignored. A table without such a header yields nothing.
    """
    for header, titles in islice(lines.items(), TITLE_LINES):
        matches = {column: _QUESTION.fullmatch(title[:400]) for column, title in titles.items()}
        questions = {column: match.groups("+") for column, match in matches.items() if match}
        if len(questions) < max(2, len(titles) / 2):
            continue
        below = {line: cells for line, cells in lines.items() if line > header}
        question_titles = {titles[column] for column in questions}
        if any(not question_titles.isdisjoint(cells.values()) for cells in below.values()):
            return  # the titles are a matrix's concepts
        for number, (line, answers) in enumerate(below.items(), 1):
            with prefix_errors(f"line {line}"):
                edges = _answers_as_edges(answers, questions, parser)
            for _, fuzzy_map in edges.read(parser, ""):
                yield f"expert {number}", fuzzy_map
        return


def _answers_as_edges(
    answers: dict[int, str], questions: dict[int, tuple[str, ...]], parser: WeightParser
) -> EdgeList:
    """One expert's answers as an edge list. `questions` has each column's source, target and sign.

    A question's minus sign makes its answer negative. A blank or `unsure` gives the weight 0.
    """
    edges = {}
    for column, (source, target, sign) in questions.items():
        answer = answers.get(column, "")
        weight = parser.weight("" if comparison_key(answer) == "unsure" else answer, source, target)
        if weight and sign != "+":
            weight = -abs(weight)
        edges[column] = {0: source, 1: target, 2: repr(weight or 0.0)}
    return EdgeList(edges, source=0, target=1, titles={2: "weight"})
