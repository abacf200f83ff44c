"""`fcmlab fit` and `fcmlab forecast`."""

import atexit
import gc
import logging
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.errors import InputError

if TYPE_CHECKING:
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.holdout import Holdout

commands = typer.Typer()

_PRINTED_ROWS = 40


def _words(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


Horizon = Annotated[int, Option(min=1, max=100_000, help="Steps to forecast.")]
Coverage = Annotated[float, Option(min=0.01, max=0.999, help="Of the prediction intervals.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace output files that exist.")]
Columns = Annotated[
    list[str] | None, _words("NAME", "A column, or its position from 1. Repeat for several.")
]
Time = Annotated[list[str] | None, _words("NAME", "The column(s) of times; none keeps the order.")]
Run = Annotated[str | None, _words("NAME", "The column that names separate runs, or none.")]
Missing = Annotated[list[str] | None, _words("CODE", "Such as -200; none if all values are real.")]
Dates = Annotated[str | None, _words("ORDER", "day-first, month-first, year-first or a format.")]
Decimal = Annotated[str | None, _words("MARK", "A point or a comma.")]
Separator = Annotated[str | None, _words("MARK", "Between cells: a character, tab or space.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="A row names the columns.")]
Sheet = Annotated[str | None, _words("NAME", "A workbook's sheet.")]
Wrapped = Annotated[bool | None, Option("--wrapped", help="One series runs along the rows.")]
EmptyRows = Annotated[str | None, _words("MEANING", "Of empty rows: skip, holes or runs.")]


@commands.command()
def fit(
    context: typer.Context,
    file: Annotated[
        str, Argument(metavar="FILE", help="CSV, TSV, text, xlsx, Parquet, NetCDF; or a built-in.")
    ],
    column: Columns = None,
    all_columns: Annotated[bool, Option("--all-columns", help="Each becomes a concept.")] = False,
    out: Annotated[Path | None, _words("DIR", "[default: FILE's name with -fit]")] = None,
    horizon: Horizon = 12,
    coverage: Coverage = 0.9,
    map_size: Annotated[int | None, Option(help="Concepts. [default: by validation]")] = None,
    dimensionality: Annotated[int | None, Option(help="[default: by validation]")] = None,
    lags: Annotated[int | None, Option(help="Of the linear baseline. [default: chosen]")] = None,
    use_map: Annotated[
        bool | None, Option("--use-map/--no-use-map", help="[default: if validation favours it]")
    ] = None,
    algorithm: Annotated[str, _words("NAME", "The learner.")] = "gauss_newton",
    evaluations: Annotated[int, Option(help="The learner's budget.")] = 20_000,
    seed: Annotated[int, Option(help="Of the learner.")] = 0,
    train_share: Annotated[float, Option(min=0.05, max=0.99, help="The rest is the test.")] = 0.7,
    plots: Annotated[bool, Option(help="Draw the forecast and the map.")] = True,
    overwrite: Overwrite = False,
    time: Time = None,
    run: Run = None,
    missing: Missing = None,
    dates: Dates = None,
    decimal: Decimal = None,
    separator: Separator = None,
    header: Header = None,
    sheet: Sheet = None,
    wrapped: Wrapped = None,
    empty_rows: EmptyRows = None,
) -> None:
    """Fit a map to a series or table, test it beside the baselines, and forecast."""
    _spare_the_collector(context)
    from fcmlab.forecast.folder import check_folder, write_folder
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.holdout import hold_out
    from fcmlab.forecast.outlook import Outlook

    chosen = [re.sub(r"\W+", "_", name)[:40] for name in column or ()]
    out = out or Path("-".join([Path(file).stem, *chosen[:3], "fit"]))
    if not overwrite:
        check_folder(out)
    values = _read(file, column, all_columns, context)
    forecaster = Forecaster()
    forecaster.set_params(**{name: context.params[name] for name in forecaster.get_params()})
    notes = logging.getLogger(Forecaster.__module__)
    notes.setLevel(logging.ERROR)  # the report says it all
    context.call_on_close(lambda: notes.setLevel(logging.NOTSET))
    holdout = hold_out(forecaster, values, train_share, coverage)
    typer.echo(_test_report(forecaster, holdout, coverage))
    outlook = Outlook.of(forecaster.refit(values), horizon, coverage)
    written = write_folder(out, forecaster, values, holdout, outlook, plots)
    if overdue := forecaster.fitted_.ending.overdue:
        typer.echo(f"note: the last {overdue:,} row(s) lack values, so are forecast across too")
    if len(outlook.names) == 1:
        typer.echo(f"\nForecast, after refitting to all the rows:\n{_aligned(outlook.rows())}")
    typer.echo(f"\nWrote {out}: {', '.join(written)}")


@commands.command()
def forecast(
    context: typer.Context,
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved model, or its folder.")],
    horizon: Horizon = 12,
    coverage: Coverage = 0.9,
    after: Annotated[str | None, _words("FILE", "Go on from the end of newer data.")] = None,
    out: Annotated[Path | None, _words("FILE", "Save as .csv, .tsv or .xlsx.")] = None,
    overwrite: Overwrite = False,
    column: Columns = None,
    time: Time = None,
    run: Run = None,
    missing: Missing = None,
    dates: Dates = None,
    decimal: Decimal = None,
    separator: Separator = None,
    header: Header = None,
    sheet: Sheet = None,
    wrapped: Wrapped = None,
    empty_rows: EmptyRows = None,
) -> None:
    """Forecast from a model that `fit` saved."""
    from fcmlab.forecast.folder import MODEL
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.outlook import Outlook
    from fcmlab.maps.files import save, table_bytes

    forecaster = Forecaster.load(model / MODEL if model.is_dir() else model)
    names = column or [str(label) for label in forecaster.fitted_.labels if label is not None]
    later = after and _read(after, names, False, context)
    rows = Outlook.of(forecaster, horizon, coverage, later if after else None).rows()
    typer.echo(_aligned(rows, _PRINTED_ROWS if out else len(rows)))
    if out:
        save(table_bytes({"forecast": rows}, out.suffix), out, overwrite)
        typer.echo(f"Wrote {out}")


def _spare_the_collector(context: typer.Context) -> None:
    """Searching the libraries' objects for garbage, again and again, slows a short fit."""
    context.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def _read(file: str, columns: list[str] | None, every: bool, context: typer.Context) -> Any:
    """The values as a pandas object, having told what the reader found."""
    import pandas as pd

    from fcmlab.data.observations import observe
    from fcmlab.data.options import ReadOptions
    from fcmlab.data.sources import BUILT_IN, SeriesSource, TableSource
    from fcmlab.validation import validated

    if every and columns:
        raise InputError("give either --column or --all-columns")
    given = {name: context.params[name] for name in ReadOptions.model_fields}
    entry = {name: value for name, value in given.items() if value not in (None, (), [])}
    built_in = file in BUILT_IN and not Path(file).is_file()
    entry["name" if built_in else "path"] = file
    if every or len(columns or ()) > 1 or (built_in and file in TableSource.built_in):
        values = validated(TableSource, entry | {"columns": columns or None}).values()
    else:
        column = columns[0] if columns and not built_in else None
        values = validated(SeriesSource, entry | {"column": column}).values()
        values = values if isinstance(values, pd.Series) else pd.Series(values, name=file)
    rows = observe(values)
    what = f"{len(rows.columns)} columns" if len(rows.columns) > 1 else repr(rows.columns[0])
    if isinstance(values.index, pd.DatetimeIndex):
        what += f", {' to '.join(values.index[[0, -1]].astype(str))},"
    lines = [f"Read {len(rows):,} rows of {what} from {file}", *(f"note: {n}" for n in rows.notes)]
    typer.echo("\n".join(lines), err=context.command.name == "forecast")
    return values


def _test_report(forecaster: "Forecaster", holdout: "Holdout", coverage: float) -> str:
    errors, forms = holdout.errors, forecaster.fitted_.choice.forms
    heading = f"\nOne-step RMSE on {holdout.scored:,} test rows, after fitting to {holdout.cut:,}:"
    table: list[list[Any]] = [["column", *errors.columns], *map(list, errors.itertuples())]
    if len(errors) == 1:
        size, dimensionality = forecaster.map_size_, forecaster.dimensionality_
        labels = {
            "naive": "naive (the last value)",
            "linear": f"linear baseline, {forms[0]}",
            "map": f"map ({size} concepts, dimensionality {dimensionality})",
        }
        row = errors.iloc[0]
        table = [["method", "RMSE", "against naive"]] + [
            [labels.get(name, name), row[name], f"{row[name] / (row['naive'] or 1):.3f}"]
            for name in errors.columns.drop("forecast")
        ]
    held = (
        f"The {100 * coverage:g}% one-step interval held {holdout.covered:.0%} of the test values."
    )
    return "\n".join([heading, _aligned(table), "", forecaster.summary(), held])


def _aligned(rows: list[list[Any]], most: int = _PRINTED_ROWS) -> str:
    from fcmlab.maps.summaries import aligned

    texts = [
        [f"{cell:.6g}" if isinstance(cell, float) else cell for cell in r] for r in rows[:most]
    ]
    return aligned(texts) + f"\n... and {len(rows) - most:,} more rows" * (len(rows) > most)
