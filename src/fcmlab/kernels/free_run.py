"""The free-run error on the vector type, and its gradient by backpropagation through time.

Each lane holds one free run. As in `samples.py`, every rule and transfer is reduced to the output
1 / (1 + 2**(inputs · weights)). A block's inputs lie newest first in its `history`, and each step
writes its prediction in front of them, so the features of every step are one unbroken piece.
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
    Integers,
    Matrix,
    Matrix32,
    Table,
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
    aligned,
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
from fcmlab.kernels.samples import BLOCK, NEGLIGIBLE, Blocks, in_blocks

HUGE = 1e15  # derivatives are clipped here, as those of a long chaotic run would overflow


class FreeRuns(Struct):
    """Transitions packed so that a block of free runs advances side by side."""

    inputs: Blocks  # (block, lagged concept, run in the block), without the bias
    targets: Matrix32  # (concept, sample): step k of the run from sample n is to reach n + k
    lengths: Vector32  # the steps of each run; 0 in the padding
    longest: Integers  # of the runs in each block
    constant: float  # the input that the last weight multiplies; 0 without a bias
    gain: float  # an output y becomes the input gain y + offset
    offset: float
    scale: float  # from a sum over predictions to the mean error
    absolute: bool

    @classmethod
    def pack(
        cls,
        features: Table,
        states: Table,
        lengths: Integers,
        bias: bool,
        inference: Inference,
        loss: Loss,
    ) -> Self:
        """Pack the free runs: from each row of `features`, `lengths` steps along `states`."""
        (count, n_concepts), n_lagged = states.shape, features.shape[1] - bias
        blocks, span = math.ceil(count / BLOCK), 1 - inference.floor
        to_exponent = -span * inference.steepness / LN2
        lowest, highest = inference.signals(np.array([inference.floor, 1.0])) * to_exponent

        origin, unit = inference.signals(np.array([0.0, 1.0])) * to_exponent
        inputs = in_blocks(features[:, :n_lagged], np.arange(count), unit - origin, origin)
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
    """The compiled error on `runs`, as a single term."""
    return Kernel(_compile(), runs, False, _history_size(runs), gradient=_gradient)


def _history_size(runs: FreeRuns) -> int:
    """The floats for the longest run's predictions and start, with four rows of padding."""
    rows = int(runs.longest.max()) * len(runs.targets) + runs.inputs.shape[1] + 4
    return int(rows * BLOCK)


@cache
def _compile() -> Any:
    return compile_kernel(_score, FreeRuns)


def _score(
    runs: FreeRuns,
    matrix: Matrix32,
    wanted: Integers,
    limit: float,
    terms: Vector,
    scratch: Vector32,
) -> bool:
    """The kernel that searches call; see `Kernel` for its arguments."""
    history, error = aligned(scratch), 0.0
    for block in range(len(runs.inputs)):
        error += _run_block(runs, matrix, block, history) * runs.scale
        if error > limit:
            return False
    terms[0] = error
    return True


@without_refcounts
def _run_block(runs: FreeRuns, matrix: Matrix32, block: int, history: Vector32) -> float:
    """Fill `history` with a block's free runs, and return the sum of their losses."""
    n_concepts, n_lagged, steps = len(matrix), runs.inputs.shape[1], runs.longest[block]
    for s in range(n_lagged):
        x = load(runs.inputs, (block * n_lagged + s) * BLOCK, BLOCK)
        store(history, (steps * n_concepts + s) * BLOCK, x)

    error = 0.0
    for k in range(steps):
        new = (steps - 1 - k) * n_concepts  # the row where this step's predictions start
        for t in range(n_concepts):
            store(history, (new + t) * BLOCK, zeros(BLOCK) + matrix[t, -1] * runs.constant)
        _add_product(matrix, n_concepts, n_lagged, history, new + n_concepts, new)
        going, total = _still_going(runs, block, k), zeros(LANES)
        for t in range(n_concepts):
            output = logistic(load(history, (new + t) * BLOCK, BLOCK), True)
            store(history, (new + t) * BLOCK, fma(output, runs.gain, runs.offset))
            residual = (output - _target(runs, t, block, k)) * going
            if runs.absolute:
                total = add_lanes(total, absolute(residual))
            else:
                total = add_products(total, residual, residual)
        error += lane_sum(total)
    return error


@inlined
def _still_going(runs: FreeRuns, block: int, step: int) -> Lanes:
    """1 for the runs that take this step, and 0 for those that have ended."""
    return maximum(minimum(load(runs.lengths, block * BLOCK, BLOCK) - float(step), 1.0), 0.0)


@inlined
def _target(runs: FreeRuns, concept: int, block: int, step: int) -> Lanes:
    return load(runs.targets, concept * runs.targets.shape[1] + block * BLOCK + step, BLOCK)


@without_refcounts
def _add_product(
    matrix: Matrix32, height: int, width: int, rows: Vector32, source: int, destination: int
) -> None:
    """Add `matrix[:height, :width]` times the rows from `source` to those from `destination`."""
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
    """The gradient of the error, as [target, feature]."""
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
    """Add the gradient of the summed losses. `adjoints` has the rows of `history`: each holds the
    derivative in that input, until the pass reaches it and leaves that in its net input."""
    n_concepts, n_lagged = len(matrix), runs.inputs.shape[1]
    for block in range(len(runs.inputs)):
        _run_block(runs, matrix, block, history)
        steps = runs.longest[block]
        for row in range(steps * n_concepts):
            store(adjoints, row * BLOCK, zeros(BLOCK))
        for k in range(steps - 1, -1, -1):
            new, going = (steps - 1 - k) * n_concepts, _still_going(runs, block, k)
            for t in range(n_concepts):
                at = (new + t) * BLOCK
                output = (load(history, at, BLOCK) - runs.offset) * (1 / runs.gain)
                residual = output - _target(runs, t, block, k)
                if runs.absolute:
                    direct = residual / maximum(absolute(residual), NEGLIGIBLE)
                else:
                    direct = residual * 2.0
                in_output = fma(load(adjoints, at, BLOCK), runs.gain, direct * going)
                in_output = maximum(minimum(in_output, HUGE), -HUGE)
                store(adjoints, at, in_output * LN2 * output * (output - 1.0))
            predicted = min(k * n_concepts, n_lagged)  # the other features are recorded
            _add_product(transposed, predicted, n_concepts, adjoints, new, new + n_concepts)
        _add_weight_gradients(runs, steps, history, adjoints, gradient)


@without_refcounts
def _add_weight_gradients(
    runs: FreeRuns, steps: int, history: Vector32, adjoints: Vector32, gradient: Matrix
) -> None:
    """For each weight, add its feature times the derivative in its target's net input."""
    n_concepts, n_lagged = len(gradient), runs.inputs.shape[1]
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
