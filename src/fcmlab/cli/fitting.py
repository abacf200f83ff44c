"""The commands `fcmlab fit`, which fits a forecaster to a file, and `fcmlab forecast`."""

import logging
import math
import re
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli.garbage import collect_garbage_rarely
from fcmlab.cli.option_groups import with_option_groups
from fcmlab.cli.output import Overwrite, save_table
from fcmlab.cli.reading import Columns, TableOptions, read_values
from fcmlab.tables.writing import format_table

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
@with_option_groups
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
    *,
    reading: TableOptions,
) -> None:
    """Fit a map to a series or table, test it beside the baselines, and forecast."""
    collect_garbage_rarely(context, every=1_000_000)  # more objects than its imports make
    _compile_in_background(context, algorithm)
    from fcmlab.forecast.folder import check_folder, write_folder
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.result import Forecast
    from fcmlab.forecast.summary import error_rows
    from fcmlab.tables.recording import as_recording_with_missing

    chosen = [re.sub(r"\W+", "_", name)[:40] for name in column or ()]
    out = out or Path("-".join([Path(file).stem, *chosen[:3], "fit"]))
    if not overwrite:
        check_folder(out)
    values = read_values(file, column, all_columns, reading)
    if plots:  # matplotlib loads during the fit, and on a first run builds its font cache
        context.with_resource(ThreadPoolExecutor(1)).submit(import_module, "fcmlab.plotting.saving")
    options = {name: context.params[name] for name in Forecaster().get_params() if name != "gate"}
    notes = logging.getLogger(Forecaster.__module__)
    notes.setLevel(logging.ERROR)  # the printed report covers these notes
    context.call_on_close(lambda: notes.setLevel(logging.NOTSET))
    forecaster = Forecaster(**options).fit(values)
    errors = error_rows(forecaster.fitted_, forecaster.holdout_, coverage)
    typer.echo(_test_report(forecaster, errors, coverage))
    forecast = Forecast.of(forecaster, horizon, coverage)
    history = as_recording_with_missing(values)
    written = write_folder(out, forecast, history, errors, plots)
    typer.echo(_forecast_report(forecast, history))
    typer.echo(f"\nWrote {out}: {', '.join(written)}")


@commands.command()
@with_option_groups
def forecast(
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved model, or its folder.")],
    horizon: Horizon = 12,
    coverage: Coverage = 0.9,
    after: Annotated[
        str | None, Option(metavar="FILE", help="Go on from the end of newer data.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save as .csv, .tsv or .xlsx.")] = None,
    overwrite: Overwrite = False,
    column: Columns = None,
    *,
    reading: TableOptions,
) -> None:
    """Forecast from a model that `fit` saved."""
    from fcmlab.forecast.folder import MODEL
    from fcmlab.forecast.forecaster import Forecaster
    from fcmlab.forecast.result import Forecast
    from fcmlab.forecast.summary import notes_on_newer_data

    forecaster = Forecaster.load(model / MODEL if model.is_dir() else model)
    names = column or [str(label) for label in forecaster.fitted_.labels if label is not None]
    later = read_values(after, names, False, reading, to_stderr=True) if after else None
    rows = Forecast.of(forecaster, horizon, coverage, later).rows()
    if after:
        for note in notes_on_newer_data(forecaster.fitted_, later):
            typer.echo(f"note: {note}", err=True)
    typer.echo(_format_table(rows, _PRINTED_ROWS if out else len(rows)))
    if out:
        save_table(rows, out, overwrite, "forecast")


def _compile_in_background(context: typer.Context, algorithm: str) -> None:
    """If the learner is not compiled yet, compile it on idle cores while the command goes on."""
    from fcmlab.kernels.jit.ahead import compiling_ahead
    from fcmlab.learners.registry import LEARNERS, compiled_code_of

    if algorithm in LEARNERS:
        learner = compiled_code_of(algorithm)
        context.with_resource(compiling_ahead([learner, "fcmlab.kernels.transitions"]))


def _test_report(forecaster: "Forecaster", errors: "Rows", coverage: float) -> str:
    """The printed text on the holdout test: errors, coverage and the forecaster's summary.

    `errors` is the result of `error_rows`, and `coverage` is the fraction that intervals should
    hold. Without a holdout test, the text is just the summary.
    """
    from fcmlab.forecast.summary import comparison_of_columns, comparison_of_methods

    holdout = forecaster.holdout_
    if holdout is None:
        return f"\n{forecaster.summary()}"
    origins, fitted_rows = len(holdout.origins), holdout.n_training
    lines = [
        f"\nTest RMSE from {origins:,} origins, after fitting to the {fitted_rows:,} rows before:"
    ]
    if len(forecaster.fitted_.labels) > 1:
        lines += [_format_table(comparison_of_columns(forecaster.fitted_, errors)), ""]
    else:
        steps = sorted({1, holdout.steps})
        held = " and ".join(f"{errors[step][-1]:.0%} at step {step}" for step in steps)
        lines += [_format_table(comparison_of_methods(holdout)), ""]
        lines.append(f"Of the test values, the {100 * coverage:g}% interval held {held}.")
    if holdout.steps < forecaster.horizon:
        lines.append(f"The test stops at step {holdout.steps}; it has too few rows for later ones.")
    if holdout.choice.seasons != forecaster.fitted_.choice.seasons:
        lines.append("All the rows show another season than those fitted for the test, so the")
        lines.append("forecasts come from another baseline than the one that was tested.")
    return "\n".join([*lines, forecaster.summary()])


def _forecast_report(forecast: "Forecast", history: "Recording") -> str:
    """The printed text on the forecast: where it starts and, for a single series, its values.

    `history` is the data that the forecaster was fitted to.
    """
    from fcmlab.forecast.summary import model_name

    fitted = forecast.forecaster.fitted_
    lines = [""]
    runs = history.run[-1] + 1
    if runs > 1:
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
        lines.append(_format_table(forecast.rows()))
    return "\n".join(lines)


def _format_table(rows: "Rows", most: int = _PRINTED_ROWS) -> str:
    """A text table of the first `most` rows, header included, and a count of those left out."""
    text = format_table([[_format_cell(value) for value in row] for row in rows[:most]])
    return text if len(rows) <= most else f"{text}\n... and {len(rows) - most:,} more rows"


def _format_cell(value: Any) -> Any:
    """A float as text with six significant digits, or "" for NaN; any other value unchanged."""
    if not isinstance(value, float):
        return value
    return "" if math.isnan(value) else f"{value:.6g}"
