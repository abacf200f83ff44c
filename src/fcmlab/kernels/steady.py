"""The loss of a control problem: how far a map settles from given ranges, and how it changed."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.algebra import as_float64
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.calling import Kernel, compile_kernel
from fcmlab.kernels.jit.compiling import (
    ConstMatrix,
    Integers,
    Matrix32,
    Vector,
    Vector32,
    compiled,
    jitable,
)
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.transitions import PackedInference, pack_inference, step

STEPS = 500  # of a simulation, at most
TOLERANCE = 1e-10  # a map has settled once no concept moves by more in a step
UNSETTLED = 1.0  # added, with its last move, to the loss of a map that does not settle
OUTSIDE = 1.0  # added if a range is not met, so that no change of the weights costs as much
# The least change ends on the border of a range. This much inside it, a simulation that stops at
# a looser tolerance still finds the range met.
MARGIN = 2e-5


@dataclass(frozen=True, eq=False)
class Goal:
    """The goal of a control problem: from `state`, each concept settles between `low` and `high`.

    A concept without a range has infinite ends. Without `expert`, the error is the summed distance
    outside the ranges. With the `expert`'s weights, it is `OUTSIDE` plus that distance or, once the
    ranges are met, the root mean square change of the expert's edges. For a map that does not
    settle, `UNSETTLED` and the largest change in its last step are added to the distance.

    It implements `problems.problem.Criterion`, and ignores the `loss` that its methods are given.
    """

    state: Vector
    low: Vector
    high: Vector
    expert: ConstMatrix | None = None

    order, bias, free_run = 1, False, 1

    def __post_init__(self) -> None:
        if np.ndim(self.state) != 1 or not self.state.shape == self.low.shape == self.high.shape:
            raise InputError("a goal needs a start value and two bounds for each concept")
        if self.expert is not None:
            self._check_shape(self.expert)

    def __str__(self) -> str:
        return "a steady-state goal"

    @property
    def capabilities(self) -> frozenset[str]:
        """What a learner can use beyond the error: "least change" if there is an `expert`."""
        return frozenset(() if self.expert is None else {"least change"})

    @property
    def content(self) -> dict[str, Any]:
        """The fields that enter the problem's digest."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def cost(self, n_free: int) -> float:
        """Rough seconds per call of the kernel. The number of free weights has no effect."""
        return 1e-6 + 2e-8 * len(self.state) * (len(self.state) + 20)

    def inner_ranges(self, margins: int = 1) -> tuple[Vector, Vector]:
        """The lower and the upper ends of the ranges, each moved inwards by `margins` × `MARGIN`.

        The error measures distances from the default, `margins=1`. Without `expert` the ends do not
        move, and a range narrower than 6 `MARGIN` has a sixth of its width as its margin.
        """
        margin = 0.0 if self.expert is None else np.minimum(MARGIN, (self.high - self.low) / 6)
        return self.low + margins * margin, self.high - margins * margin

    def is_met(self, error: float) -> bool:
        """Whether a map with this error settles inside the ranges."""
        return error == 0 if self.expert is None else error < OUTSIDE

    def steady_state(self, weights: ConstMatrix, inference: Inference) -> Vector:
        """The state in which the map settles, or NaNs if it does not. No bit depends on the CPU."""
        start = np.array(self.state, np.float64)
        return _steady_state(start, self._check_shape(weights), pack_inference(inference))

    def error(self, weights: ConstMatrix, inference: Inference, loss: Loss) -> float:
        """The error of [source, target] `weights` in float64, with the same bits on every CPU."""
        return _error(self._pack(pack_inference(inference)), self._check_shape(weights))

    def plain_error(self, weights: ConstMatrix, inference: Inference, loss: Loss) -> float:
        """`error` computed by the plain formula in NumPy, as a check on the compiled code."""
        state = self.state
        for _ in range(STEPS):
            before = state
            state = inference.step(state, weights)
            move = np.abs(state - before).max()
            if move <= TOLERANCE:
                break
        distance = np.abs(state - np.clip(state, *self.inner_ranges())).sum()
        if move > TOLERANCE:
            distance += UNSETTLED + move
        if self.expert is None:
            return float(distance)
        change = np.sqrt(np.mean((weights - self.expert)[self.expert != 0] ** 2))
        return float(OUTSIDE + distance if distance else change)

    def kernel(self, inference: Inference, loss: Loss, max_weights: ConstMatrix) -> Kernel:
        """The `Kernel` that searches call. Only the shape of `max_weights` is used."""
        self._check_shape(max_weights)
        packed = pack_inference(inference, memory=False)  # the objective adds it to the diagonal
        return Kernel(_compile(), self._pack(packed), separable=False)

    def _check_shape(self, weights: ConstMatrix) -> ConstMatrix:
        """`weights` as a float64 matrix, refused unless it has a row and a column per concept."""
        if np.shape(weights) != (len(self.state),) * 2:
            raise InputError(f"the goal has {len(self.state)} concepts; got {np.shape(weights)}")
        return as_float64(weights)

    def _pack(self, inference: PackedInference) -> "PackedGoal":
        """This goal for compiled code, with the ranges narrowed by their margin."""
        state, low, high = (np.array(v, np.float64) for v in (self.state, *self.inner_ranges()))
        expert = as_float64(np.empty((0, 0)) if self.expert is None else self.expert)
        return PackedGoal.of(state=state, low=low, high=high, expert=expert, inference=inference)


class PackedGoal(Struct):
    """A `Goal` as compiled code takes it."""

    state: Vector
    low: Vector
    high: Vector
    expert: ConstMatrix  # empty if the change costs nothing
    inference: PackedInference


@jitable
def _settle(state: Vector, weights: ConstMatrix, inference: PackedInference) -> float:
    """Iterate the map on `state` in place, until it settles or for `STEPS` steps.

    Returns the largest change of a concept in the last step.
    """
    following = np.empty(len(state))
    move = 0.0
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
def _rms_change(expert: ConstMatrix, weights: ConstMatrix) -> float:
    """The root mean square of `weights - expert`, over the edges that the expert's map has."""
    squares, edges = 0.0, 0
    for s in range(len(expert)):
        for t in range(len(expert)):
            if expert[s, t] != 0:
                difference = weights[s, t] - expert[s, t]
                squares += difference * difference
                edges += 1
    return float(np.sqrt(squares / edges))


@jitable
def _loss(goal: PackedGoal, weights: ConstMatrix) -> float:
    """The error that `Goal` describes."""
    state = goal.state.copy()
    move = _settle(state, weights, goal.inference)
    distance = 0.0 if move <= TOLERANCE else UNSETTLED + move
    for t in range(len(state)):
        distance += max(goal.low[t] - state[t], state[t] - goal.high[t], 0.0)
    if not len(goal.expert):
        return distance
    return OUTSIDE + distance if distance > 0 else _rms_change(goal.expert, weights)


@compiled
def _error(goal: PackedGoal, weights: ConstMatrix) -> float:
    """`_loss`, for calls from Python."""
    return _loss(goal, weights)


@compiled
def _steady_state(start: Vector, weights: ConstMatrix, inference: PackedInference) -> Vector:
    """The state in which the map settles from `start`, or NaNs if it does not."""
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
    """Write the goal's error to `terms[0]`. `Kernel` describes the arguments and the result."""
    weights = np.empty(matrix.shape)
    for s in range(len(matrix)):
        for t in range(len(matrix)):
            weights[s, t] = matrix[t, s]
    terms[0] = _loss(goal, weights)
    return True


@cache
def _compile() -> Any:
    """The machine code of `_score`."""
    return compile_kernel(_score, PackedGoal)
