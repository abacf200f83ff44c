"""Maps in tables: which layout a sheet or a pandas frame has."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.edge_list import (
    as_plain_edges,
    find_titled,
    find_untitled,
    from_questionnaire,
)
from fcmlab.maps.formats.inference_metadata import STAMP, Metadata, as_attributes
from fcmlab.maps.formats.matrix import TITLE_LINES, labelled_rows
from fcmlab.maps.formats.matrix_layouts import find_matrix, read_unlabelled, with_matching_labels
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.limits import MAX_CONCEPTS

if TYPE_CHECKING:
    import pandas as pd


NO_MAP = (
    "found no map; give a matrix with the same names along its top and its left side, "
    "or the columns source, target and weight"
)


def maps_in(rows: Sequence[Sequence[str]], scale: Scale) -> Iterator[tuple[str, BaseMap]]:
    """The map in a sheet, with an empty name; or one for each expert, or none."""
    widest = max((sum(map(bool, row[1:])) for row in rows[:TITLE_LINES]), default=0)
    if widest > MAX_CONCEPTS + 10:  # a map may have a few columns of notes
        check_size(widest)
    lines = {
        line: {column: cell for column, cell in enumerate(row) if cell}
        for line, row in enumerate(rows, 1)
        if any(row)
    }
    if not lines:
        return
    heading = ", ".join(c for row in islice(lines.values(), TITLE_LINES) for c in row.values())
    if answers := list(from_questionnaire(lines, scale)):
        yield from answers
        return
    if unlabelled := read_unlabelled(lines, scale):
        yield "", unlabelled
        return
    # Concepts called "source" or "1" can make even fcmlab's own edge list look like a matrix.
    first = [*next(iter(lines.values())).values()]
    stamped_as_edges = first[0] == "source" and STAMP.match(first[-1])
    listed = as_plain_edges(lines, scale)
    titled = find_titled(listed, scale)
    matrix = find_matrix(lines if titled else with_matching_labels(lines, scale), scale)
    if (stamped_as_edges or not matrix.is_certain) and (
        edges := titled or find_untitled(listed, scale)
    ):
        yield from edges.read(scale, heading)
    elif matrix.matches and matrix.is_plausible:
        yield "", matrix.read(heading)


def from_pandas(frame: "pd.DataFrame", scale: Scale) -> BaseMap:
    """The map in a frame, which is read like the same table in a file."""
    import pandas as pd

    counted = [axis.equals(pd.RangeIndex(len(axis))) for axis in frame.axes]
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
    if counted[1] or not counted[0]:
        axes = [axis.name or "" for axis in frame.axes]
        corner = "{} \\ {}".format(*axes) if any(axes) else ""
        rows = [[label, *row] for label, row in zip([corner, *frame.index], rows, strict=True)]
    metadata = Metadata.from_attributes(frame.attrs)
    found = [each for _, each in maps_in([[str(c).strip() for c in row] for row in rows], scale)]
    if len(found) != 1:
        raise InputError("the frame holds several experts' maps; pass one" if found else NO_MAP)
    if frame.attrs:
        found[0].inference = metadata.inference
    return found[0]


def to_pandas(fuzzy_map: BaseMap) -> "pd.DataFrame":
    """The matrix as a frame, with the inference rule in its `attrs`."""
    import pandas as pd

    rows = labelled_rows(fuzzy_map)
    index, columns = pd.Index([*rows], name="source"), pd.Index(fuzzy_map.concepts, name="target")
    frame = pd.DataFrame([*rows.values()], index, columns)
    frame.attrs.update(as_attributes(fuzzy_map).items())
    return frame
