"""Text files and workbooks as rows of text cells."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError
from fcmlab.tables.limits import (
    MAX_CELLS,
    MAX_DOCUMENT_BYTES,
    check_archive,
    check_count,
    check_file,
)

Rows = list[list[str]]

WORKBOOKS = (".xlsx", ".xlsm")
WHITESPACE = " "
"""The separator that stands for any run of blanks and tabs."""


def decode(raw: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{name} is not text in a known encoding; save it as UTF-8 CSV")
    return str(match)


def read_text(path: Path) -> str:
    check_file(path, MAX_DOCUMENT_BYTES)
    return decode(path.read_bytes(), path.name)


def find_separator(text: str) -> str:
    """The separator of a table that starts with `text`."""
    if declared := re.match(r'"?sep=([\t -~])"?\s', text):
        return declared[1]
    lines = [line[:2000] for line in text[:1_000_000].splitlines()[:1000] if line.strip()]
    lines = [line for line in lines if not line.startswith("#")][-60:] or lines[-60:]
    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) >= len(lines)]
    if len(common) < 2:
        return common[0] if common else WHITESPACE
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=common)
    return str(dialect.delimiter if dialect and dialect.delimiter else common[0])


def numbered_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, counted from 1, and its trimmed cells."""
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; look for an unclosed quote") from None


def read_sheets(path: Path | str, separator: str | None = None) -> dict[str, Rows]:
    """Each visible sheet of a workbook, or a text file as one sheet named after it.

    Rows may differ in length, and empty ones are kept.
    """
    path = Path(path)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path)
    text = read_text(path)
    rows = numbered_rows(io.StringIO(text, newline=None), separator or find_separator(text))
    return {path.stem: [row for _, row in rows]}


def _read_workbook(path: Path) -> dict[str, Rows]:
    from openpyxl import load_workbook

    check_archive(path)
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: list(_sheet_rows(sheet)) for sheet in sheets}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{path} is no readable workbook ({error}); save it again") from None


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the declared size may be wrong, or vast
    cells = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(row)
        check_count(line, 2**20, f"rows in sheet {sheet.title!r}")
        check_count(cells, MAX_CELLS // 5, f"cells in sheet {sheet.title!r}", "save it as CSV")
        yield [_spelled(value) for value in row]


def _spelled(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value).strip()
