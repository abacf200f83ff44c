"""The output folder of `fcmlab fit`: the model, its tables and its pictures.

A record of checksums tells the files of an earlier `fit` from those that the user has edited.
"""

from pathlib import Path

from fcmlab.files import RECORD, OutputFolder
from fcmlab.forecast.result import Forecast
from fcmlab.forecast.saving import model_bytes
from fcmlab.forecast.summary import Rows
from fcmlab.maps.formats.matrix import matrix_rows
from fcmlab.tables.recording import Recording
from fcmlab.tables.writing import table_bytes

MODEL = "model.json"
TABLES = (MODEL, "map.csv", "forecast.csv", "errors.csv", "steps.csv")
PLOTS = ("forecast.png", "map.png")
LARGEST_GRAPH = 12  # concepts of a series; more are drawn as a heat map


def check_folder(folder: Path) -> None:
    """Raise an `InputError` if `write_folder` could replace a file that a user made or edited."""
    OutputFolder(folder, folder / RECORD).check([*TABLES, *PLOTS])


def write_folder(
    folder: Path, forecast: Forecast, history: Recording, errors: Rows, plots: bool
) -> list[str]:
    """Write the model, its map, the forecast and the test errors. Returns the files' names.

    `errors` is the result of `error_rows`. Without `plots`, no picture is drawn, and unedited
    earlier ones are deleted. Files are overwritten, so call `check_folder` first.
    """
    fuzzy_map = forecast.forecaster.map_
    # The header and the rows of step 1, without the columns of the step and the coverage.
    one_step_errors = [[name, *row] for name, step, *row, _ in errors if step in ("step", 1)]
    tables = {
        "map": matrix_rows(fuzzy_map),
        "forecast": forecast.rows(),
        "errors": one_step_errors,
        "steps": errors,
    }
    contents = {MODEL: model_bytes(forecast.forecaster.fitted_)}
    contents |= {f"{name}.csv": table_bytes({name: rows}, ".csv") for name, rows in tables.items()}
    if plots:
        from fcmlab.plotting.saving import figure_bytes

        heat_map = len(forecast.names) == 1 and len(fuzzy_map.concepts) > LARGEST_GRAPH
        contents["forecast.png"] = figure_bytes(forecast.draw(history), ".png", crop=False)
        contents["map.png"] = figure_bytes(fuzzy_map.draw(heat_map=heat_map), ".png")
    OutputFolder(folder, folder / RECORD).replace(contents, overwrite=True)
    return list(contents)
