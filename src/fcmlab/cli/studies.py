"""The commands for studies: `fcmlab run`, `verify`, `list`, `fetch` and `export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fcmlab.cli.garbage import collect_garbage_rarely

commands = typer.Typer()
Folder = Annotated[Path, Argument(metavar="DIR", help="A study's folder of results.")]
Workers = Annotated[
    int | None,
    Option(
        min=1,
        metavar="N",
        help="How many runs to compute at once. [default: the cores that this process may use]",
    ),
]
DataFolder = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Where the files that the study file names are, if they moved."),
]


@commands.command()
def run(
    study: Annotated[Path, Argument(metavar="STUDY.yaml", help="The study file.")],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the results. [default: reports/<name>]"),
    ] = None,
    workers: Workers = None,
    cluster: Annotated[
        str,
        Option(
            metavar="PLACE",
            help="Where to compute: local, allocation, slurm, pbs, sge, lsf, htcondor, "
            "a cluster file, or a Dask scheduler's address.",
        ),
    ] = "local",
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="Count the runs to do, and estimate their time.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files in DIR even if they were edited.")
    ] = False,
    dashboard: Annotated[
        bool, Option("--dashboard", help="Serve Dask's dashboard, to this machine only.")
    ] = False,
) -> None:
    """Run a study, or resume it, and write its results and report."""
    from fcmlab.pipeline import running
    from fcmlab.pipeline.request import Request

    running.require_posix()
    _set_up_log_and_signals()
    folder = str(out) if out else None
    request = Request(str(study), folder, {}, cluster, workers, overwrite, dashboard)
    if dry_run:
        from fcmlab.pipeline import stages, workspace

        print(stages.dry_run(workspace.Workspace(request)))
    else:
        print(running.run(request) / "index.html")


@commands.command()
def verify(
    context: typer.Context,
    folder: Folder,
    everything: Annotated[bool, Option("--all", help="Rerun every run.")] = False,
    sample: Annotated[int, Option(min=0, metavar="N", help="Rerun N runs, drawn at random.")] = 20,
    data: DataFolder = None,
    run_foreign_code: Annotated[
        bool,
        Option("--run-foreign-code", help="Also import and rerun learners from outside fcmlab."),
    ] = False,
    workers: Workers = None,
) -> None:
    """Check a study's files, and recompute its results.

    The files are compared with their checksums, the reported errors and tables are computed again,
    and a sample of the runs is repeated. The exit status is 1 if anything differs.
    """
    collect_garbage_rarely(context, every=200_000)
    from fcmlab.audit.verification import verify

    _set_up_log_and_signals()
    findings = verify(folder, None if everything else sample, data, run_foreign_code, workers)
    print(findings)
    raise typer.Exit(1 if findings.mismatches else 0)


@commands.command("list")
def list_built_ins() -> None:
    """List the built-in algorithms, data sets and kinds of study."""
    from fcmlab.datasets.sources import BUILT_IN as data_sets
    from fcmlab.kinds.registry import KINDS, built_in_kind
    from fcmlab.learners.plugins import installed
    from fcmlab.learners.registry import BUILT_IN as algorithms

    sections = {
        "Algorithms": algorithms | dict.fromkeys(installed(), "from an installed package"),
        "Data sets": data_sets | {"tank": "a liquid tank's expert map, for control studies"},
        "Kinds of study": {
            name: str(built_in_kind(name).__doc__).splitlines()[0] for name in KINDS
        },
    }
    for title, entries in sections.items():
        print(title)
        for name, summary in entries.items():
            print(f"  {name:<15} {summary}")


@commands.command()
def fetch(
    studies: Annotated[
        list[Path] | None,
        Argument(
            metavar="[STUDY.yaml]...",
            help="Fetch these studies' data. [default: all built-in data]",
        ),
    ] = None,
) -> None:
    """Download data sets, for nodes without a network."""
    from fcmlab.datasets.built_in import SERIES, TABLES
    from fcmlab.study.config.study_file import load_study

    if studies:
        for study in studies:
            sources = [source for kind in load_study(study).kinds for source in kind.sources()]
            for path in dict.fromkeys(path for source in sources for path in source.files()):
                print(path)
    else:
        for data_set in (SERIES | TABLES).values():
            for file in data_set.files:
                print(file.locate())


@commands.command()
def export(
    folder: Folder,
    out: Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")],
) -> None:
    """Export a study's runs for iohinspector and IOHanalyzer."""
    from fcmlab.analysis.iohprofiler import export
    from fcmlab.study.storage.results import open_results

    export(open_results(folder), out)
    print(out)


def _set_up_log_and_signals() -> None:
    """Show the progress log, and make a termination signal end the command cleanly."""
    from fcmlab.study.execution.logs import start_log
    from fcmlab.study.execution.signals import exit_on_signals

    start_log()
    exit_on_signals()
