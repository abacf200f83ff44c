"""What settles a file that can be read in more than one way."""

import shlex
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from fcmlab.validation import Settings

Column = str | int
"""A column's name, or its position counted from 1."""


def _listed(given: Any) -> Any:
    """One value stands for a list of it."""
    return [given] if isinstance(given, str | int | float) else given


def _spelled(given: Any) -> Any:
    """YAML reads an unquoted date or year as one; the reader wants its text."""
    return str(given) if isinstance(given, date | int) else given


Columns = Annotated[tuple[Column, ...], BeforeValidator(_listed)]


class ReadOptions(Settings):
    """The reader works each of these out from the file, or asks for it."""

    time: Columns | None = None
    """The column or columns that hold the time; `none` takes the rows in the file's order."""
    run: Column | None = None
    """The column that names separate runs; `none` if there is none."""
    missing: Annotated[tuple[float | str, ...], BeforeValidator(_listed)] | None = None
    """Codes for a missing value, with `*` as a wildcard; `none` if all numbers are real."""
    dates: str | None = None
    """`day-first`, `month-first`, `year-first`, or a format such as `%d.%m.%Y %H:%M`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    separator: Annotated[str, Field(pattern=r"^([\t -!#-/:-@|~]|tab|space)$")] | None = None
    """The character between cells, or `tab` or `space`."""
    header: bool | None = None
    """Whether a row names the columns."""
    sheet: str | int | None = None
    """A workbook's sheet, by name or by position from 1."""
    wrapped: bool | None = None
    """Whether one series runs along each row and on into the next."""
    transpose: bool | None = None
    """Whether each row is a series, so that time runs from left to right."""
    since: Annotated[str | float, BeforeValidator(_spelled)] | None = None
    """The first time to keep, such as `2020-01-31`."""
    empty_rows: Literal["skip", "holes", "runs"] | None = None
    """What an empty row between data means."""


def option(name: str, value: object) -> str:
    """An option as a message names it: for Python and study files, and for the shell."""
    flag = name.replace("_", "-").replace("columns", "column")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    values = value if isinstance(value, list) else [value]
    flags = " ".join(f"--{flag}={shlex.quote(str(each))}" for each in values)
    return f"{name}={value!r} ({flags})"


IGNORE_TIMES = f"take the rows as evenly spaced, in their order, with {option('time', 'none')}"
"""The remedy for any fault in the times."""
