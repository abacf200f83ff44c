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

from fcmlab.cli.output import Overwrite, save_table
from fcmlab.cli.reading import Columns, read_values, with_reader_options
from fcmlab.tables.writing import aligned

if TYPE_CHECKING:
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.holdout import Holdout

commands = typer.Typer()

_PRINTED_ROWS = 40


Horizon = Annotated[int, Option(min=1, max=100_000, help="Steps to forecast.")]
Coverage = Annotated[float, Option(min=0.01, max=0.999, help="Of the prediction intervals.")]


@commands.command()
@with_reader_options
def fit(
    context: typer.Context,
    file: Annotated[
        str, Argument(metavar="FILE", help="CSV, TSV, text, xlsx, Parquet, NetCDF; or a built-in.")
    ],
    column: Columns = None,
    all_columns: Annotated[bool, Option("--all-columns", help="Each becomes a concept.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="[default: FILE's name with -fit]")
    ] = None,
    horizon: Horizon = 12,
    coverage: Coverage = 0.9,
    map_size: Annotated[int | None, Option(help="Concepts. [default: by validation]")] = None,
    dimensionality: Annotated[int | None, Option(help="[default: by validation]")] = None,
    lags: Annotated[int | None, Option(help="Of the linear baseline. [default: chosen]")] = None,
    use_map: Annotated[
        bool | None, Option("--use-map/--no-use-map", help="[default: if validation favours it]")
    ] = None,
    algorithm: Annotated[str, Option(metavar="NAME", help="The learner.")] = "gauss_newton",
    evaluations: Annotated[int, Option(help="The learner's budget.")] = 20_000,
    seed: Annotated[int, Option(help="Of the learner.")] = 0,
    train_share: Annotated[float, Option(min=0.05, max=0.99, help="The rest is the test.")] = 0.7,
    plots: Annotated[bool, Option(help="Draw the forecast and the map.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Fit a map to a series or table, test it beside the baselines, and forecast."""
    _spare_the_collector(context)
    from fcmlab.forecast.folder import check_folder, write_folder
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.holdout import hold_out
    from fcmlab.forecast.result import Outlook

    chosen = [re.sub(r"\W+", "_", name)[:40] for name in column or ()]
    out = out or Path("-".join([Path(file).stem, *chosen[:3], "fit"]))
    if not overwrite:
        check_folder(out)
    values = read_values(file, column, all_columns, context)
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
@with_reader_options
def forecast(
    context: typer.Context,
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved model, or its folder.")],
    horizon: Horizon = 12,
    coverage: Coverage = 0.9,
    after: Annotated[
        str | None, Option(metavar="FILE", help="Go on from the end of newer data.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save as .csv, .tsv or .xlsx.")] = None,
    overwrite: Overwrite = False,
    column: Columns = None,
) -> None:
    """Forecast from a model that `fit` saved."""
    from fcmlab.forecast.folder import MODEL
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.result import Outlook

    forecaster = Forecaster.load(model / MODEL if model.is_dir() else model)
    names = column or [str(label) for label in forecaster.fitted_.labels if label is not None]
    later = read_values(after, names, False, context) if after else None
    rows = Outlook.of(forecaster, horizon, coverage, later).rows()
    typer.echo(_aligned(rows, _PRINTED_ROWS if out else len(rows)))
    if out:
        save_table(rows, out, overwrite, "forecast")


def _spare_the_collector(context: typer.Context) -> None:
    """Searching the libraries' objects for garbage, again and again, slows a short fit."""
    context.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def _test_report(forecaster: "Forecaster", holdout: "Holdout", coverage: float) -> str:
    errors, forms = holdout.errors, forecaster.fitted_.choice.forms
    heading = f"\nOne-step RMSE on {holdout.scored:,} test rows, after fitting to {holdout.cut:,}:"
    table = holdout.rows()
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

    texts = [
        [f"{cell:.6g}" if isinstance(cell, float) else cell for cell in r] for r in rows[:most]
    ]
    return aligned(texts) + f"\n... and {len(rows) - most:,} more rows" * (len(rows) > most)
