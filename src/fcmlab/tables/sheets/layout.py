"""Where the data start below titles and headers, and what the columns are called."""

import re
from collections import Counter
from dataclasses import dataclass

from fcmlab.errors import InputError
from fcmlab.tables.cells import Rows
from fcmlab.tables.spellings import TOTAL, Kind, kind_of

_UNIT = re.compile(r"[(\[].*[)\]]|.*[/°%].*|[kMGmµun]?[gmsVWAJN]h?|[hk]?Pa|pp[mb]|[CFK]|deg.*|\W*")


def is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith(("#", "%", "//")) and kind_of(row[0]) != "missing"


@dataclass(frozen=True)
class Layout:
    """Where the header and the data of a table are."""

    kinds: list[Kind]
    """What each column usually holds."""
    start: int
    """The first row of data."""
    header: int | None
    names: list[str] | None
    header_rows: int = 1
    """The rows that the names are made of."""


def find_layout(rows: Rows, spaced: bool, header: bool | None) -> Layout:
    """The layout of a table that starts with `rows`. In a `spaced` one, blanks separate cells."""
    filled = [i for i, row in enumerate(rows) if any(row)]
    valued = [i for i in filled if not is_comment(rows[i]) and _holds_values(rows[i])]
    if not valued:
        raise InputError("there are no rows of numbers; check the file, or name its separator")
    kinds = _usual_kinds([rows[i] for i in valued[len(valued) // 2 :][-40:]])
    if spaced and len(kinds) == 1:  # a lone column's title, or damaged number, may hold blanks
        rows = [[" ".join(row)] for row in rows]
    start = next((i for i in valued if _is_typical(rows[i], kinds)), valued[0])
    above = [i for i in filled if i < start]
    while above and _is_flawed_data([rows[i] for i in above[-2:]], kinds):
        start = above.pop()
    if header is False:
        return Layout(kinds, start, None, None)
    names = {i: cells for i in above if (cells := _as_names(rows[i], kinds, spaced))}
    if names:
        best = max(names, key=lambda i: (_header_score(names[i], i == min(names)), i))
        groups = {i: rows[i] for i in above if len(rows[i]) == len(kinds) and any(rows[i][1:])}
        joined, count = _joined_names(groups | names, best, kinds)
        index_name, *rest = rows[above[-1]]  # pandas puts it under several header rows
        if len(groups | names) > 1 and above[-1] > best and index_name and rest and not any(rest):
            joined, count = [index_name, *joined[1:]], count + 1
        return Layout(kinds, start, best, joined, count)
    if header or _counts_columns(rows[start], rows[start + 1 : start + 20]):
        return Layout(kinds, start + 1, start, rows[start])
    return Layout(kinds, start, None, None)


def is_footer(row: list[str], kinds: list[Kind], usual: set[str]) -> bool:
    """Whether a row at the end is a remark or a total. `usual` cells occur among the data."""
    row = [" ".join(row)] if len(kinds) == 1 else row
    if any(kind_of(cell) == "time" for cell in row):
        return False
    if any(TOTAL.match(cell) and cell not in usual for cell in row):
        return True
    found = [kind_of(cell) for cell, kind in zip(row, kinds, strict=False) if kind != "text"]
    words = sum(kind_of(cell) == "text" for cell in row)
    return ("text" in found and "number" not in found) or words > max(2, kinds.count("text") + 1)


def _holds_values(row: list[str]) -> bool:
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


def _found(row: list[str], kinds: list[Kind], usual: Kind) -> list[Kind]:
    """What `row` holds in the columns that usually hold one kind."""
    return [kind_of(cell) for cell, kind in zip(row, kinds, strict=False) if kind == usual]


def _is_typical(row: list[str], kinds: list[Kind]) -> bool:
    """Whether a row has numbers and times where the data have them."""
    numbers, times = _found(row, kinds, "number"), _found(row, kinds, "time")
    fitting = numbers.count("number") + times.count("time")
    if "text" in numbers + times or "text" in map(kind_of, row[len(kinds) :]):
        return False
    return 2 * fitting > kinds.count("number") + kinds.count("time")


def _is_flawed_data(rows: Rows, kinds: list[Kind]) -> bool:
    """Whether the last of one or two rows above the typical ones is data all the same."""
    row = rows[-1]
    numbers = _found(row, kinds, "number")
    if is_comment(row) or any(row[len(kinds) :]):
        return False
    if "time" in _found(row, kinds, "time") and len(row) == len(kinds):
        return True
    if "time" in kinds or "text" in numbers:
        headed = len(rows) == 2 and _found(rows[0], kinds, "number") == ["text"] * len(numbers)
        return headed and "number" in numbers
    return any(numbers) and any(kind_of(cell) != "text" and cell.strip("-") for cell in row)


def _as_names(row: list[str], kinds: list[Kind], spaced: bool) -> list[str] | None:
    """`row` as the names of the columns, unless it is a title."""
    width, used = len(kinds), len(kinds) - kinds.count("empty")
    if is_comment(row) and (spaced or row[0] != "#"):
        row = [row[0].lstrip("#%/ "), *row[1:]]
        row = row[1:] if spaced and not row[0] else row
    if width == 1:
        name = " ".join(row).strip()
        return [name] if re.search(r"\w", name) and not name.startswith("sep=") else None
    if spaced:
        row = _with_units(row)
        if len(row) > width:
            return None
    if len(row) == width - 1 and spaced:  # R names no row labels; a time may fill two cells
        row = ["", *row]
    named = sum(map(bool, row))
    if (named > 1 or used == 1 or (used == 2 and any(row[1:]))) and 2 * named >= used:
        return row + [""] * (width - len(row))
    return None


def _joined_names(
    names: dict[int, list[str]], best: int, kinds: list[Kind]
) -> tuple[list[str], int]:
    """The best row of names, with as many of the rows next to it as tell its numbers apart."""
    numeric = {column for column, kind in enumerate(kinds) if kind == "number"}

    def joined(rows: list[int]) -> list[str]:
        levels = [filled_rightwards(names[i]) for i in rows[:-1]]
        levels.append(names[rows[-1]])
        return [
            " ".join(level[column] for level in levels).strip() if column in numeric else name
            for column, name in enumerate(names[best])
        ]

    def distinct(rows: list[int]) -> int:
        return len({name for column, name in enumerate(joined(rows)) if column in numeric})

    used = [best]
    for row in sorted(names, key=lambda row: abs(row - best))[1:5]:
        if abs(row - best) <= 2 and distinct(wider := sorted([*used, row])) > distinct(used):
            used = wider
    return joined(used), len(used)


def filled_rightwards(names: list[str]) -> list[str]:
    """The names, with each blank filled by the name on its left.

    A name above several columns stands only over the first if their cells were merged.
    """
    filled = names[:1]
    for name in names[1:]:
        filled.append(name or filled[-1])
    return filled


def _with_units(words: list[str]) -> list[str]:
    """The names among a header's words, where a unit in brackets belongs to the word before it."""
    names = words[:1]
    for word in words[1:]:
        names.append(f"{names.pop()} {word}" if word.startswith(("(", "[")) else word)
    return names


def _header_score(names: list[str], first: bool) -> float:
    """How much a row looks like the header. Units and repeated group names count for less."""
    distinct = {name for name in names if name}
    units = sum(bool(_UNIT.fullmatch(name)) for name in distinct)
    return len(distinct) - (0 if first or 2 * units < len(distinct) else 0.5)


def _counts_columns(row: list[str], below: Rows) -> bool:
    """Whether `row` is the 0, 1, 2... that pandas writes over unnamed columns."""
    labels = row[1:] if not row[0] else row
    if labels != [str(i) for i in range(len(labels))] or len(row) < 2:
        return False
    return not row[0] or all("." in cell for cells in below for cell in cells)
