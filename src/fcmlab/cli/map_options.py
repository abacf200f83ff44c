"""The options that the map commands share, and reading the maps that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.errors import InputError
from fcmlab.tables.names import Names, distinct
from fcmlab.tables.spellings import to_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fcmlab.maps.fuzzy_map import FuzzyMap


def repeated(metavar: str, text: str) -> Any:
    """An option that can be given several times."""
    return Option(metavar=metavar, help=f"{text} Repeat for more.")


File = Annotated[Path, Argument(metavar="MAP", help="A matrix, an edge list or a graph file.")]
MapOut = Annotated[Path, Argument(metavar="OUT", help="Such as a .csv, .xlsx or .mmp file.")]
TableOut = Annotated[Path | None, Option(help="Save the table as .csv, .tsv or .xlsx.")]
Sheet = Annotated[str | None, Option(help="The sheet or participant, in a file of several maps.")]
Words = Annotated[list[str] | None, repeated("WORD=WEIGHT", "The weight that a word stands for.")]
Rule = Annotated[str | None, Option(help="kosko, modified or rescaled. [default: the map's own]")]
Transfer = Annotated[str | None, Option(help="sigmoid, tanh, bivalent or trivalent.")]
Steepness = Annotated[float | None, Option(help="The steepness of the sigmoid or tanh.")]
EdgeList = Annotated[bool, Option("--edge-list", help="Write a table as edges, not as a matrix.")]
Start = Annotated[
    list[str] | None,
    repeated(
        "[CONCEPT=]VALUE",
        "Where a concept starts. A bare value is for all the others, which otherwise start at 0. "
        "Without this option, all start at 1.",
    ),
]
Clamp = Annotated[
    list[str] | None, repeated("CONCEPT=VALUE", "Hold a concept, and compare with the baseline.")
]
Scenario = Annotated[
    str | None, Option(metavar="NAME", help="Hold the concepts of a scenario in an .mmp file.")
]
Steps = Annotated[int, Option(help="Give up after this many.")]
Tolerance = Annotated[float, Option(help="The map has settled once no concept moves by more.")]


def numbers(pairs: list[str] | None, option: str) -> dict[str, float]:
    """The values of NAME=NUMBER options. The last `=` splits a pair, since a name may hold one."""
    found: dict[str, float] = {}
    for pair in pairs or ():
        name, _, value = pair.rpartition("=")
        if not name or (number := to_number(value)) is None:
            raise InputError(f"{option} takes NAME=NUMBER; got {pair!r}")
        if found.setdefault(name, number) != number:
            raise InputError(f"{option} gives {name!r} two values; keep one")
    return found


def ranges(given: list[str]) -> dict[str, tuple[float, float]]:
    """The values of --range options."""
    found = {}
    for text in given:
        name, _, ends = text.rpartition("=")
        first, _, second = ends.partition(":")
        low, high = to_number(first), to_number(second)
        if not name or low is None or high is None or name in found:
            raise InputError(f"--range takes CONCEPT=LOW:HIGH, once for a concept; got {text!r}")
        found[name] = low, high
    return found


def start_state(given: list[str] | None, concepts: tuple[str, ...]) -> list[float] | None:
    """The state that the --start options describe."""
    if not given:
        return None
    bare = [number for text in given if (number := to_number(text)) is not None]
    if len(bare) > 1:
        raise InputError("--start takes one bare value; give the others as CONCEPT=VALUE")
    state, names = (bare or [0.0]) * len(concepts), Names(concepts)
    for name, value in numbers([t for t in given if to_number(t) is None], "--start").items():
        state[names.position(name)] = value
    return state


def chosen_clamp(clamp: list[str] | None, scenario: str | None) -> dict[str, float] | str:
    """What --clamp or --scenario asks to hold; empty if neither is given."""
    if clamp and scenario:
        raise InputError("--clamp does not go with --scenario; drop one")
    return scenario or numbers(clamp, "--clamp")


def using(fuzzy_map: "FuzzyMap", rule: Any, transfer: Any, steepness: float | None) -> "FuzzyMap":
    """The map under the inference that the options name, in any letter case."""
    return fuzzy_map.using(rule and rule.lower(), transfer and transfer.lower(), steepness)


def read_one(file: Path, sheet: str | None, words: list[str] | None) -> "FuzzyMap":
    """The only map in a file, or the one that --sheet names."""
    from fcmlab.maps.files import read_map

    return read_map(file, sheet, numbers(words, "--words"))


def read_all(
    files: list[Path], sheet: str | None, words: list[str] | None
) -> dict[str, "FuzzyMap"]:
    """Every map in the files, or the one in each that --sheet names."""
    from fcmlab.maps.files import read_maps

    names: list[str] = []
    maps: list[FuzzyMap] = []
    for file in files:
        if sheet:
            found = {sheet: read_one(file, sheet, words)}
        else:
            found = read_maps(file, words=numbers(words, "--words"))
        names += [file.stem] if len(found) == 1 and len(files) > 1 else list(found)
        maps += found.values()
    return dict(zip(distinct(names), maps, strict=True))


def save_maps(maps: dict[str, "FuzzyMap"], out: Path, edge_list: bool, overwrite: bool) -> None:
    """Write maps, and say what was written."""
    from fcmlab.cli.map_tables import about_map
    from fcmlab.maps.files import write_maps

    write_maps(maps, out, edge_list, overwrite)
    content = f"{len(maps)} maps" if len(maps) > 1 else about_map(*maps.values())
    typer.echo(f"Wrote {out}: {content}")


def save_figure(figure: "Figure", out: Path, overwrite: bool) -> None:
    """Write a picture, and say so."""
    from fcmlab.files import save
    from fcmlab.plotting.saving import figure_bytes

    save(figure_bytes(figure, out.suffix), out, overwrite)
    typer.echo(f"Wrote {out}")
