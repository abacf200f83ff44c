"""The command that packs a finished study into one file."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fcmlab.cli.output import Overwrite

commands = typer.Typer()


@commands.command()
def archive(
    folder: Annotated[Path, Argument(metavar="DIR", help="A study's folder of results.")],
    out: Annotated[Path, Argument(metavar="OUT.zip", help="The archive to write.")],
    include_data: Annotated[
        bool, Option("--include-data", help="Add the study's own data files.")
    ] = False,
    data: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where the study's own files are, if moved.")
    ] = None,
    license: Annotated[
        str | None, Option(metavar="ID", help="An SPDX identifier such as CC-BY-4.0, or a URL.")
    ] = None,
    author: Annotated[
        list[str] | None, Option(metavar="NAME", help="An author. Repeat for several.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Pack a study's results, report, study file and code for Zenodo or a reviewer."""
    from fcmlab.audit.archiving import write_archive

    authors = tuple(author or ())
    contents = write_archive(folder, out, include_data, data, license, authors, overwrite)
    print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB). {contents}")
