"""`fcmlab simulate`, and the `fcmlab map` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.cli.output import Overwrite, save_table
from fcmlab.errors import InputError, unknown
from fcmlab.tables.names import Names, distinct
from fcmlab.tables.spellings import to_number
from fcmlab.tables.writing import aligned

if TYPE_CHECKING:
    from fcmlab.maps.fuzzy_map import FuzzyMap

commands = typer.Typer()
map_commands = typer.Typer(no_args_is_help=True)
commands.add_typer(map_commands, name="map", help="Describe, draw, convert and combine maps.")


def _repeated(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=f"{text} Repeat for more.")


File = Annotated[Path, Argument(metavar="MAP", help="A matrix, edge list, .mmp or .graphml file.")]
MapOut = Annotated[
    Path, Argument(metavar="OUT", help="A .csv, .tsv, .xlsx, .mmp or .graphml file.")
]
TableOut = Annotated[Path | None, Option(help="Save the table as .csv, .tsv or .xlsx.")]
Sheet = Annotated[str | None, Option(help="The sheet or expert, in a file of several maps.")]
Words = Annotated[list[str] | None, _repeated("WORD=WEIGHT", "The weight that a word stands for.")]
Rule = Annotated[str | None, Option(help="kosko, modified or rescaled. [default: the map's own]")]
Transfer = Annotated[str | None, Option(help="sigmoid, tanh, bivalent or trivalent.")]
Steepness = Annotated[float | None, Option(help="Of the sigmoid or tanh.")]
EdgeList = Annotated[bool, Option("--edge-list", help="Write a table as edges, not as a matrix.")]


@commands.command()
def simulate(
    file: File,
    start: Annotated[
        list[str] | None,
        _repeated(
            "[CONCEPT=]VALUE",
            "Where a concept starts. A bare value is for all the others, which otherwise start "
            "at 0. Without this option, all start at 1.",
        ),
    ] = None,
    clamp: Annotated[
        list[str] | None,
        _repeated("CONCEPT=VALUE", "Hold a concept, and compare with the baseline."),
    ] = None,
    starts: Annotated[
        str | None,
        Option(metavar="COUNT|FILE", help="Many starts: random ones, or the rows of a table."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of the random starts.")] = 0,
    rule: Rule = None,
    transfer: Transfer = None,
    steepness: Steepness = None,
    steps: Annotated[int, Option(help="Give up after this many.")] = 1000,
    tolerance: Annotated[float, Option(help="The largest move that counts as rest.")] = 1e-6,
    trajectory: Annotated[bool, Option("--trajectory", help="Show every step.")] = False,
    sheet: Sheet = None,
    words: Words = None,
    out: TableOut = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a map to its fixed point or cycle, and ask what if."""
    from fcmlab.maps import summaries
    from fcmlab.maps.formats.starts import read_starts

    if starts and (start or trajectory):
        raise InputError("--starts goes with neither --start nor --trajectory; drop one")
    fuzzy_map = _using(_read(file, sheet, words), rule, transfer, steepness)
    held = _numbers(clamp, "--clamp")
    cases = {"Baseline: ": None, "Scenario: ": held} if held else {"": None}
    told = [summaries.about_map(fuzzy_map)]
    if starts:
        many: Any = (
            int(starts) if starts.isdecimal() else read_starts(Path(starts), fuzzy_map.concepts)
        )
        for label, values in cases.items():
            endings = fuzzy_map.simulate_many(many, values, steps, tolerance, seed)
            told.append(f"\n{label}{summaries.about_endings(endings)}")
        typer.echo("\n".join(told))
        if out:
            save_table(summaries.endings_table(endings), out, overwrite)
        return
    scenario = fuzzy_map.scenario(held, _start(start, fuzzy_map.concepts), steps, tolerance)
    runs = zip(cases, (scenario.baseline, scenario.clamped), strict=False)
    told += [label + summaries.about_run(run) for label, run in runs]
    if trajectory:
        table = summaries.trajectory_table(scenario.clamped)
    else:
        table = (
            summaries.scenario_table(scenario) if held else summaries.run_table(scenario.baseline)
        )
    typer.echo("\n".join([*told, "", aligned(table)]))
    if out:
        save_table(table, out, overwrite)


@map_commands.command()
def describe(
    file: File,
    sheet: Sheet = None,
    words: Words = None,
    out: TableOut = None,
    overwrite: Overwrite = False,
) -> None:
    """Give density, degrees, centrality, drivers and receivers."""
    from fcmlab.maps import summaries

    maps = _read_all(file, sheet, words)
    if len(maps) > 1:
        heading, table = f"{len(maps)} maps; --sheet describes one", summaries.map_table(maps)
    else:
        (only,) = maps.values()
        heading, table = summaries.about_map(only), summaries.concept_table(only)
    typer.echo(f"{heading}\n\n{aligned(table)}")
    if out:
        save_table(table, out, overwrite)


@map_commands.command()
def draw(
    file: File,
    out: Annotated[Path, Argument(metavar="OUT", help="A .png, .svg or .pdf file.")],
    heat_map: Annotated[bool, Option("--heat-map", help="Draw the matrix.")] = False,
    edges: Annotated[int | None, Option(min=1, help="Draw this many of the strongest.")] = None,
    sheet: Sheet = None,
    words: Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a map as a graph or a heat map."""
    from fcmlab.files import save
    from fcmlab.maps.drawing import figure_bytes

    figure = _read(file, sheet, words).draw(heat_map, edges)
    save(figure_bytes(figure, out.suffix), out, overwrite)
    typer.echo(f"Wrote {out}")


@map_commands.command()
def convert(
    file: File,
    out: MapOut,
    edge_list: EdgeList = False,
    rule: Rule = None,
    transfer: Transfer = None,
    steepness: Steepness = None,
    sheet: Sheet = None,
    words: Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Save a map in another format, or with another rule."""
    maps = _read_all(file, sheet, words)
    maps = {name: _using(each, rule, transfer, steepness) for name, each in maps.items()}
    _write(maps, out, edge_list, overwrite)


@map_commands.command()
def combine(
    files: Annotated[list[Path], Argument(metavar="MAPS...", help="Every map in each is used.")],
    out: Annotated[Path, Option(help="The file for the combined map.")],
    method: Annotated[str, Option(help="mean or median.")] = "mean",
    among: Annotated[
        str,
        Option(help="Who has a say on an edge: all, those with both concepts, or with the edge."),
    ] = "all",
    credibility: Annotated[
        list[str] | None, _repeated("EXPERT=NUMBER", "The say of a sheet or file; otherwise 1.")
    ] = None,
    edge_list: EdgeList = False,
    rule: Rule = None,
    transfer: Transfer = None,
    steepness: Steepness = None,
    words: Words = None,
    overwrite: Overwrite = False,
) -> None:
    """Make one map from several experts' maps."""
    from fcmlab.maps.combining import combine_maps

    found = [
        (name if len(maps) > 1 else file.stem, _using(each, rule, transfer, steepness))
        for file in files
        for maps in [_read_all(file, None, words)]
        for name, each in maps.items()
    ]
    experts = dict(zip(distinct(n for n, _ in found), (each for _, each in found), strict=True))
    choices: dict[str, Any] = {"method": method.lower(), "among": among.lower()}
    combined = combine_maps(experts, credibility=_numbers(credibility, "--credibility"), **choices)
    typer.echo(f"Combined {', '.join(experts)}")
    _write({"combined": combined}, out, edge_list, overwrite)


@map_commands.command()
def extract(
    results: Annotated[Path, Argument(metavar="DIR", help="A study's folder.")],
    out: MapOut,
    at: Annotated[list[str] | None, _repeated("AXIS=LABEL", "Such as algorithm=de.")] = None,
    edge_list: EdgeList = False,
    overwrite: Overwrite = False,
) -> None:
    """Save the map that one run of a study learned."""
    from fcmlab.study.storage.results import open_results

    study = open_results(results)
    point: dict[str, Any] = {}
    for axis, _, label in (pair.partition("=") for pair in at or ()):
        if axis not in (axes := (*study.problem_axes, "algorithm", "seed")):
            raise unknown("axis", axis, axes)
        labels = study.runs[axis].to_numpy().tolist()
        point[axis] = next((known for known in labels if known in (label, to_number(label))), label)
    _write({out.stem: study.fuzzy_map(**point)}, out, edge_list, overwrite)


def _numbers(pairs: list[str] | None, option: str) -> dict[str, float]:
    """The last `=` splits a pair, since a name may hold one."""

    numbers: dict[str, float] = {}
    for pair in pairs or ():
        name, _, value = pair.rpartition("=")
        if not name or (number := to_number(value)) is None:
            raise InputError(f"{option} takes NAME=NUMBER; got {pair!r}")
        if numbers.setdefault(name, number) != number:
            raise InputError(f"{option} gives {name!r} two values; keep one")
    return numbers


def _start(given: list[str] | None, concepts: tuple[str, ...]) -> list[float] | None:

    if not given:
        return None
    bare = [number for text in given if (number := to_number(text)) is not None]
    if len(bare) > 1:
        raise InputError("--start takes one bare value; give the others as CONCEPT=VALUE")
    state, names = (bare or [0.0]) * len(concepts), Names(concepts)
    for name, value in _numbers([t for t in given if to_number(t) is None], "--start").items():
        state[names.position(name)] = value
    return state


def _using(fuzzy_map: "FuzzyMap", rule: Any, transfer: Any, steepness: float | None) -> "FuzzyMap":
    return fuzzy_map.using(rule and rule.lower(), transfer and transfer.lower(), steepness)


def _read(file: Path, sheet: str | None, words: list[str] | None) -> "FuzzyMap":
    from fcmlab.maps.files import read_map

    return read_map(file, sheet, _numbers(words, "--words"))


def _read_all(file: Path, sheet: str | None, words: list[str] | None) -> dict[str, "FuzzyMap"]:
    from fcmlab.maps.files import read_maps

    return (
        {sheet: _read(file, sheet, words)} if sheet else read_maps(file, _numbers(words, "--words"))
    )


def _write(maps: dict[str, "FuzzyMap"], out: Path, edge_list: bool, overwrite: bool) -> None:
    from fcmlab.maps.files import write_maps
    from fcmlab.maps.summaries import about_map

    write_maps(maps, out, edge_list, overwrite)
    typer.echo(
        f"Wrote {out}: {f'{len(maps)} maps' if len(maps) > 1 else about_map(*maps.values())}"
    )
