"""Read and write edge lists: tables with one edge on each line.

A line has the edge's two *ends*, its source and its target, and perhaps a weight, a sign, a lag or
an expert. `fcmlab.maps.formats.edges` interprets the cells other than the ends and the expert.
"""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_concept_count
from fcmlab.maps.formats.edges import BIAS, ColumnRoles, Columns, from_edges
from fcmlab.maps.formats.inference_metadata import METADATA_PATTERN, Metadata, metadata_text
from fcmlab.maps.formats.matrix import Lines
from fcmlab.maps.formats.words import DASHES, WeightParser
from fcmlab.tables.names import clean_name, comparison_key, make_unique

_NUMBER_OF = re.compile(r"# ?of ", re.IGNORECASE)
_warn = logging.getLogger("fcmlab").warning


@dataclass(frozen=True)
class EdgeList:
    """The lines of a table that hold edges. `source`, `target` and `expert` are column numbers."""

    lines: Lines
    source: int
    target: int
    titles: dict[int, str]
    """The titles of the other columns, by column number."""
    expert: int | None = None

    def read(self, parser: WeightParser, heading: str) -> Iterator[tuple[str, BaseMap]]:
        """Yield (expert, map) for each expert; without a column of experts, one ("", map).

        A map's concepts are its sources in order of first mention, then its other targets.
        `heading` is the text of the table's first lines. Names match in any letter case, unless
        `heading` holds fcmlab's metadata.
        """
        lines = self._edge_lines()
        all_columns = self._other_columns(lines)
        roles = ColumnRoles.infer(all_columns, parser)
        metadata = Metadata.from_text(heading)
        # People vary the letter case of a name; in a file that fcmlab wrote, it is meant.
        name_key = clean_name if METADATA_PATTERN.search(heading) else comparison_key
        self._check_required_cells(lines)
        for expert, own_lines in self._lines_by_expert(lines).items():
            sources = [cells[self.source] for cells in own_lines.values()]
            targets = [cells[self.target] for cells in own_lines.values()]
            concepts, positions = _number_concepts(sources + targets, name_key)
            ends = ((positions[s], positions[t]) for s, t in zip(sources, targets, strict=True))
            columns = all_columns if self.expert is None else self._other_columns(own_lines)
            yield expert, from_edges(concepts, ends, columns, roles, metadata, list(own_lines))

    def without_commented_edges(self, heading: str) -> "EdgeList":
        """This list without the edges that are commented out with `#`. Logs a note if any are.

        Names may start with `#` too, and a line that could be either is an error. If `heading`
        shows that fcmlab wrote the file, every line stays.
        """
        ends = {self.source, self.target}
        first = min(*ends, *self.titles, self.source if self.expert is None else self.expert)
        if first < 0 or first in self.titles:  # the file's lines do not start with a name
            return self
        marked = {
            line: cells[first]
            for line, cells in self.lines.items()
            if cells.get(first, "").startswith("#") and cells.keys() >= ends
        }
        if not marked:
            return self
        # A comment in prose may fill both ends, but is narrower than an edge.
        width = min(3, max(map(len, self.lines.values())))
        edges = {line: cells for line, cells in self.lines.items() if len(cells) >= width}
        leading = {comparison_key(cells[first]) for cells in edges.values() if first in cells}
        other_end = ends - {first} if first in ends else set()
        inner = {comparison_key(cells.get(c, "")) for cells in edges.values() for c in other_end}
        verdicts = _tell_comments(set(marked.values()), leading, inner)
        is_own = METADATA_PATTERN.search(heading)
        comments = set()
        for line, name in marked.items():
            if line not in edges:
                continue
            if verdicts[name] is None and not is_own:
                raise InputError(
                    f"line {line}: {name!r:.60} may start a comment or be a name; remove the line, "
                    "or write the name without '#'"
                )
            if verdicts[name]:
                comments.add(line)
        if not comments:
            return self
        line = min(comments)
        if is_own:
            _warn("note: took %r for a name; to leave out line %d, remove it", marked[line], line)
            return self
        _warn("note: left out the edges that are commented out, the first on line %d", line)
        return replace(self, lines={n: c for n, c in self.lines.items() if n not in comments})

    def _other_columns(self, lines: Lines) -> Columns:
        """The cells of each column besides the source, the target and the expert, by title."""
        columns = {}
        for column, title in zip(self.titles, make_unique(self.titles.values()), strict=True):
            columns[title] = [cells.get(column, "") for cells in lines.values()]
        return columns

    def _check_required_cells(self, lines: Lines) -> None:
        """Refuse a line that lacks its source, its target or, if there are experts, its expert."""
        required = {self.source, self.target}
        if self.expert is not None:
            required.add(self.expert)
        for line, cells in lines.items():
            if not cells.keys() >= required:
                column = min(required - cells.keys())
                raise InputError(
                    f"line {line}: column {column + 1} is blank; fill it, or remove the line"
                )

    def _lines_by_expert(self, lines: Lines) -> dict[str, Lines]:
        """The lines by their expert's first spelling, matched in any letter case and spacing.

        Without a column of experts, all lines are under "".
        """
        if self.expert is None:
            return {"": lines} if lines else {}
        by_expert: dict[str, Lines] = {}
        first_spellings: dict[str, str] = {}
        for line, cells in lines.items():
            expert = first_spellings.setdefault(
                comparison_key(cells[self.expert]), cells[self.expert]
            )
            by_expert.setdefault(expert, {})[line] = cells
        return by_expert

    def _edge_lines(self) -> Lines:
        """The lines to read as edges: the complete ones, and those that seem to be faulty edges.

        A complete line has both ends and at least three cells, or two if no line has more. Another
        line stays, to be reported later, if it names a concept, or if it is above the last complete
        line and is neither a comment nor dashes. Without a column of experts, too many concepts are
        refused here.
        """
        ends = {self.source, self.target}
        width = min(3, max(map(len, self.lines.values()), default=0))
        complete = {
            line: cells
            for line, cells in self.lines.items()
            if len(cells) >= width and cells.keys() >= ends
        }
        names = {cells[end] for cells in complete.values() for end in ends}
        if names and self.expert is None:
            check_concept_count(
                len(set(map(comparison_key, names)))
            )  # before the work of reading a vast list
        last = max(complete, default=0)
        return {
            line: cells
            for line, cells in self.lines.items()
            if line in complete
            or not names.isdisjoint(cells.values())
            or (line < last and not is_comment_or_dashes(cells))
        }


def _tell_comments(marked: set[str], leading: set[str], inner: set[str]) -> dict[str, bool | None]:
    """For each `marked` cell (it starts with `#`): True if a comment, False if a name, else None.

    `leading` and `inner` hold the `comparison_key`s of the names that start a line and that come
    later. A cell in `inner` is a name. One that is blank, or a known name without its `#`, is a
    comment. `# of fish` is a name, and so is `#1` if no name is a number. The rest are names only
    if `inner` has a name such as `#tag`.
    """
    names = leading | inner | {""}
    has_tags = any(name.startswith("#") and not _NUMBER_OF.match(name) for name in inner)
    has_numbers = any(map(str.isdecimal, names))
    verdicts: dict[str, bool | None] = {}
    for cell in marked:
        key = comparison_key(cell)
        if key in inner:
            verdicts[cell] = False
        elif key[1:].strip() in names or key.lstrip("# ") in names:
            verdicts[cell] = True
        elif has_tags or _NUMBER_OF.match(key) or (key[1:2].isdecimal() and not has_numbers):
            verdicts[cell] = False
        else:
            verdicts[cell] = None
    return verdicts


def _number_concepts(
    spellings: list[str], name_key: Callable[[str], str]
) -> tuple[list[str], dict[str, int]]:
    """The concepts in order of first mention, and each spelling's position among the concepts.

    Spellings with the same `name_key` are one concept.
    """
    concepts: list[str] = []
    position_by_key: dict[str, int] = {}
    positions = {}
    for spelling in dict.fromkeys(spellings):
        key = name_key(spelling)
        if key not in position_by_key:
            position_by_key[key] = len(concepts)
            concepts.append(clean_name(spelling))
        positions[spelling] = position_by_key[key]
    return concepts, positions


def is_comment_or_dashes(cells: dict[int, str]) -> bool:
    """Whether a line's first cell starts with `#`, or each of its cells is a single dash."""
    return next(iter(cells.values())).startswith("#") or {*cells.values()} <= {*DASHES}


def edge_rows(fuzzy_map: BaseMap) -> list[list[str | float]]:
    """The rows of a map's edge list, for writing. The header's last cell holds the metadata.

    A concept without outgoing edges gets an edge of weight 0 to itself, so that reading restores
    all concepts in order. A bias is written as a self-loop with `bias` for its lag.
    """
    names = fuzzy_map.concepts
    bias = fuzzy_map.bias.tolist()
    edges: list[list[str | float]] = []
    for source, name in enumerate(names):
        weights = fuzzy_map.lagged_weights[:, source]
        for lag, target in np.argwhere(weights).tolist() or [[0, source]]:
            edges.append([name, names[target], weights.item(lag, target), lag + 1])
        if bias[source]:
            edges.append([name, name, bias[source], BIAS])
    titles = ["source", "target", "weight"]
    if fuzzy_map.order > 1 or any(bias):
        titles.append("lag")
    header: list[str | float] = [*titles, metadata_text(fuzzy_map)]
    return [header, *([*edge[: len(titles)], ""] for edge in edges)]
