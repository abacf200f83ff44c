"""The `fcmlab` command. Commands import what they need when they run, so that help is instant."""

import sys
from typing import Annotated

import typer

from fcmlab import __version__
from fcmlab.cli import archiving, cache, edges, fitting, maps, report, studies
from fcmlab.errors import InputError

app = typer.Typer(
    help="Learn fuzzy cognitive maps, and compare the algorithms that learn them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (studies, report, archiving, fitting, edges, maps, cache):
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    """Print the version and exit, if --version was given."""
    if asked:
        print(f"fcmlab {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Declare the options that come before any command. Their callbacks do the work."""


def main() -> None:
    """Run the command line. Bad input and file errors end in a message, without a traceback."""
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
