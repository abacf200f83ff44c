"""A series' season, such as 12 steps for monthly values: finding it, and keeping it in reach."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import longest_window
from fcmlab.forecast.windows import Column

LONGEST_SEASON = 398
FEWEST_CYCLES = 4
LONGEST_BRIDGE = 3  # missing values in a row
STRENGTH = 0.65  # the most that values a season apart may differ, beside values closer together
SIGNIFICANCE = 7.0  # standard errors by which they must differ less
TOLERANCE = 0.03  # of the highest variance: how much better a longer season must repeat


def find_season(values: ArrayLike) -> int | None:
    """The number of steps after which a series most nearly repeats, or None if it does not.

    Parameters
    ----------
    values : array of shape (n_steps,)
        One value for each step, with NaN in holes.

    Returns
    -------
    int or None

    Examples
    --------
    >>> find_season([t % 7 + 0.1 * t for t in range(100)])
    7
    """
    series = np.asarray(values, np.float64)
    longest = min(LONGEST_SEASON, int(np.count_nonzero(~np.isnan(series))) // FEWEST_CYCLES)
    if longest < 2 or np.nanmax(series) == np.nanmin(series):
        return None
    variances = _variances_of_differences(series, longest + 1)
    # A season's variance lies in a dip: below the highest at any shorter distance.
    ratios = variances / np.maximum.accumulate(variances)
    is_dip = (variances[1:-1] <= variances[:-2]) & (variances[1:-1] <= variances[2:])
    limit = min(STRENGTH, np.exp(-SIGNIFICANCE / np.sqrt(len(series))))
    dips = np.flatnonzero(is_dip & (ratios[1:-1] < limit)) + 1
    if not len(dips):
        return None
    nearly_best = 1.2 * variances[dips].min() + TOLERANCE * variances[: dips[0]].max()
    return int(dips[variances[dips] <= nearly_best][0]) + 1


def bridged(column: Column, season: int | None) -> Column:
    """The column with its short holes interpolated, if so many would hide the season."""
    holes, rows = np.isnan(column.values), np.arange(len(column.values))
    if not season or not holes.any() or longest_window(column) >= season + 2:
        return column
    before = np.maximum.accumulate(np.where(holes, 0, rows))
    after = np.minimum.accumulate(np.where(holes, rows[-1], rows)[::-1])[::-1]
    short = holes & (after - before <= LONGEST_BRIDGE + 1)
    short &= ~holes[before] & ~holes[after] & (column.run[before] == column.run[after])
    lines = np.interp(rows, rows[~holes], column.values[~holes])
    return replace(column, values=np.where(short, lines, column.values))


def _variances_of_differences(series: Floats, longest: int) -> Floats:
    """The variance of the difference between values 1, 2, ... `longest` steps apart."""
    known = ~np.isnan(series)
    scaled = (series - np.nanmin(series)) / (np.nanmax(series) - np.nanmin(series))
    x, ones = np.where(known, scaled, 0.0), known.astype(np.float64)
    size = 1 << (len(series) + longest).bit_length()
    spectra = np.fft.rfft([ones, x, x * x], size)

    def lagged_sums(earlier: int, later: int) -> Floats:
        return np.fft.irfft(spectra[earlier].conj() * spectra[later], size)[1 : longest + 1]

    pairs = np.maximum(lagged_sums(0, 0), 1)
    means = (lagged_sums(0, 1) - lagged_sums(1, 0)) / pairs
    squares = (lagged_sums(0, 2) + lagged_sums(2, 0) - 2 * lagged_sums(1, 1)) / pairs
    return np.maximum(squares - means * means, 1e-12)
