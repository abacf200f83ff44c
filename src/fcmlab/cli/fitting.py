"""`fcmlab fit` and `fcmlab forecast`."""

import atexit
import gc
import logging
import math
import re
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli.output import Overwrite, save_table
from fcmlab.cli.reading import Columns, read_values, with_reader_options
from fcmlab.tables.writing import aligned

if TYPE_CHECKING:
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.result import Forecast
    from fcmlab.forecast.summary import Rows
    from fcmlab.tables.recording import Recording

commands = typer.Typer()

_PRINTED_ROWS = 40


Horizon = Annotated[int, Option(min=1, max=100_000, help="Steps to forecast.")]
Coverage = Annotated[
    float, Option(min=0.01, max=0.999, help="The fraction that intervals should hold.")
]


@commands.command()
@with_reader_options
def fit(
    context: typer.Context,
    file: Annotated[
        str, Argument(metavar="FILE", help="CSV, TSV, text, xlsx, Parquet, NetCDF; or a built-in.")
    ],
    column: Columns = None,
    all_columns: Annotated[
        bool, Option("--all-columns", help="Make each column a concept.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder to write. [default: FILE's name with -fit]"),
    ] = None,
    horizon: Horizon = 12,
    coverage: Coverage = 0.9,
    map_size: Annotated[
        int | None, Option(help="The number of concepts. [default: chosen]")
    ] = None,
    dimensionality: Annotated[
        int | None, Option(help="The values in a point. [default: chosen]")
    ] = None,
    spacing: Annotated[
        int | None, Option(help="The steps between a point's values. [default: chosen]")
    ] = None,
    season: Annotated[
        int | None, Option(help="The steps in a season; 1 for none. [default: found]")
    ] = None,
    lags: Annotated[
        int | None, Option(help="The order of the linear baseline. [default: chosen]")
    ] = None,
    use_map: Annotated[
        bool | None,
        Option(
            "--use-map/--no-use-map", help="Whether forecasts use the map. [default: by the test]"
        ),
    ] = None,
    algorithm: Annotated[str, Option(metavar="NAME", help="The learner.")] = "gauss_newton",
    evaluations: Annotated[int, Option(help="The learner's budget.")] = 20_000,
    seed: Annotated[int, Option(help="The learner's random seed.")] = 0,
    train_share: Annotated[
        float,
        Option(min=0.05, max=0.99, help="The fraction of the rows to fit; the rest is the test."),
    ] = 0.7,
    plots: Annotated[bool, Option(help="Draw the forecast and the map.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Fit a map to a series or table, test it beside the baselines, and forecast."""
    _collect_garbage_rarely(context)
    _compile_meanwhile(context, algorithm)
    from fcmlab.forecast.folder import check_folder, write_folder
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.result import Forecast
    from fcmlab.forecast.summary import error_rows
    from fcmlab.tables.recording import as_observations

    chosen = [re.sub(r"\W+", "_", name)[:40] for name in column or ()]
    out = out or Path("-".join([Path(file).stem, *chosen[:3], "fit"]))
    if not overwrite:
        check_folder(out)
    values = read_values(file, column, all_columns, context)
    if plots:  # on a first run this builds a font cache, best while the learner compiles
        import_module("fcmlab.plotting.saving")
    options = {name: context.params[name] for name in Forecaster().get_params() if name != "gate"}
    notes = logging.getLogger(Forecaster.__module__)
    notes.setLevel(logging.ERROR)  # the report says it all
    context.call_on_close(lambda: notes.setLevel(logging.NOTSET))
    forecaster = Forecaster(**options).fit(values)
    errors = error_rows(forecaster.fitted_, forecaster.holdout_, coverage)
    typer.echo(_test_report(forecaster, errors, coverage))
    forecast = Forecast.of(forecaster, horizon, coverage)
    history = as_observations(values)
    written = write_folder(out, forecast, history, errors, plots)
    typer.echo(_forecast_report(forecast, history))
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
    from fcmlab.forecast.result import Forecast
    from fcmlab.forecast.summary import notes_on_newer_data

    forecaster = Forecaster.load(model / MODEL if model.is_dir() else model)
    names = column or [str(label) for label in forecaster.fitted_.labels if label is not None]
    later = read_values(after, names, False, context) if after else None
    rows = Forecast.of(forecaster, horizon, coverage, later).rows()
    for note in notes_on_newer_data(forecaster.fitted_, later) if after else ():
        typer.echo(f"note: {note}", err=True)
    typer.echo(_aligned(rows, _PRINTED_ROWS if out else len(rows)))
    if out:
        save_table(rows, out, overwrite, "forecast")


def _collect_garbage_rarely(context: typer.Context) -> None:
    """Searching the libraries' objects for garbage, again and again, slows a short fit."""
    context.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def _compile_meanwhile(context: typer.Context, algorithm: str) -> None:
    """On a first run, idle cores compile the learner while this one reads and clusters."""
    from fcmlab.kernels.jit.ahead import compiling_ahead
    from fcmlab.learners.registry import LEARNERS, compiled_code_of

    if algorithm in LEARNERS:
        learner = compiled_code_of(algorithm)
        context.with_resource(compiling_ahead([learner, "fcmlab.kernels.transitions"]))


def _test_report(forecaster: "Forecaster", errors: "Rows", coverage: float) -> str:
    """The methods' errors on the test part, and the verdict that the same errors give."""
    from fcmlab.forecast.summary import comparison_of_columns, comparison_of_methods

    if (holdout := forecaster.holdout_) is None:
        return f"\n{forecaster.summary()}"
    origins, fitted_rows = len(holdout.origins), holdout.n_training
    lines = [
        f"\nTest RMSE from {origins:,} origins, after fitting to the {fitted_rows:,} rows before:"
    ]
    if len(forecaster.fitted_.labels) > 1:
        lines += [_aligned(comparison_of_columns(forecaster.fitted_, errors)), ""]
    else:
        steps = sorted({1, holdout.steps})
        held = " and ".join(f"{errors[step][-1]:.0%} at step {step}" for step in steps)
        lines += [_aligned(comparison_of_methods(holdout)), ""]
        lines.append(f"Of the test values, the {100 * coverage:g}% interval held {held}.")
    if holdout.steps < forecaster.horizon:
        lines.append(f"The test stops at step {holdout.steps}; it has too few rows for later ones.")
    if holdout.choice.seasons != forecaster.fitted_.choice.seasons:
        lines.append("All the rows show another season than those fitted for the test, so the")
        lines.append("forecasts come from another baseline than the one that was tested.")
    return "\n".join([*lines, forecaster.summary()])


def _forecast_report(forecast: "Forecast", history: "Recording") -> str:
    """The forecast of a series, and what it comes from. A table's is left to its file."""
    from fcmlab.forecast.summary import model_name

    fitted, lines = forecast.forecaster.fitted_, [""]
    if (runs := history.run[-1] + 1) > 1:
        start = int(history.run.searchsorted(history.run[-1])) + 1
        lines.append(
            f"note: only the last of the {runs} runs is forecast, which is rows {start:,} to "
            f"{len(history):,} of those read"
        )
    if any(map(math.isnan, fitted.tail.rows[-1])):
        lines.append("note: the last row lacks values, so the forecast is carried across them")
    if len(forecast.names) > 1:
        lines.append("The forecasts come from refitting to all the rows.")
    else:
        lines.append(f"Forecast after refitting to all the rows, by {model_name(fitted, 0)}:")
        lines.append(_aligned(forecast.rows()))
    return "\n".join(lines)


def _aligned(rows: "Rows", most: int = _PRINTED_ROWS) -> str:
    """At most so many rows, as a table for the terminal."""
    text = aligned([[_cell(value) for value in row] for row in rows[:most]])
    return text if len(rows) <= most else f"{text}\n... and {len(rows) - most:,} more rows"


def _cell(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return "" if math.isnan(value) else f"{value:.6g}"
