"""Save a command's tables and figures to the files that the user names."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fcmlab.tables.writing import Cells, table_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace output files that exist.")]


def save_table(table: Cells, out: Path, overwrite: bool, sheet: str = "") -> None:
    """Write a table in the format of `out`'s suffix. `sheet` names it in a workbook."""
    save_tables({sheet or out.stem: table}, out, overwrite)


def save_tables(tables: Mapping[str, Cells], out: Path, overwrite: bool) -> None:
    """Write tables as a workbook's sheets, by name. A text file gets only the first table."""
    _save_and_report(table_bytes(tables, out.suffix), out, overwrite)


def save_figure(figure: "Figure", out: Path, overwrite: bool) -> None:
    """Write a figure in the format of `out`'s suffix."""
    from fcmlab.plotting.saving import figure_bytes

    _save_and_report(figure_bytes(figure, out.suffix), out, overwrite)


def _save_and_report(content: bytes, out: Path, overwrite: bool) -> None:
    """Write a file, and print its path."""
    from fcmlab.files import save

    save(content, out, overwrite)
    typer.echo(f"Wrote {out}")
