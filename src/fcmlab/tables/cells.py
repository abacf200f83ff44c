"""Text files and workbooks as rows of text cells."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any, BinaryIO
from zipfile import BadZipFile, ZipFile, is_zipfile

from fcmlab.errors import InputError
from fcmlab.tables.limits import (
    MAX_CELLS,
    MAX_DOCUMENT_BYTES,
    check_archive,
    check_count,
    check_file,
)
from fcmlab.tables.names import Names, listed
from fcmlab.tables.options import option

Rows = list[list[str]]

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
COMPRESSED = (*_OPENERS, ".zip")
WHITESPACE = " "
"""The separator that stands for any run of blanks and tabs."""


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES, member: str | int | None = None) -> str:
    """The text of a file, which may be compressed. `member` picks a file in a zip file."""
    from charset_normalizer import from_bytes

    # With next to no sample to judge by, the first of the encodings that fits all bytes wins.
    raw, encodings = _unpacked(path, limit, member), ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(raw, steps=1, chunk_size=1, threshold=100, cp_isolation=encodings).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8 CSV")
    return str(match)


def _unpacked(path: Path, limit: int, member: str | int | None) -> bytes:
    """A file's bytes, unpacked if its suffix says so."""
    check_file(path, limit)
    suffix = path.suffix.lower()
    if suffix not in COMPRESSED:
        return path.read_bytes()
    try:
        with _open_member(path, member) if suffix == ".zip" else _OPENERS[suffix](path) as file:
            raw: bytes = file.read(limit + 1)
    except (OSError, EOFError, RuntimeError, BadZipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked ({error}); get it again") from None
    if len(raw) > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit:,} bytes; use a part")
    return raw


def _open_member(path: Path, member: str | int | None) -> IO[bytes]:
    """The only file in a zip file, or the one that `member` names."""
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
        if member is None and len(names) != 1:
            raise InputError(
                f"{path} holds {listed(names) or 'no file'}; choose one with {option('sheet', 1)}"
            )
        return archive.open(names[Names(names).choose(member or 1, "file")])


def find_separator(text: str) -> str:
    """The separator of a table that starts with `text`."""
    if declared := re.match(r'"?sep=([\t -~])"?\s', text):
        return declared[1]
    head = islice(io.StringIO(text[:1_000_000], newline=None), 1000)
    lines = [line.rstrip("\n")[:2000] for line in head if line.strip()]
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
    check_file(path, MAX_DOCUMENT_BYTES)
    if is_zipfile(path):
        check_archive(path)
    read = _read_xlsx if path.suffix.lower() in (".xlsx", ".xlsm") else _read_other_workbook
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            return read(file)
    except InputError:
        raise
    except Exception as error:  # the libraries pass on whatever their parsers raise
        raise InputError(
            f"{path} is no readable workbook ({error}); save it again, or name text .csv"
        ) from None


def _read_xlsx(file: BinaryIO) -> dict[str, Rows]:
    """calamine is faster, but loses the dates before 1900 that pandas writes."""
    from openpyxl import load_workbook

    book = load_workbook(file, read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        sheet.reset_dimensions()  # the declared size may be wrong, or vast
    return {s.title: list(_sheet_rows(s.iter_rows(values_only=True), s.title)) for s in sheets}


def _read_other_workbook(file: BinaryIO) -> dict[str, Rows]:
    """An .xls, .xlsb or .ods workbook."""
    from python_calamine import SheetVisibleEnum, load_workbook

    book, sheets = load_workbook(file), {}
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            _check_cells((sheet.total_height + 1) * (sheet.total_width + 1), about.name)
            sheets[about.name] = list(_sheet_rows(sheet.to_python(False), about.name))
    return sheets


def _sheet_rows(rows: Iterable[Sequence[object]], title: str) -> Iterator[list[str]]:
    """A sheet's rows as text, within the limits."""
    cells = 0
    for line, row in enumerate(rows, 1):
        cells += len(row)
        check_count(line, 2**20, f"rows in sheet {title!r}")
        _check_cells(cells, title)
        yield [_spelled(value) for value in row]


def _check_cells(count: int, title: str) -> None:
    check_count(count, MAX_CELLS // 5, f"cells in sheet {title!r}", "save it as CSV")


def _spelled(value: object) -> str:
    """A workbook's cell as a CSV file would spell it."""
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, float):  # calamine gives every number as one, even a year or a label
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()
