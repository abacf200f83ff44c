"""The correction of p-values for several tests, which the analysis and the kinds share."""

import gc

import numpy as np
from numpy.typing import ArrayLike
from statsmodels.stats.multitest import multipletests

from fcmlab.dtypes import Floats


def holm(p: ArrayLike) -> Floats:
    """Holm's correction over one family of tests. A NaN is no test, and stays NaN."""
    adjusted = np.array(p, float)
    if (tested := ~np.isnan(adjusted)).any():
        # statsmodels collects garbage in each call, which takes 30 ms unless the heap is frozen.
        gc.freeze()
        try:
            adjusted[tested] = multipletests(adjusted[tested], method="holm")[1]
        finally:
            gc.unfreeze()
    return adjusted
