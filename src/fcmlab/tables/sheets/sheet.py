"""A file's data rows as Arrow columns, whatever its format, with the place of each row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fcmlab.errors import InputError
from fcmlab.tables.names import Names, folded, listed, tidy
from fcmlab.tables.options import Column, option
from fcmlab.tables.spellings import MISSING, Kind, kind_of

PADDING = ' \t"\u00a0'


@dataclass
class Sheet:
    """The data of a table, with titles, comments and footers left out."""

    columns: list[pa.ChunkedArray]
    header: list[str] | None
    lines: NDArray[np.int32]
    """Each row's line in the file, or its row in a table."""
    unit: str = "line"
    separator: str = ""
    after_empty: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows that follow an empty one."""
    notes: list[str] = field(default_factory=list)
    padded: bool = False
    """Whether blanks before and after a series only fill the table."""

    @cached_property
    def names(self) -> list[str]:
        """Distinct names. A column without one is called by its position."""
        names: dict[str, None] = {}
        for position, cell in enumerate(self._titles, 1):
            name = tidy(cell) or str(position)
            names[f"{name} (column {position})" if name in names else name] = None
        return list(names)

    @cached_property
    def words(self) -> list[str]:
        """The header's names in lower case and without units; none if there is no header."""
        return [re.sub(r"[(\[].*|[\W_]", "", name.casefold()) for name in self._titles]

    @property
    def _titles(self) -> list[str]:
        return [*(self.header or []), *[""] * len(self.columns)][: len(self.columns)]

    @cached_property
    def samples(self) -> list[list[str]]:
        """Some of each text column's cells that are not missing, from all over the file."""
        size = max(20, min(200, 4000 // len(self.columns)))
        return [_sample(column, size) if is_text(column) else [] for column in self.columns]

    @cached_property
    def kinds(self) -> list[Kind]:
        """What each column holds."""
        return list(map(_kind, self.columns, self.samples))

    def find(self, column: Column) -> int:
        """The index of a column that is given by name, in any letter case, or position from 1."""
        names, wanted = Names(self.names), tidy(column)
        namesakes = [i for i, title in enumerate(self._titles) if tidy(title) == wanted]
        if names.find(wanted) is None and not wanted.isdecimal():  # a part of a longer name?
            spaced = [f" {folded(name).replace(',', ' ')} " for name in self.names]
            namesakes = [i for i, name in enumerate(spaced) if f" {folded(wanted)} " in name]
            if len(namesakes) == 1 and wanted in self.names[namesakes[0]].split(","):
                return namesakes[0]  # one of Eurostat's codes, as in "A,NR,AT"
        if len(namesakes) > 1:
            raise InputError(
                f"{wanted!r} fits the columns {self.listed(namesakes)}; choose one by its whole "
                f"name or its position, such as {option('column', namesakes[0] + 1)}"
            )
        return names.choose(wanted, "column")

    def in_rows(self) -> "Sheet":
        """The sheet for a table that has rows where a text file has lines."""
        notes = [re.sub(r"\bline\b", "row", note) for note in self.notes]
        return replace(self, unit=self.unit.replace("line", "row"), notes=notes)

    def listed(self, columns: Sequence[int]) -> str:
        """The names of these columns, for a message."""
        return listed([self.names[column] for column in columns])

    def fault(self, row: int, column: int, problem: str) -> InputError:
        """The error for one cell, with its place and content."""
        cell = self.columns[column][row].as_py()
        shown = "an empty cell" if cell in (None, "") else f"{str(cell).strip()[:60]!r}"
        across = "row" if self.unit == "column" else "column"
        place = f"{self.unit} {self.lines[row]}, {across} {self.names[column]!r}"
        return InputError(f"{place}: {shown} {problem}")


def text_columns(columns: Iterable[Iterable[str]]) -> list[pa.ChunkedArray]:
    """Columns of cells as Arrow's, with nulls for the empty ones."""
    return [pa.chunked_array([[cell or None for cell in cells]], pa.string()) for cells in columns]


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without padding, and with nulls for the words that mean a missing value."""
    cells = pc.utf8_trim(cells, PADDING)
    return pc.if_else(pc.match_substring_regex(cells, MISSING), None, cells)


def _spread(column: pa.ChunkedArray, size: int) -> pa.ChunkedArray:
    """About `size` cells from all over a column. `take` would first join all its chunks."""
    chunks = [chunk for chunk in column.chunks if len(chunk)]
    chunks = chunks[:: len(chunks) // 20 + 1]
    picks = [np.linspace(0, len(c) - 1, min(len(c), size // len(chunks) + 1)) for c in chunks]
    cells = [chunk.take(pick.astype(int)) for chunk, pick in zip(chunks, picks, strict=True)]
    return pa.chunked_array(cells, column.type)


def _sample(column: pa.ChunkedArray, size: int) -> list[str]:
    """Up to about `size` cells that are not missing."""
    cells = trimmed(_spread(column, size)).drop_null()
    if len(cells) < 3:
        cells = _spread(trimmed(column.drop_null()).drop_null(), size)
    return list(cells.to_pylist())


def _kind(column: pa.ChunkedArray, sample: list[str]) -> Kind:
    """What a column holds: by its type or, if it is text, by most of its `sample`."""
    if is_text(column):
        kinds = [kind_of(cell) for cell in sample]
        if 2 * kinds.count("time") > len(kinds):
            return "time"
        if not kinds:
            return "empty"
        return "number" if 2 * kinds.count("number") >= len(kinds) else "text"
    if column.null_count == len(column):
        return "empty"
    if pa.types.is_temporal(column.type):
        return "time"
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return "number" if any(test(column.type) for test in tests) else "text"
