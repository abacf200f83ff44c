"""The Diebold-Mariano test of whether two methods forecast a series equally well."""

import numpy as np
from scipy import stats

from fcmlab.dtypes import Floats


def diebold_mariano(differences: Floats, horizon: int) -> tuple[float, float]:
    """Test for a mean difference in loss of 0. Returns the statistic and the two-sided p-value.

    `differences` is one method's loss minus the other's at each forecast origin, all at the same
    `horizon`. NaNs are dropped, and both results are NaN unless over 2 × `horizon` values remain.
    If they are all the same and not 0, the statistic is infinite.

    Forecasts from neighbouring origins overlap, so the variance includes the autocovariances up to
    lag `horizon` - 1, with Bartlett's weights if it would otherwise not be positive. The correction
    for small samples is that of Harvey, Leybourne and Newbold (1997).
    """
    differences = differences[~np.isnan(differences)]
    count = len(differences)
    if count <= 2 * horizon:
        return np.nan, np.nan
    if not differences.any():
        return 0.0, 1.0
    if np.ptp(differences) == 0:
        return float(np.copysign(np.inf, differences[0])), 0.0
    centred = differences - differences.mean()
    lags = np.arange(1, horizon)
    covariances = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / count
    variance = centred.var() + 2 * covariances.sum()
    if variance <= 0:
        variance = centred.var() + 2 * covariances @ (1 - lags / horizon)
    correction = (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / count
    statistic = differences.mean() * np.sqrt(correction * count / variance)
    return float(statistic), float(2 * stats.t.sf(abs(statistic), count - 1))
