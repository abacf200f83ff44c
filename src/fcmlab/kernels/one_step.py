"""The one-step error in SIMD code, where a search spends nearly all its time.

The net inputs of a few targets (a tile) stay in registers during the loop over the features. Each
target's sum runs in sample order whether or not it is part of a tile, so the tile's size can suit
the CPU without changing a bit. `samples.py` describes the layout of the data.
"""

from functools import cache
from typing import Any

import numpy as np

from fcmlab.kernels.jit.calling import Gradient, Kernel, compile_kernel
from fcmlab.kernels.jit.compiling import Integers, Matrix32, Vector, Vector32, inlined
from fcmlab.kernels.jit.lanes import (
    LANES,
    TILE,
    WIDTH,
    Lanes,
    absolute,
    add_lanes,
    add_products,
    aligned_view,
    fma,
    fms,
    lane_sum,
    load,
    low_bits_as_exponent,
    maximum,
    minimum,
    reciprocal,
    store,
    zeros,
)
from fcmlab.kernels.samples import BLOCK, SAFE_EXPONENT, Samples

FLUSH = 64  # blocks whose losses are summed in float32, before the sum is added in float64
ROUNDER = 1.5 * 2**23 + 127  # adding it leaves the nearest integer, as an exponent, in the low bits
P, Q = 8.677839, 25.039106  # 2**f is (f² + P f + Q) / (f² - P f + Q) to 5e-7, for f within ±1/2


@inlined
def logistic(u: Lanes, steep: bool) -> Lanes:
    """1 / (1 + 2**u) in each lane. With `steep`, u is first clipped so that nothing overflows."""
    if steep:
        u = maximum(minimum(u, SAFE_EXPONENT), -SAFE_EXPONENT)
    rounded = u + ROUNDER
    fraction = u - (rounded - ROUNDER)
    even = fma(fraction, fraction, Q)
    above, below = fma(P, fraction, even), fma(-P, fraction, even)
    return below * reciprocal(fma(low_bits_as_exponent(rounded), above, below))


@inlined
def net_input(samples: Samples, weights: Vector32, target: int, block: int) -> Lanes:
    """The exponents u = inputs · `weights` of one target, for a block of samples.

    `weights` is that target's row of the matrix. Weights that the bounds fix at 0 are skipped.
    """
    inputs, sources, starts = samples.inputs, samples.sources, samples.source_starts
    first = block * inputs.shape[1]
    net = zeros(BLOCK)
    if starts[target + 1] - starts[target] == len(weights):
        for s in range(len(weights)):
            net = fma(weights[s], load(inputs, (first + s) * BLOCK, BLOCK), net)
    else:
        for k in range(np.uint64(starts[target]), np.uint64(starts[target + 1])):
            net = fma(weights[sources[k]], load(inputs, (first + sources[k]) * BLOCK, BLOCK), net)
    return net


@inlined
def residuals_of(samples: Samples, output: Lanes, target: int, block: int, lane: int = 0) -> Lanes:
    """`output` minus the recorded values of `target`, for a block's samples from `lane` on.

    Both are on the scale of `logistic`, from 0 to 1. A sample that stands for several merged ones
    has its residual scaled by its multiplier.
    """
    at = (block * samples.targets.shape[1] + target) * BLOCK + lane
    multipliers = load(samples.multipliers, block * BLOCK + lane, output)
    return fms(output, multipliers, load(samples.targets, at, output))


def one_step_kernel(samples: Samples, gradient: Gradient) -> Kernel:
    """The `Kernel` of the one-step error on `samples`, which has one term for each target."""
    scratch = LANES * (samples.targets.shape[1] + 1)
    code = _compile(samples.absolute, samples.steep)
    return Kernel(code, samples, separable=True, scratch=scratch, gradient=gradient)


@cache
def _compile(absolute_loss: bool, steep: bool) -> Any:
    """The machine code of `_score` with these two arguments fixed, so its loops test neither."""

    def score(
        samples: Samples,
        matrix: Matrix32,
        wanted: Integers,
        limit: float,
        terms: Vector,
        scratch: Vector32,
    ) -> bool:
        """`_score` with the signature of a `Kernel`."""
        sums = aligned_view(scratch)
        return _score(samples, matrix, wanted, limit, terms, sums, absolute_loss, steep)

    score.__qualname__ = f"score_{absolute_loss}_{steep}"  # names its own entry in numba's cache
    return compile_kernel(score, Samples)


@inlined
def _score(
    samples: Samples,
    matrix: Matrix32,
    wanted: Integers,
    limit: float,
    terms: Vector,
    sums: Vector32,
    absolute_loss: bool,
    steep: bool,
) -> bool:
    """Write the `wanted` targets' terms of the error. `Kernel` describes arguments and result.

    `sums` is aligned scratch space, for `LANES` partial sums of each target.
    """
    blocks, n_features, _ = samples.inputs.shape
    tiled = 3 * len(samples.sources) > 2 * matrix.size  # a tile cannot skip the zero weights
    stride = 4 if n_features <= 16 else 2 if n_features <= 32 else 1  # blocks that fit the cache
    for t in wanted:
        terms[t] = samples.constants[t]
        limit -= terms[t]
        store(sums, t * LANES, zeros(LANES))

    for first in range(0, blocks, stride):
        end = min(first + stride, blocks)
        k = 0
        while tiled and TILE == 4 and k + 3 <= len(wanted):
            _add_tile_losses(samples, matrix, wanted[k:], 4, first, end, sums, absolute_loss, steep)
            k += 4
        while tiled and k + 2 <= len(wanted):
            _add_tile_losses(samples, matrix, wanted[k:], 2, first, end, sums, absolute_loss, steep)
            k += 2
        for t in wanted[k:]:
            for block in range(first, end):
                net = net_input(samples, matrix[t], t, block)
                _add_losses(samples, net, t, block, 0, sums, absolute_loss, steep)

        if end % FLUSH == 0 or end == blocks:
            for t in wanted:
                part = lane_sum(load(sums, t * LANES, LANES)) * samples.scale
                terms[t] += part
                limit -= part
                store(sums, t * LANES, zeros(LANES))
        elif limit < np.inf:
            so_far = zeros(LANES)
            for t in wanted:
                so_far = so_far + load(sums, t * LANES, LANES)
            if lane_sum(so_far) * samples.scale > limit:
                return False
    return True


@inlined
def _add_tile_losses(
    samples: Samples,
    matrix: Matrix32,
    targets: Integers,
    size: int,
    first: int,
    end: int,
    sums: Vector32,
    absolute_loss: bool,
    steep: bool,
) -> None:
    """Add to `sums` the losses of the first `size` `targets`, on the blocks in `range(first, end)`.

    Each input is loaded once for all of them. `size` is the constant 2 or 4, so the compiler drops
    what a tile of 2 does not use. A tile of 4 may be one target short.
    """
    tile = targets[:size]
    ta, tb, tc, td = tile[0], tile[1], tile[size // 2], tile[-1]
    wa, wb, wc, wd = matrix[ta], matrix[tb], matrix[tc], matrix[td]
    n_features = matrix.shape[1]
    for block in range(first, end):
        for lane in range(0, BLOCK, WIDTH):
            a = b = c = d = zeros(WIDTH)
            for s in range(n_features):
                x = load(samples.inputs, (block * n_features + s) * BLOCK + lane, WIDTH)
                a, b, c = fma(wa[s], x, a), fma(wb[s], x, b), fma(wc[s], x, c)
                d = fma(wd[s], x, d)
            _add_losses(samples, a, ta, block, lane, sums, absolute_loss, steep)
            _add_losses(samples, b, tb, block, lane, sums, absolute_loss, steep)
            if size == 4:
                _add_losses(samples, c, tc, block, lane, sums, absolute_loss, steep)
            if size == 4 and td != tc:
                _add_losses(samples, d, td, block, lane, sums, absolute_loss, steep)


@inlined
def _add_losses(
    samples: Samples,
    net: Lanes,
    target: int,
    block: int,
    lane: int,
    sums: Vector32,
    absolute_loss: bool,
    steep: bool,
) -> None:
    """Add to a target's `LANES` partial sums the losses of a block's samples from `lane` on.

    `net` holds the exponents of those samples, as from `net_input`.
    """
    residual = residuals_of(samples, logistic(net, steep), target, block, lane)
    total = load(sums, target * LANES, LANES)
    if absolute_loss:
        total = add_lanes(total, absolute(residual))
    else:
        total = add_products(total, residual, residual)
    store(sums, target * LANES, total)
