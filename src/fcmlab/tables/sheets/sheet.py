"""`Sheet`, the form that every source takes inside the reader, and helpers for its columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fcmlab.errors import InputError
from fcmlab.tables.names import Names, clean_name, comparison_key, quote_names
from fcmlab.tables.options import Column, format_option
from fcmlab.tables.spellings import MISSING, Kind, kind_of

PADDING = ' \t"\u00a0'


@dataclass
class Sheet:
    """A table's data rows as Arrow columns, not yet parsed, without titles, comments or footer."""

    columns: list[pa.ChunkedArray]
    header: list[str] | None
    """The columns' titles as the file gives them, or None if it gives none."""
    lines: NDArray[np.int32]
    """Each row's line in the file, or its row in a table."""
    unit: str = "line"
    """What messages call the numbers in `lines`: line, row, or column in a transposed table."""
    separator: str = ""
    """The character between the cells of a text file; empty for other sources."""
    after_empty: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """The positions of the rows that came right after an empty row."""
    notes: list[str] = field(default_factory=list)
    """What the reader skipped or assumed, for the user. Each step of reading may append to it."""
    padded: bool = False
    """Whether empty cells before and after a series are padding, and not missing values."""

    @cached_property
    def names(self) -> list[str]:
        """A unique name for each column. A column without a title is named by its position."""
        names: dict[str, None] = {}
        for position, cell in enumerate(self._titles, 1):
            name = clean_name(cell) or str(position)
            names[f"{name} (column {position})" if name in names else name] = None
        return list(names)

    @cached_property
    def words(self) -> list[str]:
        """Each title in lower case, without its unit, blanks or punctuation; empty if absent."""
        return [re.sub(r"[(\[].*|[\W_]", "", name.casefold()) for name in self._titles]

    @property
    def _titles(self) -> list[str]:
        """One title for each column, which is empty where the header gives none."""
        return fit_to_width(self.header or [], len(self.columns))

    @cached_property
    def samples(self) -> list[list[str]]:
        """For each column, a spread of its cells that are not missing; empty unless `is_text`."""
        size = max(20, min(200, 4000 // len(self.columns)))
        return [_sample_cells(column, size) if is_text(column) else [] for column in self.columns]

    @cached_property
    def kinds(self) -> list[Kind]:
        """Whether each column mostly holds numbers, times or text, or is empty."""
        return list(map(_column_kind, self.columns, self.samples))

    def find(self, column: Column) -> int:
        """The position from 0 of a column given by name, in any letter case, or by position from 1.

        One code of a title such as `A,NR,AT` also serves. An unknown or ambiguous name is an error.
        """
        names, wanted = Names(self.names), clean_name(column)
        matches = [i for i, title in enumerate(self._titles) if clean_name(title) == wanted]
        if names.find(wanted) is None and not wanted.isdecimal():  # a part of a longer name?
            spaced = [f" {comparison_key(name).replace(',', ' ')} " for name in self.names]
            matches = [i for i, name in enumerate(spaced) if f" {comparison_key(wanted)} " in name]
            if len(matches) == 1 and wanted in self.names[matches[0]].split(","):
                return matches[0]  # one of Eurostat's codes, as in "A,NR,AT"
        if len(matches) > 1:
            raise InputError(
                f"{wanted!r} fits the columns {self.quote_columns(matches)}; choose one by its "
                f"whole name or its position, such as {format_option('column', matches[0] + 1)}"
            )
        return names.choose(wanted, "column")

    def in_rows(self) -> "Sheet":
        """A copy whose notes and errors say `row` for `line`, as suits a workbook or DataFrame."""
        notes = [re.sub(r"\bline\b", "row", note) for note in self.notes]
        return replace(self, unit=self.unit.replace("line", "row"), notes=notes)

    def quote_columns(self, columns: Sequence[int]) -> str:
        """The names of these columns, for a message."""
        return quote_names([self.names[column] for column in columns])

    def fault(self, row: int, column: int, problem: str) -> InputError:
        """The error to raise for one cell: its place, its content, and then `problem`."""
        cell = self.columns[column][row].as_py()
        shown = "an empty cell" if cell in (None, "") else f"{str(cell).strip()[:60]!r}"
        across = "row" if self.unit == "column" else "column"
        place = f"{self.unit} {self.lines[row]}, {across} {self.names[column]!r}"
        return InputError(f"{place}: {shown} {problem}")


def fit_to_width(row: list[str], width: int) -> list[str]:
    """The row cut, or padded with empty cells, to `width` cells."""
    return row[:width] + [""] * (width - len(row))


def text_columns(columns: Iterable[Iterable[str]]) -> list[pa.ChunkedArray]:
    """Columns of strings as Arrow arrays, with a null for each empty string."""
    return [pa.chunked_array([[cell or None for cell in cells]], pa.string()) for cells in columns]


def rows_to_columns(rows: Collection[list[str]], width: int) -> list[pa.ChunkedArray]:
    """Rows of any length as `width` Arrow columns, with a null for each empty or absent cell."""
    return text_columns((row[i] if i < len(row) else "" for row in rows) for i in range(width))


def factorize(cells: pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct cells in order of appearance, and each row's position among them.

    The cells must hold no nulls.
    """
    encoded = cells.dictionary_encode().combine_chunks()
    return encoded.dictionary, np.asarray(encoded.indices)


def is_text(column: pa.ChunkedArray) -> bool:
    """Whether a column's Arrow type is a string type, even if the strings spell numbers."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def strip_padding(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without blanks and quotes at either end."""
    return pc.utf8_trim(cells, PADDING)


def strip_and_null_missing(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without padding, and with nulls for the words that mean a missing value."""
    cells = strip_padding(cells)
    missing = pc.match_substring_regex(cells, MISSING)
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _spaced_cells(column: pa.ChunkedArray, size: int) -> pa.ChunkedArray:
    """About `size` cells, evenly spaced along a column.

    They are taken chunk by chunk, as `take` on the column would first join all its chunks.
    """
    chunks = [chunk for chunk in column.chunks if len(chunk)]
    chunks = chunks[:: len(chunks) // 20 + 1]
    cells = []
    for chunk in chunks:
        count = min(len(chunk), size // len(chunks) + 1)
        cells.append(chunk.take(np.linspace(0, len(chunk) - 1, count).astype(int)))
    return pa.chunked_array(cells, column.type)


def _sample_cells(column: pa.ChunkedArray, size: int) -> list[str]:
    """Up to about `size` stripped cells from all over a text column, none of them missing."""
    cells = strip_and_null_missing(_spaced_cells(column, size)).drop_null()
    if len(cells) < 3:
        cells = _spaced_cells(strip_and_null_missing(column.drop_null()).drop_null(), size)
    return list(cells.to_pylist())


def _column_kind(column: pa.ChunkedArray, sample: list[str]) -> Kind:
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
