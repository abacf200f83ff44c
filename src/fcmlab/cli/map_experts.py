"""The `fcmlab map` commands for participants' maps: combine, compare, what-if and levers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli import map_options as options
from fcmlab.cli.output import Overwrite, save_table
from fcmlab.errors import InputError
from fcmlab.tables.names import Names
from fcmlab.tables.writing import aligned

if TYPE_CHECKING:
    import pandas as pd

    from fcmlab.maps.fuzzy_map import FuzzyMap
    from fcmlab.maps.what_if.changes import WhatIf

commands = typer.Typer()

SHOWN_ROWS = 15

Files = Annotated[list[Path], Argument(metavar="MAPS...", help="Every map in each file is used.")]
Method = Annotated[str, Option(help="Combine several maps by their mean, median or fuzzy terms.")]
Among = Annotated[
    str, Option(help="Who votes on an edge: all, those with both concepts, or with the edge.")
]
Credibility = Annotated[
    list[str] | None, options.repeated("NAME=NUMBER", "How much a sheet or file counts; else 1.")
]
Spread = Annotated[
    float | None, Option(help="Take the intervals from each weight, give or take this.")
]
Ranges = Annotated[
    tuple[Path, Path] | None,
    Option(metavar="LOWER UPPER", help="Take the intervals from two maps of the weights' bounds."),
]
Resamples = Annotated[int, Option(min=0, help="Maps drawn for the intervals; 0 for none.")]
Confidence = Annotated[float, Option(help="The probability that an interval is to hold.")]
Seed = Annotated[int, Option(min=0, help="The seed of the resamples.")]
Picture = Annotated[Path | None, Option(help="Save a chart as .png, .svg or .pdf.")]


@commands.command()
def combine(
    files: Files,
    out: Annotated[Path, Option(help="The file for the combined map.")],
    method: Method = "mean",
    among: Among = "all",
    credibility: Credibility = None,
    edge_list: options.EdgeList = False,
    rule: options.Rule = None,
    transfer: options.Transfer = None,
    steepness: options.Steepness = None,
    words: options.Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Make one map from several participants' maps, and name the contested edges."""
    maps = _read(files, None, words, (rule, transfer, steepness))
    group = _combined(maps, method, among, credibility)
    options.save_maps({"combined": group}, out, edge_list, overwrite)


@commands.command()
def compare(
    files: Files,
    words: options.Words = None,
    out: Annotated[
        Path | None, Option(help="Save the edges as .csv or .tsv, or all three tables as .xlsx.")
    ] = None,
    picture: Picture = None,
    overwrite: Overwrite = False,
) -> None:
    """Show where participants agree: votes on each edge, similarity, groups and indices."""
    from fcmlab.cli.map_tables import frame_table
    from fcmlab.files import save
    from fcmlab.maps.experts.agreement import compare_maps
    from fcmlab.tables.writing import table_bytes

    found = compare_maps(options.read_all(files, None, words))
    participants, contested = found.indices.assign(group=found.groups), found.contested
    _show(f"{len(participants)} participants", participants, None)
    if len(participants) <= SHOWN_ROWS:
        _show(
            "\nSimilarity (the cosine between their weights)",
            found.similarity.map("{:z.2f}".format),
        )
    n_edges = len(found.edges)
    summary = f"\n{n_edges:,} edges; {len(contested):,} contested, with votes of both signs"
    _show(summary, contested if len(contested) else found.edges.drop(columns="contested"))
    _show_notes([note for note in found.notes if "no concept" in note])
    if out:
        frames = {
            "edges": found.edges,
            "participants": participants,
            "similarity": found.similarity,
        }
        tables = {name: frame_table(frame) for name, frame in frames.items()}
        save(table_bytes(tables, out.suffix), out, overwrite)
        typer.echo(f"Wrote {out}")
    if picture:
        options.save_figure(found.draw(), picture, overwrite)


@commands.command()
def what_if(
    files: Files,
    clamp: options.Clamp = None,
    scenario: options.Scenario = None,
    goal: Annotated[
        str | None,
        Option(metavar="CONCEPT", help="Whose change to explain. [default: the largest change]"),
    ] = None,
    spread: Spread = None,
    ranges: Ranges = None,
    resamples: Resamples = 1000,
    confidence: Confidence = 0.9,
    seed: Seed = 0,
    method: Method = "mean",
    among: Among = "all",
    credibility: Credibility = None,
    start: options.Start = None,
    rule: options.Rule = None,
    transfer: options.Transfer = None,
    steepness: options.Steepness = None,
    steps: options.Steps = 1000,
    tolerance: options.Tolerance = 1e-6,
    sheet: options.Sheet = None,
    words: options.Words = None,
    out: options.TableOut = None,
    picture: Picture = None,
    overwrite: Overwrite = False,
) -> None:
    """Hold some concepts, and see what changes and how sure that is.

    Several maps are combined, and resampled for the intervals. Without --clamp or --scenario,
    every scenario that is saved in the file is run.
    """
    import pandas as pd

    from fcmlab.cli.map_tables import frame_table

    maps = _read(files, sheet, words, (rule, transfer, steepness))
    fuzzy_map = _map_with_uncertainty(maps, (method, among, credibility), spread, ranges, words)
    held = options.chosen_clamp(clamp, scenario)
    clamps: list[Any] = [held] if held else list(fuzzy_map.scenarios)
    if not clamps:
        raise InputError("say what to hold, as in --clamp CONCEPT=1")
    if picture and len(clamps) > 1:
        raise InputError(f"--picture draws one --scenario; there are {', '.join(clamps)}")
    settings = _settings(fuzzy_map, start, resamples, confidence, seed, steps, tolerance)
    answers = [fuzzy_map.what_if(each, **settings) for each in clamps]
    for each, answer in zip(clamps, answers, strict=True):
        _show_what_if(answer, f"{each}: " if isinstance(each, str) else "", goal)
    if out:
        tables = [answer.table for answer in answers]
        table = tables[0] if held else pd.concat(tables, keys=clamps, names=["name"])
        save_table(frame_table(table), out, overwrite)
    if picture:
        options.save_figure(answers[0].draw(), picture, overwrite)


@commands.command()
def levers(
    files: Files,
    target: Annotated[str, Argument(metavar="GOAL", help="The concept to move.")],
    actionable: Annotated[
        list[str] | None, options.repeated("CONCEPT", "One that can be acted on; by default all.")
    ] = None,
    best: Annotated[
        int, Option(min=0, metavar="COUNT", help="Also find the best clamps, up to so many.")
    ] = 0,
    goal: Annotated[
        list[str] | None,
        options.repeated(
            "CONCEPT=NUMBER",
            "A goal for --best, with its importance: negative to lower it. GOAL's is 1 by default.",
        ),
    ] = None,
    spread: Spread = None,
    ranges: Ranges = None,
    resamples: Resamples = 1000,
    confidence: Confidence = 0.9,
    seed: Seed = 0,
    method: Method = "mean",
    among: Among = "all",
    credibility: Credibility = None,
    start: options.Start = None,
    rule: options.Rule = None,
    transfer: options.Transfer = None,
    steepness: options.Steepness = None,
    steps: options.Steps = 1000,
    tolerance: options.Tolerance = 1e-6,
    sheet: options.Sheet = None,
    words: options.Words = None,
    out: options.TableOut = None,
    picture: Picture = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank the concepts by their effect on a goal, and find the best few clamps.

    Several maps are combined, and resampled for the intervals.
    """
    from fcmlab.cli.map_tables import frame_table
    from fcmlab.maps.wording import about_clamp

    maps = _read(files, sheet, words, (rule, transfer, steepness))
    fuzzy_map = _map_with_uncertainty(maps, (method, among, credibility), spread, ranges, words)
    names, given = Names(fuzzy_map.concepts), {target: 1.0} | options.numbers(goal, "--goal")
    goals = {fuzzy_map.concepts[names.position(name)]: value for name, value in given.items()}
    settings = _settings(fuzzy_map, start, resamples, confidence, seed, steps, tolerance)
    table = fuzzy_map.levers(target, actionable or None, **settings)
    heading = f"\nEffect on {table.attrs['goal']} of each concept, from its lowest to its highest"
    _show(_with_intervals(heading, table.attrs["intervals"]), table.drop(columns="side_effects"))
    for name, effects in table["side_effects"].head(3).items():
        typer.echo(f"Side effects of {name}: {effects or 'none'}")
    _show_notes(table.attrs["notes"])
    if best or goal:
        found = fuzzy_map.best_clamps(goals, best or 3, actionable or None, **settings)
        _show(f"\nBest clamps for the goals {about_clamp(goals)}", found.drop(columns="clamp"))
        lines = [f"{count}: {about_clamp(each)}" for count, each in found["clamp"].items()]
        typer.echo("\n".join(lines) or "No clamp serves these goals.")
    if out:
        save_table(frame_table(table), out, overwrite)
    if picture:
        from fcmlab.maps.drawing import lever_chart

        options.save_figure(lever_chart(table), picture, overwrite)


def _read(
    files: list[Path], sheet: str | None, words: list[str] | None, inference: tuple[Any, Any, Any]
) -> dict[str, "FuzzyMap"]:
    maps = options.read_all(files, sheet, words)
    return {name: options.using(each, *inference) for name, each in maps.items()}


def _combined(
    maps: dict[str, "FuzzyMap"], method: Any, among: Any, credibility: list[str] | None
) -> "FuzzyMap":
    """The group's map. Prints who is in it, and what the average hides."""
    from fcmlab.maps.experts.combining import Panel
    from fcmlab.maps.experts.votes import Votes

    credibilities = options.numbers(credibility, "--credibility")
    panel = Panel(Votes(maps), method.lower(), among.lower(), credibilities)
    group = panel.group_map()
    typer.echo("\n".join([f"Combined {', '.join(maps)}", *panel.votes.notes()]))
    return group


def _map_with_uncertainty(
    maps: dict[str, "FuzzyMap"],
    combining: tuple[str, str, list[str] | None],
    spread: float | None,
    ranges: tuple[Path, Path] | None,
    words: list[str] | None,
) -> "FuzzyMap":
    """The one map to ask about, with what is known of its uncertainty. Prints what it is."""
    from fcmlab.cli.map_tables import about_map

    fuzzy_map = _combined(maps, *combining) if len(maps) > 1 else next(iter(maps.values()))
    if ranges or spread is not None:
        bounds = [options.read_one(file, None, words) for file in ranges or ()]
        fuzzy_map = fuzzy_map.with_ranges(*bounds, spread=spread)
    typer.echo(about_map(fuzzy_map))
    if fuzzy_map.uncertainty is None:
        typer.echo("For intervals, give the participants' maps, --spread or --ranges.")
    return fuzzy_map


def _settings(
    fuzzy_map: "FuzzyMap",
    start: list[str] | None,
    resamples: int,
    confidence: float,
    seed: int,
    steps: int,
    tolerance: float,
) -> dict[str, Any]:
    """The keywords that `what_if`, `levers` and `best_clamps` share."""
    sampling = {"resamples": resamples, "confidence": confidence, "seed": seed}
    state = options.start_state(start, fuzzy_map.concepts)
    return {"start": state, "steps": steps, "tolerance": tolerance, **sampling}


def _show_what_if(answer: "WhatIf", name: str, goal: str | None) -> None:
    from fcmlab.maps.wording import about_clamp

    affected = answer.affected
    heading = f"\n{name}What if {about_clamp(answer.clamp)}"
    _show(_with_intervals(heading, answer.intervals), affected)
    _show_notes(answer.notes)
    if goal is None and len(affected):
        goal = affected.index[0]
    if goal is not None and answer.has_derivatives:
        _show(f"\nThe edges on which the change in {goal} hinges", answer.hinges(goal))


def _with_intervals(heading: str, intervals: str) -> str:
    return f"{heading}, with {intervals}" if intervals else heading


def _show(heading: str, frame: "pd.DataFrame", most: int | None = SHOWN_ROWS) -> None:
    """Print the first rows of a table."""
    from fcmlab.cli.map_tables import frame_table

    typer.echo(heading)
    if len(frame):
        typer.echo(aligned(frame_table(frame.iloc[:most])))
    if most is not None and len(frame) > most:
        typer.echo(f"... and {len(frame) - most:,} more; --out saves them all")


def _show_notes(notes: list[str]) -> None:
    if notes:
        typer.echo("\n".join(["", *notes]))
