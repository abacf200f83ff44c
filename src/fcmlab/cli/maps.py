"""`fcmlab simulate`, and the `fcmlab map` commands for a single map."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli import map_experts
from fcmlab.cli import map_options as options
from fcmlab.cli.output import Overwrite, save_table
from fcmlab.errors import InputError, unknown
from fcmlab.tables.spellings import to_number
from fcmlab.tables.writing import aligned

commands = typer.Typer()
map_commands = typer.Typer(no_args_is_help=True)
map_commands.add_typer(map_experts.commands)
commands.add_typer(
    map_commands, name="map", help="Describe, draw, convert, compare and question maps."
)


@commands.command()
def simulate(
    file: options.File,
    start: options.Start = None,
    clamp: options.Clamp = None,
    scenario: options.Scenario = None,
    starts: Annotated[
        str | None,
        Option(metavar="COUNT|FILE", help="Many starts: random ones, or the rows of a table."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the random starts.")] = 0,
    rule: options.Rule = None,
    transfer: options.Transfer = None,
    steepness: options.Steepness = None,
    steps: options.Steps = 1000,
    tolerance: options.Tolerance = 1e-6,
    trajectory: Annotated[bool, Option("--trajectory", help="Show every step.")] = False,
    sheet: options.Sheet = None,
    words: options.Words = None,
    out: options.TableOut = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a map to its fixed point or cycle, and ask what if."""
    from fcmlab.cli import map_tables
    from fcmlab.maps.formats.starts import read_starts
    from fcmlab.maps.wording import listed

    if starts and (start or trajectory):
        raise InputError("--starts goes with neither --start nor --trajectory; drop one")
    fuzzy_map = options.using(options.read_one(file, sheet, words), rule, transfer, steepness)
    held = options.chosen_clamp(clamp, scenario)
    cases = {"Baseline: ": None, "Scenario: ": held} if held else {"": None}
    lines = [map_tables.about_map(fuzzy_map)]
    if fuzzy_map.scenarios and not held:
        lines.append(f"Saved for --scenario: {listed(list(fuzzy_map.scenarios), most=20)}")
    if starts:
        many: Any = (
            int(starts) if starts.isdecimal() else read_starts(Path(starts), fuzzy_map.concepts)
        )
        for label, values in cases.items():
            endings = fuzzy_map.simulate_many(many, values, steps, tolerance, seed)
            lines.append(f"\n{label}{map_tables.about_endings(endings)}")
        table = map_tables.endings_table(endings) if out else []
    else:
        state = options.start_state(start, fuzzy_map.concepts)
        simulations = []
        for label, values in cases.items():
            simulations.append(fuzzy_map.simulate(state, values, steps, tolerance))
            lines.append(label + map_tables.about_simulation(simulations[-1]))
        if trajectory:
            table = map_tables.trajectory_table(simulations[-1])
        elif held:
            table = map_tables.scenario_table(*simulations)
        else:
            table = map_tables.simulation_table(*simulations)
        lines += ["", aligned(table)]
    typer.echo("\n".join(lines))
    if out:
        save_table(table, out, overwrite)


@map_commands.command()
def describe(
    file: options.File,
    sheet: options.Sheet = None,
    words: options.Words = None,
    out: options.TableOut = None,
    overwrite: Overwrite = False,
) -> None:
    """Give density, degrees, centrality, drivers and receivers."""
    from fcmlab.cli import map_tables

    maps = options.read_all([file], sheet, words)
    if len(maps) > 1:
        from fcmlab.maps.experts.agreement import indices

        heading = f"{len(maps)} maps; --sheet describes one"
        table = map_tables.frame_table(indices(maps))
    else:
        (only,) = maps.values()
        heading, table = map_tables.about_map(only), map_tables.concept_table(only)
    typer.echo(f"{heading}\n\n{aligned(table)}")
    if out:
        save_table(table, out, overwrite)


@map_commands.command()
def draw(
    file: options.File,
    out: Annotated[Path, Argument(metavar="OUT", help="A .png, .svg or .pdf file.")],
    heat_map: Annotated[bool, Option("--heat-map", help="Draw the matrix.")] = False,
    edges: Annotated[int | None, Option(min=1, help="Draw this many of the strongest.")] = None,
    layout: Annotated[
        str | None,
        Option(help="ring, structure or saved. [default: saved positions, or else ring]"),
    ] = None,
    weight_labels: Annotated[
        bool, Option("--weight-labels", help="Write each weight on its arrow.")
    ] = False,
    sheet: options.Sheet = None,
    words: options.Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a map as a graph or a heat map."""
    chosen: Any = layout and layout.lower()
    figure = options.read_one(file, sheet, words).draw(heat_map, edges, chosen, weight_labels)
    options.save_figure(figure, out, overwrite)


@map_commands.command()
def convert(
    file: options.File,
    out: options.MapOut,
    edge_list: options.EdgeList = False,
    rule: options.Rule = None,
    transfer: options.Transfer = None,
    steepness: options.Steepness = None,
    sheet: options.Sheet = None,
    words: options.Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Save a map in another format, or with another rule."""
    maps = options.read_all([file], sheet, words)
    maps = {name: options.using(each, rule, transfer, steepness) for name, each in maps.items()}
    options.save_maps(maps, out, edge_list, overwrite)


@map_commands.command()
def tune(
    file: options.File,
    out: options.MapOut,
    ranges: Annotated[
        list[str],
        Option(
            "--range", metavar="CONCEPT=LOW:HIGH", help="Where it is to settle. Repeat for more."
        ),
    ],
    start: options.Start = None,
    rule: options.Rule = None,
    transfer: options.Transfer = None,
    steepness: options.Steepness = None,
    sheet: options.Sheet = None,
    words: options.Words = None,
    edge_list: options.EdgeList = False,
    overwrite: Overwrite = False,
) -> None:
    """Change the weights as little as it takes for some concepts to settle within ranges."""
    from fcmlab.cli.map_tables import frame_table
    from fcmlab.learners.learning import learn
    from fcmlab.problems.control import control_problem

    expert = options.using(options.read_one(file, sheet, words), rule, transfer, steepness)
    state = options.start_state(start, expert.concepts) or [1.0] * len(expert.concepts)
    wanted = options.ranges(ranges)
    fit, tuned = learn(control_problem(expert, state, wanted)), expert.using()
    tuned.weights = fit.weights  # the copy keeps the positions and scenarios
    before, after = expert.simulate(state).level, tuned.simulate(state).level
    rows: list[Any] = [[name, *ends, before[name], after[name]] for name, ends in wanted.items()]
    typer.echo(aligned([["concept", "low", "high", "before", "after"], *rows]))
    if not fit.problem.train.is_met(fit.train_error):
        raise InputError(
            "found no map with these edges and signs that meets the ranges; widen them"
        )
    changes = tuned.changes_from(expert)
    typer.echo(
        f"\n{aligned(frame_table(changes)) if len(changes) else 'No weight needs to change.'}"
    )
    options.save_maps({out.stem: tuned}, out, edge_list, overwrite)


@map_commands.command()
def extract(
    results: Annotated[Path, Argument(metavar="DIR", help="A study's folder.")],
    out: options.MapOut,
    at: Annotated[list[str] | None, options.repeated("AXIS=LABEL", "Such as algorithm=de.")] = None,
    training: Annotated[
        bool,
        Option("--training", help="Take the map of the training rows, even if another was scored."),
    ] = False,
    edge_list: options.EdgeList = False,
    overwrite: Overwrite = False,
) -> None:
    """Save the map that one run of a study learned.

    Where edges were scored against a true network, that is the map that was learned from all rows.
    """
    from fcmlab.study.storage.results import open_results

    study = open_results(results)
    point: dict[str, Any] = {}
    for axis, _, label in (pair.partition("=") for pair in at or ()):
        if axis not in (axes := (*study.problem_axes, "algorithm", "seed")):
            raise unknown("axis", axis, axes)
        labels = study.runs[axis].to_numpy().tolist()
        point[axis] = next((known for known in labels if _is_label(label, known)), label)
    arrays = study.maps(**{axis: point[axis] for axis in study.problem_axes if axis in point})
    has_two = "refit_weights" in arrays and bool(arrays["refit_weights"].notnull().any())
    learned = study.fuzzy_map(refit=has_two and not training, **point)
    options.save_maps({out.stem: learned}, out, edge_list, overwrite)
    if has_two and training:
        typer.echo("This map was learned from the training rows, and has the reported errors.")
    elif has_two:
        typer.echo(
            "This map was learned from all the rows, and has the reported AUROC and AUPR. "
            "--training gives the one that has the training and test errors."
        )


def _is_label(text: str, label: object) -> bool:
    """Whether the text spells an axis's label, which may be a word, a number or a boolean."""
    if isinstance(label, bool) and text.lower() == str(label).lower():
        return True
    return label in (text, to_number(text))
