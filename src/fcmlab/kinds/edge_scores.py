"""How well a learned map, without its self-loops, finds a true map's edges."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kinds.descriptions import Measure

EDGE = 0.05  # a weight of greater absolute value counts as an edge
SHARES = np.arange(51) / 50  # the rates at which the curves of a run are read
CURVES = ("roc_curve", "precision_curve")
RANKING_MEASURES = {
    "auroc": Measure(
        "AUROC",
        "The probability that a true edge ranks above an absent one. Edges are ranked by the "
        "learner's probabilities if it gives any, and otherwise by their absolute weights.",
        direction="higher",
        worst=0.0,
        ranked=True,
        chance=0.5,
    ),
    "aupr": Measure(
        "AUPR",
        "The average precision of the ranked edges. Guessing scores the density of the true map.",
        direction="higher",
        worst=0.0,
        ranked=True,
    ),
}


def edge_strengths(run: Mapping[Any, Any]) -> Floats:
    """What edges are ranked by, as [..., source, target], from the arrays of one run or of many.

    That is the learner's probabilities where it gave any, and otherwise the largest absolute
    weight over the lags. Where a run has a second fit, on all the data, that one is used.
    """
    prefix = "refit_" if "refit_weights" in run else ""
    strengths = np.abs(np.asarray(run[f"{prefix}weights"]))
    if f"{prefix}lagged_weights" in run:
        lagged = np.abs(np.asarray(run[f"{prefix}lagged_weights"]))
        strengths = np.fmax(strengths, np.fmax.reduce(lagged, axis=-3))
    probabilities = np.asarray(run.get(f"{prefix}probabilities", np.nan))
    return np.where(np.isnan(probabilities), strengths, probabilities)


def read_curves(truth: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The recall at each of `SHARES` of false positives, and the precision at each of recall."""
    if not _has_edges_and_gaps(truth):
        return np.full_like(SHARES, np.nan), np.full_like(SHARES, np.nan)
    false_rate, recall, precision = _edge_curves(truth, weights)
    reached = np.searchsorted(recall[1:], SHARES - 1e-12)
    return np.interp(SHARES, false_rate, recall), precision[1:][reached]


def density(truth: Floats) -> float:
    """The fraction of the possible edges that exist; NaN for an unknown network."""
    return float(np.mean(np.abs(np.sign(off_diagonal(truth)))))


def ranking_scores(truth: Floats, weights: Floats) -> dict[str, float]:
    """AUROC, and AUPR as the average precision. NaN unless some edges exist and some do not."""
    if not _has_edges_and_gaps(truth):
        return {"auroc": np.nan, "aupr": np.nan}
    false_rate, recall, precision = _edge_curves(truth, weights)
    auroc, aupr = np.trapezoid(recall, false_rate), np.sum(np.diff(recall) * precision[1:])
    return {"auroc": float(auroc), "aupr": float(aupr)}


def ss_mean(truth: Floats, weights: Floats) -> float:
    """The harmonic mean of sensitivity and specificity."""
    if not _has_edges_and_gaps(truth):
        return np.nan
    edges, found = off_diagonal(truth) != 0, np.abs(off_diagonal(weights)) > EDGE
    sensitivity, specificity = found[edges].mean(), 1 - found[~edges].mean()
    return float(2 * sensitivity * specificity / (sensitivity + specificity or 1))


def off_diagonal(matrix: Floats) -> Floats:
    """The entries that are not self-loops, as a vector."""
    return matrix[~np.eye(len(matrix), dtype=bool)]


def _has_edges_and_gaps(truth: Floats) -> bool:
    edges = off_diagonal(truth) != 0
    return bool(edges.any() and not edges.all())


def _edge_curves(truth: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, the recall and the precision as the threshold falls, from (0, 0, 1).

    Equal absolute weights pass the threshold together.
    """
    edges, scores = off_diagonal(truth) != 0, np.abs(off_diagonal(weights))
    order = np.argsort(-scores, kind="stable")
    passed = np.append(np.flatnonzero(np.diff(scores[order])) + 1, len(scores))
    hits = np.cumsum(edges[order])[passed - 1]
    false_rate, recall = (passed - hits) / max(np.sum(~edges), 1), hits / max(np.sum(edges), 1)
    return np.append(0.0, false_rate), np.append(0.0, recall), np.append(1.0, hits / passed)
