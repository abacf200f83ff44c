"""The loss of a control problem: whether the concepts settle in their ranges, and at what cost."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fcmlab.errors import InputError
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
from fcmlab.kernels.transitions import PackedInference, pack_inference, step

STEPS = 500
TOLERANCE = 1e-10  # a map has settled once no concept moves by more in a step
UNSETTLED = 1.0  # added to the loss of a map that has not, with its last move
OUTSIDE = 1.0  # added if a range is not met, so that no change of the weights costs as much
# The least change ends on the border of a range. This much inside it, a simulation that stops at
# a looser tolerance still finds the range met.
MARGIN = 2e-5


@dataclass(frozen=True, eq=False)
class Goal:
    """From `state`, each concept is to settle between `low` and `high` (infinite where free).

    The error is the summed distance outside the ranges. With the `expert`'s weights it is `OUTSIDE`
    plus that distance or, once the ranges are met, the root mean square change of their edges.
    """

    state: Vector
    low: Vector
    high: Vector
    expert: Table | None = None

    order, bias, free_run = 1, False, 1

    def __post_init__(self) -> None:
        if np.ndim(self.state) != 1 or not self.state.shape == self.low.shape == self.high.shape:
            raise InputError("a goal needs a start value and two bounds for each concept")
        if self.expert is not None:
            self._checked(self.expert)

    def __str__(self) -> str:
        return "a steady-state goal"

    @property
    def offers(self) -> frozenset[str]:
        return frozenset(() if self.expert is None else {"least change"})

    @property
    def content(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def cost(self, n_free: int) -> float:
        return 1e-6 + 2e-8 * len(self.state) * (len(self.state) + 20)

    def narrowed(self, margins: int = 1) -> tuple[Vector, Vector]:
        """The ranges that the error counts from: with `expert`, `MARGIN` inside the given ones."""
        margin = 0.0 if self.expert is None else np.minimum(MARGIN, (self.high - self.low) / 6)
        return self.low + margins * margin, self.high - margins * margin

    def is_met(self, error: float) -> bool:
        """Whether a map with this error settles inside the ranges."""
        return error == 0 if self.expert is None else error < OUTSIDE

    def steady_state(self, weights: Table, inference: Inference) -> Vector:
        """Where the map settles, with the same bits on every CPU; NaN if it does not."""
        start = np.array(self.state, np.float64)
        return _steady_state(start, self._checked(weights), pack_inference(inference))

    def error(self, weights: Table, inference: Inference, loss: Loss) -> float:
        return _error(self._packed(pack_inference(inference)), self._checked(weights))

    def plain_error(self, weights: Table, inference: Inference, loss: Loss) -> float:
        """The same as `error` from the formula in NumPy, as a check on the compiled code."""
        state = self.state
        for _ in range(STEPS):
            before, state = state, inference.step(state, weights)
            if (move := np.abs(state - before).max()) <= TOLERANCE:
                break
        distance = np.abs(state - np.clip(state, *self.narrowed())).sum()
        if move > TOLERANCE:
            distance += UNSETTLED + move
        if self.expert is None:
            return float(distance)
        change = np.sqrt(np.mean((weights - self.expert)[self.expert != 0] ** 2))
        return float(OUTSIDE + distance if distance else change)

    def kernel(self, inference: Inference, loss: Loss, reach: Table) -> Kernel:
        self._checked(reach)
        packed = pack_inference(inference, memory=False)  # the objective's matrix holds it
        return Kernel(_compile(), self._packed(packed), separable=False)

    def _checked(self, weights: Table) -> Table:
        if np.shape(weights) != (len(self.state),) * 2:
            raise InputError(f"the goal has {len(self.state)} concepts; got {np.shape(weights)}")
        return table(weights)

    def _packed(self, inference: PackedInference) -> "PackedGoal":
        state, low, high = (np.array(v, np.float64) for v in (self.state, *self.narrowed()))
        expert = table(np.empty((0, 0)) if self.expert is None else self.expert)
        return PackedGoal.of(state=state, low=low, high=high, expert=expert, inference=inference)


class PackedGoal(Struct):
    """A `Goal` as compiled code takes it."""

    state: Vector
    low: Vector
    high: Vector
    expert: Table  # empty if the change costs nothing
    inference: PackedInference


@jitable
def _settle(state: Vector, weights: Table, inference: PackedInference) -> float:
    """Step `state` in place until it settles or the steps run out. Returns its last move."""
    following, move = np.empty(len(state)), 0.0
    for _ in range(STEPS):
        step(state, weights, inference, following)
        move = 0.0
        for t in range(len(state)):
            move = max(move, abs(following[t] - state[t]))
            state[t] = following[t]
        if move <= TOLERANCE:
            break
    return move


@jitable
def _change(expert: Table, weights: Table) -> float:
    """The root mean square change of the expert's edges."""
    squares, edges = 0.0, 0
    for s in range(len(expert)):
        for t in range(len(expert)):
            if expert[s, t] != 0:
                difference = weights[s, t] - expert[s, t]
                squares += difference * difference
                edges += 1
    return float(np.sqrt(squares / edges))


@jitable
def _loss(goal: PackedGoal, weights: Table) -> float:
    """The error that `Goal` describes."""
    state = goal.state.copy()
    move = _settle(state, weights, goal.inference)
    distance = 0.0 if move <= TOLERANCE else UNSETTLED + move
    for t in range(len(state)):
        distance += max(goal.low[t] - state[t], state[t] - goal.high[t], 0.0)
    if not len(goal.expert):
        return distance
    return OUTSIDE + distance if distance > 0 else _change(goal.expert, weights)


@compiled
def _error(goal: PackedGoal, weights: Table) -> float:
    return _loss(goal, weights)


@compiled
def _steady_state(start: Vector, weights: Table, inference: PackedInference) -> Vector:
    state = start.copy()
    if _settle(state, weights, inference) > TOLERANCE:
        for t in range(len(state)):
            state[t] = np.nan
    return state


def _score(
    goal: PackedGoal,
    matrix: Matrix32,
    wanted: Integers,
    limit: float,
    terms: Vector,
    scratch: Vector32,
) -> bool:
    """The kernel that searches call; `matrix` is [target, source]."""
    weights = np.empty(matrix.shape)
    for s in range(len(matrix)):
        for t in range(len(matrix)):
            weights[s, t] = matrix[t, s]
    terms[0] = _loss(goal, weights)
    return True


@cache
def _compile() -> Any:
    return compile_kernel(_score, PackedGoal)
