"""Compare participants' maps: the votes on each edge, their similarity, and groups of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap
from fcmlab.maps.experts.votes import Maps, Votes
from fcmlab.maps.grouping import renumber_by_size
from fcmlab.maps.measures import graph_measures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# At or below this mean silhouette, Kaufman and Rousseeuw see no substantial structure.
WEAK_SILHOUETTE = 0.25
MAX_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Comparison:
    """The agreement among participants' maps, as `compare_maps` gives it.

    Attributes
    ----------
    edges : DataFrame
        A row for each edge that anyone drew, the most evenly contested first: its `source` and
        `target`; its `votes`, `positive` and `negative`; whether both signs occur (`contested`);
        and the `mean`, `sd`, `min` and `max` of the weights of those who drew it.
    similarity : DataFrame
        The cosine between each two participants' weights: 1 for maps that are equal up to scale,
        0 for no common edge, and -1 for opposite maps.
    groups : Series
        Each participant's group; 1 is the largest. All are in group 1 unless clear groups exist.
    indices : DataFrame
        Each map's size, density, counts of roles, hierarchy, complexity and edges per concept.
    notes : list of str
        Sentences on maps that share no concept with the rest, and on contested signs.
    """

    edges: pd.DataFrame
    similarity: pd.DataFrame
    groups: pd.Series
    indices: pd.DataFrame
    notes: list[str]

    @property
    def contested(self) -> pd.DataFrame:
        """The rows of `edges` that have votes of both signs, without the column `contested`."""
        return self.edges[self.edges["contested"]].drop(columns="contested")

    def draw(self) -> "Figure":
        """Draw `similarity` as a heat map, with each group's members together."""
        from fcmlab.maps.drawing.charts import agreement_chart

        return agreement_chart(self.similarity, self.groups)


def compare_maps(maps: Maps) -> Comparison:
    """Compare participants' maps, edge by edge and as wholes. Concepts match by name.

    Parameters
    ----------
    maps : dict of FuzzyMap by participant, or list of FuzzyMap

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from fcmlab import FuzzyMap
    >>> maps = [FuzzyMap([[0, weight], [0, 0]], ["Rain", "Crop"]) for weight in (0.5, 1, -0.3)]
    >>> compare_maps(maps).contested[["source", "target", "positive", "negative"]]
      source target  positive  negative
    0   Rain   Crop         2         1
    """
    votes = Votes(maps)
    if len(votes.maps) < 2:
        raise InputError("a comparison needs at least two maps; give more files or sheets")
    names = pd.Index(list(votes.maps), name="participant")
    similarity = _cosine_similarities(votes.weights[:, ~votes.is_bias])
    return Comparison(
        edges=votes.table(),
        similarity=pd.DataFrame(similarity, names, names.rename(None)),
        groups=pd.Series(_find_groups(1 - similarity), names, name="group"),
        indices=graph_indices(votes.maps).set_axis(names),
        notes=votes.notes(),
    )


def graph_indices(maps: Mapping[str, BaseMap]) -> pd.DataFrame:
    """A row for each map, with its size, density, hierarchy and complexity.

    It also counts the drivers, the receivers and the isolated concepts. See `Measures`.
    """
    rows = [
        {
            "concepts": len(measures.role),
            "edges": measures.edges,
            "density": measures.density,
            "drivers": measures.count("driver"),
            "receivers": measures.count("receiver"),
            "isolated": measures.count("isolated"),
            "hierarchy": measures.hierarchy,
            "complexity": measures.complexity,
            "edges_per_concept": measures.edges_per_concept,
        }
        for measures in map(graph_measures, maps.values())
    ]
    return pd.DataFrame(rows, pd.Index(list(maps), name="map"))


def _cosine_similarities(weights: Floats) -> Floats:
    """The cosine similarity of each two rows. A row of zeros has 0 with every other row."""
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    directions = np.divide(weights, lengths, out=np.zeros_like(weights), where=lengths > 0)
    cosines = np.clip(directions @ directions.T, -1, 1).round(12)
    np.fill_diagonal(cosines, 1)
    return np.asarray(cosines)


def _find_groups(distances: Floats) -> Integers:
    """Each participant's group number, from the matrix of their distances; group 1 is the largest.

    The groups are average-linkage clusters, as many as give the best silhouette, up to
    `MAX_GROUPS`. If no silhouette is above `WEAK_SILHOUETTE`, there is one group.
    """
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    best = np.zeros(len(distances), np.int64)
    best_silhouette = WEAK_SILHOUETTE
    for count in range(2, min(len(distances), MAX_GROUPS + 1)):
        labels = hierarchy.fcluster(tree, count, "maxclust") - 1
        if labels.any() and (silhouette := _silhouette(distances, labels)) > best_silhouette:
            best, best_silhouette = labels, silhouette
    return renumber_by_size(best)


def _silhouette(distances: Floats, labels: Integers) -> float:
    """Rousseeuw's mean silhouette of the clusters `labels`, from -1 to 1.

    It measures how much nearer each member is to its own cluster than to the next. The only member
    of a cluster scores 0.
    """
    members = labels[:, None] == np.unique(labels)
    sizes = members.sum(axis=0)
    totals = distances @ members
    companions = members @ sizes - 1
    own = totals[members] / np.maximum(companions, 1)
    nearest = np.where(members, np.inf, totals / sizes).min(axis=1)
    scores = (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-12)
    return float(np.where(companions > 0, scores, 0).mean())
