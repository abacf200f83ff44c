"""The `fcmlab` command. Commands import what they need when they run, so that help is instant."""

import sys

import typer

from fcmlab.cli import fitting, maps, studies
from fcmlab.errors import InputError

app = typer.Typer(
    help="Learn fuzzy cognitive maps, and compare the algorithms that learn them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (studies, fitting, maps):
    app.add_typer(group.commands)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
