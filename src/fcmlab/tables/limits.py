"""How large input may be. Each limit is well above real use, and is checked before the work."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from fcmlab.errors import InputError

MAX_VALUES = 10_000_000
"""Values in a series, or in the chosen columns of a table."""
MAX_CONCEPTS = 1_000
"""Concepts in a map, and so chosen columns of a table."""
MAX_COLUMNS = 10_000
"""Columns in a data file, chosen or not."""
MAX_CELLS = 50_000_000
"""Cells in a data file, chosen or not."""
MAX_FILE_BYTES = 1_000_000_000
"""Bytes in a data file."""
MAX_DOCUMENT_BYTES = 100_000_000
"""Bytes in a file that is parsed as a whole: a map, or a workbook once unzipped."""


def check_count(count: int, limit: int, what: str, remedy: str = "use a part of it") -> None:
    """Raise an `InputError` if `count` is over `limit`. `what` names the things counted."""
    if count > limit:
        raise InputError(f"{count:,} {what} are over the limit of {limit:,}; {remedy}")


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Raise an `InputError` unless `path` is a regular file of 1 to `limit` bytes."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    check_count(path.stat().st_size, limit, f"bytes in {path.name}")


def check_archive(path: Path) -> None:
    """Raise an `InputError` if `path` is no zip file, or unzips to over `MAX_DOCUMENT_BYTES`.

    Only the declared sizes are read. They can be trusted, as `zipfile` reads no more than that.
    """
    check_file(path, MAX_DOCUMENT_BYTES)
    try:
        with ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except BadZipFile:
        raise InputError(f"{path} is damaged or of another format; save it again") from None
    check_count(size, MAX_DOCUMENT_BYTES, f"unzipped bytes in {path.name}", "save the data as CSV")
