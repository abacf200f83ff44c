"""The folder that `fcmlab fit` writes. It replaces only files that are as it last left them."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcmlab.errors import InputError
from fcmlab.files import checksum, save
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.holdout import Holdout
from fcmlab.forecast.result import Outlook
from fcmlab.tables.writing import table_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODEL = "model.json"
TABLES = (MODEL, "map.csv", "forecast.csv", "errors.csv")
PLOTS = ("forecast.png", "map.png")
_RECORD = ".fcmlab-checksums"


def check_folder(folder: Path) -> None:
    """Refuse to go on if writing to `folder` would replace something of the user's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give --out a folder")
    for name in (*TABLES, *PLOTS):
        if (path := folder / name).exists() and not _is_ours(path):
            raise InputError(
                f"{path} is not as fcmlab left it; move it, or give another --out or --overwrite"
            )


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
        "forecast.csv": table_bytes({"forecast": outlook.rows()}, ".csv"),
        "errors.csv": table_bytes({"errors": holdout.rows()}, ".csv"),
    }
    if plots:
        contents["forecast.png"] = _png(outlook.draw(history, holdout))
        # A series' concepts nearly all inhibit each other, which a graph shows as a tangle.
        contents["map.png"] = _png(forecaster.map_.draw(heat_map=len(outlook.names) == 1))
    for path in (folder / name for name in PLOTS if name not in contents):
        if _is_ours(path):
            path.unlink()  # it shows an earlier model
    for name, content in contents.items():
        save(content, folder / name, overwrite=True)
    forecaster.map_.write(folder / "map.csv", overwrite=True)
    names = [name for name in (*TABLES, *PLOTS) if name in (*contents, "map.csv")]
    (folder / _RECORD).write_text("".join(_entry(folder / name) for name in names))
    return names


def _png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()


def _entry(path: Path) -> str:
    return f"{checksum(path)}  {path.name}\n"


def _is_ours(path: Path) -> bool:
    record = path.with_name(_RECORD)
    return path.is_file() and record.is_file() and _entry(path).encode() in record.read_bytes()
