"""Rank statistics on plain arrays. Lower is better, and infinity is a valid, worst value.

Nothing here draws a random number, and sums are of ranks, which are exact. So the tables that
rest on these functions are the same on every CPU.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import erfc, nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from fcmlab.dtypes import Flags, Floats

ALPHA = 0.05
PRECISION = 1e-5  # of a float32 sum over thousands of samples
LEAST_BLOCKS = 6  # with fewer, no two-sided signed-rank test can reach ALPHA
LEAST_SAMPLE = 5  # with fewer, a bootstrap interval says nothing
MOST_EXACT = 100


def tied(a: ArrayLike, b: ArrayLike, resolution: float = 0.0) -> Flags:
    """Whether a float32 search could not tell the values apart."""
    return np.isclose(a, b, PRECISION, resolution) | np.isclose(b, a, PRECISION, resolution)


def contrast(a: Floats, b: Floats | float, resolution: float = 0.0) -> Floats:
    """(a - b) / (|a| + |b|), and 0 for a tie. It orders pairs as their log ratio does."""
    with np.errstate(invalid="ignore"):
        relative = (a - b) / (np.abs(a) + np.abs(b))
        return np.where(
            tied(a, b, resolution), 0.0, np.where(np.isnan(relative), np.sign(a - b), relative)
        )


def ratio(a: Floats, b: Floats, resolution: float = 0.0) -> Floats:
    """a / b, and 1 for a tie."""
    with np.errstate(invalid="ignore", divide="ignore"):
        quotient = np.maximum(a, resolution) / np.maximum(b, resolution)
    return np.where(tied(a, b, resolution), 1.0, quotient)


def ranks(values: Floats, resolution: float = 0.0) -> Floats:
    """Ranks along the last axis. A chain of tied neighbours shares its mean rank."""
    order = np.argsort(values, kind="stable")
    ordered = np.take_along_axis(values, order, -1)
    levels = np.zeros(values.shape)
    steps = np.cumsum(~tied(ordered[..., 1:], ordered[..., :-1], resolution), -1)
    np.put_along_axis(levels, order[..., 1:], steps, -1)
    return np.asarray(stats.rankdata(levels, axis=-1))


def median_interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The median along the last axis, and its 95% percentile bootstrap interval.

    The limits are those that endless resampling would give: a resample's median is at most the
    k-th value when half its draws are, which has a binomial probability.
    """
    ordered, count = np.sort(values), values.shape[-1]
    median = np.asarray(np.median(ordered, -1))
    if count < LEAST_SAMPLE:
        return median, np.full_like(median, nan), np.full_like(median, nan)
    chances = stats.binom.sf((count - 1) // 2, count, np.arange(1, count + 1) / count)
    low = np.argmax(chances >= ALPHA / 2)
    limits = np.where(np.isnan(median)[..., None], nan, ordered[..., [low, -1 - low]])
    return median, limits[..., 0], limits[..., 1]


@dataclass(frozen=True)
class Friedman:
    statistic: float
    p: float
    effect: float
    """Kendall's W: 0 if the blocks order the columns at random, 1 if they all agree."""


def friedman(ranked: Floats) -> Friedman:
    """Friedman's test, corrected for ties, on ranks over (block, treatment)."""
    blocks, treatments = ranked.shape
    centred = ranked - (treatments + 1) / 2
    effect = float(np.sum(centred.sum(0) ** 2) / (blocks * np.sum(centred**2)))
    statistic = blocks * (treatments - 1) * effect
    return Friedman(statistic, float(stats.chi2.sf(statistic, treatments - 1)), effect)


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """Wilcoxon's two-sided p and the rank-biserial correlation, for each row of differences.

    Zeros are ranked and then left out, after Pratt, so that ties weaken the evidence.
    """
    blocks = differences.shape[-1]
    signed = np.sign(differences) * stats.rankdata(np.abs(differences), axis=-1)
    effect = signed.sum(-1) / (blocks * (blocks + 1) / 2)
    return np.array([_sign_flip_p(row[row != 0]) for row in signed]), effect


def _sign_flip_p(signed: Floats) -> float:
    if len(signed) > MOST_EXACT:
        return erfc(abs(signed.sum()) / sqrt(2 * np.sum(signed**2)))
    doubled = np.sort(2 * np.abs(signed)).astype(int)
    lesser = (doubled.sum() - int(abs(2 * signed.sum()))) // 2
    return min(1.0, 2 * float(_rank_sum_distribution(tuple(doubled.tolist()))[lesser]))


@lru_cache(maxsize=256)
def _rank_sum_distribution(doubled: tuple[int, ...]) -> Floats:
    """The cumulative distribution of the sum of a random subset of the ranks."""
    chances = np.zeros(sum(doubled) + 1)
    chances[0], reach = 1.0, 1
    for rank in doubled:
        chances[rank : rank + reach] += chances[:reach]
        reach += rank
    return np.cumsum(chances) / 2.0 ** len(doubled)


def holm(p: Floats) -> Floats:
    """Holm's correction along the last axis. A NaN is no test, and stays NaN."""
    order = np.argsort(p, kind="stable")
    remaining = np.sum(~np.isnan(p), -1, keepdims=True) - np.arange(p.shape[-1])
    adjusted = np.empty_like(p)
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, -1) * remaining, -1)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 1), -1)
    return adjusted


def least_blocks(tests: int) -> int:
    """The fewest blocks with which one of so many corrected signed-rank tests can succeed."""
    return next(blocks for blocks in range(LEAST_BLOCKS, 99) if 2 * tests <= ALPHA * 2**blocks)


def spearman(a: Floats, b: Floats) -> Floats:
    """The correlation of two sets of ranks along the last axis; 0 where either is constant."""
    a, b = (side - (side.shape[-1] + 1) / 2 for side in (a, b))
    scale = np.sqrt(np.sum(a**2, -1) * np.sum(b**2, -1))
    return np.asarray(np.sum(a * b, -1) / np.where(scale > 0, scale, 1))


def cliques(differ: NDArray[Any]) -> list[tuple[int, int]]:
    """The first and last of each longest run of neighbours among which no pair differs."""
    found: list[tuple[int, int]] = []
    for first in range(len(differ)):
        last = first
        while last + 1 < len(differ) and not differ[first : last + 1, last + 1].any():
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found
