"""Measures of how well a learned map finds a true map's edges. Self-loops are left out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kinds.descriptions import Measure
from fcmlab.maps.edge_ranking import edge_curves, has_edges_and_non_edges, off_diagonal

EDGE_THRESHOLD = 0.05  # a weight of greater absolute value counts as an edge
RATES = np.arange(51) / 50  # the rates at which the curves of a run are read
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
    """The values by which edges are ranked, as [..., source, target], for one run or for many.

    They are the learner's probabilities where it gave any, and otherwise the largest absolute
    weight over the lags. `run` holds the stored arrays by name. If it has a second fit on all the
    data (`refit_weights`), that fit is used.
    """
    prefix = "refit_" if "refit_weights" in run else ""
    strengths = np.abs(np.asarray(run[f"{prefix}weights"]))
    if f"{prefix}lagged_weights" in run:
        lagged = np.abs(np.asarray(run[f"{prefix}lagged_weights"]))
        strengths = np.fmax(strengths, np.fmax.reduce(lagged, axis=-3))
    probabilities = np.asarray(run.get(f"{prefix}probabilities", np.nan))
    return np.where(np.isnan(probabilities), strengths, probabilities)


def sampled_curves(truth: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The ROC and precision-recall curves of ranking edges by |`weights`|, sampled at `RATES`.

    The first is the recall at each false positive rate, and the second the precision at each
    recall. Both are NaN unless `truth` has both edges and absent edges.
    """
    if not has_edges_and_non_edges(truth):
        return np.full_like(RATES, np.nan), np.full_like(RATES, np.nan)
    false_rate, recall, precision = edge_curves(truth, weights)
    reached = np.searchsorted(recall[1:], RATES - 1e-12)
    return np.interp(RATES, false_rate, recall), precision[1:][reached]


def density(truth: Floats) -> float:
    """The fraction of the off-diagonal weights that are not 0; NaN if any of them is NaN."""
    return float(np.mean(np.abs(np.sign(off_diagonal(truth)))))


def ss_mean(truth: Floats, weights: Floats) -> float:
    """The harmonic mean of sensitivity and specificity in finding the edges of `truth`.

    A weight beyond ±`EDGE_THRESHOLD` counts as an edge. NaN unless `truth` has both edges and
    absent edges.
    """
    if not has_edges_and_non_edges(truth):
        return np.nan
    edges = off_diagonal(truth) != 0
    found = np.abs(off_diagonal(weights)) > EDGE_THRESHOLD
    sensitivity = found[edges].mean()
    specificity = 1 - found[~edges].mean()
    if sensitivity + specificity == 0:
        return 0.0
    return float(2 * sensitivity * specificity / (sensitivity + specificity))
