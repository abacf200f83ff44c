"""The reader's options as command-line flags, and reading the data that a command names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from fcmlab.errors import InputError

Columns = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A column, or its position from 1. Repeat for several."),
]


@dataclass(frozen=True)
class TableOptions:
    """The options that say how to read a table of data. None leaves the choice to the reader."""

    time: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The column(s) of times; none keeps the order."),
    ] = None
    run: Annotated[
        str | None, Option(metavar="NAME", help="The column that names separate runs, or none.")
    ] = None
    missing: Annotated[
        list[str] | None, Option(metavar="CODE", help="Such as -200; none if all values are real.")
    ] = None
    dates: Annotated[
        str | None, Option(metavar="ORDER", help="day-first, month-first, year-first or a format.")
    ] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="A point or a comma.")] = None
    separator: Annotated[
        str | None, Option(metavar="MARK", help="Between cells: a character, tab or space.")
    ] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="A row names the columns.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet.")] = None
    wrapped: Annotated[bool | None, Option("--wrapped", help="One series runs along the rows.")] = (
        None
    )
    transpose: Annotated[
        bool | None, Option("--transpose/--no-transpose", help="Each row is a series.")
    ] = None
    since: Annotated[str | None, Option(metavar="TIME", help="The first time to keep.")] = None
    empty_rows: Annotated[
        str | None, Option(metavar="MEANING", help="Of empty rows: skip, holes or runs.")
    ] = None


def read_values(
    file: str,
    columns: list[str] | None,
    all_columns: bool,
    options: TableOptions,
    to_stderr: bool = False,
) -> Any:
    """Read a file or a built-in data set as a pandas object, and print what the reader found.

    The result is a DataFrame with `all_columns`, several `columns` or a built-in table, and
    otherwise a Series. An existing file wins over a built-in data set of the same name.
    """
    import pandas as pd

    from fcmlab.datasets.sources import BUILT_IN, SeriesSource, TableSource
    from fcmlab.tables.recording import recording_from_pandas
    from fcmlab.validation import validated

    if all_columns and columns:
        raise InputError("give either --column or --all-columns")
    entry = {name: value for name, value in vars(options).items() if value not in (None, (), [])}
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
    typer.echo("\n".join(lines), err=to_stderr)
    return values
