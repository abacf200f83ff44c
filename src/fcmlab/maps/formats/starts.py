"""Start states from a file: concepts across, and a start in each row."""

from pathlib import Path

from fcmlab.errors import InputError
from fcmlab.tables.cells import read_sheets
from fcmlab.tables.names import Names
from fcmlab.tables.spellings import to_number
from fcmlab.tables.writing import unguarded


def read_starts(path: Path, concepts: tuple[str, ...]) -> dict[str, list[float]]:
    """The values of each concept that the file names. A column without a name is passed over."""
    names = Names(concepts)
    rows = next(iter(read_sheets(path).values()), [])
    lines = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
    known = [sum(names.find(unguarded(c)) is not None for c in row) for _, row in lines[:30]]
    if not any(known):
        raise InputError(f"{path} names no concept of the map; put their names above the starts")
    (_, header), *body = lines[known.index(max(known)) :]
    starts: dict[str, list[float]] = {}
    for column, title in enumerate(header):
        if not title:
            continue
        concept = concepts[names.position(unguarded(title))]
        if concept in starts:
            raise InputError(f"{path} has two columns for {concept!r}; keep one")
        starts[concept] = []
        for line, row in body:
            if (value := to_number(row[column]) if column < len(row) else None) is None:
                raise InputError(f"{path}, line {line}: {concept!r} needs a number")
            starts[concept].append(value)
    return starts
