"""Read a sheet or a pandas frame as a matrix or an edge list, whichever its cells suggest."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_concept_count
from fcmlab.maps.formats.edge_list_layouts import (
    find_edge_list_by_cells,
    find_edge_list_by_titles,
    from_questionnaire,
    normalize_edge_table,
)
from fcmlab.maps.formats.inference_metadata import METADATA_PATTERN, Metadata, metadata_attributes
from fcmlab.maps.formats.matrix import TITLE_LINES, labelled_rows
from fcmlab.maps.formats.matrix_layouts import find_matrix, read_unlabelled, with_matching_labels
from fcmlab.maps.formats.words import WeightParser
from fcmlab.tables.limits import MAX_CONCEPTS

if TYPE_CHECKING:
    import pandas as pd


NO_MAP = (
    "found no map; give a matrix with the same names along its top and its left side, "
    "or the columns source, target and weight"
)


def read_table_maps(
    rows: Sequence[Sequence[str]], parser: WeightParser
) -> Iterator[tuple[str, BaseMap]]:
    """Yield (expert, map) for each map in a sheet's rows. Without experts, the name is empty.

    A sheet that holds no map yields nothing.
    """
    widest = max((sum(map(bool, row[1:])) for row in rows[:TITLE_LINES]), default=0)
    if widest > MAX_CONCEPTS + 10:  # a map may have a few columns of notes
        check_concept_count(widest)
    lines = {}
    for line, row in enumerate(rows, 1):
        if any(row):
            lines[line] = {column: cell for column, cell in enumerate(row) if cell}
    if not lines:
        return
    heading = ", ".join(c for row in islice(lines.values(), TITLE_LINES) for c in row.values())
    if answers := list(from_questionnaire(lines, parser)):
        yield from answers
        return
    if unlabelled := read_unlabelled(lines, parser):
        yield "", unlabelled
        return
    # Concepts called "source" or "1" can make even fcmlab's own edge list look like a matrix.
    first_row = list(next(iter(lines.values())).values())
    is_own_edge_list = first_row[0] == "source" and METADATA_PATTERN.match(first_row[-1])
    edge_table = normalize_edge_table(lines, parser)
    titled_edges = find_edge_list_by_titles(edge_table, parser)
    matrix = find_matrix(lines if titled_edges else with_matching_labels(lines, parser), parser)
    edges = None
    if is_own_edge_list or not matrix.is_certain:
        edges = titled_edges or find_edge_list_by_cells(edge_table, parser)
    if edges:
        yield from edges.without_commented_edges(heading).read(parser, heading)
    elif matrix.matches and matrix.is_plausible:
        yield "", matrix.read(heading)


def from_pandas(frame: "pd.DataFrame", parser: WeightParser) -> BaseMap:
    """The one map in a frame, which is read like the same table in a file.

    The index serves as a first column, unless it merely numbers the rows under named columns. The
    frame's `attrs`, if any, set the inference.
    """
    import pandas as pd

    rows_numbered, columns_numbered = (axis.equals(pd.RangeIndex(len(axis))) for axis in frame.axes)
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
    if columns_numbered or not rows_numbered:  # the index is then a column of labels
        axes = [axis.name or "" for axis in frame.axes]
        corner = "{} \\ {}".format(*axes) if any(axes) else ""
        rows = [[label, *row] for label, row in zip([corner, *frame.index], rows, strict=True)]
    metadata = Metadata.from_attributes(frame.attrs)
    cells = [[str(cell).strip() for cell in row] for row in rows]
    found = [fuzzy_map for _, fuzzy_map in read_table_maps(cells, parser)]
    if len(found) != 1:
        raise InputError("the frame holds several experts' maps; pass one" if found else NO_MAP)
    if frame.attrs:
        found[0].inference = metadata.inference
    return found[0]


def to_pandas(fuzzy_map: BaseMap) -> "pd.DataFrame":
    """A map's matrix as a frame, with sources as rows and the metadata in its `attrs`."""
    import pandas as pd

    rows = labelled_rows(fuzzy_map)
    index, columns = pd.Index([*rows], name="source"), pd.Index(fuzzy_map.concepts, name="target")
    frame = pd.DataFrame([*rows.values()], index, columns)
    frame.attrs.update(metadata_attributes(fuzzy_map).items())
    return frame
