"""The one-step error on the vector type: where a search spends nearly all its time.

A tile of four targets stays in registers while the sources go by. Each target's sum runs in sample
order whichever tile computes it, so the shape of a tile can suit the CPU without changing a bit.
"""

from functools import cache
from typing import Any

import numpy as np

from fcmlab.kernels.calling import Kernel, compile_kernel
from fcmlab.kernels.compiling import CPU_FEATURES, Integers, Matrix32, Vector, Vector32, inlined
from fcmlab.kernels.lanes import (
    LANES,
    Lanes,
    add_lanes,
    add_products,
    fma,
    fms,
    greatest,
    lane_sum,
    least,
    load,
    low_bits_as_exponent,
    magnitude,
    store,
    zeros,
)
from fcmlab.kernels.samples import BLOCK, Samples

TILE = BLOCK if "+avx512f" in CPU_FEATURES else LANES  # samples; four such vectors fit in registers
FLUSH = 64  # blocks whose errors float32 may add up before float64 takes over
ROUNDER = (
    1.5 * 2**23 + 127
)  # adding it leaves the exponent of the nearest power of 2 in the low bits
P, Q = 8.677839, 25.039106  # 2**f is (f² + P f + Q) / (f² - P f + Q) to 5e-7, for f within ±1/2


@inlined
def logistic(u: Lanes, steep: bool) -> Lanes:
    """1 / (1 + 2**u)"""
    if steep:
        u = greatest(least(u, 60.0), -60.0)
    rounded = u + ROUNDER
    fraction = u - (rounded - ROUNDER)
    even = fma(fraction, fraction, Q)
    above, below = fma(P, fraction, even), fma(-P, fraction, even)
    return below / fma(low_bits_as_exponent(rounded), above, below)


@inlined
def net_input(samples: Samples, weights: Vector32, target: int, block: int) -> Lanes:
    """One target's exponents for a block of samples, skipping the weights that are pinned to 0."""
    inputs, sources, starts = samples.inputs, samples.sources, samples.source_starts
    first, net = block * inputs.shape[1], zeros(BLOCK)
    if starts[target + 1] - starts[target] == len(weights):
        for s in range(len(weights)):
            net = fma(weights[s], load(inputs, (first + s) * BLOCK, BLOCK), net)
    else:
        for k in range(np.uint64(starts[target]), np.uint64(starts[target + 1])):
            net = fma(weights[sources[k]], load(inputs, (first + sources[k]) * BLOCK, BLOCK), net)
    return net


def one_step_kernel(samples: Samples) -> Kernel:
    return Kernel(_compile(samples.absolute, samples.steep), samples, separable=True)


@cache
def _compile(absolute: bool, steep: bool) -> Any:
    def score(
        samples: Samples,
        matrix: Matrix32,
        wanted: Integers,
        limit: float,
        terms: Vector,
        sums: Matrix32,
    ) -> bool:
        return _score(samples, matrix, wanted, limit, terms, sums, absolute, steep)

    score.__qualname__ = f"score_{absolute}_{steep}"  # names its own entry in numba's cache
    return compile_kernel(score, Samples)


@inlined
def _score(
    samples: Samples,
    matrix: Matrix32,
    wanted: Integers,
    limit: float,
    terms: Vector,
    sums: Matrix32,
    absolute: bool,
    steep: bool,
) -> bool:
    inputs, targets, shares = samples.inputs, samples.targets, samples.shares
    blocks, concepts, _ = inputs.shape
    dense = 3 * len(samples.sources) > 2 * concepts * concepts
    tiled = len(wanted) // 4 * 4 if dense else 0
    for t in wanted:
        terms[t] = samples.constants[t]
        limit -= terms[t]
        store(sums, t * LANES, zeros(LANES))

    for block in range(blocks):
        row, so_far = block * concepts, zeros(LANES)
        for k in range(0, tiled, 4):
            tile = wanted[k], wanted[k + 1], wanted[k + 2], wanted[k + 3]
            wa, wb, wc, wd = matrix[tile[0]], matrix[tile[1]], matrix[tile[2]], matrix[tile[3]]
            for n in range(0, BLOCK, TILE):
                a = b = c = d = zeros(TILE)
                for s in range(concepts):
                    x = load(inputs, (row + s) * BLOCK + n, TILE)
                    a, b, c, d = (
                        fma(wa[s], x, a),
                        fma(wb[s], x, b),
                        fma(wc[s], x, c),
                        fma(wd[s], x, d),
                    )
                share = load(shares, block * BLOCK + n, TILE)
                for t, net in ((tile[0], a), (tile[1], b), (tile[2], c), (tile[3], d)):
                    target = load(targets, (row + t) * BLOCK + n, TILE)
                    _add_errors(sums, t, fms(logistic(net, steep), share, target), absolute)
        for k in range(tiled, len(wanted)):
            t = wanted[k]
            output = logistic(net_input(samples, matrix[t], t, block), steep)
            share, target = (
                load(shares, block * BLOCK, BLOCK),
                load(targets, (row + t) * BLOCK, BLOCK),
            )
            _add_errors(sums, t, fms(output, share, target), absolute)

        if block % FLUSH == FLUSH - 1 or block == blocks - 1:
            for t in wanted:
                part = lane_sum(load(sums, t * LANES, LANES)) * samples.scale
                terms[t] += part
                limit -= part
                store(sums, t * LANES, zeros(LANES))
        elif block % 2 and limit < np.inf:
            for t in wanted:
                so_far = so_far + load(sums, t * LANES, LANES)
            if lane_sum(so_far) * samples.scale > limit:
                return False
    return True


@inlined
def _add_errors(sums: Matrix32, target: int, miss: Lanes, absolute: bool) -> None:
    total = load(sums, target * LANES, LANES)
    total = add_lanes(total, magnitude(miss)) if absolute else add_products(total, miss, miss)
    store(sums, target * LANES, total)
