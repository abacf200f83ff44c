"""Reading text files and workbooks as rows of text cells, for the readers of data and of maps."""

import bz2
import csv
import gc
import gzip
import io
import lzma
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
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
from fcmlab.tables.names import Names, quote_names
from fcmlab.tables.options import format_option

Rows = list[list[str]]

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
COMPRESSED = (*_OPENERS, ".zip")
WHITESPACE = " "
"""The separator that stands for any run of blanks and tabs."""
_MAX_SHEET_ROWS = 2**20
_MAX_SHEET_CELLS = MAX_CELLS // 5


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES, member: str | int | None = None) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, which may be compressed.

    Over `limit` bytes, packed or unpacked, is an error. `member` picks a file inside a zip file, by
    name or by position from 1.
    """
    from charset_normalizer import from_bytes

    raw = _read_bytes(path, limit, member)
    # With next to no sample to judge by, the first of the encodings that fits all bytes wins.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(raw, steps=1, chunk_size=1, threshold=100, cp_isolation=encodings).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8 CSV")
    return str(match)


def _read_bytes(path: Path, limit: int, member: str | int | None) -> bytes:
    """A file's bytes, decompressed if its suffix says so. The arguments are `read_text`'s."""
    check_file(path, limit)
    suffix = path.suffix.lower()
    if suffix not in COMPRESSED:
        return path.read_bytes()
    try:
        with _open_zip_member(path, member) if suffix == ".zip" else _OPENERS[suffix](path) as file:
            raw: bytes = file.read(limit + 1)
    except (OSError, EOFError, RuntimeError, BadZipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked ({error}); get it again") from None
    if len(raw) > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit:,} bytes; use a part")
    return raw


def _open_zip_member(path: Path, member: str | int | None) -> IO[bytes]:
    """Open the file that `member` picks in a zip file, or else its only file that is not hidden."""
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
        if member is None and len(names) != 1:
            raise InputError(
                f"{path} holds {quote_names(names) or 'no file'}; "
                f"choose one with {format_option('sheet', 1)}"
            )
        return archive.open(names[0 if member is None else Names(names).choose(member, "file")])


def find_separator(text: str) -> str:
    """Guess the separator of a table that starts with `text`: tab, `;`, `|`, `,` or `WHITESPACE`.

    A first line such as `sep=;`, which Excel understands, is obeyed.
    """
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
    """Yield each CSV row in `lines` as (the line it starts on, from 1; its trimmed cells)."""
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
    """The rows of each visible sheet of a workbook, by title; a text file is one sheet, by stem.

    A text file's `separator` is guessed if None. Rows may differ in length, and empty ones are
    kept.
    """
    path = Path(path)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path)
    text = read_text(path)
    rows = numbered_rows(io.StringIO(text, newline=None), separator or find_separator(text))
    return {path.stem: [row for _, row in rows]}


def _read_workbook(path: Path) -> dict[str, Rows]:
    """The rows of each visible sheet, by its title, after a check of the file's size."""
    check_file(path, MAX_DOCUMENT_BYTES)
    if is_zipfile(path):
        check_archive(path)
    read = _read_xlsx if path.suffix.lower() in (".xlsx", ".xlsm") else _read_other_workbook
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            _garbage_collector_paused(),
            path.open("rb") as file,
        ):
            return read(file)
    except InputError:
        raise
    except Exception as error:  # the libraries pass on whatever their parsers raise
        raise InputError(
            f"{path} is no readable workbook ({error}); save it again, or name text .csv"
        ) from None


@contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    """Pause the search for reference cycles, which would scan the growing rows again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_xlsx(file: BinaryIO) -> dict[str, Rows]:
    """The visible sheets of an .xlsx or .xlsm workbook, by title.

    calamine is faster than openpyxl, but loses the dates before 1900 that pandas writes.
    """
    from openpyxl import load_workbook

    book = load_workbook(file, read_only=True, data_only=True)
    sheets = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # the declared size may be wrong, or vast
            sheets[sheet.title] = _text_rows(sheet.iter_rows(values_only=True), sheet.title)
    return sheets


def _read_other_workbook(file: BinaryIO) -> dict[str, Rows]:
    """The visible sheets of an .xls, .xlsb or .ods workbook, by title."""
    from python_calamine import SheetVisibleEnum, load_workbook

    book = load_workbook(file)
    sheets = {}
    for metadata in book.sheets_metadata:
        if metadata.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=False)
            size = (sheet.total_height + 1) * (sheet.total_width + 1)
            _check_sheet_size(sheet.total_height + 1, size, metadata.name)
            sheets[metadata.name] = _text_rows(sheet.to_python(False), metadata.name)
    return sheets


def _text_rows(rows: Iterable[Sequence[object]], title: str) -> Rows:
    """The `rows` as text. Too many rows or cells is an error, which names the sheet by `title`."""
    texts: Rows = []
    cells = 0
    for row in rows:
        texts.append(list(map(_cell_text, row)))
        cells += len(row)
        if len(texts) > _MAX_SHEET_ROWS or cells > _MAX_SHEET_CELLS:
            _check_sheet_size(len(texts), cells, title)
    return texts


def _check_sheet_size(rows: int, cells: int, title: str) -> None:
    """Raise an `InputError` if the sheet called `title` has too many rows or cells."""
    check_count(rows, _MAX_SHEET_ROWS, f"rows in sheet {title!r}")
    check_count(cells, _MAX_SHEET_CELLS, f"cells in sheet {title!r}", "save it as CSV")


def _cell_text(value: object) -> str:
    """A workbook's cell as a CSV file would spell it."""
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, float):  # calamine gives every number as one, even a year or a label
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()
