"""Fuzzy c-means clustering (Bezdek, 1981), which turns the points of a series into concepts.

The fuzzifier m sets how much clusters overlap, and is 2 as in the papers. Among noisy points in
many dimensions, that draws all the centres to one place. m - 1 is then halved until the centres
stay apart, and `halvings` counts how often: m = 1 + 2**-halvings.
"""

from dataclasses import dataclass
from functools import partial
from math import frexp, ldexp

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.encoding.options import Membership
from fcmlab.errors import InputError, check_choice
from fcmlab.kernels.arithmetic.algebra import as_float64, elementwise_exp, first_equal_rows
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, compiled
from fcmlab.kernels.jit.lanes import load, sqrt, store
from fcmlab.kernels.jit.threads import parallel_map, threads_for

ITERATIONS = 300  # of c-means, at most
TOLERANCE = 1e-6  # on a centre's move; distances here are fractions of the points' extent
COINCIDENT = 1e-4  # centres nearer to each other than this count as one
RESTARTS = 4  # how often coincident centres are moved apart, for each fuzzifier
# A clustering has collapsed if two centres are nearer than this fraction of the median distance
# from a point to its nearest centre.
COLLAPSED = 0.1
MAX_HALVINGS = 5
TINY = 1e-280  # added to a squared distance, so that a point on a centre belongs to it alone
BLOCK = 64  # points that go through a loop side by side
BLOCKS_PER_THREAD = 1024
CACHED_VALUES = 50_000  # memberships computed at a time, so that they stay in the CPU's cache


@dataclass(frozen=True, eq=False)
class Clusters:
    """The centres of fuzzy clusters, and how a point's memberships follow from them."""

    centres: Matrix
    """The centre of each cluster, as (concept, coordinate)."""
    membership: Membership = "fcm"
    halvings: int = 0
    """How often the fuzzifier was brought halfway from 2 to 1."""

    @property
    def fuzzifier(self) -> float:
        """The exponent m of fuzzy c-means: 2, or nearer to 1 after `halvings`."""
        return 1 + 0.5**self.halvings

    def memberships(self, points: ArrayLike) -> Matrix:
        """The membership of each of `points` in each cluster, as (point, concept).

        For the distance d from a point to a centre, `fcm` is d⁻² / Σ d⁻² at fuzzifier 2, and each
        halving doubles the power. `gaussian` is exp(-d² / r²), where r is the distance from the
        centre to the nearest other centre.
        """
        points = as_float64(points)
        if points.shape[1:] != self.centres.shape[1:]:
            wanted = f"(point, {self.centres.shape[1]})"
            raise InputError(f"the points must have the shape {wanted}; got {points.shape}")
        unit = _extent(self.centres)
        centres = as_float64(self.centres) / unit
        radii = _squared_gaps(centres).min(axis=1, keepdims=True)
        memberships = np.empty((len(points), len(centres)))
        step = CACHED_VALUES // len(centres) + 1
        for first in range(0, len(points), step):
            distances = _squared_distances(centres, points[first : first + step] / unit, TINY)
            if self.membership == "gaussian":
                memberships[first : first + step] = elementwise_exp(-distances / radii).T
            else:
                memberships[first : first + step] = _fcm_memberships(distances, self.halvings).T
        return memberships


def cluster(points: Matrix, count: int, seed: int = 0, membership: Membership = "fcm") -> Clusters:
    """Find `count` distinct clusters among (point, coordinate) `points`, by fuzzy c-means.

    The centres start on points that `seed` picks, and are returned sorted by their coordinates.
    `membership` is stored for `Clusters.memberships`, and does not affect the centres.
    """
    check_choice("membership", membership, Membership)
    first = first_equal_rows(points)
    distinct = np.flatnonzero(first == np.arange(len(points)))
    if len(distinct) < count:
        raise InputError(
            f"the training part has only {len(distinct)} distinct points, too few for {count} "
            "concepts; use a smaller map, a higher dimensionality or a longer series"
        )
    unit = _extent(points)
    scaled = points[distinct] / unit
    repeats = np.bincount(first)[distinct]
    blocks = _to_blocks(np.column_stack([scaled, repeats]))
    start = scaled[Random.seeded("concepts", seed).permutation(len(distinct))[:count]]

    for halvings in range(MAX_HALVINGS + 1):
        centres = _run_c_means(blocks, start, halvings)
        for _ in range(RESTARTS):
            if not _move_coincident_centres(centres, scaled):
                break
            centres = _run_c_means(blocks, centres, halvings)
        if not _has_collapsed(centres, scaled):
            return Clusters(centres[np.lexsort(centres.T[::-1])] * unit, membership, halvings)
    raise InputError(
        f"c-means draws the centres of the {count} concepts together, so the points hold no such "
        "clusters; use a smaller map or a lower dimensionality"
    )


def _extent(points: Matrix) -> float:
    """The least power of 2 above the widest range of a coordinate: a scale that divides exactly."""
    ranges = np.ptp(np.asfortranarray(points), axis=0)  # far quicker along contiguous columns
    _, exponent = frexp(float(ranges.max()))
    return ldexp(1.0, exponent)


def _to_blocks(rows: Matrix) -> Matrix:
    """Lay out `rows` for SIMD code: each `BLOCK` of rows is transposed, and the results stacked.

    The last block is padded with zeros.
    """
    padded = np.vstack([rows, np.zeros((-len(rows) % BLOCK, rows.shape[1]))])
    return as_float64(
        padded.reshape(-1, BLOCK, rows.shape[1]).transpose(0, 2, 1).reshape(-1, BLOCK)
    )


def _run_c_means(blocks: Matrix, centres: Matrix, halvings: int) -> Matrix:
    """Iterate fuzzy c-means from `centres` until they settle, and return the new centres.

    It stops after `ITERATIONS` at most. `blocks` comes from `_to_blocks`, and holds each distinct
    point's coordinates and then how often the point occurs.
    """
    rows = BLOCKS_PER_THREAD * (centres.shape[1] + 1)
    parts = [blocks[first : first + rows] for first in range(0, len(blocks), rows)]
    threads = threads_for(10 * blocks.size * len(centres)) if len(parts) > 1 else 1
    for _ in range(ITERATIONS):
        before = centres
        sums = parallel_map(
            partial(_weighted_sums, centres=before, halvings=halvings), parts, threads
        )
        total = sum(sums[1:], sums[0])
        centres = total[:, :-1] / total[:, -1:]
        if np.abs(centres - before).max() < TOLERANCE:
            break
    return centres


def _move_coincident_centres(centres: Matrix, points: Matrix) -> bool:
    """Move each centre that coincides with an earlier one to the point farthest from the others.

    `centres` is changed in place. Returns whether any was moved.
    """
    gaps = _squared_gaps(centres)
    duplicates = np.flatnonzero(np.tril(gaps < COINCIDENT * COINCIDENT).any(axis=1))
    if len(duplicates):
        nearest = np.full(len(points), np.inf)
        for centre in np.delete(centres, duplicates, axis=0):
            nearest = np.minimum(nearest, _squared_distances(centre[None], points)[0])
        for duplicate in duplicates:
            centres[duplicate] = points[np.argmax(nearest)]
            nearest = np.minimum(nearest, _squared_distances(centres[[duplicate]], points)[0])
    return bool(len(duplicates))


def _has_collapsed(centres: Matrix, points: Matrix) -> bool:
    """Whether two centres lie much nearer to each other than a typical point does to its centre."""
    sample = points[:: len(points) // 2000 + 1]
    typical = np.median(_squared_distances(centres, sample, TINY).min(axis=0))
    return not _squared_gaps(centres).min() > COLLAPSED * COLLAPSED * typical


def _squared_distances(centres: Matrix, points: Matrix, added: float = 0.0) -> Matrix:
    """The squared distance from each centre to each point, plus `added`, as (centre, point).

    The values are capped, so that they stay finite.
    """
    distances = np.full((len(centres), len(points)), added)
    with np.errstate(over="ignore"):
        for of_centres, of_points in zip(centres.T, points.T, strict=True):
            offsets = of_points - of_centres[:, None]
            distances += offsets * offsets
    np.minimum(distances, 1 / TINY, out=distances)
    return distances


def _squared_gaps(centres: Matrix) -> Matrix:
    """The squared distance between each two centres, with infinity on the diagonal."""
    gaps = _squared_distances(centres, centres)
    np.fill_diagonal(gaps, np.inf)
    return gaps


@compiled
def _weighted_sums(blocks: ConstMatrix, centres: ConstMatrix, halvings: int) -> Matrix:
    """The sums of one c-means iteration over the points x in `blocks`, with memberships u.

    Row i holds centre i's Σ uᵐ x for each coordinate, and last Σ uᵐ. Their ratio is the new centre.
    """
    count, dimensions = centres.shape
    closeness = np.empty((count, BLOCK))  # proportional to the memberships of a block's points
    sums = np.zeros((count, dimensions + 1, BLOCK))
    zero = load(sums, 0, BLOCK)
    for first in range(0, len(blocks), dimensions + 1):
        total = zero
        for i in range(count):
            squared_distance = zero + TINY
            for d in range(dimensions):
                offset = load(blocks, (first + d) * BLOCK, BLOCK) - centres[i, d]
                squared_distance = squared_distance + offset * offset
            inverse = 1.0 / squared_distance
            store(closeness, i * BLOCK, inverse)
            total = total + inverse
        scale = 1.0 / total

        for _ in range(halvings):  # each squares the memberships, and normalizes them again
            total = zero
            for i in range(count):
                u = load(closeness, i * BLOCK, BLOCK) * scale
                store(closeness, i * BLOCK, u * u)
                total = total + u * u
            scale = 1.0 / total

        repeats = load(blocks, (first + dimensions) * BLOCK, BLOCK)
        for i in range(count):
            u = root = load(closeness, i * BLOCK, BLOCK) * scale
            for _ in range(halvings):  # makes `root` u to the power m - 1
                root = sqrt(root)
            weight = root * u * repeats
            at = i * (dimensions + 1) * BLOCK
            for d in range(dimensions):
                weighted = weight * load(blocks, (first + d) * BLOCK, BLOCK)
                store(sums, at, load(sums, at, BLOCK) + weighted)
                at += BLOCK
            store(sums, at, load(sums, at, BLOCK) + weight)

    totals = np.zeros((count, dimensions + 1))
    for i in range(count):
        for d in range(dimensions + 1):
            for n in range(BLOCK):
                totals[i, d] += sums[i, d, n]
    return totals


def _fcm_memberships(distances: Matrix, halvings: int) -> Matrix:
    """The c-means memberships for squared `distances`. Both are (centre, point)."""
    memberships = _normalize_columns(1 / distances)
    for _ in range(halvings):
        memberships = _normalize_columns(memberships * memberships)
    return memberships


def _normalize_columns(closeness: Matrix) -> Matrix:
    """Divide each column by its sum in place, alike on every CPU, and return the array."""
    closeness /= sum(closeness[1:], closeness[0])
    return closeness
