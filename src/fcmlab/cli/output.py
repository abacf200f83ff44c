"""How commands save what they print."""

from pathlib import Path
from typing import Annotated

import typer

from fcmlab.tables.writing import Cells, table_bytes

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace output files that exist.")]


def save_table(table: Cells, out: Path, overwrite: bool, sheet: str = "") -> None:
    from fcmlab.files import save

    save(table_bytes({sheet or out.stem: table}, out.suffix), out, overwrite)
    typer.echo(f"Wrote {out}")
