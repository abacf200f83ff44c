"""Sequential quadratic programming for a control problem: the least change that meets the ranges.

Each iteration linearises the steady state in the weights, finds the weights nearest to the
expert's that meet the linearised ranges, and moves toward them. It has the same bits on every CPU.
"""

from math import fsum

import numpy as np

from fcmlab.kernels.arithmetic.algebra import as_float64, regress
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector, Vector32, compiled, jitable
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count

HALVINGS = 12  # how often the line search may halve a step
SMALLEST_STEP = 1e-6  # a descent ends once no weight would move by this much
MAX_MULTIPLIER = 1e6  # a range's Lagrange multiplier ends here if its linearisation cannot be met
SWEEPS = 300  # over the multipliers, at most
BISECTIONS = 60  # for one multiplier


def sqp(objective: Objective, rng: Random, starts: Count = 10, iterations: Count = 100) -> None:
    """Find the least change of the expert's weights that makes the map settle in its ranges.

    It descends from the starting map. If the result leaves a concept outside its range, it makes
    `starts` - 1 more descents from random weights. Each has at most `iterations` steps.
    """
    _descend(objective, objective.initial_candidate(rng), iterations)
    if not objective.train.is_met(objective.tracker.best_error[0]):
        for _ in range(starts - 1):
            _descend(objective, objective.sample_uniform(rng), iterations)


def _descend(objective: Objective, x: Vector32, iterations: int) -> None:
    """Run one SQP descent from `x`. The best candidate is recorded by `objective`.

    The descent ends at once if the map of `x` does not settle.
    """
    goal, space = objective.train, objective.space
    expert = goal.expert[space.sources, space.targets]
    bounds = as_float64([objective.lower, objective.upper])
    ranged = np.flatnonzero(np.isfinite(goal.low) | np.isfinite(goal.high))
    # Aim further inside than the error asks, as the iterates may come from outside.
    low, high = (ends[ranged] for ends in goal.inner_ranges(margins=2))

    def score_and_settle(candidate: Vector32) -> Vector:
        """Have the objective score `candidate`, and return the candidate's steady state."""
        objective(candidate)
        return goal.steady_state(space.weights(candidate), objective.inference)  # type: ignore[no-any-return]

    def merit(candidate: Vector32, state: Vector, penalty: float) -> float:
        """Half the squared change of the weights, plus `penalty` × the distance from the ranges."""
        outside = np.abs(state[ranged] - np.clip(state[ranged], low, high))
        return fsum((candidate - expert) ** 2) / 2 + penalty * fsum(outside)

    state = score_and_settle(x)
    for _ in range(iterations):
        if np.isnan(state).any():
            return
        objective.spend(1)
        slopes = _steady_state_jacobian(objective, x, state, ranged)
        offset = state[ranged] + matmul(slopes, expert - x)
        nearest, multipliers = _nearest_feasible(
            expert, bounds, slopes, low - offset, high - offset
        )
        if np.abs(nearest - x).max() < SMALLEST_STEP:
            return
        penalty = 2 * np.abs(multipliers).max()  # any above the multipliers makes the merit exact
        for halvings in range(HALVINGS):
            trial = np.clip(x + np.ldexp(nearest - x, -halvings), *bounds).astype(np.float32)
            trial_state = score_and_settle(trial)
            if merit(trial, trial_state, penalty) < merit(x, state, penalty):
                break
        else:
            return
        x, state = trial, trial_state


def _steady_state_jacobian(
    objective: Objective, x: Vector32, state: Vector, ranged: np.ndarray
) -> Matrix:
    """The Jacobian of the steady `state` at the candidate `x`, as (ranged concept, free weight).

    `ranged` lists the concepts that have a range. The implicit function theorem gives the formula.
    """
    inference, space = objective.inference, objective.space
    identity = np.eye(len(state))
    slopes = inference.steepness * (state - inference.floor) * (1 - state)  # of the transfer
    signal_slope = 2.0 if inference.rule == "rescaled" else 1.0
    jacobian = signal_slope * (space.weights(x) + inference.memory * identity) * slopes
    by_net_input = slopes[:, None] * regress(identity - jacobian, identity[:, ranged])
    signals = inference.signals(state)[space.sources, None]
    return as_float64((signals * by_net_input[space.targets]).T)


@compiled
def _nearest_feasible(
    expert: Vector, bounds: ConstMatrix, slopes: ConstMatrix, low: Vector, high: Vector
) -> tuple[Vector, Vector]:
    """Find the x within `bounds` nearest to `expert` with low ≤ slopes @ (x - expert) ≤ high.

    Returns x and the constraints' Lagrange multipliers, which are set in turn by bisection
    (Hildreth's method). A constraint that cannot be met gets ±`MAX_MULTIPLIER`, and x violates it.
    """
    unclipped = expert.copy()
    multipliers = np.zeros(len(slopes))
    for _ in range(SWEEPS):
        largest_move = 0.0
        for i in range(len(slopes)):
            row, previous = slopes[i], multipliers[i]
            value = _constraint_value(expert, bounds, row, unclipped, -previous)
            multipliers[i] = 0.0
            if not low[i] <= value <= high[i]:
                sign, violated_end = (1.0, low[i]) if value < low[i] else (-1.0, high[i])
                near = 0.0
                far = sign * MAX_MULTIPLIER
                for _ in range(BISECTIONS):
                    middle = (near + far) / 2
                    value = _constraint_value(expert, bounds, row, unclipped, middle - previous)
                    if sign * (violated_end - value) > 0:
                        near = middle
                    else:
                        far = middle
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
def _constraint_value(
    expert: Vector, bounds: ConstMatrix, row: Vector, unclipped: Vector, increment: float
) -> float:
    """`row` · (x - `expert`), where x is `unclipped + increment * row` clipped to the bounds."""
    total = 0.0
    for j in range(len(row)):
        weight = min(max(unclipped[j] + increment * row[j], bounds[0, j]), bounds[1, j])
        total += row[j] * (weight - expert[j])
    return total
