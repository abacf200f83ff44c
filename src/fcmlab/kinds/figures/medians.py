"""Ties, ratios and medians of results. Infinity is a valid value: that of a failed run."""

from functools import cache
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import bdtrc

from fcmlab.dtypes import Floats
from fcmlab.kinds.descriptions import Measure

ALPHA = 0.05
PRECISION = 1e-5  # relative, of a float32 sum over thousands of samples
MIN_SAMPLE = 5  # with fewer values, a bootstrap interval says nothing


def sign(measure: Measure) -> int:
    """The factor that makes lower values of a measure the better ones."""
    return -1 if measure.direction == "higher" else 1


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where`, and labels are kept."""
    return xr.apply_ufunc(np.where, condition, chosen, otherwise)


def tied(a: Any, b: Any, resolution: float = 0.0) -> Any:
    """Whether a float32 search could not tell the values apart. Labels are kept."""

    def close(a: Floats, b: Floats) -> Any:
        return np.isclose(a, b, PRECISION, resolution) | np.isclose(b, a, PRECISION, resolution)

    return xr.apply_ufunc(close, a, b)


def ratio(a: Any, b: Any, resolution: float = 0.0) -> Any:
    """a / b, and 1 for a tie. Labels are kept."""
    with np.errstate(invalid="ignore", divide="ignore"):
        quotient = np.maximum(a, resolution) / np.maximum(b, resolution)
    return where(tied(a, b, resolution), 1.0, quotient)


def median_interval(values: xr.DataArray, dim: str) -> xr.Dataset:
    """The `median` along a dimension, and the `low` and `high` ends of its 95% bootstrap interval.

    NaNs are skipped. There is no interval for few values, nor where its ends would tie: the seeds
    of a deterministic learner all agree, which is no sign of certainty.
    """
    parts = xr.apply_ufunc(
        _median_interval, values, input_core_dims=[[dim]], output_core_dims=[[], [], []]
    )
    return xr.Dataset(dict(zip(("median", "low", "high"), parts, strict=True)))


def _median_interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    ordered = np.sort(values)  # NaNs come last
    count = np.sum(~np.isnan(values), axis=-1, keepdims=True)

    def at(position: Any) -> Any:
        return np.take_along_axis(ordered, position, axis=-1)[..., 0]

    with np.errstate(invalid="ignore"):
        median = (at((count - 1) // 2) + at(count // 2)) / 2
    lower_end = np.vectorize(_lower_end, otypes=[int])(count)
    low, high = at(lower_end), at(count - 1 - lower_end)
    unknown = (count[..., 0] < MIN_SAMPLE) | tied(low, high)
    return median, np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)


@cache
def _lower_end(count: int) -> int:
    """The position, among sorted values, where endless resampling would end the interval.

    A resample's median is at most the k-th value when half of its draws are, which has a binomial
    probability.
    """
    if count < MIN_SAMPLE:
        return 0
    chances = bdtrc((count - 1) // 2, count, np.arange(1, count + 1) / count)
    return int(np.argmax(chances >= ALPHA / 2))
