"""Map files. The suffix tells the format."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fcmlab.errors import InputError, about
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.documents import parse_json, parse_xml
from fcmlab.maps.formats.mental_modeler import as_tree, from_mmp
from fcmlab.maps.formats.tables import NO_MAP, maps_in
from fcmlab.maps.formats.words import Scale
from fcmlab.maps.formats.writing import write_maps
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.cells import WORKBOOKS, read_sheets, read_text
from fcmlab.tables.limits import MAX_CELLS, MAX_DOCUMENT_BYTES, check_count, check_file
from fcmlab.tables.names import Names, distinct
from fcmlab.tables.writing import unguarded

__all__ = ["read_map", "read_maps", "write_maps"]

_DOCUMENTS = (".mmp", ".json", ".cyjs", ".xml", ".graphml", ".gexf", ".gml", ".net", ".paj")
Words = Mapping[str, float] | None


def read_map(path: Path | str, sheet: str | None = None, words: Words = None) -> FuzzyMap:
    """Read a map from a file.

    Parameters
    ----------
    path : str or Path
        A matrix or an edge list in a text file or a workbook, or a file of Mental Modeler
        (`.mmp`), GraphML, GEXF, GML, Pajek (`.net`), Cytoscape or Kumu (`.json`).
    sheet : str, optional
        The sheet or expert whose map is wanted, if the file holds several.
    words : mapping of str to float, optional
        Weights for words, besides or in place of the built-in ones.

    Returns
    -------
    FuzzyMap
        Under the rule that was saved with it. Without one, an `.mmp` file gets Mental Modeler's,
        and any other `modified` with a sigmoid of steepness 1.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "farm.csv")
    ...     _ = path.write_text("from,to,weight\\nrain,crop,strong\\npests,crop,-0.4")
    ...     farm = read_map(path)
    >>> farm.concepts, farm.weights[:, 2].tolist()
    (('rain', 'pests', 'crop'), [0.7, -0.4, 0.0])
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
    """Read every map in a file, such as a workbook with a sheet for each participant.

    Parameters
    ----------
    path : str or Path
        As for `read_map`.
    words : mapping of str to float, optional
        As for `read_map`.

    Returns
    -------
    dict of str to FuzzyMap
        The maps by their sheet, their expert or else the file's name.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "experts.csv")
    ...     _ = path.write_text("expert,from,to,weight\\nAda,a,b,0.5\\nBo,a,b,weak")
    ...     maps = read_maps(path)
    >>> {name: each.weights.item(0, 1) for name, each in maps.items()}
    {'Ada': 0.5, 'Bo': 0.3}
    """
    return _read(Path(path), None, Scale(words))


def _read(path: Path, sheet: str | None, scale: Scale) -> dict[str, FuzzyMap]:
    path = path.expanduser()
    names, maps, cells = [], [], 0
    is_document = path.suffix.lower() in _DOCUMENTS
    for name, found in _document(path, scale) if is_document else _sheets(path, sheet, scale):
        cells += found.lagged_weights.size
        check_count(cells, MAX_CELLS, f"weights in {path.name}")
        names.append(name or path.stem)
        maps.append(FuzzyMap.of(found))
    if not maps:
        raise InputError(f"{path}: {NO_MAP}")
    return dict(zip(distinct(names), maps, strict=True))


def _document(path: Path, scale: Scale) -> Iterator[tuple[str, BaseMap]]:
    """The maps in a file that is no table. Its content tells its format."""
    from fcmlab.maps.formats import graphs  # networkx is slow to import, and tables do without it

    text = read_text(path)
    with about(path):
        if path.suffix.lower() == ".gml" and not re.match(r"\s*<", text):
            yield "", graphs.from_gml(text, scale)
        elif re.match(r"\s*[*%]", text):
            yield "", graphs.from_pajek(text, scale)
        elif re.match(r"\s*<", text):
            root = parse_xml(text)
            readers = {"graphml": graphs.from_graphml, "gexf": graphs.from_gexf}
            read = readers.get(root.tag.rpartition("}")[2])
            yield "", read(root, scale) if read else from_mmp(as_tree(root), scale)
        elif isinstance(tree := parse_json(text), dict) and "concepts" not in tree:
            yield from graphs.from_links(tree, scale)
        else:
            yield "", from_mmp(tree, scale)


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
