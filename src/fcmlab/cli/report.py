"""The command `fcmlab report`, which redraws a study's report into another folder."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fcmlab.errors import InputError, unknown_word_error

RECORD = ".fcmlab-report"  # the checksums of what the command last wrote in a folder
NARROWEST, WIDEST = 2.5, 20.0  # inches

commands = typer.Typer()


@commands.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder of results, or an archive.")],
    out: Annotated[
        Path | None, Option(metavar="DIR2", help="The folder to write. [default: <name>-report]")
    ] = None,
    algorithms: Annotated[str, Option(metavar="A,B", help="Only these algorithms.")] = "",
    datasets: Annotated[str, Option(metavar="A,B", help="Only these data sets.")] = "",
    figures: Annotated[
        str, Option(metavar="A,B", help="Save only the figures whose names hold one of these.")
    ] = "",
    formats: Annotated[
        str, Option(metavar="A,B", help="The figures' formats: svg, pdf, png.")
    ] = "svg,pdf",
    width: Annotated[
        str, Option(metavar="SIZE", help="The figures' width: column (3.4), page (7), or inches.")
    ] = "page",
    captions: Annotated[
        bool, Option("--captions", help="Put each title in a caption, not in the figure.")
    ] = False,
    against: Annotated[
        str | None,
        Option(metavar="NAME", help="Test the others against it. [default: the first ranked]"),
    ] = None,
    run_foreign_code: Annotated[
        bool, Option("--run-foreign-code", help="Import a kind of study from outside fcmlab.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace edited files too.")] = False,
) -> None:
    """Redraw a study's report, with figures and LaTeX tables for a paper."""
    from fcmlab.analysis.tables import Analysis
    from fcmlab.archives import results_folder
    from fcmlab.files import OutputFolder
    from fcmlab.kernels.jit.threads import granted_cores
    from fcmlab.kinds.registry import find_kind
    from fcmlab.report.redrawing import redrawn_files
    from fcmlab.report.rendering import FigureFiles
    from fcmlab.study.config.paths import FileFinder, map_paths
    from fcmlab.study.storage.manifest_file import read_manifest
    from fcmlab.study.storage.results import open_results

    wanted = FigureFiles(
        _split_names(figures), _parse_formats(formats), _parse_width(width), not captions
    )
    folder = results_folder(folder)
    manifest, results = read_manifest(folder), open_results(folder)
    out = out or Path(re.sub(r"[^\w-]+", "-", f"{results.name}-report"))
    if (out / "results.nc").exists():
        raise InputError(f"{out} holds a study's results; give --out another folder")
    kind = None
    if run_foreign_code:
        find = FileFinder(folder, manifest)
        settings = map_paths({"kind": manifest["study"]["kind"]}, find)
        kind, _ = find_kind(settings["kind"], find.home)
    analysis = Analysis(results, kind, _split_names(algorithms), _split_names(datasets))
    files = redrawn_files(analysis, manifest, wanted, against, granted_cores())
    OutputFolder(out, out / RECORD).replace(files, overwrite)
    print(out / "index.html")


def _split_names(text: str) -> list[str]:
    """The items of a comma-separated list. Commas in parentheses, as in "de (a=1, b=2)", stay."""
    return [name.strip() for name in re.split(r",(?![^()]*\))", text) if name.strip()]


def _parse_formats(text: str) -> list[str]:
    """The distinct formats in the value of `--formats`. An unknown one is an error."""
    from fcmlab.report.rendering import FORMATS

    formats = list(dict.fromkeys(_split_names(text.lower()))) or [""]
    for name in formats:
        if name not in FORMATS:
            raise unknown_word_error("format", name, FORMATS)
    return formats


def _parse_width(text: str) -> float:
    """The value of `--width` in inches: "column", "page", or a number within the limits."""
    from fcmlab.plotting.style import COLUMN_WIDTH, PAGE_WIDTH

    if named := {"column": COLUMN_WIDTH, "page": PAGE_WIDTH}.get(text.lower()):
        return named
    if re.fullmatch(r"\d+(\.\d+)?", text) and NARROWEST <= float(text) <= WIDEST:
        return float(text)
    remedy = f"give column, page, or {NARROWEST:g} to {WIDEST:g} inches"
    raise InputError(f"--width cannot be {text!r}; {remedy}")
