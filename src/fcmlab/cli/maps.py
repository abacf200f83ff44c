"""`fcmlab simulate`, and the `fcmlab map` commands that take a single map file or a study.

The other `fcmlab map` commands are added here from `map_experts` and `map_what_if`.
"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli import map_experts, map_what_if
from fcmlab.cli import map_options as options
from fcmlab.cli.option_groups import with_option_groups
from fcmlab.cli.output import Overwrite, save_figure, save_table
from fcmlab.errors import InputError, unknown_word_error
from fcmlab.tables.spellings import to_number
from fcmlab.tables.writing import format_table

commands = typer.Typer()
map_commands = typer.Typer(no_args_is_help=True)
map_commands.add_typer(map_experts.commands)
map_commands.add_typer(map_what_if.commands)
commands.add_typer(
    map_commands, name="map", help="Describe, draw, convert and compare maps, and ask what if."
)


@commands.command()
@with_option_groups
def simulate(
    *,
    file: options.File,
    start: options.Start = None,
    clamp: options.Clamp = None,
    scenario: options.Scenario = None,
    starts: Annotated[
        str | None,
        Option(metavar="COUNT|FILE", help="Many starts: random ones, or the rows of a table."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the random starts.")] = 0,
    inference: options.InferenceOptions,
    steps: options.Steps = 1000,
    tolerance: options.Tolerance = 1e-6,
    trajectory: Annotated[bool, Option("--trajectory", help="Show every step.")] = False,
    reading: options.ReadingOptions,
    out: options.TableOut = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a map to its fixed point or cycle, with or without clamps."""
    from fcmlab.cli import map_tables
    from fcmlab.maps.formats.starts import read_starts
    from fcmlab.maps.wording import semicolon_list

    if starts and (start or trajectory):
        raise InputError("--starts goes with neither --start nor --trajectory; drop one")
    fuzzy_map = inference.apply(reading.read_one(file))
    held = options.parse_clamp(clamp, scenario)
    clamps_by_label = {"Baseline: ": None, "Scenario: ": held} if held else {"": None}
    lines = [map_tables.describe_map(fuzzy_map)]
    if fuzzy_map.scenarios and not held:
        lines.append(f"Saved for --scenario: {semicolon_list(list(fuzzy_map.scenarios), most=20)}")
    if starts:
        many: Any = (
            int(starts) if starts.isdecimal() else read_starts(Path(starts), fuzzy_map.concepts)
        )
        for label, values in clamps_by_label.items():
            endings = fuzzy_map.simulate_many(many, values, steps, tolerance, seed)
            lines.append(f"\n{label}{map_tables.describe_endings(endings)}")
        table = map_tables.endings_table(endings) if out else []
    else:
        state = options.parse_start(start, fuzzy_map.concepts)
        simulations = []
        for label, values in clamps_by_label.items():
            simulations.append(fuzzy_map.simulate(state, values, steps, tolerance))
            lines.append(label + map_tables.describe_simulation(simulations[-1]))
        if trajectory:
            table = map_tables.trajectory_table(simulations[-1])
        elif held:
            table = map_tables.scenario_table(*simulations)
        else:
            table = map_tables.simulation_table(*simulations)
        lines += ["", format_table(table)]
    typer.echo("\n".join(lines))
    if out:
        save_table(table, out, overwrite)


@map_commands.command()
@with_option_groups
def describe(
    file: options.File,
    reading: options.ReadingOptions,
    out: options.TableOut = None,
    overwrite: Overwrite = False,
) -> None:
    """Show a map's density, and each concept's degrees, centrality and role."""
    from fcmlab.cli import map_tables

    maps = reading.read_all([file])
    if len(maps) > 1:
        from fcmlab.maps.experts.agreement import graph_indices

        heading = f"{len(maps)} maps; --sheet describes one"
        table = map_tables.frame_table(graph_indices(maps))
    else:
        (only,) = maps.values()
        heading = map_tables.describe_map(only)
        table = map_tables.concept_table(only)
    typer.echo(f"{heading}\n\n{format_table(table)}")
    if out:
        save_table(table, out, overwrite)


@map_commands.command()
@with_option_groups
def draw(
    *,
    file: options.File,
    out: Annotated[Path, Argument(metavar="OUT", help="A .png, .svg or .pdf file.")],
    heat_map: Annotated[bool, Option("--heat-map", help="Draw a heat map, not a graph.")] = False,
    edges: Annotated[
        int | None, Option(min=1, help="Draw only this many of the strongest edges.")
    ] = None,
    layout: Annotated[
        str | None,
        Option(help="ring, structure or saved. [default: saved positions, or else ring]"),
    ] = None,
    weight_labels: Annotated[
        bool, Option("--weight-labels", help="Write each weight on its arrow.")
    ] = False,
    reading: options.ReadingOptions,
    overwrite: Overwrite = False,
) -> None:
    """Draw a map as a graph or a heat map."""
    chosen: Any = layout and layout.lower()
    figure = reading.read_one(file).draw(heat_map, edges, chosen, weight_labels)
    save_figure(figure, out, overwrite)


@map_commands.command()
@with_option_groups
def convert(
    *,
    file: options.File,
    out: options.MapOut,
    edge_list: options.EdgeList = False,
    inference: options.InferenceOptions,
    reading: options.ReadingOptions,
    overwrite: Overwrite = False,
) -> None:
    """Save a map in another format, or with another rule."""
    options.save_maps(inference.apply_to_all(reading.read_all([file])), out, edge_list, overwrite)


@map_commands.command()
@with_option_groups
def tune(
    *,
    file: options.File,
    out: options.MapOut,
    ranges: Annotated[
        list[str],
        Option(
            "--range",
            metavar="CONCEPT=LOW:HIGH",
            help="The range in which a concept is to settle. Repeat for more.",
        ),
    ],
    start: options.Start = None,
    inference: options.InferenceOptions,
    reading: options.ReadingOptions,
    edge_list: options.EdgeList = False,
    overwrite: Overwrite = False,
) -> None:
    """Change the weights as little as it takes for some concepts to settle within ranges."""
    from fcmlab.cli.map_tables import frame_table
    from fcmlab.learners.learning import learn
    from fcmlab.problems.control import control_problem

    expert = inference.apply(reading.read_one(file))
    state = options.parse_start(start, expert.concepts) or [1.0] * len(expert.concepts)
    wanted = options.parse_ranges(ranges)
    fit = learn(control_problem(expert, state, wanted))
    tuned = expert.using()  # a copy, which keeps the positions and scenarios
    tuned.weights = fit.weights
    before = expert.simulate(state).level
    after = tuned.simulate(state).level
    rows: list[Any] = [[name, *ends, before[name], after[name]] for name, ends in wanted.items()]
    typer.echo(format_table([["concept", "low", "high", "before", "after"], *rows]))
    if not fit.problem.train.is_met(fit.train_error):
        raise InputError(
            "found no map with these edges and signs that meets the ranges; widen them"
        )
    changes = tuned.changes_from(expert)
    typer.echo()
    typer.echo(format_table(frame_table(changes)) if len(changes) else "No weight needs to change.")
    options.save_maps({out.stem: tuned}, out, edge_list, overwrite)


@map_commands.command()
def extract(
    results: Annotated[Path, Argument(metavar="DIR", help="A study's folder of results.")],
    out: options.MapOut,
    at: Annotated[
        list[str] | None,
        options.repeatable_option("AXIS=LABEL", "Choose the run, as in algorithm=de."),
    ] = None,
    training: Annotated[
        bool,
        Option("--training", help="Take the map that was learned from the training rows alone."),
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
    axes = (*study.problem_axes, "algorithm", "seed")
    for pair in at or ():
        axis, _, label = pair.partition("=")
        if axis not in axes:
            raise unknown_word_error("axis", axis, axes)
        labels = study.runs[axis].to_numpy().tolist()
        point[axis] = next((known for known in labels if _spells_label(label, known)), label)
    arrays = study.maps(**{axis: point[axis] for axis in study.problem_axes if axis in point})
    has_refit = "refit_weights" in arrays and bool(arrays["refit_weights"].notnull().any())
    learned = study.fuzzy_map(refit=has_refit and not training, **point)
    options.save_maps({out.stem: learned}, out, edge_list, overwrite)
    if has_refit and training:
        typer.echo("This map was learned from the training rows, and has the reported errors.")
    elif has_refit:
        typer.echo(
            "This map was learned from all the rows, and has the reported AUROC and AUPR. "
            "--training gives the one that has the training and test errors."
        )


def _spells_label(text: str, label: object) -> bool:
    """Whether the text spells an axis's label, which may be a word, a number or a boolean."""
    if isinstance(label, bool) and text.lower() == str(label).lower():
        return True
    return label in (text, to_number(text))
