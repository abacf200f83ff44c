"""Comparisons and medians of results, for the analysis and for the figures of each kind of study.

Infinity is a valid value here: it is the error of a failed run.
"""

from functools import cache
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import bdtrc

from fcmlab.dtypes import Floats
from fcmlab.kinds.descriptions import Measure

ALPHA = 0.05  # the significance level of every test
PRECISION = 1e-5  # the relative precision of a float32 sum over thousands of samples
MIN_SAMPLE = 5  # with fewer values, a bootstrap interval says nothing


def loss_sign(measure: Measure) -> int:
    """-1 if higher values of the measure are better, else 1: the factor that makes it a loss."""
    return -1 if measure.direction == "higher" else 1


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Like `numpy.where`, but xarray arguments keep their labels."""
    return xr.apply_ufunc(np.where, condition, chosen, otherwise)


def tied(a: Any, b: Any, resolution: float = 0.0) -> Any:
    """Whether `a` and `b` are too close for a float32 search to tell apart, element by element.

    They tie if they differ by at most `resolution` plus `PRECISION` of the larger. Arguments are
    numbers, NumPy arrays or xarray arrays, which keep their labels.
    """

    def close(a: Floats, b: Floats) -> Any:
        """`np.isclose`, made symmetric in its arguments."""
        return np.isclose(a, b, PRECISION, resolution) | np.isclose(b, a, PRECISION, resolution)

    return xr.apply_ufunc(close, a, b)


def ratio(a: Any, b: Any, resolution: float = 0.0) -> Any:
    """max(a, `resolution`) / max(b, `resolution`), but exactly 1 where `a` and `b` are `tied`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        quotient = np.maximum(a, resolution) / np.maximum(b, resolution)
    return where(tied(a, b, resolution), 1.0, quotient)


def median(values: xr.DataArray, dim: str) -> xr.DataArray:
    """The median along a dimension, skipping NaNs. Over few values it is faster than xarray's."""
    return values.reduce(
        lambda data, axis: _sorted_median(np.sort(np.moveaxis(data, axis, -1))), dim
    )


def median_interval(values: xr.DataArray, dim: str) -> xr.Dataset:
    """The `median` along a dimension, and the `low` and `high` ends of its 95% bootstrap interval.

    NaNs are skipped. The ends are NaN for fewer than `MIN_SAMPLE` values, and where they would tie:
    the seeds of a deterministic learner all agree, which is no sign of certainty.
    """
    parts = xr.apply_ufunc(
        _median_interval, values, input_core_dims=[[dim]], output_core_dims=[[], [], []]
    )
    return xr.Dataset(dict(zip(("median", "low", "high"), parts, strict=True)))


def _median_interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The median, low and high of `median_interval`, along the last axis of a plain array."""
    ordered = np.sort(values)
    count = np.sum(~np.isnan(ordered), axis=-1)
    lower_end = np.vectorize(_lower_end, otypes=[int])(count)
    low = _take_from_rows(ordered, lower_end)
    high = _take_from_rows(ordered, count - 1 - lower_end)
    unknown = (count < MIN_SAMPLE) | tied(low, high)
    return _sorted_median(ordered), np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)


def _sorted_median(ordered: Floats) -> Floats:
    """The median along a last axis that is sorted, with any NaNs at its end, which are skipped."""
    count = np.sum(~np.isnan(ordered), axis=-1)
    below = _take_from_rows(ordered, (count - 1) // 2)
    above = _take_from_rows(ordered, count // 2)
    with np.errstate(invalid="ignore"):
        return (below + above) / 2


def _take_from_rows(values: Floats, positions: Any) -> Floats:
    """One element of each row along the last axis; `positions` has one index for each row."""
    return np.take_along_axis(values, np.expand_dims(positions, -1), axis=-1)[..., 0]


@cache
def _lower_end(count: int) -> int:
    """The index, among `count` sorted values, of the low end of the median's bootstrap interval.

    No resample is drawn. A resample's median is at most the k-th value when half of its draws are,
    which has a binomial probability.
    """
    if count < MIN_SAMPLE:
        return 0
    chances = bdtrc((count - 1) // 2, count, np.arange(1, count + 1) / count)
    return int(np.argmax(chances >= ALPHA / 2))
