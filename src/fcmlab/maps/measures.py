"""Graph measures of a map: density, degrees, centrality, roles and hierarchy."""

from dataclasses import dataclass

import numpy as np

from fcmlab.maps.base import BaseMap
from fcmlab.maps.labels import ConceptArray

# By whether a concept is acted on, and then by whether it acts.
ROLES = np.array([["isolated", "driver"], ["receiver", "ordinary"]])


@dataclass(frozen=True, eq=False)
class Measures:
    """A map's graph measures. An edge counts once, at however many lags; a bias is no edge.

    Attributes
    ----------
    edges : int
        The number of edges. Self-loops count, except in `density` and `role`.
    density : float
        The fraction of the possible edges between different concepts that exist.
    edges_in, edges_out : ConceptArray
        The numbers of edges that arrive at each concept, and that leave it.
    indegree, outdegree : ConceptArray
        The sums of their absolute weights, over all lags.
    centrality : ConceptArray
        Indegree plus outdegree.
    role : ConceptArray
        A "driver" only acts on other concepts, and a "receiver" is only acted on. The rest are
        "ordinary" or "isolated".
    """

    edges: int
    density: float
    edges_in: ConceptArray
    edges_out: ConceptArray
    indegree: ConceptArray
    outdegree: ConceptArray
    centrality: ConceptArray
    role: ConceptArray

    def count(self, role: str) -> int:
        """The number of concepts with this role."""
        return int(np.count_nonzero(self.role == role))

    @property
    def edges_per_concept(self) -> float:
        """The number of edges divided by the number of concepts."""
        return self.edges / len(self.role)

    @property
    def complexity(self) -> float:
        """The number of receivers divided by the number of drivers; NaN without drivers."""
        drivers = self.count("driver")
        return self.count("receiver") / drivers if drivers else np.nan

    @property
    def hierarchy(self) -> float:
        """MacDonald's hierarchy index of n concepts: 12 var(outdegree) / (n² - 1); 0 if n is 1."""
        size = len(self.role)
        if size == 1:
            return 0.0
        return float(12 * np.var(self.outdegree) / (size**2 - 1))


def graph_measures(fuzzy_map: BaseMap) -> Measures:
    """Compute the graph measures of a map."""
    size = len(fuzzy_map.concepts)
    strengths = np.abs(fuzzy_map.lagged_weights).sum(axis=0)
    present = strengths > 0
    between_concepts = present & ~np.eye(size, dtype=bool)
    is_acted_on = between_concepts.any(axis=0).astype(int)
    acts = between_concepts.any(axis=1).astype(int)
    indegree, outdegree = strengths.sum(axis=0), strengths.sum(axis=1)
    by_concept = {
        "edges_in": present.sum(axis=0),
        "edges_out": present.sum(axis=1),
        "indegree": indegree,
        "outdegree": outdegree,
        "centrality": indegree + outdegree,
        "role": ROLES[is_acted_on, acts],
    }
    return Measures(
        edges=int(present.sum()),
        density=int(between_concepts.sum()) / max(1, size * (size - 1)),
        **{name: ConceptArray(values, fuzzy_map.concepts) for name, values in by_concept.items()},
    )
