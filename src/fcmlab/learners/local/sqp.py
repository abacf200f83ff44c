"""Sequential quadratic programming for a control problem: the least change that meets the ranges.

Each iteration linearises the steady state in the weights, finds the weights nearest to the
expert's that meet the linearised ranges, and moves toward them. It has the same bits on every CPU.
"""

from math import fsum

import numpy as np

from fcmlab.kernels.arithmetic.algebra import matmul, regress, table
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector, Vector32, compiled, jitable
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count

HALVINGS = 12  # of a step that fails
SMALLEST_STEP = 1e-6
MAX_MULTIPLIER = 1e6  # which a range reaches if its linearisation cannot be met
SWEEPS, BISECTIONS = 300, 60


def sqp(objective: Objective, rng: Random, starts: Count = 10, iterations: Count = 100) -> None:
    """Descend from the starting map and, if the ranges are not met, from random weights too."""
    _descend(objective, objective.first(rng), iterations)
    if not objective.train.is_met(objective.ledger.best_error[0]):
        for _ in range(starts - 1):
            _descend(objective, objective.sample_uniform(rng), iterations)


def _descend(objective: Objective, x: Vector32, iterations: int) -> None:
    """One descent from `x`, with a line search on an exact penalty function."""
    goal, space = objective.train, objective.space
    expert = goal.expert[space.sources, space.targets]
    bounds = table([objective.lower, objective.upper])
    ranged = np.flatnonzero(np.isfinite(goal.low) | np.isfinite(goal.high))
    # Aim further inside than the error asks, as the iterates may come from outside.
    low, high = (ends[ranged] for ends in goal.narrowed(margins=2))

    def score(candidate: Vector32) -> Vector:
        """The steady state, for one evaluation."""
        objective(candidate)
        return goal.steady_state(space.weights(candidate), objective.inference)  # type: ignore[no-any-return]

    def merit(candidate: Vector32, state: Vector, penalty: float) -> float:
        outside = np.abs(state[ranged] - np.clip(state[ranged], low, high))
        return fsum((candidate - expert) ** 2) / 2 + penalty * fsum(outside)

    state = score(x)
    for _ in range(iterations):
        if np.isnan(state).any():
            return
        objective.spend(1)
        slopes = _derivatives(objective, x, state, ranged)
        offset = state[ranged] + matmul(slopes, expert - x)
        nearest, multipliers = _nearest(expert, bounds, slopes, low - offset, high - offset)
        if np.abs(nearest - x).max() < SMALLEST_STEP:
            return
        penalty = 2 * np.abs(multipliers).max()  # any above the multipliers makes the merit exact
        for halvings in range(HALVINGS):
            trial = np.clip(x + np.ldexp(nearest - x, -halvings), *bounds).astype(np.float32)
            trial_state = score(trial)
            if merit(trial, trial_state, penalty) < merit(x, state, penalty):
                break
        else:
            return
        x, state = trial, trial_state


def _derivatives(objective: Objective, x: Vector32, state: Vector, ranged: np.ndarray) -> Matrix:
    """The steady state's derivatives, over (ranged concept, free weight).

    They follow from the implicit function theorem.
    """
    inference, space, identity = objective.inference, objective.space, np.eye(len(state))
    slopes = inference.steepness * (state - inference.floor) * (1 - state)  # of the transfer
    signal_slope = 2.0 if inference.rule == "rescaled" else 1.0
    jacobian = signal_slope * (space.weights(x) + inference.memory * identity) * slopes
    by_net_input = slopes[:, None] * regress(identity - jacobian, identity[:, ranged])
    return table((inference.signals(state)[space.sources, None] * by_net_input[space.targets]).T)


@compiled
def _nearest(
    expert: Vector, bounds: Table, slopes: Table, low: Vector, high: Vector
) -> tuple[Vector, Vector]:
    """The x within `bounds` nearest to `expert` with low ≤ slopes (x - expert) ≤ high.

    It is `expert` plus the rows of `slopes` times their Lagrange multipliers, clipped. Each
    multiplier in turn is set by bisection (Hildreth's method). Returns x and the multipliers.
    """
    unclipped, multipliers = expert.copy(), np.zeros(len(slopes))
    for _ in range(SWEEPS):
        largest_move = 0.0
        for i in range(len(slopes)):
            row, previous = slopes[i], multipliers[i]
            value = _constraint(expert, bounds, row, unclipped, -previous)
            multipliers[i] = 0.0
            if not low[i] <= value <= high[i]:
                sign, aim = (1.0, low[i]) if value < low[i] else (-1.0, high[i])
                near, far = 0.0, sign * MAX_MULTIPLIER
                for _ in range(BISECTIONS):
                    middle = (near + far) / 2
                    value = _constraint(expert, bounds, row, unclipped, middle - previous)
                    near, far = (middle, far) if sign * (aim - value) > 0 else (near, middle)
                multipliers[i] = far
            for j in range(len(row)):
                move = (multipliers[i] - previous) * row[j]
                unclipped[j] += move
                largest_move = max(largest_move, abs(move))
        if largest_move < 1e-9:
            break
    for j in range(len(unclipped)):
        unclipped[j] = min(max(unclipped[j], bounds[0, j]), bounds[1, j])
    return unclipped, multipliers


@jitable
def _constraint(expert: Vector, bounds: Table, row: Vector, unclipped: Vector, add: float) -> float:
    """`row` times the change from `expert`, once `add` is added to its multiplier."""
    total = 0.0
    for j in range(len(row)):
        weight = min(max(unclipped[j] + add * row[j], bounds[0, j]), bounds[1, j])
        total += row[j] * (weight - expert[j])
    return total
