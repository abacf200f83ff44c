"""The weight that each participant gave to each edge that any of them drew."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fcmlab.errors import InputError
from fcmlab.maps.alignment import align, edge_labels
from fcmlab.maps.base import BaseMap
from fcmlab.maps.wording import semicolon_list
from fcmlab.plotting.wording import counted

if TYPE_CHECKING:
    import pandas as pd

Maps: TypeAlias = Mapping[str, BaseMap] | Iterable[BaseMap]


class Votes:
    """Participants' maps as one array of weights, over (participant, edge).

    An edge here is a cell of the `stacked_weights` that is not 0 in some map, so each lag and each
    bias has its own.

    Attributes
    ----------
    maps : dict
        By participant; participants are numbered from 1 unless they are named.
    concepts, has_concept
        As in `Aligned`.
    weights : array of shape (participant, edge)
    shape : tuple
        The shape of the stacked weights on all the `concepts`.
    rows, targets : array of shape (edge,)
        Each edge's cell in those stacked weights.
    sources, is_bias : array of shape (edge,)
        Each edge's source concept, and whether it is a bias, whose source is its target.
    """

    def __init__(self, maps: Maps) -> None:
        named = maps.items() if isinstance(maps, Mapping) else enumerate(maps, 1)
        self.maps = {str(name): each for name, each in named}
        if not self.maps:
            raise InputError("there are no maps; give at least one")
        if not all(isinstance(each, BaseMap) for each in self.maps.values()):
            raise InputError("give maps, such as those that `read_maps` finds in a file")
        self.concepts, stacks, self.has_concept = align([*self.maps.values()])
        self.shape = stacks.shape[1:]
        self.rows, self.targets = np.nonzero(stacks.any(axis=0))
        self.weights = stacks[:, self.rows, self.targets]
        self.is_bias = self.rows == self.shape[0] - 1
        self.sources = np.where(self.is_bias, self.targets, self.rows % len(self.concepts))

    def table(self) -> "pd.DataFrame":
        """The table `Comparison.edges`: a row for each edge, leaving out the biases."""
        import pandas as pd

        is_edge = ~self.is_bias
        weights = self.weights[:, is_edge]
        given = pd.DataFrame(np.where(weights != 0, weights, np.nan))
        positive, negative = (weights > 0).sum(axis=0), (weights < 0).sum(axis=0)
        edges = pd.DataFrame(
            {
                **edge_labels(self.concepts, self.rows[is_edge], self.targets[is_edge]),
                "votes": positive + negative,
                "positive": positive,
                "negative": negative,
                "contested": (positive > 0) & (negative > 0),
                "mean": given.mean(),
                "sd": given.std(),
                "min": given.min(),
                "max": given.max(),
            }
        )
        order = np.lexsort((-(positive + negative), -np.minimum(positive, negative)))
        return edges.iloc[order].reset_index(drop=True)

    def notes(self) -> list[str]:
        """Sentences on maps that share no concept with the rest, and on edges of contested sign."""
        notes = []
        in_several = self.has_concept.sum(axis=0) > 1
        shares_some = (self.has_concept & in_several).any(axis=1)
        apart = [name for name, shares in zip(self.maps, shares_some, strict=True) if not shares]
        if apart and len(self.maps) > 1:
            who = "The maps share no concept"
            if len(apart) < len(self.maps):
                who = f"The other maps share no concept with {semicolon_list(apart)}"
            notes.append(f"{who}. Concepts match by name, so check their spelling.")
        has_both_signs = (self.weights > 0).any(axis=0) & (self.weights < 0).any(axis=0)
        if (has_both_signs & ~self.is_bias).any():
            contested = [
                f"{row.source} → {row.target} ({row.positive} positive, {row.negative} negative)"
                for row in self.table().query("contested").itertuples()
            ]
            edges = counted(len(contested), "edge")
            notes.append(f"The sign of {edges} is contested: {semicolon_list(contested)}.")
        return notes
