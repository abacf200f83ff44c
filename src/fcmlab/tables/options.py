"""The reader's options, and how error messages name them."""

import shlex
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from fcmlab.validation import Settings

Column = str | int
"""A column's name, or its position counted from 1."""


def _wrap_in_list(given: Any) -> Any:
    """A single string or number as a list of one; anything else unchanged."""
    return [given] if isinstance(given, str | int | float) else given


def _date_to_text(given: Any) -> Any:
    """A date or an integer as text, since YAML parses an unquoted date or year."""
    return str(given) if isinstance(given, date | int) else given


Columns = Annotated[tuple[Column, ...], BeforeValidator(_wrap_in_list)]


class ReadOptions(Settings):
    """How to read a file. The reader infers each option that is None, or asks for it."""

    time: Columns | None = None
    """The column or columns that hold the time; `none` takes the rows in the file's order."""
    run: Column | None = None
    """The column that names separate runs; `none` if there is none."""
    missing: Annotated[tuple[float | str, ...], BeforeValidator(_wrap_in_list)] | None = None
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
    since: Annotated[str | float, BeforeValidator(_date_to_text)] | None = None
    """The first time to keep, such as `2020-01-31`."""
    empty_rows: Literal["skip", "holes", "runs"] | None = None
    """What an empty row between data means."""


def format_option(name: str, value: object) -> str:
    """An option's two spellings for a message, such as `sheet=1 (--sheet=1)`."""
    flag = name.replace("_", "-").replace("columns", "column")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    values = value if isinstance(value, list) else [value]
    flags = " ".join(f"--{flag}={shlex.quote(str(each))}" for each in values)
    return f"{name}={value!r} ({flags})"


IGNORE_TIMES = (
    f"take the rows as evenly spaced, in their order, with {format_option('time', 'none')}"
)
"""The remedy for any fault in the times."""
