"""Concepts as fuzzy clusters of points: fuzzy c-means with fuzzifier 2 (Bezdek, 1981)."""

from dataclasses import dataclass
from functools import partial
from math import frexp, ldexp

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.encoding.options import Membership
from fcmlab.errors import InputError, check_choice
from fcmlab.kernels.arithmetic.algebra import first_equal_rows, table
from fcmlab.kernels.arithmetic.elementary import exp
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Table, compiled, jitable
from fcmlab.kernels.jit.threads import spread, threads_for

ITERATIONS = 300
TOLERANCE = 1e-6  # on a centre's move; distances here are shares of the points' extent
TOGETHER = 1e-4  # centres nearer than this coincide
SEPARATIONS = 5
TINY = 1e-280  # added to a squared distance, so that a point on a centre belongs to it alone
BLOCK = 64  # points that go through a loop side by side
PART = 1024  # blocks that one thread sums


@dataclass(frozen=True, eq=False)
class Clusters:
    centres: Matrix
    """(concept, coordinate)"""
    membership: Membership = "fcm"

    def memberships(self, points: ArrayLike) -> Matrix:
        """(point, concept). `fcm` is d⁻² / Σ d⁻². `gaussian` is exp(-d² / r²), where r is the
        distance from the concept's centre to the nearest other."""
        unit = _extent(self.centres)
        centres = table(self.centres) / unit
        radii = _squared_gaps(centres).min(axis=1, keepdims=True)
        return _memberships(table(points) / unit, centres, radii, self.membership == "gaussian")


def cluster(points: Matrix, count: int, seed: int = 0, membership: Membership = "fcm") -> Clusters:
    """`count` distinct centres, sorted by their coordinates."""
    check_choice("membership", membership, Membership)
    first = first_equal_rows(points)
    distinct = np.flatnonzero(first == np.arange(len(points)))
    if len(distinct) < count:
        raise InputError(
            f"the training part has only {len(distinct)} distinct points, too few for {count} "
            "concepts; use a smaller map, a higher dimensionality or a longer series"
        )
    unit = _extent(points)
    scaled, counts = points[distinct] / unit, np.bincount(first)[distinct]
    blocks = _blocked(np.column_stack([scaled, counts]))

    centres = scaled[Random.seeded("concepts", seed).permutation(len(distinct))[:count]]
    for _ in range(SEPARATIONS):
        centres = _converge(blocks, centres)
        if not _separate(centres, scaled):
            break
    return Clusters(centres[np.lexsort(centres.T[::-1])] * unit, membership)


def _extent(points: Matrix) -> float:
    """A power of 2, so that dividing by it rounds nothing."""
    return ldexp(1.0, frexp(float(np.ptp(points, axis=0).max()))[1])


def _blocked(rows: Matrix) -> Matrix:
    """Each block of rows transposed, one below the other. Padding rows are 0."""
    padded = np.pad(rows, ((0, -len(rows) % BLOCK), (0, 0)))
    return table(padded.reshape(-1, BLOCK, rows.shape[1]).transpose(0, 2, 1).reshape(-1, BLOCK))


def _converge(blocks: Matrix, centres: Matrix) -> Matrix:
    rows = PART * (centres.shape[1] + 1)
    parts = [blocks[first : first + rows] for first in range(0, len(blocks), rows)]
    threads = threads_for(10 * blocks.size * len(centres)) if len(parts) > 1 else 1
    for _ in range(ITERATIONS):
        before = centres
        pulls = spread(partial(_pull, centres=before), parts, threads)
        total = sum(pulls[1:], pulls[0])
        centres = total[:, :-1] / total[:, -1:]
        if np.abs(centres - before).max() < TOLERANCE:
            break
    return centres


def _separate(centres: Matrix, points: Matrix) -> bool:
    """Move each centre that coincides with an earlier one to the point farthest from all."""
    gaps = _squared_gaps(centres)
    doubles = np.flatnonzero(np.tril(gaps < TOGETHER * TOGETHER).any(axis=1))
    if len(doubles):
        nearest = np.full(len(points), np.inf)
        for centre in np.delete(centres, doubles, axis=0):
            nearest = np.minimum(nearest, _squared_distances(points, centre))
        for double in doubles:
            centres[double] = points[np.argmax(nearest)]
            nearest = np.minimum(nearest, _squared_distances(points, centres[double]))
    return bool(len(doubles))


def _squared_distances(points: Matrix, centre: Matrix) -> Matrix:
    misses = (points - centre).T
    return sum((miss * miss for miss in misses), np.zeros(len(points)))


def _squared_gaps(centres: Matrix) -> Matrix:
    """Between each two centres; infinite from one to itself."""
    gaps = np.array([_squared_distances(centres, centre) for centre in centres])
    np.fill_diagonal(gaps, np.inf)
    return gaps


@compiled
def _pull(blocks: Table, centres: Table) -> Matrix:
    """For each centre, Σ u² x beside Σ u²: their ratio is its next place."""
    count, dimensions = centres.shape
    closeness, total = np.empty((count, BLOCK)), np.empty(BLOCK)
    sums = np.zeros((count, dimensions + 1, BLOCK))
    for first in range(0, len(blocks), dimensions + 1):
        _fill(total, 0.0)
        for i in range(count):
            _fill(closeness[i], TINY)
            for d in range(dimensions):
                place = centres[i, d]
                for n in range(BLOCK):
                    closeness[i, n] += (blocks[first + d, n] - place) ** 2
            for n in range(BLOCK):
                closeness[i, n] = 1 / closeness[i, n]
                total[n] += closeness[i, n]
        for n in range(BLOCK):
            total[n] = 1 / total[n]
        for i in range(count):
            for n in range(BLOCK):
                closeness[i, n] = (closeness[i, n] * total[n]) ** 2 * blocks[first + dimensions, n]
                sums[i, dimensions, n] += closeness[i, n]
            for d in range(dimensions):
                for n in range(BLOCK):
                    sums[i, d, n] += closeness[i, n] * blocks[first + d, n]
    pulls = np.zeros((count, dimensions + 1))
    for i in range(count):
        for d in range(dimensions + 1):
            for n in range(BLOCK):
                pulls[i, d] += sums[i, d, n]
    return pulls


@jitable
def _fill(values: Matrix, value: float) -> None:
    for n in range(len(values)):
        values[n] = value


@compiled
def _memberships(points: Table, centres: Table, radii: Table, gaussian: bool) -> Matrix:
    memberships = np.empty((len(points), len(centres)))
    for n in range(len(points)):
        total = 0.0
        for i in range(len(centres)):
            distance = TINY
            for d in range(centres.shape[1]):
                distance += (points[n, d] - centres[i, d]) ** 2
            distance = min(distance, 1 / TINY)
            memberships[n, i] = exp(-distance / radii[i, 0]) if gaussian else 1 / distance
            total += memberships[n, i]
        for i in range(0 if gaussian else len(centres)):
            memberships[n, i] /= total
    return memberships
