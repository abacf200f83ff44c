"""The map commands' shared options: declaring and parsing them, and reading and saving maps."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fcmlab.errors import InputError
from fcmlab.tables.names import Names, make_unique
from fcmlab.tables.spellings import to_number

if TYPE_CHECKING:
    from fcmlab.maps.fuzzy_map import FuzzyMap


def repeatable_option(metavar: str, text: str) -> Any:
    """A Typer option that can be given several times, with `text` as its help."""
    return Option(metavar=metavar, help=f"{text} Repeat for more.")


File = Annotated[Path, Argument(metavar="MAP", help="A matrix, an edge list or a graph file.")]
Files = Annotated[
    list[Path], Argument(metavar="MAPS...", help="Map files. Every map in each file is used.")
]
MapOut = Annotated[
    Path, Argument(metavar="OUT", help="The file to write: .csv, .tsv, .xlsx, .mmp or .graphml.")
]
Picture = Annotated[Path | None, Option(help="Save a chart as .png, .svg or .pdf.")]
TableOut = Annotated[Path | None, Option(help="Save the table as .csv, .tsv or .xlsx.")]
Words = Annotated[
    list[str] | None, repeatable_option("WORD=WEIGHT", "The weight that a word stands for.")
]
EdgeList = Annotated[bool, Option("--edge-list", help="Write a table as edges, not as a matrix.")]
Start = Annotated[
    list[str] | None,
    repeatable_option(
        "[CONCEPT=]VALUE",
        "A concept's value at the start. A value without a name is for all the other concepts, "
        "which otherwise start at 0. Without this option, all start at 1.",
    ),
]
Clamp = Annotated[
    list[str] | None,
    repeatable_option("CONCEPT=VALUE", "Hold a concept at a value, and compare with no clamp."),
]
Scenario = Annotated[
    str | None, Option(metavar="NAME", help="Hold the concepts of a scenario in an .mmp file.")
]
Steps = Annotated[int, Option(help="The most steps that a simulation may take.")]
Tolerance = Annotated[
    float, Option(help="The map has settled once no concept moves by more than this in a step.")
]


@dataclass(frozen=True)
class InferenceOptions:
    """The options that replace parts of a map's own inference."""

    rule: Annotated[
        str | None, Option(help="kosko, modified or rescaled. [default: the map's own]")
    ] = None
    transfer: Annotated[str | None, Option(help="sigmoid, tanh, bivalent or trivalent.")] = None
    steepness: Annotated[float | None, Option(help="The steepness of the sigmoid or tanh.")] = None

    def apply(self, fuzzy_map: "FuzzyMap") -> "FuzzyMap":
        """A copy of the map in which each option that was given replaces the map's own setting."""
        rule: Any = self.rule and self.rule.lower()
        transfer: Any = self.transfer and self.transfer.lower()
        return fuzzy_map.using(rule, transfer, self.steepness)

    def apply_to_all(self, maps: dict[str, "FuzzyMap"]) -> dict[str, "FuzzyMap"]:
        """The result of `apply` for each map, by the same names."""
        return {name: self.apply(each) for name, each in maps.items()}


@dataclass(frozen=True)
class ReadingOptions:
    """The options that say how to read a map file."""

    sheet: Annotated[
        str | None, Option(help="The sheet or participant to use, in a file of several maps.")
    ] = None
    words: Words = None

    def read_one(self, file: Path) -> "FuzzyMap":
        """The only map in a file, or the one that --sheet names."""
        from fcmlab.maps.files import read_map

        return read_map(file, self.sheet, parse_named_numbers(self.words, "--words"))

    def read_all(self, files: list[Path]) -> dict[str, "FuzzyMap"]:
        """Every map in the files, or the one in each that --sheet names, by names made distinct.

        With several files, a map that is the only one read from its file is named after the file.
        """
        from fcmlab.maps.files import read_maps

        names: list[str] = []
        maps: list[FuzzyMap] = []
        for file in files:
            if self.sheet:
                found = {self.sheet: self.read_one(file)}
            else:
                found = read_maps(file, words=parse_named_numbers(self.words, "--words"))
            names += [file.stem] if len(found) == 1 and len(files) > 1 else list(found)
            maps += found.values()
        return dict(zip(make_unique(names), maps, strict=True))


def parse_named_numbers(pairs: list[str] | None, option: str) -> dict[str, float]:
    """Parse NAME=NUMBER pairs into a dict. `option` is the option's name, for error messages.

    The last `=` splits a pair, since a name may hold one.
    """
    found: dict[str, float] = {}
    for pair in pairs or ():
        name, _, value = pair.rpartition("=")
        number = to_number(value)
        if not name or number is None:
            raise InputError(f"{option} takes NAME=NUMBER; got {pair!r}")
        if found.setdefault(name, number) != number:
            raise InputError(f"{option} gives {name!r} two values; keep one")
    return found


def parse_ranges(given: list[str]) -> dict[str, tuple[float, float]]:
    """Parse the CONCEPT=LOW:HIGH of --range options into (low, high) by concept."""
    found = {}
    for text in given:
        name, _, ends = text.rpartition("=")
        first, _, second = ends.partition(":")
        low, high = to_number(first), to_number(second)
        if not name or low is None or high is None or name in found:
            raise InputError(f"--range takes CONCEPT=LOW:HIGH, once for a concept; got {text!r}")
        found[name] = low, high
    return found


def parse_start(given: list[str] | None, concepts: tuple[str, ...]) -> list[float] | None:
    """Parse the --start options into a state, in the order of `concepts`; None without any.

    A concept that is not named gets the value given without a name, or else 0.
    """
    if not given:
        return None
    bare = [value for value in map(to_number, given) if value is not None]
    if len(bare) > 1:
        raise InputError("--start takes one bare value; give the others as CONCEPT=VALUE")
    state = [bare[0] if bare else 0.0] * len(concepts)
    pairs = [text for text in given if to_number(text) is None]
    names = Names(concepts)
    for name, value in parse_named_numbers(pairs, "--start").items():
        state[names.position(name)] = value
    return state


def parse_clamp(clamp: list[str] | None, scenario: str | None) -> dict[str, float] | str:
    """The --clamp values by concept, or the --scenario name; an empty dict without either."""
    if clamp and scenario:
        raise InputError("--clamp does not go with --scenario; drop one")
    return scenario or parse_named_numbers(clamp, "--clamp")


def save_maps(maps: dict[str, "FuzzyMap"], out: Path, edge_list: bool, overwrite: bool) -> None:
    """Write maps to the file `out`, and print what was written."""
    from fcmlab.cli.map_tables import describe_map
    from fcmlab.maps.files import write_maps

    write_maps(maps, out, edge_list, overwrite)
    content = f"{len(maps)} maps" if len(maps) > 1 else describe_map(*maps.values())
    typer.echo(f"Wrote {out}: {content}")
