"""Map files. The suffix tells the format."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fcmlab.errors import InputError, about, unknown
from fcmlab.files import save
from fcmlab.maps.formats.edge_list import edge_rows
from fcmlab.maps.formats.matrix import matrix_rows
from fcmlab.maps.formats.mental_modeler import as_mmp, from_mmp
from fcmlab.maps.formats.tables import NO_MAP, maps_in
from fcmlab.maps.formats.words import Scale
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.cells import WORKBOOKS, read_sheets, read_text
from fcmlab.tables.limits import MAX_CELLS, MAX_DOCUMENT_BYTES, check_count, check_file
from fcmlab.tables.names import Names, distinct
from fcmlab.tables.writing import TABLES, table_bytes, unguarded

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
        cells += found.weights.size
        check_count(cells, MAX_CELLS, f"weights in {path.name}")
        names.append(name)
        maps.append(found)
    if not maps:
        raise InputError(f"{path}: {NO_MAP}")
    return dict(zip(distinct(names), maps, strict=True))


def _document(path: Path, scale: Scale) -> Iterator[tuple[str, FuzzyMap]]:
    text, read = read_text(path), from_mmp
    if path.suffix.lower() == ".graphml" or "<graphml" in text[:1000]:
        from fcmlab.maps.formats.graphs import from_graphml as read
    with about(path):
        yield path.stem, read(text, scale)


def _sheets(path: Path, only: str | None, scale: Scale) -> Iterator[tuple[str, FuzzyMap]]:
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


def write_maps(
    maps: Mapping[str, FuzzyMap], path: Path | str, edge_list: bool = False, overwrite: bool = False
) -> None:
    """Write maps with their inference rules. Only a workbook holds several, a sheet for each."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (formats := (*TABLES, ".mmp", ".graphml")):
        raise unknown("map format", suffix, formats)
    if not maps or (len(maps) > 1 and suffix != ".xlsx"):
        raise InputError(
            f"{path.name} cannot hold {len(maps)} maps; write .xlsx, or choose one with `sheet`"
        )
    first = next(iter(maps.values()))
    if suffix == ".mmp":
        content = as_mmp(first)
    elif suffix == ".graphml":
        from fcmlab.maps.formats.graphs import as_graphml

        content = as_graphml(first)
    else:
        rows = edge_rows if edge_list else matrix_rows
        content = table_bytes({name: rows(each) for name, each in maps.items()}, suffix)
    check_count(len(content), MAX_DOCUMENT_BYTES, f"bytes for {path.name}", "write a CSV matrix")
    save(content, path, overwrite)
