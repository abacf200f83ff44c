"""Finding a series' season, such as 12 steps for monthly values, and filling holes that hide it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import MAX_CYCLES
from fcmlab.forecast.lag_selection import effective_sample_size, usable_cycles
from fcmlab.forecast.windows import Column
from fcmlab.tables.recording import Recording

MAX_SEASON = 398
MIN_CYCLES = 4  # that a series must hold for its season to be found
CALENDAR_SEASONS = (4, 5, 7, 12, 24, 52)  # for which two cycles are enough
MAX_INTERPOLATED = 3  # missing values in a row
WANTED_CYCLES = 3  # if holes leave fewer earlier seasons usable, short ones are interpolated
# The variance of differences a season apart, divided by the highest at any shorter distance,
# must be below this ratio, and its logarithm so many standard errors below 0.
MAX_VARIANCE_RATIO = 0.65
MIN_STANDARD_ERRORS = 7.0
TOLERANCE = 0.03  # of the highest variance: how much better a longer season must repeat


def find_season(values: ArrayLike) -> int | None:
    """The number of steps after which a series most nearly repeats, or None if it does not.

    Of seasons that repeat about equally well, the shortest is returned. The series must hold four
    cycles, or two of a common calendar season such as 7 or 12. No season exceeds 398 steps.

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
    longest = min(MAX_SEASON, int(np.count_nonzero(~np.isnan(series))) // 2)
    if longest < 2 or np.nanmax(series) == np.nanmin(series):
        return None
    variances = _variances_of_differences(series, longest + 1)
    # A season's variance lies in a dip: below the highest at any shorter distance.
    ratios = variances / np.maximum.accumulate(variances)
    is_dip = (variances[1:-1] <= variances[:-2]) & (variances[1:-1] <= variances[2:])
    lags: list[int] = (np.flatnonzero(is_dip) + 2).tolist()
    # A long constant stretch is no evidence of a season.
    count = effective_sample_size(np.diff(series[~np.isnan(series)])) + 1
    limit = min(MAX_VARIANCE_RATIO, np.exp(-MIN_STANDARD_ERRORS / np.sqrt(count)))
    seasons = [lag for lag in lags if MIN_CYCLES * lag <= count and ratios[lag - 1] < limit]
    seasons += [
        lag
        for lag in CALENDAR_SEASONS
        if 2 * lag <= count < MIN_CYCLES * lag
        and any(abs(dip - lag) <= lag // 25 for dip in lags)  # a year's dip may be two weeks off
        and ratios[lag - 1] < limit / 2
    ]
    if not seasons:
        return None
    dips = np.array(seasons) - 1
    nearly_best = 1.2 * variances[dips].min() + TOLERANCE * variances[: dips[0]].max()
    return int(dips[variances[dips] <= nearly_best][0]) + 1


def interpolate_short_holes(column: Column, season: int | None) -> Column:
    """A copy with short holes filled, if that raises `usable_cycles`; else the same column.

    Nothing is filled without a `season`, or if `WANTED_CYCLES` cycles are usable already. A hole of
    up to `MAX_INTERPOLATED` values inside one run gets the line between its neighbours, plus the
    mean offset from such a line in earlier seasons, clipped to the column's range.
    """
    holes = np.isnan(column.values)
    rows = np.arange(len(column.values))
    if not season or not holes.any() or usable_cycles(column, season) >= WANTED_CYCLES:
        return column
    # The nearest known row on each side of every row.
    before = np.maximum.accumulate(np.where(holes, 0, rows))
    after = np.minimum.accumulate(np.where(holes, rows[-1], rows)[::-1])[::-1]
    short = holes & (after - before <= MAX_INTERPOLATED + 1)
    short &= ~holes[before] & ~holes[after] & (column.run[before] == column.run[after])
    before, after = before[short], after[short]

    lags = season * np.arange(MAX_CYCLES + 1)  # this season, then the earlier ones
    left = column.at_lags(before, lags)
    middle = column.at_lags(rows[short], lags)
    right = column.at_lags(after, lags)
    lines = left + (right - left) * ((rows[short] - before) / (after - before))[:, None]
    offsets = middle - lines
    known = np.count_nonzero(~np.isnan(offsets), axis=1)
    filled = lines[:, 0] + np.nansum(offsets, axis=1) / np.maximum(known, 1)
    values = column.values.copy()
    values[short] = np.clip(filled, np.nanmin(values), np.nanmax(values))
    whole = replace(column, values=values)
    return whole if usable_cycles(whole, season) > usable_cycles(column, season) else column


def interpolation_notes(grid: Recording, seasons: Sequence[int | None]) -> list[str]:
    """A list of one note naming the columns that `interpolate_short_holes` fills; empty if none."""
    columns = zip(grid.columns, Column.all_of(grid), seasons, strict=True)
    names = [
        repr(name)
        for name, each, season in columns
        if interpolate_short_holes(each, season) is not each
    ]
    if not names:
        return []
    return [f"to fit the season, short holes in {', '.join(names)} are interpolated after all"]


def _variances_of_differences(series: Floats, longest: int) -> Floats:
    """The variance of the difference between known values 1, 2, ... `longest` steps apart.

    The series must not be constant, and is scaled to [0, 1] first. Each result is at least 1e-12,
    which is also what a distance with no known pairs gets.
    """
    known = ~np.isnan(series)
    scaled = (series - np.nanmin(series)) / (np.nanmax(series) - np.nanmin(series))
    x = np.where(known, scaled, 0.0)
    ones = known.astype(np.float64)
    size = 1 << (len(series) + longest).bit_length()
    spectra = np.fft.rfft([ones, x, x * x], size)

    def lagged_sums(earlier: int, later: int) -> Floats:
        """For each lag, the sum of x[t]^earlier × x[t + lag]^later over known pairs, by FFT."""
        return np.fft.irfft(spectra[earlier].conj() * spectra[later], size)[1 : longest + 1]

    pairs = np.maximum(lagged_sums(0, 0), 1)
    means = (lagged_sums(0, 1) - lagged_sums(1, 0)) / pairs
    squares = (lagged_sums(0, 2) + lagged_sums(2, 0) - 2 * lagged_sums(1, 1)) / pairs
    return np.maximum(squares - means * means, 1e-12)
