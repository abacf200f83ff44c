"""A file's data rows as Arrow columns, whatever its format, with the place of each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fcmlab.errors import InputError, unknown
from fcmlab.tables.layout import MISSING, Kind, kind_of
from fcmlab.tables.options import Column

PADDING = ' \t"\u00a0'


@dataclass
class Sheet:
    columns: list[pa.ChunkedArray]
    header: list[str] | None
    lines: NDArray[np.int32]
    """Each row's line in the file, or its row in a table."""
    unit: str = "line"
    separator: str = ""
    after_empty: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows that follow an empty one."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        """Distinct names. A column without one is called by its position."""
        names: dict[str, None] = {}
        for position, cell in enumerate(self._titles, 1):
            name = " ".join(cell.split()) or str(position)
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
        return list(map(_kind, self.columns, self.samples))

    def find(self, column: Column) -> int:
        """The index of a column that is given by name, in any letter case, or position from 1."""
        wanted = " ".join(str(column).split())
        by_position = wanted.isdecimal() and 1 <= int(wanted) <= len(self.names)
        if wanted in self.names and not (by_position and self.header is None):
            return self.names.index(wanted)
        folded = [name.casefold() for name in self.names]
        if folded.count(wanted.casefold()) == 1:
            return folded.index(wanted.casefold())
        if by_position:
            return int(wanted) - 1
        raise unknown("column", column, self.names[:50])

    def listed(self, columns: Sequence[int]) -> str:
        more = f" and {len(columns) - 15} more" if len(columns) > 15 else ""
        return ", ".join(repr(self.names[column]) for column in columns[:15]) + more

    def fault(self, row: int, column: int, problem: str) -> InputError:
        cell = self.columns[column][row].as_py()
        shown = "an empty cell" if cell in (None, "") else f"{str(cell).strip()[:60]!r}"
        place = f"{self.unit} {self.lines[row]}, column {self.names[column]!r}"
        return InputError(f"{place}: {shown} {problem}")


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without padding, and with nulls for the words that mean a missing value."""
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
    cells = trimmed(_spread(column, size)).drop_null()
    if len(cells) < 3:
        cells = _spread(trimmed(column.drop_null()).drop_null(), size)
    return list(cells.to_pylist())


def _kind(column: pa.ChunkedArray, sample: list[str]) -> Kind:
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
