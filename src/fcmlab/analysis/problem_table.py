"""The table usual in papers on optimisers: each problem's medians, tested against one algorithm."""

import numpy as np
import xarray as xr
from scipy import stats

from fcmlab.analysis.ranking import problems_with_measure
from fcmlab.analysis.statistics import holm_along
from fcmlab.dtypes import Floats
from fcmlab.kinds.figures.medians import ALPHA, loss_sign, tied, where
from fcmlab.kinds.figures.scores import Scores

BETTER, WORSE, ALIKE = "+", "−", "≈"


def problem_table(scores: Scores, name: str, against: str) -> xr.Dataset:
    """The `median`, `spread`, `best` and `mark` of the measure `name`, by problem and algorithm.

    `spread` is the interquartile range over seeds, and `best` flags a problem's best medians.
    `mark` is `BETTER`, `WORSE` or `ALIKE`, by a rank-sum test over seeds against the algorithm
    `against`, with Holm's correction over the others. It is empty for `against`, and for all if the
    seeds are too few for any test to be significant. Problems without the measure are dropped.
    """
    scores = problems_with_measure(scores, name)
    measure, values, medians = scores.measures[name], scores.runs[name], scores.medians(name)
    low, high = values.quantile([0.25, 0.75], "seed", method="inverted_cdf").drop_vars("quantile")
    losses = loss_sign(measure) * medians
    table = xr.Dataset(
        {
            "median": medians,
            "spread": (high - low).where(~tied(high, low, measure.resolution), 0.0),
            "best": tied(losses, losses.min("algorithm"), measure.resolution) & np.isfinite(losses),
            "mark": xr.full_like(medians, "", object),
        }
    )
    rivals = [other for other in scores.algorithms if other != against]
    seeds = np.arange(values.sizes["seed"], dtype=float)
    lowest_possible_p = _rank_sum_p(seeds, seeds + len(seeds))
    if not rivals or lowest_possible_p * len(rivals) >= ALPHA:
        return table
    own, other = values.sel(algorithm=against, drop=True), values.sel(algorithm=rivals)
    p = xr.apply_ufunc(_rank_sum_p, own, other, input_core_dims=[["seed"]] * 2, vectorize=True)
    p = holm_along(p, "algorithm")
    own, other = losses.sel(algorithm=against, drop=True), losses.sel(algorithm=rivals)
    differs = (p < ALPHA) & ~tied(other, own, measure.resolution)
    marks = where(differs, where(other < own, BETTER, WORSE), ALIKE)
    table["mark"].loc[{"algorithm": rivals}] = marks
    return table


def _rank_sum_p(a: Floats, b: Floats) -> float:
    """The two-sided p-value of the Mann-Whitney test of two samples; 1 if all values are equal."""
    return float(np.nan_to_num(stats.mannwhitneyu(a, b).pvalue, nan=1.0))
