"""Read the start states of simulations from a table: concepts across, a start in each row."""

from pathlib import Path

from fcmlab.errors import InputError
from fcmlab.maps.formats.matrix import TITLE_LINES
from fcmlab.tables.cells import read_sheets
from fcmlab.tables.names import Names
from fcmlab.tables.spellings import to_number
from fcmlab.tables.writing import unescape_formula


def read_starts(path: Path, concepts: tuple[str, ...]) -> dict[str, list[float]]:
    """By concept, its value in each row of a file's first sheet; each row is one start state.

    Only the `concepts` that the header names are returned. The header is the line near the top that
    names the most concepts. A column without a name is ignored, and an unknown name is refused.
    """
    names = Names(concepts)
    rows = next(iter(read_sheets(path).values()), [])
    lines = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
    name_counts = []
    for _, row in lines[:TITLE_LINES]:
        name_counts.append(sum(names.find(unescape_formula(cell)) is not None for cell in row))
    if not any(name_counts):
        raise InputError(f"{path} names no concept of the map; put their names above the starts")
    (_, header), *body = lines[name_counts.index(max(name_counts)) :]
    starts: dict[str, list[float]] = {}
    for column, title in enumerate(header):
        if not title:
            continue
        concept = concepts[names.position(unescape_formula(title))]
        if concept in starts:
            raise InputError(f"{path} has two columns for {concept!r}; keep one")
        starts[concept] = []
        for line, row in body:
            value = to_number(row[column]) if column < len(row) else None
            if value is None:
                raise InputError(f"{path}, line {line}: {concept!r} needs a number")
            starts[concept].append(value)
    return starts
