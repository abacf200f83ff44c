"""Rank statistics along the last axis. Lower is better, and infinity is a valid, worst value.

Nothing here draws a random number, and sums are of ranks, which are exact. So the tables that
rest on these functions are the same on every CPU.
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
from fcmlab.kinds.figures.medians import ALPHA, tied, where

MIN_BLOCKS = 6  # with fewer, no two-sided signed-rank test can reach ALPHA
MAX_EXACT = 100  # blocks, beyond which the signed-rank test uses the normal approximation


def relative_difference(a: Any, b: Any, resolution: float = 0.0) -> Any:
    """(a - b) / (|a| + |b|), and 0 for a tie. It orders pairs as their log ratio does."""
    with np.errstate(invalid="ignore"):
        relative = (a - b) / (np.abs(a) + np.abs(b))
        relative = where(np.isnan(relative), np.sign(a - b), relative)  # one is infinite
    return where(tied(a, b, resolution), 0.0, relative)


def ranks(values: xr.DataArray, dim: str, resolution: float = 0.0) -> xr.DataArray:
    """Ranks along a dimension. A chain of tied neighbours shares its mean rank."""

    def rank(values: Floats) -> Any:
        order = np.argsort(values, kind="stable")
        ordered = np.take_along_axis(values, order, -1)
        steps = np.cumsum(~tied(ordered[..., 1:], ordered[..., :-1], resolution), -1)
        levels = np.zeros(values.shape)
        np.put_along_axis(levels, order[..., 1:], steps, -1)
        return stats.rankdata(levels, axis=-1)

    ranked: xr.DataArray = xr.apply_ufunc(
        rank, values, input_core_dims=[[dim]], output_core_dims=[[dim]]
    )
    return ranked


@dataclass(frozen=True)
class Friedman:
    statistic: float
    p: float
    effect: float
    """Kendall's W: 0 if the blocks order the columns at random, 1 if they all agree."""


def friedman(ranked: Floats) -> Friedman:
    """Friedman's test, corrected for ties, on ranks over (block, treatment)."""
    blocks, treatments = ranked.shape
    statistic, p = map(float, stats.friedmanchisquare(*ranked.T))
    return Friedman(statistic, p, statistic / (blocks * (treatments - 1)))


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """Wilcoxon's two-sided p and the rank-biserial correlation, for each row of differences.

    Zeros are ranked and then left out, after Pratt, so that ties weaken the evidence. SciPy's test
    is not exact when there are ties, and so is not used.
    """
    blocks = differences.shape[-1]
    signed = np.sign(differences) * stats.rankdata(np.abs(differences), axis=-1)
    effect = signed.sum(-1) / (blocks * (blocks + 1) / 2)
    return np.array([_sign_flip_p(row[row != 0]) for row in signed]), effect


def _sign_flip_p(signed: Floats) -> float:
    """The chance that random signs give these ranks a sum as far from 0."""
    if len(signed) > MAX_EXACT:
        return erfc(abs(signed.sum()) / sqrt(2 * np.sum(signed**2)))
    doubled = np.sort(2 * np.abs(signed)).astype(int)  # tied ranks may end in a half
    lesser = (doubled.sum() - int(abs(2 * signed.sum()))) // 2
    return min(1.0, 2 * float(_rank_sum_distribution(tuple(doubled.tolist()))[lesser]))


@lru_cache(maxsize=256)
def _rank_sum_distribution(doubled: tuple[int, ...]) -> Floats:
    """The cumulative distribution of the sum of a random subset of the ranks."""
    subsets = np.zeros(sum(doubled) + 1)
    subsets[0], reach = 1.0, 1
    for rank in doubled:
        subsets[rank : rank + reach] += subsets[:reach]
        reach += rank
    return np.cumsum(subsets) / 2.0 ** len(doubled)


def blocks_needed(tests: int) -> int:
    """The fewest blocks with which one of so many corrected signed-rank tests can succeed."""
    return next(blocks for blocks in count(MIN_BLOCKS) if 2 * tests <= ALPHA * 2**blocks)


def spearman(a: xr.DataArray, b: xr.DataArray, dim: str) -> xr.DataArray:
    """The correlation of two sets of ranks along a dimension; 0 where either is constant."""
    a, b = (side - (side.sizes[dim] + 1) / 2 for side in (a, b))
    scale = ((a**2).sum(dim) * (b**2).sum(dim)) ** 0.5
    return (a * b).sum(dim) / scale.where(scale > 0, 1)


def cliques(differ: Flags) -> list[tuple[int, int]]:
    """The first and last of each longest stretch of neighbours among which no pair differs."""
    found: list[tuple[int, int]] = []
    for first in range(len(differ)):
        last = first
        while last + 1 < len(differ) and not differ[first : last + 1, last + 1].any():
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found
