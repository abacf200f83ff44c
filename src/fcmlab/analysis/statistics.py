"""Rank statistics and tests. Lower values are better, and infinity is a valid, worst value.

A *block* is one problem on which all the algorithms are compared. Nothing here draws a random
number, and sums are of ranks, which are exact. So the tables that rest on these functions are the
same on every CPU.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from math import erfc, sqrt
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

from fcmlab.dtypes import Flags, Floats
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import ALPHA, tied, where

MIN_BLOCKS = 6  # with fewer, no two-sided signed-rank test can reach ALPHA
MAX_EXACT = 100  # blocks, beyond which the signed-rank test uses the normal approximation


def relative_difference(a: Any, b: Any, resolution: float = 0.0) -> Any:
    """(a - b) / (|a| + |b|), which orders pairs of positive values as their log ratio does.

    It is 0 where the two are `tied`, and 1 or -1 where one is infinite.
    """
    with np.errstate(invalid="ignore"):
        relative = (a - b) / (np.abs(a) + np.abs(b))
        relative = where(np.isnan(relative), np.sign(a - b), relative)  # one is infinite
    return where(tied(a, b, resolution), 0.0, relative)


def ranks(values: xr.DataArray, dim: str, resolution: float = 0.0) -> xr.DataArray:
    """Ranks along a dimension, with 1 for the lowest value.

    Values that are each `tied` with the next in sorted order share their mean rank.
    """

    def rank_last_axis(values: Floats) -> Any:
        """The same ranks, along the last axis of a plain array."""
        order = np.argsort(values, kind="stable")
        ordered = np.take_along_axis(values, order, -1)
        steps = np.cumsum(~tied(ordered[..., 1:], ordered[..., :-1], resolution), -1)
        levels = np.zeros(values.shape)
        np.put_along_axis(levels, order[..., 1:], steps, -1)
        return stats.rankdata(levels, axis=-1)

    ranked: xr.DataArray = xr.apply_ufunc(
        rank_last_axis, values, input_core_dims=[[dim]], output_core_dims=[[dim]]
    )
    return ranked


@dataclass(frozen=True)
class Friedman:
    """The result of Friedman's test of whether any of the algorithms differ."""

    statistic: float
    p: float
    effect: float
    """Kendall's W: 0 if the blocks order the algorithms at random, 1 if they all agree."""


def friedman(ranked: Floats) -> Friedman:
    """Friedman's test, corrected for ties, of ranks with the shape (block, algorithm)."""
    blocks, algorithms = ranked.shape
    statistic, p = map(float, stats.friedmanchisquare(*ranked.T))
    return Friedman(statistic, p, statistic / (blocks * (algorithms - 1)))


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """Wilcoxon's two-sided p and the rank-biserial correlation, for each row of differences.

    Zeros are ranked and then left out, after Pratt, so that ties weaken the evidence. SciPy's test
    is not exact when there are ties, and so is not used.
    """
    blocks = differences.shape[-1]
    signed = np.sign(differences) * stats.rankdata(np.abs(differences), axis=-1)
    effect = signed.sum(-1) / (blocks * (blocks + 1) / 2)
    is_large = np.count_nonzero(signed, axis=-1) > MAX_EXACT
    p = np.empty(len(signed))
    p[is_large] = [_approximate_p(row) for row in signed[is_large]]
    p[~is_large] = _exact_p(signed[~is_large])
    return p, effect


def _approximate_p(signed: Floats) -> float:
    """The two-sided p of one row of signed ranks, by the normal approximation."""
    return erfc(abs(signed.sum()) / sqrt(2 * np.sum(signed**2)))


def _exact_p(signed: Floats) -> list[float]:
    """The exact two-sided p of each row of signed ranks, over all choices of signs.

    A row must have at most `MAX_EXACT` ranks that are not 0.
    """
    doubled = np.sort(2 * np.abs(signed)).astype(int)[:, -MAX_EXACT:]  # a tied rank may end in .5
    lesser_sums = (doubled.sum(-1) - np.abs(2 * signed.sum(-1)).astype(int)) // 2
    return [
        min(1.0, 2 * _rank_sum_distribution(tuple(row))[lesser])
        for row, lesser in zip(doubled.tolist(), lesser_sums.tolist(), strict=True)
    ]


@lru_cache(maxsize=256)
def _rank_sum_distribution(doubled: tuple[int, ...]) -> Floats:
    """An array whose element k is the chance that a random subset of `doubled` sums to at most k.

    `doubled` holds twice each rank, which is a whole number even for a tie.
    """
    subsets = np.zeros(sum(doubled) + 1)
    subsets[0] = 1.0
    reach = 1  # above the highest sum so far
    for rank in doubled:
        subsets[rank : rank + reach] += subsets[:reach]
        reach += rank
    return np.cumsum(subsets) / 2.0 ** len(doubled)


def holm_along(p: xr.DataArray, dim: str) -> xr.DataArray:
    """The p-values after Holm's correction, where those that differ only in `dim` are a family."""
    return p.copy(data=np.apply_along_axis(holm, p.get_axis_num(dim), p.to_numpy()))


def blocks_needed(tests: int) -> int:
    """The fewest blocks with which a signed-rank test can be significant in a family of `tests`."""
    return next(blocks for blocks in count(MIN_BLOCKS) if 2 * tests <= ALPHA * 2**blocks)


def spearman(a: xr.DataArray, b: xr.DataArray, dim: str) -> xr.DataArray:
    """Spearman's correlation along `dim` of two arrays of ranks; 0 where either is constant."""
    mean_rank = (a.sizes[dim] + 1) / 2
    a, b = a - mean_rank, b - mean_rank
    scale = ((a**2).sum(dim) * (b**2).sum(dim)) ** 0.5
    return (a * b).sum(dim) / scale.where(scale > 0, 1)


def cliques(differ: Flags) -> list[tuple[int, int]]:
    """The first and last index of each maximal range of algorithms in which no two differ.

    `differ[i, j]`, for i < j, says whether algorithms i and j differ. Ranges may overlap, and those
    of one algorithm are left out.
    """
    found: list[tuple[int, int]] = []
    for first in range(len(differ)):
        last = first
        while last + 1 < len(differ) and not differ[first : last + 1, last + 1].any():
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found
