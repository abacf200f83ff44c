"""Put several maps on one list of concepts, matched by name, so that their weights compare."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.maps.base import BaseMap, check_concept_count
from fcmlab.tables.limits import MAX_CELLS, check_count
from fcmlab.tables.names import Names

if TYPE_CHECKING:
    import pandas as pd

ROUNDING = 1e-6  # learners hold weights in float32


class Aligned(NamedTuple):
    """Maps on the union of their concepts, with 0 for each weight that a map lacks."""

    concepts: list[str]
    """In the order of first mention."""
    stacks: Floats
    """Each map's `stacked_weights`, over (map, feature, target)."""
    has_concept: Flags
    """Whether each map has each concept, over (map, concept)."""


def align(maps: Sequence[BaseMap]) -> Aligned:
    """Extend every map with zeros to the union of the maps' concepts and to their highest order."""
    concepts, places = _union_of_concepts(maps)
    size = len(concepts)
    order = max(each.order for each in maps)
    check_count(len(maps) * order * size**2, MAX_CELLS, "weights in the maps", "use fewer maps")
    stacks = np.zeros((len(maps), order * size + 1, size))
    has_concept = np.zeros((len(maps), size), dtype=bool)
    for number, (each, place) in enumerate(zip(maps, places, strict=True)):
        rows = [lag * size + position for lag in range(each.order) for position in place]
        stacks[number][np.ix_([*rows, -1], place)] = each.stacked_weights
        has_concept[number, place] = True
    return Aligned(concepts, stacks, has_concept)


def edge_labels(
    concepts: Sequence[str], rows: Integers, targets: Integers
) -> dict[str, np.ndarray]:
    """Table columns that name the edges at `stacked_weights[rows, targets]`.

    The columns are `source`, `target` and, if any edge acts at a lag above 1, `lag`. `rows` must
    not include the bias's row.
    """
    names = np.array(concepts, dtype=object)
    lags, sources = np.divmod(rows, len(concepts))
    labels = {"source": names[sources], "target": names[targets]}
    if lags.any():
        labels["lag"] = lags + 1
    return labels


def weight_changes(before: BaseMap, after: BaseMap) -> "pd.DataFrame":
    """A row for each edge whose weight differs between two maps, the largest change first.

    The columns are those of `edge_labels`, then `before`, `after` and `change`. An edge that a map
    lacks counts as 0. Biases, and changes no larger than `ROUNDING`, are left out.
    """
    import pandas as pd

    concepts, stacks, _ = align([before, after])
    old, new = stacks[:, :-1]
    cells = np.nonzero(np.abs(new - old) > ROUNDING)
    values = {"before": old[cells], "after": new[cells], "change": new[cells] - old[cells]}
    changes = pd.DataFrame(edge_labels(concepts, *cells) | values)
    return changes.sort_values("change", key=np.abs, ascending=False, ignore_index=True)


def _union_of_concepts(maps: Sequence[BaseMap]) -> tuple[list[str], list[list[int]]]:
    """The union of the maps' concepts, and for each map its concepts' positions in the union."""
    concepts: list[str] = []
    places = []
    for each in maps:
        known, own = Names(concepts), Names(each.concepts)
        place = []
        for index, name in enumerate(each.concepts):
            position = known.find(name)
            # A map may tell "A" from "a", and then only one of them is the known "a".
            if position is None or own.find(concepts[position]) != index:
                position = len(concepts)
                concepts.append(name)
            place.append(position)
        check_concept_count(len(concepts))
        places.append(place)
    return concepts, places
