"""Whether one method's forecasts of a series are more accurate than another's."""

import numpy as np
from scipy import stats

from fcmlab.dtypes import Floats


def diebold_mariano(differences: Floats, horizon: int) -> tuple[float, float]:
    """The statistic and two-sided p-value for a mean difference in loss of 0.

    Forecasts from neighbouring origins overlap, so the variance includes the autocovariances up to
    lag `horizon` - 1. Where their sum is not positive they get Bartlett's weights. The correction
    for small samples is that of Harvey, Leybourne and Newbold (1997).
    """
    differences = differences[~np.isnan(differences)]
    count = len(differences)
    if count <= 2 * horizon:
        return np.nan, np.nan
    if not differences.any():
        return 0.0, 1.0
    centred, lags = differences - differences.mean(), np.arange(1, horizon)
    covariances = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / count
    variance = centred.var() + 2 * covariances.sum()
    if variance <= 0:
        variance = centred.var() + 2 * covariances @ (1 - lags / horizon)
    correction = (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / count
    statistic = differences.mean() * np.sqrt(correction * count / variance)
    return float(statistic), float(2 * stats.t.sf(abs(statistic), count - 1))
