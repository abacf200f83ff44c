"""The table that papers on optimisers print: each problem, with tests against one algorithm."""

import numpy as np
import xarray as xr
from scipy import stats

from fcmlab.analysis.ranking import having
from fcmlab.dtypes import Floats
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import ALPHA, sign, tied, where
from fcmlab.kinds.figures.scores import Scores

BETTER, WORSE, ALIKE = "+", "−", "≈"


def problem_table(scores: Scores, name: str, against: str) -> xr.Dataset:
    """Over (problem, algorithm): the `median` and `spread` over seeds, `best`, and a `mark`.

    The spread is the interquartile range. The mark says whether an algorithm is significantly
    better or worse than `against`, by the rank-sum test over seeds with Holm's correction over the
    rivals. There are no marks if the seeds are too few for any to be significant.
    """
    scores = having(scores, name)
    measure, values, medians = scores.measures[name], scores.runs[name], scores.medians(name)
    low, high = values.quantile([0.25, 0.75], "seed", method="inverted_cdf").drop_vars("quantile")
    losses = sign(measure) * medians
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
    if not rivals or _rank_sum_p(seeds, seeds + len(seeds)) * len(rivals) >= ALPHA:
        return table
    own, other = values.sel(algorithm=against, drop=True), values.sel(algorithm=rivals)
    p = xr.apply_ufunc(_rank_sum_p, own, other, input_core_dims=[["seed"]] * 2, vectorize=True)
    along = {"input_core_dims": [["algorithm"]], "output_core_dims": [["algorithm"]]}
    p = xr.apply_ufunc(holm, p, vectorize=True, **along)  # type: ignore[arg-type]
    own, other = losses.sel(algorithm=against, drop=True), losses.sel(algorithm=rivals)
    differs = (p < ALPHA) & ~tied(other, own, measure.resolution)
    marks = where(differs, where(other < own, BETTER, WORSE), ALIKE)
    table["mark"].loc[{"algorithm": rivals}] = marks
    return table


def _rank_sum_p(a: Floats, b: Floats) -> float:
    """Mann and Whitney's two-sided p; 1 if all values are equal."""
    return float(np.nan_to_num(stats.mannwhitneyu(a, b).pvalue, nan=1.0))
