"""`fcmlab map what-if` and `fcmlab map levers`, which ask what holding some concepts changes."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli import map_options as options
from fcmlab.cli.map_experts import CombiningOptions
from fcmlab.cli.option_groups import with_option_groups
from fcmlab.cli.output import Overwrite, save_figure, save_table
from fcmlab.errors import InputError
from fcmlab.tables.names import Names

if TYPE_CHECKING:
    from fcmlab.maps.fuzzy_map import FuzzyMap
    from fcmlab.maps.what_if.changes import WhatIf

commands = typer.Typer()


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions:
    """The options that both commands share: which map to ask, and how to simulate and resample."""

    spread: Annotated[
        float | None, Option(help="Get intervals by varying each weight by up to this much.")
    ] = None
    ranges: Annotated[
        tuple[Path, Path] | None,
        Option(metavar="LOWER UPPER", help="Get intervals from two maps of the weights' bounds."),
    ] = None
    resamples: Annotated[
        int, Option(min=0, help="How many maps to draw for the intervals; 0 for no intervals.")
    ] = 1000
    confidence: Annotated[float, Option(help="The confidence level of the intervals.")] = 0.9
    seed: Annotated[int, Option(min=0, help="The seed of the resamples.")] = 0
    combining: CombiningOptions
    start: options.Start = None
    inference: options.InferenceOptions
    steps: options.Steps = 1000
    tolerance: options.Tolerance = 1e-6
    reading: options.ReadingOptions

    def read_map(self, files: list[Path]) -> "FuzzyMap":
        """Read the files' only map, or combine several, and print a description of the result.

        The inference options are applied, and --spread or --ranges sets the weights' uncertainty.
        """
        from fcmlab.cli.map_tables import describe_map

        maps = self.inference.apply_to_all(self.reading.read_all(files))
        fuzzy_map = self.combining.combine(maps) if len(maps) > 1 else next(iter(maps.values()))
        if self.ranges or self.spread is not None:
            without_sheet = options.ReadingOptions(words=self.reading.words)
            bounds = [without_sheet.read_one(file) for file in self.ranges or ()]
            fuzzy_map = fuzzy_map.with_ranges(*bounds, spread=self.spread)
        typer.echo(describe_map(fuzzy_map))
        if fuzzy_map.uncertainty is None:
            typer.echo("For intervals, give the participants' maps, --spread or --ranges.")
        return fuzzy_map

    def keywords(self, fuzzy_map: "FuzzyMap") -> dict[str, Any]:
        """The keyword arguments that the map's `what_if`, `levers` and `best_clamps` share."""
        return {
            "start": options.parse_start(self.start, fuzzy_map.concepts),
            "resamples": self.resamples,
            "confidence": self.confidence,
            "seed": self.seed,
            "steps": self.steps,
            "tolerance": self.tolerance,
        }


@commands.command()
@with_option_groups
def what_if(
    *,
    files: options.Files,
    clamp: options.Clamp = None,
    scenario: options.Scenario = None,
    goal: Annotated[
        str | None,
        Option(
            metavar="CONCEPT",
            help="List the edges that this concept's change depends on. "
            "[default: the concept that changes most]",
        ),
    ] = None,
    experiment: ExperimentOptions,
    out: options.TableOut = None,
    picture: options.Picture = None,
    overwrite: Overwrite = False,
) -> None:
    """Hold some concepts, and see what changes and how sure that is.

    Several maps are combined, and resampled for the intervals. Without --clamp or --scenario,
    every scenario that is saved in the file is run.
    """
    import pandas as pd

    from fcmlab.cli.map_tables import frame_table

    fuzzy_map = experiment.read_map(files)
    held = options.parse_clamp(clamp, scenario)
    clamps: list[Any] = [held] if held else list(fuzzy_map.scenarios)
    if not clamps:
        raise InputError("say what to hold, as in --clamp CONCEPT=1")
    if picture and len(clamps) > 1:
        raise InputError(f"--picture draws one --scenario; there are {', '.join(clamps)}")
    keywords = experiment.keywords(fuzzy_map)
    answers = [fuzzy_map.what_if(each, **keywords) for each in clamps]
    for each, answer in zip(clamps, answers, strict=True):
        _print_what_if(answer, f"{each}: " if isinstance(each, str) else "", goal)
    if out:
        tables = [answer.table for answer in answers]
        table = tables[0] if held else pd.concat(tables, keys=clamps, names=["name"])
        save_table(frame_table(table), out, overwrite)
    if picture:
        save_figure(answers[0].draw(), picture, overwrite)


@commands.command()
@with_option_groups
def levers(
    *,
    files: options.Files,
    target: Annotated[str, Argument(metavar="GOAL", help="The concept to move.")],
    actionable: Annotated[
        list[str] | None,
        options.repeatable_option("CONCEPT", "A concept that can be acted on; by default all."),
    ] = None,
    best: Annotated[
        int, Option(min=0, metavar="COUNT", help="Also find the best sets of up to COUNT clamps.")
    ] = 0,
    goal: Annotated[
        list[str] | None,
        options.repeatable_option(
            "CONCEPT=NUMBER",
            "A goal for --best, with its importance: negative to lower it. GOAL's is 1 by default.",
        ),
    ] = None,
    experiment: ExperimentOptions,
    out: options.TableOut = None,
    picture: options.Picture = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank the concepts by their effect on a goal, and find the best few clamps.

    Several maps are combined, and resampled for the intervals.
    """
    from fcmlab.cli.map_tables import frame_table, print_frame, print_notes
    from fcmlab.maps.wording import describe_clamp

    fuzzy_map = experiment.read_map(files)
    names = Names(fuzzy_map.concepts)
    given = {target: 1.0} | options.parse_named_numbers(goal, "--goal")
    goals = {fuzzy_map.concepts[names.position(name)]: value for name, value in given.items()}
    keywords = experiment.keywords(fuzzy_map)
    table = fuzzy_map.levers(target, actionable or None, **keywords)
    heading = f"\nEffect on {table.attrs['goal']} of each concept, from its lowest to its highest"
    heading = _mention_intervals(heading, table.attrs["intervals"])
    print_frame(heading, table.drop(columns="side_effects"))
    for name, effects in table["side_effects"].head(3).items():
        typer.echo(f"Side effects of {name}: {effects or 'none'}")
    print_notes(table.attrs["notes"])
    if best or goal:
        found = fuzzy_map.best_clamps(goals, best or 3, actionable or None, **keywords)
        heading = f"\nBest clamps for the goals {describe_clamp(goals)}"
        print_frame(heading, found.drop(columns="clamp"))
        lines = [f"{count}: {describe_clamp(each)}" for count, each in found["clamp"].items()]
        typer.echo("\n".join(lines) or "No clamp serves these goals.")
    if out:
        save_table(frame_table(table), out, overwrite)
    if picture:
        from fcmlab.maps.drawing import lever_chart

        save_figure(lever_chart(table), picture, overwrite)


def _print_what_if(answer: "WhatIf", prefix: str, goal: str | None) -> None:
    """Print a what-if's changes, its notes, and the edges that the change in `goal` depends on.

    The heading starts with `prefix`. `goal` defaults to the free concept that changes most. The
    edges are left out unless `answer.has_derivatives`.
    """
    from fcmlab.cli.map_tables import print_frame, print_notes
    from fcmlab.maps.wording import describe_clamp

    affected = answer.affected
    heading = f"\n{prefix}What if {describe_clamp(answer.clamp)}"
    print_frame(_mention_intervals(heading, answer.intervals), affected)
    print_notes(answer.notes)
    if goal is None and len(affected):
        goal = affected.index[0]
    if goal is not None and answer.has_derivatives:
        print_frame(f"\nThe edges on which the change in {goal} hinges", answer.hinges(goal))


def _mention_intervals(heading: str, intervals: str) -> str:
    """`heading`, followed by ", with" and the phrase `intervals` unless that is empty."""
    return f"{heading}, with {intervals}" if intervals else heading
