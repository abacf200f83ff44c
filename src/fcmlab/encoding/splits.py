"""Split rows in time order into a training and a test part, and take the RMSE of residuals."""

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError


def training_count(count: int, train_share: float) -> int:
    """How many of `count` items are for training: the fraction `train_share`, rounded down."""
    if not 0 < train_share <= 1:
        raise InputError(f"train_share must be above 0 and at most 1; got {train_share}")
    return int(count * train_share + 1e-9)


def training_rows(run: Integers, train_share: float) -> int:
    """How many rows, from the first, are for training. `run` numbers each row's recording.

    With several recordings, `train_share` is a fraction of the recordings, so that none is cut in
    two. At least one is then for training.
    """
    later_starts = np.flatnonzero(np.diff(run)) + 1
    if train_share == 1 or not len(later_starts):
        return training_count(len(run), train_share)
    runs = max(training_count(len(later_starts) + 1, train_share), 1)
    return int(later_starts[runs - 1])


def split_origins(stretch: Integers, n_training: int) -> tuple[Integers, Integers]:
    """The indices of the states that training transitions start from, and those for the test.

    `stretch` labels each state with the unbroken part of the data that it lies in, and no
    transition joins two stretches. A transition is for training if it ends within the first
    `n_training` states.
    """
    origins = np.flatnonzero(np.diff(stretch) == 0)
    is_training = origins + 1 < n_training
    return origins[is_training], origins[~is_training]


def root_mean_square(residuals: ArrayLike, axis: int = 0) -> Floats:
    """The root mean square along `axis`, skipping NaNs; NaN if there is no other value.

    It does not overflow on huge values.
    """
    residuals = np.asarray(residuals, np.float64)
    known = ~np.isnan(residuals)
    sizes = np.where(known, np.abs(residuals), 0.0)
    _, exponents = np.frexp(sizes.max(axis, keepdims=True, initial=0.0))
    scaled = np.ldexp(sizes, -exponents)  # by a power of 2, which rounds nothing
    with np.errstate(invalid="ignore"):
        means = (scaled * scaled).sum(axis) / known.sum(axis)
    return np.asarray(np.ldexp(np.sqrt(means), exponents.squeeze(axis)))
