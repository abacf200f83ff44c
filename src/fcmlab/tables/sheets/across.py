"""Detecting, from a table's first rows, that its time runs from left to right instead of down."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from fcmlab.errors import InputError
from fcmlab.tables.cells import Rows
from fcmlab.tables.names import Names, comparison_key
from fcmlab.tables.options import Column, ReadOptions, format_option
from fcmlab.tables.sheets.layout import forward_fill
from fcmlab.tables.spellings import kind_of, month_number, to_number

YEAR = re.compile(r"(?:[xy]|yr?_?)?([12]\d{3})(?:\.0| ?\[yr\d{4}\])?", re.I)
_TITLE_ROWS = 40
_NUMBERED = re.compile(r"(\D{0,8}?)[ _.]?(\d{1,5})")
_PART_BY_COUNT = {12: "month", 4: "quarter", 31: "day", 24: "hour"}
"""The part of a time that numbered columns stand for, by how many such columns there are."""


@dataclass(frozen=True)
class Across:
    """The layout of a table whose time runs from left to right."""

    start: int
    """The first row of values."""
    header: list[str]
    times: dict[int, str]
    """For each column of values, its time or part of a time; empty text if it has neither."""
    wrapped: bool = False
    """Whether each row continues the row above. Otherwise each row is a series."""
    part: str | None = None
    """What the `times` of a wrapped table are, such as `month`."""
    open_ended: bool = False
    """Whether no header of times bounds the rows, so that later ones may run on past `times`."""


def find_across(head: Rows, options: ReadOptions, wanted: Sequence[Column]) -> Across | None:
    """The layout of a table that starts with the rows `head`, if its time runs left to right.

    None if time runs down, or if the `wanted` names are titles of columns, in which case the user
    means the table to be read as it stands. An unclear direction is an error.
    """
    head = _join_year_and_part_rows(head)
    counts = {i: len(_number_columns(row)) for i, row in enumerate(head[:_TITLE_ROWS]) if any(row)}
    most = max(counts.values(), default=0)
    numeric = [i for i in counts if counts[i] >= max(1, min(most, 3))]
    numeric = [i for i in numeric if 2 * counts[i] > min(most, sum(map(bool, head[i])))]  # no title
    if options.transpose is False or not numeric:
        return None
    first = numeric[0]
    above = [i for i in reversed(counts) if i < first]
    # Years are numbers too, so the first row of numbers is a header if there is none above it.
    headed = any(2 * sum(map(bool, head[i])) > sum(map(bool, head[first])) + 2 for i in above)
    for row in above if headed else [first, *above]:
        if across := _table_under_times(head, row, options):
            names = Names(across.header[column] for column in across.times)
            as_it_stands = any(isinstance(c, str) and names.find(c) is not None for c in wanted)
            return None if as_it_stands else across
    return _table_without_times(head, first, above, options, wanted)


def _table_without_times(
    head: Rows, first: int, above: list[int], options: ReadOptions, wanted: Sequence[Column]
) -> Across | None:
    """The layout of a table whose series run along its rows, with no header of times; or None.

    `first` is the position in `head` of the first row of numbers, and `above` has the positions of
    the non-empty rows above it, nearest first.
    """
    headers = [head[i] for i in above[:3] if len(head[i]) > 2]
    header = max(headers, key=lambda row: len(_numbered_titles(row)), default=[])
    if _are_consecutive(head[first][1:], from_one=True) and kind_of(head[first][0]) != "number":
        header, first = head[first], first + 1
    rows = [row for row in head[first:] if "number" in map(kind_of, row)]
    if not rows:
        return None
    if options.wrapped:
        rows = [*takewhile(lambda row: len(row) > 1, rows)]  # a lone number starts a footer
        return _labelled_wrapped_table(rows, first, header) if rows else None
    width = max(map(len, [header, *rows]))
    columns = [i for i in range(width) if not is_label_column(rows, i)]
    numbered = _numbered_titles(header)
    if _are_consecutive([header[i] for i in numbered]) and 2 * len(numbered) > width:
        columns = [i for i in columns if i >= min(numbered)]  # not a length or a code
    if not options.transpose:
        names = Names(header)
        as_it_stands = bool(wanted) and all(names.find(column) is not None for column in wanted)
        if as_it_stands or options.time or not _rows_are_series(rows, header, columns):
            return None
    return Across(first, header, dict.fromkeys(columns, ""), open_ended=True) if columns else None


def _join_year_and_part_rows(head: Rows) -> Rows:
    """`head`, with a row of years and a row of quarters or months below it joined into one.

    The joined titles, such as `2020 Q1`, take the lower row's place, and the upper row is emptied.
    """
    for i, (years, titles) in enumerate(pairwise(head[:_TITLE_ROWS])):
        words = {column: title for column, title in enumerate(titles) if title[:1].isalpha()}
        parts = [c for c, t in words.items() if re.fullmatch("[Qq][1-4]", t) or month_number(t)]
        years = forward_fill([*years, *[""] * len(titles)])
        if len(parts) > 3 and all(years[c].isdecimal() and YEAR.fullmatch(years[c]) for c in parts):
            joined = [f"{years[c]} {t}" if c in parts else t for c, t in enumerate(titles)]
            return [*head[:i], [], joined, *head[i + 2 :]]
    return head


def _table_under_times(head: Rows, row: int, options: ReadOptions) -> Across | None:
    """The layout with `head[row]` as its header, if that holds times or parts of times; or None."""
    header = head[row]
    below = [cells for cells in head[row + 1 : row + 30] if "number" in map(kind_of, cells)]
    if not below:
        return None
    if len(header) + 1 == len(below[0]) and (month_number(header[0]) or _time_in_title(header[0])):
        header = ["", *header]  # R and pandas may leave out the corner
    if found := _time_part_titles(header, below[0]):
        part, times = found
        return Across(row + 1, header, times, wrapped=True, part=part)
    if options.wrapped:
        return None
    times = _date_titles(header, below, bool(options.transpose))
    if options.transpose and not times:
        times = _rising_number_titles(header)
    return Across(row + 1, header, times) if times else None


def _time_in_title(title: str) -> str | None:
    """The year or date that a title gives, as in `1990 [YR1990]`, or None."""
    if year := YEAR.fullmatch(title):
        return year[1]
    return title if kind_of(title) == "time" else None


def _date_titles(header: list[str], below: Rows, transpose: bool) -> dict[int, str]:
    """The year or date in each title, by column; empty unless each row `below` is a series.

    `transpose` is the user's word that the rows are series. Without it, an unclear case is an
    error.
    """
    times = {i: time for i, title in enumerate(header) if (time := _time_in_title(title))}
    if len(times) < (2 if transpose else 3) or {*_number_columns(header)} - {*times}:
        return {}
    years = [int(time) for time in times.values() if time.isdecimal()]
    spans = {after - year for year, after in pairwise(years)}
    if spans and (min(spans) <= 0 <= max(spans) or len(spans) > max(2, len(years) / 2)):
        return {}  # values that happen to look like years
    labels = label_columns(times, below)
    if transpose:
        return times
    if any(kind_of(cell) == "time" for row in below for cell in row[labels.start : labels.stop]):
        return {}
    few_rows = len(below) < min(len(times), 29)
    if any(is_label_column(below, i) for i in labels) or (few_rows and not labels):
        return times
    if len(times) > 4 and (few_rows or not labels):
        raise _direction_error("the header holds times, and the rows have no names")
    return {}


def _direction_error(cause: str) -> InputError:
    """The error for a table whose time may run down or across; `cause` says why."""
    return InputError(
        f"{cause}; give {format_option('transpose', True)} if each row is a series, or "
        f"{format_option('transpose', False)} if each is a time"
    )


def _rising_number_titles(header: list[str]) -> dict[int, str]:
    """The titles that are numbers, by column, if they rise; otherwise empty.

    The first title must be blank, or a word such as `time` or `gene`.
    """
    times = {i: header[i] for i in _number_columns(header)}
    numbers = [to_number(time) or 0 for time in times.values()]
    rising = len(numbers) > 2 and all(before < after for before, after in pairwise(numbers))
    corner = re.match(r"(?i)$|(t|time\w*|steps?|genes?|id|names?|series)\b", header[0])
    return times if rising and corner else {}


def _time_part_titles(header: list[str], row: list[str]) -> tuple[str, dict[int, str]] | None:
    """The part of a time that the titles count, such as `month`, and its value in each column.

    None if they count no such part, or if `row`, a row of data, has no labels that give the rest of
    the time, such as the year.
    """
    titles = dict(enumerate(header[:2000]))
    months = {i: str(month) for i, title in titles.items() if (month := month_number(title))}
    clocks = {i: title for i, title in titles.items() if re.fullmatch(r"\d\d?(:\d\d)+", title)}
    counted = _numbered_titles(header[:2000])
    if len(months) > 3:
        january = {i - int(month) + 1 for i, month in months.items()}
        if len(january) == 1 and "11" in months.values():  # the others are in another language
            for month, i in enumerate(range(min(january), min(january) + 12), 1):
                if _is_month_like(titles.get(i, "")):
                    months.setdefault(i, str(month))
        part, times = "month", dict(sorted(months.items()))
    elif len(clocks) > 3:
        part, times = "clock", clocks
    elif len(counted) in _PART_BY_COUNT and _are_consecutive(
        [header[i] for i in counted], from_one=True
    ):
        part, times = _PART_BY_COUNT[len(counted)], {i: found[2] for i, found in counted.items()}
        words = (part, part[0], "hr", "qtr") if part == "quarter" else (part, part[0], "hr", "")
        if comparison_key(counted[min(counted)][1]) not in words:
            return None
    else:
        return None
    labels = [row[i] for i in label_columns(times, [row]) if i < len(row)]
    needed = {"month": 1, "quarter": 1, "day": 2}.get(part, 3)  # of year, month and day
    if any(map(YEAR.fullmatch, labels)) and len(labels) >= needed:
        return part, times
    return (part, times) if needed > 1 and "time" in map(kind_of, labels) else None


def _is_month_like(title: str) -> bool:
    """Whether a title may be a month's name in some language."""
    return bool(re.fullmatch(r"(?i)(?!year|jahr|total|mean|sum|ann|avg)[^\W\d]{3,10}\.?", title))


def _labelled_wrapped_table(rows: Rows, first: int, header: list[str]) -> Across | None:
    """The layout of one series that continues from row to row, after a label such as a year.

    None unless the `rows` start with such labels. `first` is the position of `rows[0]` in the file.
    """
    labels = [row[0] for row in rows[:-1] or rows]
    years = _are_consecutive(labels) and YEAR.fullmatch(labels[0])
    if not (years or all(kind_of(label) in ("time", "text") for label in labels)):
        return None
    count = max(map(len, rows)) - 1
    part = _PART_BY_COUNT[count] if years and count in (4, 12) else None
    times = {i: str(i) for i in range(1, count + 1)}
    return Across(first, header, times, wrapped=True, part=part, open_ended=True)


def _rows_are_series(rows: Rows, header: list[str], columns: list[int]) -> bool:
    """Whether each row is a named series, in a table with no header or one such as V1, V2, V3.

    `columns` are the columns of values. An unclear case is an error.
    """
    labels, count = [row[0] for row in rows], len(columns)
    if count < 8 or columns[0] == 0 or len({*labels}) < len(labels):
        return False
    if any(map(month_number, labels)) or "time" in map(kind_of, rows[0]):
        return False
    if header and not _are_consecutive([header[i] for i in columns if i < len(header)]):
        return False
    filled = [_number_columns(row) for row in rows[:30]]
    if all(own == columns[: len(own)] for own in filled) and len({*map(len, filled)}) > 1:
        return True  # each goes on without a blank, to an end of its own
    if count <= len(rows):
        return False
    raise _direction_error(f"each row has a name and {count:,} numbered values")


def _number_columns(row: list[str]) -> list[int]:
    """The columns in which a row holds a number."""
    return [i for i, cell in enumerate(row) if cell and kind_of(cell) == "number"]


def is_label_column(rows: Rows, column: int) -> bool:
    """Whether a column holds names rather than numbers, judged by the first 30 rows."""
    kinds = [kind_of(row[column]) for row in rows[:30] if column < len(row)]
    return "text" in kinds and 2 * kinds.count("number") < len(kinds)


def _numbered_titles(titles: list[str]) -> dict[int, re.Match[str]]:
    """The titles such as `V2` or `7`, by column, each as a match of its prefix and its number."""
    return {i: found for i, title in enumerate(titles) if (found := _NUMBERED.fullmatch(title))}


def label_columns(times: dict[int, str], rows: Rows) -> range:
    """The columns that label the rows: those left of the columns of values, the keys of `times`.

    If there are none on the left, or all are blank, they are the columns on the right.
    """
    if any(any(row[: min(times)]) for row in rows[:30]):
        return range(min(times))
    return range(max(times) + 1, min(map(len, rows)))


def _are_consecutive(titles: list[str], from_one: bool = False) -> bool:
    """Whether two or more titles share a prefix and count up by one, as V2, V3, V4 do.

    Blank titles are ignored. With `from_one`, the count must start at 0 or 1.
    """
    found = [_NUMBERED.fullmatch(title) for title in titles if title]
    pairs = [(match[1], int(match[2])) for match in found if match]
    if len(pairs) < max(2, len(found)) or (from_one and pairs[0][1] > 1):
        return False
    return all(after == (word, count + 1) for (word, count), after in pairwise(pairs))
