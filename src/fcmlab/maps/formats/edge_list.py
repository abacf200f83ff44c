"""Edge lists: a line for each edge, with its source, its target and what else is said of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.edges import BIAS, Roles, from_edges, take_titled
from fcmlab.maps.formats.inference_metadata import STAMP, Metadata, as_text
from fcmlab.maps.formats.matrix import TITLE_LINES, Lines
from fcmlab.maps.formats.words import DASHES, END_PAIRS, Scale
from fcmlab.tables.names import distinct, folded, tidy
from fcmlab.tables.spellings import to_number

SOURCE_TITLES = ("source", "from", "cause", "antecedent", "regulator", "tf")
TARGET_TITLES = ("target", "to", "effect", "consequent")
EXPERT_TITLES = ("expert", "participant", "respondent", "stakeholder")
_NAMED_EDGE = re.compile(r"(.+) \([^()]*\) (.+)")
_CYTOSCAPE_TITLES = ("SUID", "name", "selected", "shared name", "shared interaction")
_QUESTION = re.compile(r"(.+?) *(?:->|→) *(.+?) *(?:\(([-+−])\))?")


@dataclass(frozen=True)
class EdgeList:
    """The lines that hold edges, and what each column is for."""

    lines: Lines
    source: int
    target: int
    titles: dict[int, str]
    """The titles of the other columns."""
    expert: int | None = None

    def read(self, scale: Scale, heading: str) -> Iterator[tuple[str, BaseMap]]:
        """A map for each expert or, without a column of experts, one whose name is empty."""
        lines = self._without_notes()
        roles = Roles.of(self._columns(lines), scale)
        metadata = Metadata.from_text(heading)
        # People vary the letter case of a name; in a file that fcmlab wrote, it is meant.
        key = tidy if STAMP.search(heading) else folded
        for expert, own in self._by_expert(lines).items():
            pairs = [(cells[self.source], cells[self.target]) for cells in own.values()]
            spellings = dict.fromkeys(pair[end] for end in (0, 1) for pair in pairs)
            concepts: dict[str, str] = {}
            for spelling in spellings:
                concepts.setdefault(key(spelling), tidy(spelling))
            positions = {name: position for position, name in enumerate(concepts)}
            at = {spelling: positions[key(spelling)] for spelling in spellings}
            ends = ((at[source], at[target]) for source, target in pairs)
            names, columns = [*concepts.values()], self._columns(own)
            yield expert, from_edges(names, ends, columns, roles, metadata, [*own])

    def _columns(self, lines: Lines) -> dict[str, list[str]]:
        """The cells of each column besides the ends and the expert, by title."""
        titles = zip(self.titles, distinct(self.titles.values()), strict=True)
        return {title: [cells.get(c, "") for cells in lines.values()] for c, title in titles}

    def _by_expert(self, lines: Lines) -> dict[str, Lines]:
        """The lines of each expert, however the expert's name is typed."""
        needed = {self.source, self.target} | ({self.expert} if self.expert is not None else set())
        experts, spellings = dict[str, Lines](), dict[str, str]()
        for line, cells in lines.items():
            if blank := needed - cells.keys():
                raise InputError(
                    f"line {line}: column {min(blank) + 1} is blank; fill it, or remove the line"
                )
            expert = "" if self.expert is None else cells[self.expert]
            name = spellings.setdefault(folded(expert), expert) if expert else ""
            experts.setdefault(name, {})[line] = cells
        return experts

    def _without_notes(self) -> Lines:
        """The lines, less comments and a footer: incomplete lines that name no known concept."""
        ends = {self.source, self.target}
        width = min(3, max(map(len, self.lines.values()), default=0))
        complete = {
            line for line, cells in self.lines.items() if len(cells) >= width and ends <= {*cells}
        }
        known = {self.lines[line][end] for line in complete for end in ends}
        if known and self.expert is None:
            check_size(len({*map(folded, known)}))  # before the work of reading a vast list
        last = max(complete, default=0)
        return {
            line: cells
            for line, cells in self.lines.items()
            if line in complete
            or not known.isdisjoint(cells.values())
            or (line < last and not _is_comment_or_dashes(cells))
        }


def _is_comment_or_dashes(cells: dict[int, str]) -> bool:
    """Whether a line is a comment, or nothing but dashes."""
    return next(iter(cells.values())).startswith("#") or {*cells.values()} <= {*DASHES}


def find_titled(lines: Lines, scale: Scale) -> EdgeList | None:
    """The edge list under a header that names a source and a target column."""
    for header, cells in islice(lines.items(), TITLE_LINES):
        if not (found := _titled_ends(cells)):
            continue
        source, target, titles = found
        expert = take_titled(titles, EXPERT_TITLES)
        below = {line: row for line, row in lines.items() if line > header and row != cells}
        for column in {column for row in below.values() for column in row} - cells.keys():
            titles[column] = "index" if column < min(cells) else f"column {column + 1}"
        filled = {column for row in below.values() for column in row} & titles.keys()
        if len(filled) == 1 and not _has_role(titles[third := filled.pop()], scale):
            weights = (scale.find(row.get(third, "?")) for row in below.values())
            if all(weight is not None and abs(weight) <= 1 for weight in weights):
                titles[third] = "weight"  # the only other column, in any language
        return EdgeList(below, source, target, titles, expert)
    return None


def _titled_ends(header: dict[int, str]) -> tuple[int, int, dict[int, str]] | None:
    """The columns of the source and the target, and the titles of the others."""
    for words in [(SOURCE_TITLES, TARGET_TITLES), *(([a], [b]) for a, b in END_PAIRS)]:
        titles = dict(header)
        source, target = (take_titled(titles, known) for known in words)
        if source is not None and target is not None:
            return source, target, titles
    return None


def as_plain_edges(lines: Lines, scale: Scale) -> Lines:
    """The table with its ends in columns of their own, and without the numbers of its rows."""
    (top, header), *rest = lines.items()
    below = dict(rest)
    if not below or STAMP.search([*header.values()][-1]):
        return lines
    for column, title in header.items():  # Cytoscape names an edge `rain (activates) crop`
        if title == "shared name" and _titled_ends(header) is None:
            found = {n: _NAMED_EDGE.fullmatch(row.get(column, "")[:400]) for n, row in rest}
            ends = {n: {-2: match[1], -1: match[2]} for n, match in found.items() if match}
            ends[top] = {-2: "source", -1: "target"}
            kept = [c for c in header if header[c] not in _CYTOSCAPE_TITLES]
            return {
                n: ends.get(n, {}) | {c: row[c] for c in kept if c in row}
                for n, row in lines.items()
            }
    start = int(rest[0][1].get(0) == "1")
    numbered = all(row.get(0) == str(n) for n, row in enumerate(below.values(), start))
    if numbered and all(scale.find(rest[0][1].get(c, "")) is None for c in (1, 2)):
        shift = int(0 in header and max(header) < max(rest[0][1]))  # R omits the corner cell
        if shift or 0 not in header:
            rows = {n: {c: cell for c, cell in row.items() if c} for n, row in rest}
            return {top: {c + shift: title for c, title in header.items()}} | rows
    return lines


def _has_role(title: str, scale: Scale) -> bool:
    """Whether a title already says what its column is for."""
    return folded(title) in ("id", "index", "lag", "weight") or scale.find(title) is not None


def find_untitled(lines: Lines, scale: Scale) -> EdgeList | None:
    """Columns that can only be source, target, and a weight, a sign or both, under any header."""

    def is_edge(cells: dict[int, str]) -> bool:
        rest = [*cells.values()][2:]
        signs = [cell for cell in rest if to_number(cell) is None and scale.sign(cell)]
        weights = [cell for cell in rest if cell not in signs and scale.find(cell) is not None]
        return len(signs) <= 1 and len(weights) <= 1 and len(signs + weights) == len(rest) > 0

    rows = [[*cells.values()] for cells in lines.values()]
    if all(len(row) == 3 and scale.sign(row[1]) and scale.find(row[2]) is None for row in rows):
        lines = {n: {0: a, 1: b, 2: sign} for n, (a, sign, b) in zip(lines, rows, strict=True)}
    first = next((line for line, cells in lines.items() if is_edge(cells)), None)
    if first is None:
        return None
    below = {line: cells for line, cells in lines.items() if line >= first}
    if any(len(cells) > len(lines[first]) for cells in below.values()):
        return None
    source, target, *others = lines[first]
    names = {cells.get(end, "") for cells in below.values() for end in (source, target)}
    if {"+", "-"} <= names:
        return None
    numbers = {to_number(name) for name in names - {""} if not name.startswith("#")}
    if numbers != {None} and not all(n is not None and n >= 0 and n % 1 == 0 for n in numbers):
        return None
    if len(others) > 1 and any(abs(to_number(lines[first][c]) or 0) > 100 for c in others):
        raise InputError(f"line {first} has a sign and a vast number; give the columns titles")
    # A line above that names a concept is no header, but an edge with a faulty weight.
    above = {n: lines[n] for n in lines if n < first and not names.isdisjoint(lines[n].values())}
    return EdgeList(above | below, source, target, dict.fromkeys(others, "weight"))


def from_questionnaire(lines: Lines, scale: Scale) -> Iterator[tuple[str, BaseMap]]:
    """A map for each line of answers under a header of edges, such as `rain -> crop (+)`."""
    for header, cells in islice(lines.items(), TITLE_LINES):
        found = {c: _QUESTION.fullmatch(cell[:400]) for c, cell in cells.items()}
        questions = {column: match.groups("+") for column, match in found.items() if match}
        if len(questions) < max(2, len(cells) / 2):
            continue
        below = (cell for line in lines if line > header for cell in lines[line].values())
        if not {cells[column] for column in questions}.isdisjoint(below):
            return  # these are a matrix's concepts
        for number, line in enumerate((line for line in lines if line > header), 1):
            edges = {}
            for column, (source, target, sign) in questions.items():
                answer = lines[line].get(column, "")
                answer = "" if folded(answer) == "unsure" else answer
                try:
                    weight = scale.weight(answer, source, target)
                except InputError as error:
                    raise InputError(f"line {line}: {error}") from None
                signed = weight if sign == "+" else -abs(weight)
                edges[column] = {0: source, 1: target, 2: repr(signed + 0.0)}
            for _, fuzzy_map in EdgeList(edges, 0, 1, {2: "weight"}).read(scale, ""):
                yield f"expert {number}", fuzzy_map
        return


def edge_rows(fuzzy_map: BaseMap) -> list[list[str | float]]:
    """The cells of the edge list to write, with the inference rule after the header.

    A concept that is no source gets an edge of weight 0 to itself, which keeps its place.
    """
    names, bias = fuzzy_map.concepts, fuzzy_map.bias.tolist()
    edges: list[list[str | float]] = []
    for source, name in enumerate(names):
        weights = fuzzy_map.lagged_weights[:, source]
        for lag, target in np.argwhere(weights).tolist() or [[0, source]]:
            edges.append([name, names[target], weights.item(lag, target), lag + 1])
        if bias[source]:
            edges.append([name, name, bias[source], BIAS])
    rows: list[list[str | float]] = [["source", "target", "weight", "lag"], *edges]
    width = 4 if fuzzy_map.order > 1 or any(bias) else 3
    return [[*row[:width], "" if number else as_text(fuzzy_map)] for number, row in enumerate(rows)]
