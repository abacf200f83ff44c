"""The free-run error in SIMD code, and its gradient by backpropagation through time.

In a free run the map is fed its own predictions. One starts from every sample, and each SIMD lane
holds one of a block of `BLOCK` runs. As in `samples.py`, every rule and transfer is reduced to the
output 1 / (1 + 2**(inputs · weights)).

The buffer `history` has a row of `BLOCK` values for each concept at each time, the newest first.
Each step writes its predictions in front of its inputs, so the features of every step are
consecutive rows.
"""

import math
from functools import cache
from typing import Any, Self

import numpy as np

from fcmlab.kernels.arithmetic.arrays import aligned_zeros
from fcmlab.kernels.arithmetic.elementary import LN2
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.calling import Kernel, compile_kernel
from fcmlab.kernels.jit.compiling import (
    ConstMatrix,
    Integers,
    Matrix,
    Matrix32,
    Vector,
    Vector32,
    compiled,
    inlined,
    without_refcounts,
)
from fcmlab.kernels.jit.lanes import (
    LANES,
    TILE,
    Lanes,
    absolute,
    add_lanes,
    add_products,
    aligned_view,
    fma,
    lane_sum,
    load,
    maximum,
    minimum,
    store,
    zeros,
)
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.one_step import logistic
from fcmlab.kernels.samples import BLOCK, NEGLIGIBLE, Blocks, pack_blocks

MAX_ADJOINT = 1e15  # derivatives are clipped here, as those of a long chaotic run would overflow


class FreeRuns(Struct):
    """Transitions packed so that a block of free runs advances side by side."""

    inputs: Blocks  # (block, lagged concept, run in the block), without the bias
    targets: Matrix32  # (concept, sample): step k of run n is compared with sample n + k
    lengths: Vector32  # the steps of each run; 0 in the padding
    longest: Integers  # the steps of the longest run in each block
    constant: float  # the input that the last weight multiplies; 0 without a bias
    gain: float  # an output y becomes the input gain y + offset
    offset: float
    scale: float  # from a sum over predictions to the mean error
    absolute: bool  # whether the loss is absolute, or else squared

    @classmethod
    def pack(
        cls,
        features: ConstMatrix,
        states: ConstMatrix,
        lengths: Integers,
        bias: bool,
        inference: Inference,
        loss: Loss,
    ) -> Self:
        """Pack (sample, feature) `features` and the (sample, concept) `states` that followed them.

        The run from sample n takes `lengths[n]` steps, and is compared with `states` from row n on.
        With `bias`, the last feature is the constant 1.
        """
        count, n_concepts = states.shape
        n_lagged = features.shape[1] - 1 if bias else features.shape[1]
        blocks = math.ceil(count / BLOCK)
        span = 1 - inference.floor
        to_exponent = -span * inference.steepness / LN2
        lowest, highest = inference.signals(np.array([inference.floor, 1.0])) * to_exponent

        origin, unit = inference.signals(np.array([0.0, 1.0])) * to_exponent
        inputs = pack_blocks(features[:, :n_lagged], np.arange(count), unit - origin, origin)
        targets = aligned_zeros(n_concepts, blocks * BLOCK + int(lengths.max()))
        targets[:, :count] = (states.T - inference.floor) / span
        targets[np.abs(targets) < NEGLIGIBLE] = 0
        padded = np.pad(lengths, (0, blocks * BLOCK - count))
        return cls.of(
            inputs=inputs,
            targets=targets,
            lengths=padded.astype(np.float32),
            longest=padded.reshape(blocks, BLOCK).max(axis=1),
            constant=to_exponent if bias else 0.0,
            gain=highest - lowest,
            offset=lowest,
            scale=(span if loss == "absolute" else span * span) / (lengths.sum() * n_concepts),
            absolute=loss == "absolute",
        )


def free_run_kernel(runs: FreeRuns) -> Kernel:
    """The `Kernel` of the free-run error on `runs`. That error is a single term."""
    return Kernel(
        _compile(), runs, separable=False, scratch=_history_size(runs), gradient=_gradient
    )


def _history_size(runs: FreeRuns) -> int:
    """How many floats `history` needs, for the longest run, its start and four rows of padding."""
    rows = int(runs.longest.max()) * len(runs.targets) + runs.inputs.shape[1] + 4
    return int(rows * BLOCK)


@cache
def _compile() -> Any:
    """The machine code of `_score`."""
    return compile_kernel(_score, FreeRuns)


def _score(
    runs: FreeRuns,
    matrix: Matrix32,
    wanted: Integers,
    limit: float,
    terms: Vector,
    scratch: Vector32,
) -> bool:
    """Write the free-run error to `terms[0]`. `Kernel` describes the arguments and the result."""
    history = aligned_view(scratch)
    error = 0.0
    for block in range(len(runs.inputs)):
        error += _run_block(runs, matrix, block, history) * runs.scale
        if error > limit:
            return False
    terms[0] = error
    return True


@without_refcounts
def _run_block(runs: FreeRuns, matrix: Matrix32, block: int, history: Vector32) -> float:
    """Fill `history` with a block's free runs; return their summed loss, before `runs.scale`."""
    n_concepts = len(matrix)
    n_lagged, steps = runs.inputs.shape[1], runs.longest[block]
    for s in range(n_lagged):
        x = load(runs.inputs, (block * n_lagged + s) * BLOCK, BLOCK)
        store(history, (steps * n_concepts + s) * BLOCK, x)

    error = 0.0
    for k in range(steps):
        first_row = (steps - 1 - k) * n_concepts  # the row where this step's predictions start
        for t in range(n_concepts):
            store(history, (first_row + t) * BLOCK, zeros(BLOCK) + matrix[t, -1] * runs.constant)
        _add_product(matrix, n_concepts, n_lagged, history, first_row + n_concepts, first_row)
        active = _active_runs(runs, block, k)
        total = zeros(LANES)
        for t in range(n_concepts):
            output = logistic(load(history, (first_row + t) * BLOCK, BLOCK), True)
            store(history, (first_row + t) * BLOCK, fma(output, runs.gain, runs.offset))
            residual = (output - _recorded_values(runs, t, block, k)) * active
            if runs.absolute:
                total = add_lanes(total, absolute(residual))
            else:
                total = add_products(total, residual, residual)
        error += lane_sum(total)
    return error


@inlined
def _active_runs(runs: FreeRuns, block: int, step: int) -> Lanes:
    """For each run of a block, 1 if it takes step number `step`, and 0 if it has ended."""
    return maximum(minimum(load(runs.lengths, block * BLOCK, BLOCK) - float(step), 1.0), 0.0)


@inlined
def _recorded_values(runs: FreeRuns, concept: int, block: int, step: int) -> Lanes:
    """The recorded values that a block's predictions of `concept` at `step` are compared with."""
    return load(runs.targets, concept * runs.targets.shape[1] + block * BLOCK + step, BLOCK)


@without_refcounts
def _add_product(
    matrix: Matrix32, height: int, width: int, rows: Vector32, source: int, destination: int
) -> None:
    """Add a matrix product to `height` rows of the buffer `rows`, from row `destination` on.

    The product is `matrix[:height, :width]` times `width` rows of the same buffer, from row
    `source` on. A row has `BLOCK` values.
    """
    tiled = height - height % 4 if TILE == 4 else 0
    for t in range(0, tiled, 4):
        at = (destination + t) * BLOCK
        a, b = load(rows, at, BLOCK), load(rows, at + BLOCK, BLOCK)
        c, d = load(rows, at + 2 * BLOCK, BLOCK), load(rows, at + 3 * BLOCK, BLOCK)
        wa, wb, wc, wd = matrix[t], matrix[t + 1], matrix[t + 2], matrix[t + 3]
        for s in range(width):
            x = load(rows, (source + s) * BLOCK, BLOCK)
            a, b, c, d = fma(wa[s], x, a), fma(wb[s], x, b), fma(wc[s], x, c), fma(wd[s], x, d)
        store(rows, at, a)
        store(rows, at + BLOCK, b)
        store(rows, at + 2 * BLOCK, c)
        store(rows, at + 3 * BLOCK, d)
    for t in range(tiled, height):
        a = load(rows, (destination + t) * BLOCK, BLOCK)
        for s in range(width):
            a = fma(matrix[t, s], load(rows, (source + s) * BLOCK, BLOCK), a)
        store(rows, (destination + t) * BLOCK, a)


def _gradient(runs: FreeRuns, matrix: Matrix32) -> Matrix:
    """The gradient of the free-run error at the weights `matrix`. Both are [target, feature]."""
    history, adjoints = aligned_zeros(_history_size(runs)), aligned_zeros(_history_size(runs))
    gradient = np.zeros(matrix.shape)
    _backpropagate(runs, matrix, matrix.T.copy(), history, adjoints, gradient)
    return gradient * runs.scale


@compiled
def _backpropagate(
    runs: FreeRuns,
    matrix: Matrix32,
    transposed: Matrix32,
    history: Vector32,
    adjoints: Vector32,
    gradient: Matrix,
) -> None:
    """Add the gradient of the summed losses to `gradient`, by backpropagation through time.

    `transposed` is `matrix.T`. `history` and `adjoints` are work buffers with the same layout. A
    row of `adjoints` first collects the derivative with respect to that row of `history`. When the
    backward pass reaches it, it becomes the derivative with respect to the row's net input.
    """
    n_concepts = len(matrix)
    n_lagged = runs.inputs.shape[1]
    for block in range(len(runs.inputs)):
        _run_block(runs, matrix, block, history)
        steps = runs.longest[block]
        for row in range(steps * n_concepts):
            store(adjoints, row * BLOCK, zeros(BLOCK))
        for k in range(steps - 1, -1, -1):
            first_row = (steps - 1 - k) * n_concepts
            active = _active_runs(runs, block, k)
            for t in range(n_concepts):
                at = (first_row + t) * BLOCK
                output = (load(history, at, BLOCK) - runs.offset) * (1 / runs.gain)
                residual = output - _recorded_values(runs, t, block, k)
                if runs.absolute:
                    loss_slope = residual / maximum(absolute(residual), NEGLIGIBLE)
                else:
                    loss_slope = residual * 2.0
                output_adjoint = fma(load(adjoints, at, BLOCK), runs.gain, loss_slope * active)
                output_adjoint = maximum(minimum(output_adjoint, MAX_ADJOINT), -MAX_ADJOINT)
                store(adjoints, at, output_adjoint * LN2 * output * (output - 1.0))
            predicted = min(k * n_concepts, n_lagged)  # the other features are recorded
            _add_product(
                transposed, predicted, n_concepts, adjoints, first_row, first_row + n_concepts
            )
        _add_weight_gradients(runs, steps, history, adjoints, gradient)


@without_refcounts
def _add_weight_gradients(
    runs: FreeRuns, steps: int, history: Vector32, adjoints: Vector32, gradient: Matrix
) -> None:
    """Add a block's part of `gradient`: each feature times the adjoint of each net input.

    The products are summed over the block's runs and its `steps`.
    """
    n_concepts = len(gradient)
    n_lagged = runs.inputs.shape[1]
    stride = n_concepts * BLOCK  # from one step to the next
    for t in range(n_concepts):
        for s in range(0, n_lagged, 4):  # rows past the last feature are padding
            a = b = c = d = zeros(LANES)
            for k in range(steps):
                delta = load(adjoints, k * stride + t * BLOCK, BLOCK)
                at = (k + 1) * stride + s * BLOCK
                a = add_products(a, delta, load(history, at, BLOCK))
                b = add_products(b, delta, load(history, at + BLOCK, BLOCK))
                c = add_products(c, delta, load(history, at + 2 * BLOCK, BLOCK))
                d = add_products(d, delta, load(history, at + 3 * BLOCK, BLOCK))
            sums = lane_sum(a), lane_sum(b), lane_sum(c), lane_sum(d)
            for i in range(min(4, n_lagged - s)):
                gradient[t, s + i] += sums[i]
        total = zeros(LANES)
        for k in range(steps):
            total = add_lanes(total, load(adjoints, k * stride + t * BLOCK, BLOCK))
        gradient[t, -1] += lane_sum(total) * runs.constant
