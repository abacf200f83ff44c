"""How well a ranking of all possible edges finds a true map's. Self-loops are left out."""

import numpy as np

from fcmlab.dtypes import Floats


def ranking_scores(truth: Floats, strengths: Floats) -> dict[str, float]:
    """AUROC, and AUPR as the average precision. NaN unless some edges exist and some do not."""
    if not has_edges_and_non_edges(truth):
        return {"auroc": np.nan, "aupr": np.nan}
    false_rate, recall, precision = edge_curves(truth, strengths)
    auroc, aupr = np.trapezoid(recall, false_rate), np.sum(np.diff(recall) * precision[1:])
    return {"auroc": float(auroc), "aupr": float(aupr)}


def edge_curves(truth: Floats, strengths: Floats) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, the recall and the precision as the threshold falls, from (0, 0, 1).

    Edges of equal absolute strength pass the threshold together.
    """
    edges, scores = off_diagonal(truth) != 0, np.abs(off_diagonal(strengths))
    order = np.argsort(-scores, kind="stable")
    passed = np.append(np.flatnonzero(np.diff(scores[order])) + 1, len(scores))
    hits = np.cumsum(edges[order])[passed - 1]
    false_rate, recall = (passed - hits) / max(np.sum(~edges), 1), hits / max(np.sum(edges), 1)
    return np.append(0.0, false_rate), np.append(0.0, recall), np.append(1.0, hits / passed)


def off_diagonal(matrix: Floats) -> Floats:
    """The entries that are not self-loops, as a vector."""
    return matrix[~np.eye(len(matrix), dtype=bool)]


def has_edges_and_non_edges(truth: Floats) -> bool:
    """Whether some possible edges exist and some do not, without which nothing can be ranked."""
    edges = off_diagonal(truth) != 0
    return bool(edges.any() and not edges.all())
