"""The reader's options as command-line flags, and reading the data that a command names."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from fcmlab.errors import InputError


def _optional_flag(kind: Any, metavar: str, text: str) -> Any:
    """The annotation from which Typer makes an optional flag of type `kind` with help `text`."""
    return Annotated[kind | None, Option(metavar=metavar, help=text)]


Columns = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A column, or its position from 1. Repeat for several."),
]
OPTIONS = {
    "time": _optional_flag(list[str], "NAME", "The column(s) of times; none keeps the order."),
    "run": _optional_flag(str, "NAME", "The column that names separate runs, or none."),
    "missing": _optional_flag(list[str], "CODE", "Such as -200; none if all values are real."),
    "dates": _optional_flag(str, "ORDER", "day-first, month-first, year-first or a format."),
    "decimal": _optional_flag(str, "MARK", "A point or a comma."),
    "separator": _optional_flag(str, "MARK", "Between cells: a character, tab or space."),
    "header": Annotated[
        bool | None, Option("--header/--no-header", help="A row names the columns.")
    ],
    "sheet": _optional_flag(str, "NAME", "A workbook's sheet."),
    "wrapped": Annotated[bool | None, Option("--wrapped", help="One series runs along the rows.")],
    "transpose": Annotated[
        bool | None, Option("--transpose/--no-transpose", help="Each row is a series.")
    ],
    "since": _optional_flag(str, "TIME", "The first time to keep."),
    "empty_rows": _optional_flag(str, "MEANING", "Of empty rows: skip, holes or runs."),
}


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command so that it accepts the flags in `OPTIONS`.

    The command is not passed their values; `read_values` takes them from its context.
    """
    own = signature(command).parameters

    @wraps(command)
    def extended(**given: Any) -> None:
        command(**{name: given[name] for name in own})

    added = (
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in OPTIONS.items()
    )
    extended.__signature__ = Signature([*own.values(), *added])  # type: ignore[attr-defined]
    return extended


def read_values(
    file: str, columns: list[str] | None, all_columns: bool, context: typer.Context
) -> Any:
    """Read a file or a built-in data set as a pandas object, and print what the reader found.

    With `all_columns`, or several `columns`, it is a DataFrame, and otherwise a Series.
    """
    import pandas as pd

    from fcmlab.datasets.sources import BUILT_IN, SeriesSource, TableSource
    from fcmlab.tables.recording import recording_from_pandas
    from fcmlab.validation import validated

    if all_columns and columns:
        raise InputError("give either --column or --all-columns")
    given = {name: context.params[name] for name in OPTIONS}
    entry = {name: value for name, value in given.items() if value not in (None, (), [])}
    built_in = file in BUILT_IN and not Path(file).is_file()
    entry["name" if built_in else "path"] = file
    if all_columns or len(columns or ()) > 1 or (built_in and file in TableSource.built_in):
        values = validated(TableSource, entry | {"columns": columns or None}).values()
    else:
        column = columns[0] if columns and not built_in else None
        values = validated(SeriesSource, entry | {"column": column}).values()
        values = values if isinstance(values, pd.Series) else pd.Series(values, name=file)
    rows = recording_from_pandas(values)
    what = f"{len(rows.columns)} columns" if len(rows.columns) > 1 else repr(rows.columns[0])
    if isinstance(values.index, pd.DatetimeIndex):
        what += f", {' to '.join(values.index[[0, -1]].astype(str))},"
    lines = [f"Read {len(rows):,} rows of {what} from {file}", *(f"note: {n}" for n in rows.notes)]
    typer.echo("\n".join(lines), err=context.command.name == "forecast")
    return values
