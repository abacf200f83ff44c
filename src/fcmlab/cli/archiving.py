"""`fcmlab archive`, which packs a finished study into one zip file."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fcmlab.cli.output import Overwrite
from fcmlab.cli.studies import DataFolder, Folder

commands = typer.Typer()


@commands.command()
def archive(
    folder: Folder,
    out: Annotated[Path, Argument(metavar="OUT.zip", help="The archive to write.")],
    include_data: Annotated[
        bool, Option("--include-data", help="Also pack the data files that the study file names.")
    ] = False,
    data: DataFolder = None,
    license: Annotated[
        str | None,
        Option(
            metavar="ID",
            help="The archive's licence: an SPDX identifier such as CC-BY-4.0, or a URL.",
        ),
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
