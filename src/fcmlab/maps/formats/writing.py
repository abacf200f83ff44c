"""Write maps in the format that a file's suffix names."""

from collections.abc import Mapping
from pathlib import Path

from fcmlab.errors import InputError, unknown_word_error
from fcmlab.files import save
from fcmlab.maps.base import BaseMap
from fcmlab.maps.formats.edge_list import edge_rows
from fcmlab.maps.formats.matrix import matrix_rows
from fcmlab.maps.formats.mental_modeler import as_mmp
from fcmlab.tables.limits import MAX_DOCUMENT_BYTES, check_count
from fcmlab.tables.writing import TABLES, table_bytes


def write_maps(
    maps: Mapping[str, BaseMap], path: Path | str, edge_list: bool = False, overwrite: bool = False
) -> None:
    """Write maps by name to one file, as matrices unless `edge_list` is set.

    The suffix sets the format: a text table such as .csv, or .xlsx, .mmp or .graphml. `edge_list`
    applies only to tables. Only .xlsx holds several maps, with a sheet named after each.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    formats = (*TABLES, ".mmp", ".graphml")
    if suffix not in formats:
        raise unknown_word_error("map format", suffix, formats)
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
        to_rows = edge_rows if edge_list else matrix_rows
        content = table_bytes({name: to_rows(each) for name, each in maps.items()}, suffix)
    check_count(len(content), MAX_DOCUMENT_BYTES, f"bytes for {path.name}", "write a CSV matrix")
    save(content, path, overwrite)
