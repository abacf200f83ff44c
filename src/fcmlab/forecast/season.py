"""A series' season, such as 12 steps for monthly values: finding it, and keeping it in reach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import MOST_CYCLES, count_outside_flat_parts, cycles_in_reach
from fcmlab.forecast.windows import Column
from fcmlab.tables.recording import Recording

LONGEST_SEASON = 398
FEWEST_CYCLES = 4
CALENDAR_SEASONS = (4, 5, 7, 12, 24, 52)  # for which two cycles are enough
LONGEST_BRIDGE = 3  # missing values in a row
WANTED_CYCLES = 3  # within reach of a window; with fewer, short holes are interpolated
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
    longest = min(LONGEST_SEASON, int(np.count_nonzero(~np.isnan(series))) // 2)
    if longest < 2 or np.nanmax(series) == np.nanmin(series):
        return None
    variances = _variances_of_differences(series, longest + 1)
    # A season's variance lies in a dip: below the highest at any shorter distance.
    ratios = variances / np.maximum.accumulate(variances)
    is_dip = (variances[1:-1] <= variances[:-2]) & (variances[1:-1] <= variances[2:])
    lags: list[int] = (np.flatnonzero(is_dip) + 2).tolist()
    # A long constant stretch is no evidence of a season.
    count = count_outside_flat_parts(np.diff(series[~np.isnan(series)])) + 1
    limit = min(STRENGTH, np.exp(-SIGNIFICANCE / np.sqrt(count)))
    seasons = [lag for lag in lags if FEWEST_CYCLES * lag <= count and ratios[lag - 1] < limit]
    seasons += [
        lag
        for lag in CALENDAR_SEASONS
        if 2 * lag <= count < FEWEST_CYCLES * lag
        and any(abs(dip - lag) <= lag // 25 for dip in lags)  # a year's dip may be two weeks off
        and ratios[lag - 1] < limit / 2
    ]
    if not seasons:
        return None
    dips = np.array(seasons) - 1
    nearly_best = 1.2 * variances[dips].min() + TOLERANCE * variances[: dips[0]].max()
    return int(dips[variances[dips] <= nearly_best][0]) + 1


def bridged(column: Column, season: int | None) -> Column:
    """The column with its short holes interpolated, if they would hide most earlier seasons.

    A hole gets the line between its neighbours, plus what the same step of earlier seasons lay
    above such a line.
    """
    holes, rows = np.isnan(column.values), np.arange(len(column.values))
    if not season or not holes.any() or cycles_in_reach(column, season) >= WANTED_CYCLES:
        return column
    before = np.maximum.accumulate(np.where(holes, 0, rows))
    after = np.minimum.accumulate(np.where(holes, rows[-1], rows)[::-1])[::-1]
    short = holes & (after - before <= LONGEST_BRIDGE + 1)
    short &= ~holes[before] & ~holes[after] & (column.run[before] == column.run[after])
    before, after = before[short], after[short]

    lags = season * np.arange(MOST_CYCLES + 1)  # this season, then the earlier ones
    left, middle, right = (
        column.windows(ends, lags[-1] + 1)[:, lags] for ends in (before, rows[short], after)
    )
    lines = left + (right - left) * ((rows[short] - before) / (after - before))[:, None]
    offsets = middle - lines
    known = np.count_nonzero(~np.isnan(offsets), axis=1)
    filled = lines[:, 0] + np.nansum(offsets, axis=1) / np.maximum(known, 1)
    values = column.values.copy()
    values[short] = np.clip(filled, np.nanmin(values), np.nanmax(values))
    whole = replace(column, values=values)
    return whole if cycles_in_reach(whole, season) > cycles_in_reach(column, season) else column


def bridging_notes(grid: Recording, seasons: Sequence[int | None]) -> list[str]:
    """A note that names the columns which `bridged` changes, if any."""
    columns = zip(grid.columns, Column.all_of(grid), seasons, strict=True)
    names = [repr(name) for name, each, season in columns if bridged(each, season) is not each]
    if not names:
        return []
    return [f"to fit the season, short holes in {', '.join(names)} are interpolated after all"]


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
