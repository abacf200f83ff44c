"""Ways to turn participants' votes on each edge into one weight.

Each function takes `weights`, what was voted for, and `counts`, how much each vote counts. Both are
over (participant, edge), and the result has one weight for each edge.
"""

import numpy as np

from fcmlab.dtypes import Floats

# FCMpy's usual terms, from very low to very high, are triangles with these peaks and half-width.
PEAKS = np.linspace(0, 1, 5)
HALF_WIDTH = 0.25
UNIVERSE = np.linspace(-1, 1, 201).round(2)
BLOCK_EDGES = 4096


def mean(weights: Floats, counts: Floats) -> Floats:
    """Each edge's mean of `weights`, weighted by `counts`; 0 for an edge without votes."""
    total, votes = (weights * counts).sum(axis=0), counts.sum(axis=0)
    # Opinions that cancel leave no edge, whatever the rounding of their sum.
    is_nonzero = np.abs(total) > 1e-12 * (np.abs(weights) * counts).sum(axis=0)
    return np.asarray(np.divide(total, votes, out=np.zeros_like(total), where=is_nonzero))


def median(weights: Floats, counts: Floats) -> Floats:
    """Each edge's median of `weights`, weighted by `counts`; 0 for an edge without votes.

    Where the votes split evenly, it lies midway between the two middle weights.
    """
    order = np.argsort(weights, axis=0)
    ranked = np.take_along_axis(weights, order, axis=0)
    below = np.take_along_axis(counts, order, axis=0).cumsum(axis=0)
    edges = np.arange(weights.shape[1])
    middles = [
        ranked[(below > fraction * below[-1]).argmax(axis=0), edges]
        for fraction in (0.5 - 1e-12, 0.5 + 1e-12)
    ]
    return np.where(below[-1] > 0, np.mean(middles, axis=0), 0)


def fuzzy(weights: Floats, counts: Floats) -> Floats:
    """Each edge's weight by Mamdani inference on linguistic terms, from very low to very high.

    A weight is a vote for the term of its sign with the nearest peak; a weight of 0 counts only in
    the total. Each term's triangle is cut off at the fraction of the votes that it got. The result
    is the centroid of the triangles' maximum, or 0 if no term got a vote.
    """
    terms = [(sign, peak) for sign in (-1, 1) for peak in PEAKS]
    triangles = np.array([_triangle(sign, peak) for sign, peak in terms])
    nearest = PEAKS[np.abs(np.abs(weights)[..., None] - PEAKS).argmin(axis=-1)]
    votes_for_term = [(sign * weights > 0) & (nearest == peak) for sign, peak in terms]
    votes = np.array([np.sum(counts, axis=0, where=chosen) for chosen in votes_for_term])
    fractions = np.divide(votes, counts.sum(axis=0), out=np.zeros_like(votes), where=votes > 0)
    distinct, of_edge = np.unique(fractions.T, axis=0, return_inverse=True)
    centroids = [
        _centroid(np.minimum(block[..., None], triangles).max(axis=1))
        for block in np.array_split(distinct, 1 + len(distinct) // BLOCK_EDGES)
    ]
    return np.asarray(np.concatenate(centroids)[of_edge])


def _triangle(sign: int, peak: float) -> Floats:
    """A linguistic term's membership at each point of `UNIVERSE`.

    It is a triangle that peaks at `sign * peak`, and is 0 wherever the sign is the opposite.
    """
    heights = np.maximum(0, 1 - np.abs(sign * UNIVERSE - peak) / HALF_WIDTH)
    return np.where(sign * UNIVERSE >= 0, heights, 0)


def _centroid(memberships: Floats) -> Floats:
    """For each row of memberships over `UNIVERSE`, the centroid of the area under them.

    It is exactly 0 for a row that is all 0, or symmetric about 0.
    """
    x0, x1 = UNIVERSE[:-1], UNIVERSE[1:]
    y0, y1 = memberships[:, :-1], memberships[:, 1:]
    area = (y0 + y1).sum(axis=1) / 2
    moment = (y0 @ (2 * x0 + x1) + y1 @ (x0 + 2 * x1)) / 6
    is_nonzero = np.abs(moment) > 1e-12 * area
    return np.asarray(np.divide(moment, area, out=np.zeros_like(area), where=is_nonzero))
