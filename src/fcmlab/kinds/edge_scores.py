"""How well the magnitudes of learned weights, off the diagonal, find a true map's edges."""

import numpy as np

from fcmlab.dtypes import Floats

EDGE = 0.05  # a weight of greater magnitude counts as an edge
SHARES = np.arange(51) / 50  # where the curves of a run are read
CURVES = ("roc_curve", "precision_curve")


def read_curves(truth: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The recall at each of `SHARES` of false positives, and the precision at each of recall."""
    if not _mixed(truth):
        return np.full_like(SHARES, np.nan), np.full_like(SHARES, np.nan)
    false_rate, recall, precision = _edge_curves(truth, weights)
    reached = np.searchsorted(recall[1:], SHARES - 1e-12)
    return np.interp(SHARES, false_rate, recall), precision[1:][reached]


def density(truth: Floats) -> float:
    """The share of the possible edges that exist; NaN for an unknown network."""
    return float(np.mean(np.abs(np.sign(off_diagonal(truth)))))


def ranking_scores(truth: Floats, weights: Floats) -> dict[str, float]:
    """AUROC, and AUPR as the average precision. NaN unless some edges exist and some do not."""
    if not _mixed(truth):
        return {"auroc": np.nan, "aupr": np.nan}
    false_rate, recall, precision = _edge_curves(truth, weights)
    auroc, aupr = np.trapezoid(recall, false_rate), np.sum(np.diff(recall) * precision[1:])
    return {"auroc": float(auroc), "aupr": float(aupr)}


def ss_mean(truth: Floats, weights: Floats) -> float:
    """The harmonic mean of sensitivity and specificity."""
    if not _mixed(truth):
        return np.nan
    edges, found = off_diagonal(truth) != 0, np.abs(off_diagonal(weights)) > EDGE
    sensitivity, specificity = found[edges].mean(), 1 - found[~edges].mean()
    return float(2 * sensitivity * specificity / (sensitivity + specificity or 1))


def off_diagonal(matrix: Floats) -> Floats:
    return matrix[~np.eye(len(matrix), dtype=bool)]


def _mixed(truth: Floats) -> bool:
    edges = off_diagonal(truth) != 0
    return bool(edges.any() and not edges.all())


def _edge_curves(truth: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, the recall and the precision as the threshold falls, from (0, 0, 1).

    Equal magnitudes pass the threshold together.
    """
    edges, scores = off_diagonal(truth) != 0, np.abs(off_diagonal(weights))
    order = np.argsort(-scores, kind="stable")
    passed = np.append(np.flatnonzero(np.diff(scores[order])) + 1, len(scores))
    hits = np.cumsum(edges[order])[passed - 1]
    false_rate, recall = (passed - hits) / max(np.sum(~edges), 1), hits / max(np.sum(edges), 1)
    return np.append(0.0, false_rate), np.append(0.0, recall), np.append(1.0, hits / passed)
