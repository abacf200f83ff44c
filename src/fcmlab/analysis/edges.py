"""How well the size of a learned weight tells a true edge from an absent one."""

from dataclasses import dataclass

import numpy as np

from fcmlab.analysis.scores import Scores
from fcmlab.dtypes import Flags, Floats
from fcmlab.kinds.edge_scores import CURVES, SHARES, density, read_curves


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
        curves, chance = _curves(scores, problem)
        totals += np.nansum(curves, 1)
        densities.append(chance)
    totals /= len(problems) * scores.failed.shape[-1]
    return Detection(totals[:, 0], totals[:, 1], float(np.mean(densities)))


def _curves(scores: Scores, problem: int) -> tuple[Floats, float]:
    """Over (algorithm, seed, curve, share), NaN for a failed run; and the true density."""
    maps = scores.maps(problem)
    if "true_weights" not in maps:
        stored = np.stack([maps[name].values for name in CURVES], 2)
        return stored, scores.stored("true_density")[problem]
    truth, learned = scored_weights(scores, problem)
    curves = np.full((*learned.shape[:2], len(CURVES), len(SHARES)), np.nan)
    for algorithm, seed in np.argwhere(~scores.failed[problem]):
        curves[algorithm, seed] = read_curves(truth, learned[algorithm, seed])
    return curves, density(truth)
