"""The folder that `fcmlab fit` writes. It replaces only files that are as it last left them."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcmlab.files import OutputFolder
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.holdout import Holdout
from fcmlab.forecast.result import Outlook
from fcmlab.maps.formats.matrix import matrix_rows
from fcmlab.tables.writing import table_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODEL = "model.json"
TABLES = (MODEL, "map.csv", "forecast.csv", "errors.csv")
PLOTS = ("forecast.png", "map.png")
_RECORD = ".fcmlab-checksums"


def check_folder(folder: Path) -> None:
    """Refuse to go on if writing to `folder` would replace something of the user's."""
    OutputFolder(folder, folder / _RECORD).check([*TABLES, *PLOTS])


def write_folder(
    folder: Path,
    forecaster: Forecaster,
    history: Any,
    holdout: Holdout,
    outlook: Outlook,
    plots: bool,
) -> list[str]:
    """The names of the files written."""
    contents = {
        MODEL: forecaster.fitted_.encode(),
        "map.csv": table_bytes({"map": matrix_rows(forecaster.map_)}, ".csv"),
        "forecast.csv": table_bytes({"forecast": outlook.rows()}, ".csv"),
        "errors.csv": table_bytes({"errors": holdout.rows()}, ".csv"),
    }
    if plots:
        contents["forecast.png"] = _png(outlook.draw(history, holdout))
        # A series' concepts nearly all inhibit each other, which a graph shows as a tangle.
        contents["map.png"] = _png(forecaster.map_.draw(heat_map=len(outlook.names) == 1))
    OutputFolder(folder, folder / _RECORD).replace(contents, overwrite=True)  # after check_folder
    return list(contents)


def _png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()
