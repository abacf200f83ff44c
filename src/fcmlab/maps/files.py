"""Map files. The suffix tells the format."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fcmlab.errors import InputError, about
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.mental_modeler import from_mmp
from fcmlab.maps.formats.tables import NO_MAP, maps_in
from fcmlab.maps.formats.words import Scale
from fcmlab.maps.formats.writing import write_maps
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.cells import WORKBOOKS, read_sheets, read_text
from fcmlab.tables.limits import MAX_CELLS, MAX_DOCUMENT_BYTES, check_count, check_file
from fcmlab.tables.names import Names, distinct
from fcmlab.tables.writing import unguarded

__all__ = ["read_map", "read_maps", "write_maps"]

Words = Mapping[str, float] | None


def read_map(path: Path | str, sheet: str | None = None, words: Words = None) -> FuzzyMap:
    """The map in a matrix, an edge list, a Mental Modeler file or a GraphML file.

    `sheet` picks one of several maps by its sheet or expert; `words` gives weights to words.
    """
    maps = _read(Path(path), sheet, Scale(words))
    if sheet is not None:
        return [*maps.values()][Names(maps).position(sheet, f"map in {Path(path).name} called")]
    if len(maps) > 1:
        raise InputError(
            f"{path} holds {len(maps)} maps ({', '.join([*maps][:20])}); "
            "choose one with the option `sheet`, or combine them"
        )
    return next(iter(maps.values()))


def read_maps(path: Path | str, words: Words = None) -> dict[str, FuzzyMap]:
    """Every map in a file, by its sheet, its expert or else the file's name."""
    return _read(Path(path), None, Scale(words))


def _read(path: Path, sheet: str | None, scale: Scale) -> dict[str, FuzzyMap]:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: fcmlab does not read {suffix}; save it as .xlsx or .csv")
    names, maps, cells = [], [], 0
    is_document = suffix in (".mmp", ".json", ".xml", ".graphml")
    for name, found in _document(path, scale) if is_document else _sheets(path, sheet, scale):
        cells += found.lagged_weights.size
        check_count(cells, MAX_CELLS, f"weights in {path.name}")
        names.append(name)
        maps.append(FuzzyMap.of(found))
    if not maps:
        raise InputError(f"{path}: {NO_MAP}")
    return dict(zip(distinct(names), maps, strict=True))


def _document(path: Path, scale: Scale) -> Iterator[tuple[str, BaseMap]]:
    text, read = read_text(path), from_mmp
    if path.suffix.lower() == ".graphml" or "<graphml" in text[:1000]:
        from fcmlab.maps.formats.graphs import from_graphml as read
    with about(path):
        yield path.stem, read(text, scale)


def _sheets(path: Path, only: str | None, scale: Scale) -> Iterator[tuple[str, BaseMap]]:
    is_workbook = path.suffix.lower() in WORKBOOKS
    sheets = read_sheets(path, None if is_workbook else _stated_separator(path))
    if only is not None and (position := Names(sheets).find(only)) is not None:
        sheets = dict([[*sheets.items()][position]])
    for title, rows in sheets.items():
        if not is_workbook:
            rows = [[unguarded(c) if c.startswith("'") else c for c in row] for row in rows]
        place, found = f"{path}, sheet {title!r}" if is_workbook else path, None
        with about(place):
            for expert, found in maps_in(rows, scale):
                yield expert or title, found
        if found is None and len(sheets) > 1 and any(map(any, rows)):
            logging.getLogger(__name__).warning("%s holds no map and is left out", place)


def _stated_separator(path: Path) -> str | None:
    """The mark after a first cell of our own, which names full of commas cannot outvote."""
    check_file(path, MAX_DOCUMENT_BYTES)
    with path.open("rb") as file:
        found = re.match(rb'\W*source(?: \\ target \(fcmlab[^)]*\))?"?([,;\t])', file.read(200))
    return found[1].decode() if found else None
