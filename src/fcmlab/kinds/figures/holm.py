"""Holm's correction of p-values for multiple tests, for the analysis and for the kinds' tables."""

import gc

import numpy as np
from numpy.typing import ArrayLike
from statsmodels.stats.multitest import multipletests

from fcmlab.dtypes import Floats


def holm(p: ArrayLike) -> Floats:
    """The p-values of one family of tests after Holm's correction, in the order given.

    A NaN stays NaN, and does not count as a test.
    """
    adjusted = np.array(p, float)
    tested = ~np.isnan(adjusted)
    if tested.any():
        # statsmodels collects garbage in each call, which takes 30 ms unless the heap is frozen.
        gc.freeze()
        try:
            adjusted[tested] = multipletests(adjusted[tested], method="holm")[1]
        finally:
            gc.unfreeze()
    return adjusted
