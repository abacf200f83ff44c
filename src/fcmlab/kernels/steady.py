"""The loss of a control problem: how far outside their ranges the concepts settle."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fcmlab.kernels.arithmetic.algebra import table
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.calling import Kernel, compile_kernel
from fcmlab.kernels.jit.compiling import (
    Integers,
    Matrix32,
    Table,
    Vector,
    Vector32,
    compiled,
    jitable,
)
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.transitions import Rule, rule_of, step

STEPS = 500
TOLERANCE = 1e-10  # a map has settled once no concept moves by more in a step
UNSETTLED = 1.0  # added to the loss of a map that has not, with its last move


@dataclass(frozen=True, eq=False)
class Goal:
    """From `state`, each concept is to settle between `low` and `high` (infinite where free)."""

    state: Vector
    low: Vector
    high: Vector

    order, bias, free_run = 1, False, 1
    offers = frozenset({"square"})

    def __str__(self) -> str:
        return "a steady-state goal"

    @property
    def content(self) -> dict[str, Any]:
        return {"state": self.state, "low": self.low, "high": self.high}

    def cost(self, n_free: int) -> float:
        return 1e-6 + 2e-8 * len(self.state) * (len(self.state) + 20)

    def error(self, weights: Table, inference: Inference, loss: Loss) -> float:
        return _error(self._packed(rule_of(inference)), table(weights))

    def plain_error(self, weights: Table, inference: Inference, loss: Loss) -> float:
        """The same as `error` from the formula in NumPy, sharing no code with it."""
        state = self.state
        for _ in range(STEPS):
            before, state = state, inference.step(state, weights)
            if (move := np.abs(state - before).max()) <= TOLERANCE:
                break
        outside = np.abs(state - np.clip(state, self.low, self.high)).sum()
        return float(outside if move <= TOLERANCE else outside + UNSETTLED + move)

    def kernel(self, inference: Inference, loss: Loss, reach: Table) -> Kernel:
        rule = rule_of(inference, memory=False)  # the objective's matrix holds it
        return Kernel(_compile(), self._packed(rule), separable=False)

    def _packed(self, rule: Rule) -> "Ranges":
        state, low, high = (np.array(v, np.float64) for v in (self.state, self.low, self.high))
        return Ranges.of(state=state, low=low, high=high, rule=rule)


class Ranges(Struct):
    state: Vector
    low: Vector
    high: Vector
    rule: Rule


@jitable
def _distance(ranges: Ranges, weights: Table) -> float:
    state, following = ranges.state.copy(), np.empty(len(weights))
    move = 0.0
    for _ in range(STEPS):
        step(state, weights, ranges.rule, following)
        move = 0.0
        for t in range(len(state)):
            move = max(move, abs(following[t] - state[t]))
            state[t] = following[t]
        if move <= TOLERANCE:
            break
    distance = 0.0 if move <= TOLERANCE else UNSETTLED + move
    for t in range(len(state)):
        distance += max(ranges.low[t] - state[t], state[t] - ranges.high[t], 0.0)
    return distance


@compiled
def _error(ranges: Ranges, weights: Table) -> float:
    return _distance(ranges, weights)


def _score(
    ranges: Ranges,
    matrix: Matrix32,
    wanted: Integers,
    limit: float,
    terms: Vector,
    scratch: Vector32,
) -> bool:
    weights = np.empty(matrix.shape)
    for s in range(len(matrix)):
        for t in range(len(matrix)):
            weights[s, t] = matrix[t, s]
    terms[0] = _distance(ranges, weights)
    return True


@cache
def _compile() -> Any:
    return compile_kernel(_score, Ranges)
