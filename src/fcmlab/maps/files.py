"""Read and write map files. This module picks the format, and `fcmlab.maps.formats` parses it."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fcmlab.errors import InputError, prefix_errors
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.documents import parse_json, parse_xml
from fcmlab.maps.formats.mental_modeler import from_mmp, xml_to_model
from fcmlab.maps.formats.tables import NO_MAP, read_table_maps
from fcmlab.maps.formats.words import WeightParser
from fcmlab.maps.formats.writing import write_maps
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.cells import WORKBOOKS, read_sheets, read_text
from fcmlab.tables.limits import MAX_CELLS, MAX_DOCUMENT_BYTES, check_count, check_file
from fcmlab.tables.names import Names, make_unique, quote_names
from fcmlab.tables.writing import unescape_formula

__all__ = ["read_map", "read_maps", "write_maps"]

_DOCUMENT_SUFFIXES = (".mmp", ".json", ".cyjs", ".xml", ".graphml", ".gexf", ".gml", ".net", ".paj")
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
        The map, with the inference that was saved with it. If none was, an `.mmp` file gets Mental
        Modeler's, and any other file the rule `modified` with a sigmoid of steepness 1.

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
    maps = _read_file(Path(path), sheet, WeightParser(words))
    if sheet is not None:
        position = Names(maps).position(sheet, f"map in {Path(path).name} called")
        return list(maps.values())[position]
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
        Each map under its expert's name, or else its sheet's, or else the file's without the
        suffix. A repeated name gets a number, as in `Ada (2)`.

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
    return _read_file(Path(path), None, WeightParser(words))


def _read_file(path: Path, sheet: str | None, parser: WeightParser) -> dict[str, FuzzyMap]:
    """The maps in a file, named as for `read_maps`. A file without any map is refused.

    If a workbook has a sheet called `sheet`, only that sheet is read, and one of the maps has its
    name; otherwise `sheet` is ignored.
    """
    path = path.expanduser()
    title = None
    if path.suffix.lower() in _DOCUMENT_SUFFIXES:
        named_maps = _read_document(path, parser)
    elif path.suffix.lower() in WORKBOOKS:
        sheets = read_sheets(path)
        if sheet is not None and (position := Names(sheets).find(sheet)) is not None:
            title = list(sheets)[position]
            sheets = {title: sheets[title]}
        named_maps = _read_workbook(path, sheets, parser)
    else:
        named_maps = _read_text_table(path, parser)
    names, maps = [], []
    n_weights = 0
    for name, found in named_maps:
        n_weights += found.lagged_weights.size
        check_count(n_weights, MAX_CELLS, f"weights in {path.name}")
        names.append(name or path.stem)
        maps.append(FuzzyMap.of(found))
    if not maps:
        raise InputError(f"{path}: {NO_MAP}")
    if title is not None and Names(names).find(title) is None:
        if len(maps) > 1:
            raise InputError(
                f"{path}, sheet {title!r} holds {len(maps)} experts' maps ({quote_names(names)}); "
                "give an expert's name as `sheet`, with a number as in "
                f"'{names[0]} (2)' if an earlier sheet has that name too"
            )
        names = [title]
    return dict(zip(make_unique(names), maps, strict=True))


def _read_document(path: Path, parser: WeightParser) -> Iterator[tuple[str, BaseMap]]:
    """Yield (expert, map) from a graph file or an .mmp file. Without experts, the name is empty.

    Except for .gml, the content tells the format, since several formats share .xml and .json.
    """
    from fcmlab.maps.formats import graphs  # networkx is slow to import, and tables do without it

    text = read_text(path)
    with prefix_errors(path):
        if re.match(r"\s*<", text):
            root = parse_xml(text)
            root_tag = root.tag.rpartition("}")[2]  # without its namespace
            if root_tag == "graphml":
                yield "", graphs.from_graphml(root, parser)
            elif root_tag == "gexf":
                yield "", graphs.from_gexf(root, parser)
            else:
                yield "", from_mmp(xml_to_model(root), parser)
        elif path.suffix.lower() == ".gml":
            yield "", graphs.from_gml(text, parser)
        elif re.match(r"\s*[*%]", text):
            yield "", graphs.from_pajek(text, parser)
        else:
            document = parse_json(text)
            if isinstance(document, dict) and "concepts" not in document:
                yield from graphs.from_json(document, parser)
            else:
                yield "", from_mmp(document, parser)


def _read_workbook(
    path: Path, sheets: Mapping[str, list[list[str]]], parser: WeightParser
) -> Iterator[tuple[str, BaseMap]]:
    """Yield (expert or sheet name, map) from the `sheets`' rows, skipping sheets without a map."""
    for title, rows in sheets.items():
        place = f"{path}, sheet {title!r}"
        has_map = False
        with prefix_errors(place):
            for expert, found in read_table_maps(rows, parser):
                has_map = True
                yield expert or title, found
        if not has_map and len(sheets) > 1 and any(map(any, rows)):
            logging.getLogger(__name__).warning("%s holds no map and is left out", place)


def _read_text_table(path: Path, parser: WeightParser) -> Iterator[tuple[str, BaseMap]]:
    """Yield (expert, map) from a file such as CSV. Without experts, the name is empty."""
    (rows,) = read_sheets(path, _own_separator(path)).values()
    with prefix_errors(path):
        if _is_networkx_edge_list(rows):
            from fcmlab.maps.formats.graphs import from_networkx_edge_list

            yield "", from_networkx_edge_list(read_text(path), parser)
            return
        for row in rows:
            for column, cell in enumerate(row):
                if cell.startswith("'"):  # it kept a spreadsheet from running the cell as a formula
                    row[column] = unescape_formula(cell)
        yield from read_table_maps(rows, parser)


def _is_networkx_edge_list(rows: list[list[str]]) -> bool:
    """Whether there are rows, and all but comments end in a dictionary: `a b {'weight': 1}`."""
    has_edge = False
    for row in filter(any, rows):
        if row[-1].endswith("}") and "{" in "".join(row):
            has_edge = True
        elif not row[0].startswith("#"):
            return False
    return has_edge


def _own_separator(path: Path) -> str | None:
    """The comma, semicolon or tab after a file's first cell, if that cell is as fcmlab writes it.

    Such a cell is `source`, or the corner cell of fcmlab's matrix; any other gives None. Guessing
    the separator from the whole text could go wrong if names hold many commas.
    """
    check_file(path, MAX_DOCUMENT_BYTES)
    with path.open("rb") as file:
        found = re.match(rb'\W*source(?: \\ target \(fcmlab[^)]*\))?"?([,;\t])', file.read(200))
    return found[1].decode() if found else None
