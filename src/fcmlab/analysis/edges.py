"""How well the size of a learned weight tells a true edge from an absent one."""

from dataclasses import dataclass

import numpy as np

from fcmlab.analysis.scores import Scores
from fcmlab.dtypes import Flags, Floats
from fcmlab.problems.edges import edge_curves

SHARES = np.linspace(0, 1, 51)


@dataclass(frozen=True, eq=False)
class Detection:
    """Means over problems and seeds. A failed run finds no edge, and has no precision."""

    sensitivity: Floats
    """Over (algorithm, false positive rate), at SHARES."""
    precision: Floats
    """Over (algorithm, recall), at SHARES."""
    density: float
    """The precision of guessing."""


def scored_weights(scores: Scores, problem: int) -> tuple[Floats, Floats]:
    """The true weights, and those held against them, over (algorithm, seed, source, target)."""
    maps = scores.maps(problem)
    return maps["true_weights"].values, maps.get("refit_weights", maps["weights"]).values


def detection(scores: Scores, members: Flags) -> Detection | None:
    """The curves over those problems that have an AUROC, if any has."""
    scored = members & ~np.isnan(scores.values("auroc")).any((1, 2)) & ~scores.failed.all((1, 2))
    problems, densities = np.flatnonzero(scored).tolist(), []
    if not problems:
        return None
    totals = np.zeros((len(scores.algorithms), 2, len(SHARES)))
    for problem in problems:
        truth, learned = scored_weights(scores, problem)
        densities.append(np.mean(truth[~np.eye(len(truth), dtype=bool)] != 0))
        for algorithm, seed in np.argwhere(~scores.failed[problem]):
            false_rate, recall, precision = edge_curves(truth, learned[algorithm, seed])
            totals[algorithm, 0] += np.interp(SHARES, false_rate, recall)
            totals[algorithm, 1] += precision[1:][np.searchsorted(recall[1:], SHARES - 1e-12)]
    totals /= len(problems) * scores.failed.shape[-1]
    return Detection(totals[:, 0], totals[:, 1], float(np.mean(densities)))
