"""Finding, from a table's first rows, where its data start and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass

from fcmlab.errors import InputError
from fcmlab.tables.cells import Rows
from fcmlab.tables.spellings import TOTAL, Kind, kind_of

HEAD_ROWS = 1000
"""How many of a table's first rows its layout is found from."""
_UNIT = re.compile(r"[(\[].*[)\]]|.*[/°%].*|[kMGmµun]?[gmsVWAJN]h?|[hk]?Pa|pp[mb]|[CFK]|deg.*|\W*")


def _is_comment(row: list[str]) -> bool:
    """Whether a row starts with `#`, `%` or `//`, other than an error such as `#N/A`."""
    return bool(row) and row[0].startswith(("#", "%", "//")) and kind_of(row[0]) != "missing"


@dataclass(frozen=True)
class SheetLayout:
    """Where the header and the data of a table are."""

    kinds: list[Kind]
    """What each column usually holds."""
    start: int
    """The first row of data."""
    header: int | None
    """The row that best names the columns, if any does. Rows are counted from 0."""
    names: list[str] | None
    header_rows: int = 1
    """How many rows the names are joined from."""


def find_layout(rows: Rows, spaced: bool, header: bool | None) -> SheetLayout:
    """The layout of a table that starts with `rows`. It is an error if they hold no values.

    `spaced` is whether blanks separate the cells. `header` is whether a row names the columns, or
    None to guess.
    """
    filled = [i for i, row in enumerate(rows) if any(row)]
    with_values = [i for i in filled if not _is_comment(rows[i]) and _holds_values(rows[i])]
    if not with_values:
        raise InputError("there are no rows of numbers; check the file, or name its separator")
    kinds = _usual_kinds([rows[i] for i in with_values[len(with_values) // 2 :][-40:]])
    if spaced and len(kinds) == 1:  # a lone column's title, or damaged number, may hold blanks
        rows = [[" ".join(row)] for row in rows]
    start = next((i for i in with_values if _is_typical(rows[i], kinds)), with_values[0])
    above = [i for i in filled if i < start]
    while above and _is_atypical_data([rows[i] for i in above[-2:]], kinds):
        start = above.pop()
    if header is False:
        return SheetLayout(kinds, start, None, None)
    names = {i: cells for i in above if (cells := _as_names(rows[i], kinds, spaced))}
    if names:
        best = max(names, key=lambda i: (_header_score(names[i], i == min(names)), i))
        groups = {i: rows[i] for i in above if len(rows[i]) == len(kinds) and any(rows[i][1:])}
        candidates = groups | names
        joined, count = _join_header_rows(candidates, best, kinds)
        index_name, *rest = rows[above[-1]]  # pandas puts it under several header rows
        if len(candidates) > 1 and above[-1] > best and index_name and rest and not any(rest):
            joined[0] = index_name
            count += 1
        return SheetLayout(kinds, start, best, joined, count)
    if header or _is_pandas_range_header(rows[start], rows[start + 1 : start + 20]):
        if start + 1 == len(rows):
            raise InputError("there are no rows below the header")
        return SheetLayout(kinds, start + 1, start, rows[start])
    return SheetLayout(kinds, start, None, None)


def is_footer(row: list[str], kinds: list[Kind], usual: set[str]) -> bool:
    """Whether a row at the end of a table is a remark or a total.

    `kinds` is what each column holds. `usual` has cells from the data, so that a label such as
    `Mean` that occurs there too is not taken for a total.
    """
    row = [" ".join(row)] if len(kinds) == 1 else row
    if any(kind_of(cell) == "time" for cell in row):
        return False
    if any(TOTAL.match(cell) and cell not in usual for cell in row):
        return True
    found = [kind_of(cell) for cell, kind in zip(row, kinds, strict=False) if kind != "text"]
    words = sum(kind_of(cell) == "text" for cell in row)
    return ("text" in found and "number" not in found) or words > max(2, kinds.count("text") + 1)


def _holds_values(row: list[str]) -> bool:
    """Whether any cell is a number, a time or a word for a missing value."""
    return any(kind_of(cell) in ("number", "time", "missing") for cell in row)


def _usual_kinds(rows: Rows) -> list[Kind]:
    """What each column holds most often, in the rows of the commonest length."""
    lengths = Counter(map(len, rows))
    width = max(lengths, key=lambda length: (lengths[length], length))
    kinds: list[Kind] = []
    for column in zip(*(row for row in rows if len(row) == width), strict=True):
        votes = Counter(kind_of(cell) for cell in column if cell)
        votes["number"] += min(votes.pop("missing", 0), 1)  # all missing values are one vote
        kind, count = votes.most_common(1)[0]
        kinds.append(kind if count else "empty")
    return kinds


def _cell_kinds(row: list[str], kinds: list[Kind], usual: Kind) -> list[Kind]:
    """The kind of each cell of `row` that stands in a column of the kind `usual`."""
    return [kind_of(cell) for cell, kind in zip(row, kinds, strict=False) if kind == usual]


def _is_typical(row: list[str], kinds: list[Kind]) -> bool:
    """Whether a row has numbers and times in most of the columns whose `kinds` call for them.

    Text in any such column, or beyond the last column, makes it false.
    """
    numbers, times = _cell_kinds(row, kinds, "number"), _cell_kinds(row, kinds, "time")
    fitting = numbers.count("number") + times.count("time")
    if "text" in numbers + times or "text" in map(kind_of, row[len(kinds) :]):
        return False
    return 2 * fitting > kinds.count("number") + kinds.count("time")


def _is_atypical_data(rows: Rows, kinds: list[Kind]) -> bool:
    """Whether the last of `rows` is data with missing or damaged values, and no header or title.

    That row stands just above the known data. The row before it, if any, may be the header.
    """
    row = rows[-1]
    numbers = _cell_kinds(row, kinds, "number")
    if _is_comment(row) or any(row[len(kinds) :]):
        return False
    if "time" in _cell_kinds(row, kinds, "time") and len(row) == len(kinds):
        return True
    if "time" in kinds or "text" in numbers:
        headed = len(rows) == 2 and _cell_kinds(rows[0], kinds, "number") == ["text"] * len(numbers)
        return headed and "number" in numbers
    return any(numbers) and any(kind_of(cell) != "text" and cell.strip("-") for cell in row)


def _as_names(row: list[str], kinds: list[Kind], spaced: bool) -> list[str] | None:
    """The names that `row` would give the columns, or None if it looks like a caption instead.

    `spaced` is whether blanks separate the cells.
    """
    width, used = len(kinds), len(kinds) - kinds.count("empty")
    if _is_comment(row) and (spaced or row[0] != "#"):
        row = [row[0].lstrip("#%/ "), *row[1:]]
        row = row[1:] if spaced and not row[0] else row
    if width == 1:
        name = " ".join(row).strip()
        return [name] if re.search(r"\w", name) and not name.startswith("sep=") else None
    if spaced:
        row = _attach_units(row)
        if len(row) > width:
            return None
    if len(row) == width - 1 and spaced:  # R names no row labels; a time may fill two cells
        row = ["", *row]
    named = sum(map(bool, row))
    if (named > 1 or used == 1 or (used == 2 and any(row[1:]))) and 2 * named >= used:
        return row + [""] * (width - len(row))
    return None


def _join_header_rows(
    names: dict[int, list[str]], best: int, kinds: list[Kind]
) -> tuple[list[str], int]:
    """The columns' names, and how many header rows they are joined from.

    `names` has the candidate rows by position. The row `best` is joined with each nearby row that
    gives the columns of numbers more distinct names, as `Close` above `AAPL` does.
    """
    numeric = {column for column, kind in enumerate(kinds) if kind == "number"}

    def join(rows: list[int]) -> list[str]:
        """Each column's name: from all `rows` if it holds numbers, or else from row `best`."""
        levels = [forward_fill(names[i]) for i in rows[:-1]]
        levels.append(names[rows[-1]])
        return [
            " ".join(level[column] for level in levels).strip() if column in numeric else name
            for column, name in enumerate(names[best])
        ]

    def count_distinct(rows: list[int]) -> int:
        """How many distinct names these rows give to the columns of numbers."""
        return len({name for column, name in enumerate(join(rows)) if column in numeric})

    used = [best]
    for row in sorted(names, key=lambda row: abs(row - best))[1:5]:
        wider = sorted([*used, row])
        if abs(row - best) <= 2 and count_distinct(wider) > count_distinct(used):
            used = wider
    return join(used), len(used)


def forward_fill(names: list[str]) -> list[str]:
    """The names, with each blank filled by the name on its left.

    This spreads the title of merged cells, which a file gives only in the first of them.
    """
    filled = names[:1]
    for name in names[1:]:
        filled.append(name or filled[-1])
    return filled


def _attach_units(words: list[str]) -> list[str]:
    """A header's words, with each unit in brackets joined to the word before it."""
    names = words[:1]
    for word in words[1:]:
        if word.startswith(("(", "[")):
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _header_score(names: list[str], first: bool) -> float:
    """How much a row looks like the header: the number of its distinct names.

    A row that is mostly units loses half a point, unless it is the `first` candidate.
    """
    distinct = {name for name in names if name}
    units = sum(bool(_UNIT.fullmatch(name)) for name in distinct)
    return len(distinct) - (0 if first or 2 * units < len(distinct) else 0.5)


def _is_pandas_range_header(row: list[str], below: Rows) -> bool:
    """Whether `row` is the 0, 1, 2... that pandas writes over unnamed columns.

    Unless its first cell is blank, every cell of the rows `below` must have a decimal point.
    """
    labels = row[1:] if not row[0] else row
    if labels != [str(i) for i in range(len(labels))] or len(row) < 2:
        return False
    return not row[0] or all("." in cell for cells in below for cell in cells)
