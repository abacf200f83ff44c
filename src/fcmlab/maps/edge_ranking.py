"""Score how well a ranking of all possible edges recovers the edges of a true map.

`truth` and `strengths` are matrices over (source, target). An edge exists where `truth` is not 0,
and edges are ranked by their absolute strength. Self-loops are left out.
"""

import numpy as np

from fcmlab.dtypes import Floats


def ranking_scores(truth: Floats, strengths: Floats) -> dict[str, float]:
    """The ranking's `auroc`, and its `aupr` as the average precision.

    Both are NaN unless some edges exist and some do not.
    """
    if not has_edges_and_non_edges(truth):
        return {"auroc": np.nan, "aupr": np.nan}
    false_rate, recall, precision = edge_curves(truth, strengths)
    auroc = np.trapezoid(recall, false_rate)
    aupr = np.sum(np.diff(recall) * precision[1:])
    return {"auroc": float(auroc), "aupr": float(aupr)}


def edge_curves(truth: Floats, strengths: Floats) -> tuple[Floats, Floats, Floats]:
    """The false positive rates, recalls and precisions as a threshold on the strength falls.

    The three start at 0, 0 and 1. Edges of equal absolute strength pass the threshold together.
    """
    edges = off_diagonal(truth) != 0
    scores = np.abs(off_diagonal(strengths))
    order = np.argsort(-scores, kind="stable")
    n_passed = np.append(np.flatnonzero(np.diff(scores[order])) + 1, len(scores))
    hits = np.cumsum(edges[order])[n_passed - 1]
    false_rate = (n_passed - hits) / max(np.sum(~edges), 1)
    recall = hits / max(np.sum(edges), 1)
    return np.append(0.0, false_rate), np.append(0.0, recall), np.append(1.0, hits / n_passed)


def off_diagonal(matrix: Floats) -> Floats:
    """The entries that are not self-loops, as a vector."""
    return matrix[~np.eye(len(matrix), dtype=bool)]


def has_edges_and_non_edges(truth: Floats) -> bool:
    """Whether `truth` has both an edge and a 0 off its diagonal, as scoring a ranking requires."""
    edges = off_diagonal(truth) != 0
    return bool(edges.any() and not edges.all())
