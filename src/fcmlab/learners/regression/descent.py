"""Levenberg-Marquardt steps for all columns of a map, within bounds.

Far from the minimum the exact Hessian is wasted, so a column's first steps are rough: they take the
inputs' Gram matrix, which all columns share, and scale it to the column's exact diagonal.
"""

import math
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.kernels.arithmetic.quadratic import minimise
from fcmlab.kernels.derivatives import column_model, slopes
from fcmlab.kernels.jit.compiling import (
    Indices,
    Integers,
    Matrix32,
    Vector,
    Vector32,
    compiled,
    jitable,
)
from fcmlab.kernels.jit.lanes import LANES, fma, load, maximum, minimum, store, zeros
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.jit.threads import spread, threads_for
from fcmlab.kernels.samples import Blocks, Samples
from fcmlab.problems.objective import Objective

ROUGH, EXACT, DONE = 0, 1, 2  # a column's phase
ROUGH_STEPS = 8  # at most, and only while each gains this fraction of the error:
ROUGH_GAIN = 1e-4
PASSES = 6  # of coordinate descent, in a rough step
MODEL_STEPS = 4  # of the active-set method, in an exact step; the next one goes on from there
GROUP = 2 * LANES  # columns that take their rough steps side by side
SHORTEST, LONGEST = 0.2, 2.0  # multiples of a step that the line search may try
FIRST_DAMPING, LEAST_DAMPING = 1e-5, 1e-9  # fractions of the Hessian's mean diagonal
SMOOTHING = 0.01  # under absolute loss, residuals below this fraction of the mean count as squared
RESOLUTION = 1e-14  # of the float32 kernel's mean squared error
INTERPOLATED = 1e-9  # the same with too few samples, where 0 may be met by many maps, or by none

# The rows of a rough model. ALONE is a weight's minimum if the others stay, COUPLING is how their
# moves shift it, THRESHOLD is that of the L1 penalty, and MOVE is SCALE × (AIM - START).
START, LOWER, UPPER, ALONE, COUPLING, THRESHOLD, SCALE, AIM, MOVE, ROWS = range(10)


class Descent(Struct):
    """One start of `gauss_newton`. Weights are laid out as in a candidate."""

    samples: Samples
    columns: Integers  # where each column's weights start
    sources: Indices
    features: Indices  # all of them
    lower: Vector32
    upper: Vector32
    terms: Vector  # the objective's, of the candidate that it last scored
    ridge: float
    l1: float
    tolerance: float
    resolution: float  # a gain in one term that is too small to count
    gram: Matrix32  # 0 until a rough step needs it
    x: Vector32
    origin: Vector32  # x before this step
    aim: Vector32
    trial: Vector32
    matrix: Matrix32  # x as [target, feature], with the pinned weights
    # For each column:
    values: Vector  # the penalised error
    before: Vector  # its value at the origin
    slope: Vector  # its derivative from there towards the aim
    promised: Vector  # the gain that the exact model expects
    smoothing: Vector
    damping: Vector
    phase: Integers

    @classmethod
    def starting(
        cls,
        objective: Objective,
        x: Vector32,
        ridge: float,
        l1: float,
        tolerance: float,
        gram: Matrix32,
    ) -> Self:
        """A descent from `x`, with each column in its first phase.

        A column with few free weights takes exact steps from the first, as they cost less.
        """
        count, free = objective.n_concepts, objective.columns[1:] - objective.columns[:-1]
        phase = np.where(free * (free + 3) > 4 * objective.n_features, ROUGH, EXACT)
        phase[free == 0] = DONE
        underdetermined = len(objective.train) <= free.max()
        return cls.of(
            samples=objective.packed,
            columns=objective.columns,
            sources=objective.sources,
            features=np.arange(objective.n_features, dtype=np.uint32),
            lower=objective.lower,
            upper=objective.upper,
            terms=objective.terms,
            ridge=ridge,
            l1=l1,
            tolerance=tolerance,
            resolution=(INTERPOLATED if underdetermined else RESOLUTION) / count,
            gram=gram,
            x=x,
            origin=x.copy(),
            aim=x.copy(),
            trial=x.copy(),
            matrix=objective.matrix.copy(),
            values=np.full(count, np.inf),
            before=np.zeros(count),
            slope=np.zeros(count),
            promised=np.zeros(count),
            smoothing=np.zeros(count),
            damping=np.full(count, FIRST_DAMPING),
            phase=phase,
        )

    def run(self, objective: Objective, iterations: int) -> None:
        """Step until every column has converged, or for so many `iterations`."""
        self.offer(objective, self.x)
        for step in range(iterations):
            if not (work := self.plan(step)):
                break
            needs_gram = not self.gram[0, 0] and ROUGH in self.phase
            work += self.gram.size // 2 if needs_gram else 0
            objective.spend(math.ceil(work / len(self.x)))
            threads = threads_for(work * len(self.samples.multipliers))
            spread(partial(self.find_aims, needs_gram, threads), range(threads), threads)
            objective(self.aim)
            if self.take_better(True):
                objective(self.trial)
                self.take_better(False)

    def offer(self, objective: Objective, candidate: ArrayLike) -> None:
        """Take those columns of `candidate` that lower the penalised error."""
        self.trial[:] = candidate
        objective(self.trial)
        self.take_better(False)

    @compiled
    def plan(self, step: int) -> int:
        """Judge each column's last step, and return the multiply-adds per sample of the next."""
        work, count = 0, len(self.phase)
        for t in range(count):
            value, gain = self.values[t], self.before[t] - self.values[t]
            if step and self.phase[t] == ROUGH:
                if gain <= ROUGH_GAIN * value or step == ROUGH_STEPS:
                    self.phase[t] = EXACT
            elif step:
                if self.promised[t] <= self.tolerance * value + self.resolution:
                    self.phase[t] = DONE
                elif gain > self.promised[t] / 4:
                    self.damping[t] = max(self.damping[t] / 10, LEAST_DAMPING)
                else:
                    self.damping[t] = max(self.damping[t] * 30, FIRST_DAMPING)
            self.before[t], self.slope[t], self.smoothing[t] = value, 0.0, SMOOTHING * value * count
            for j in range(self.columns[t], self.columns[t + 1]):
                self.matrix[t, self.sources[j]] = self.origin[j] = self.aim[j] = self.x[j]
            free = self.columns[t + 1] - self.columns[t]
            if self.phase[t] == ROUGH:
                work += 3 * free
            elif self.phase[t] == EXACT:
                work += free * (free + 5) // 2
        return work

    @compiled
    def find_aims(self, needs_gram: bool, parts: int, part: int) -> None:
        """For one part of the columns, set `aim` to the minimum of the damped model."""
        if needs_gram:  # every part writes the same values
            nothing = np.zeros(len(self.gram), np.float32)
            # At zero weights any target will do. A literal 0 would compile a second copy.
            _, hessian = column_model(
                self.samples, nothing, len(self.phase) - 1, self.features, 1.0
            )
            for i in range(len(hessian)):
                for j in range(len(hessian)):
                    self.gram[i, j] = hessian[i, j] + (1e-30 if i == j else 0.0)
        rough, count = np.empty(len(self.phase), np.int64), 0
        for t in range(part, len(self.phase), parts):
            if self.phase[t] == EXACT:
                _exact_step(self, t)
            elif self.phase[t] == ROUGH:
                rough[count] = t
                count += 1
        for first in range(0, count, GROUP):
            _rough_steps(self, rough[first : min(first + GROUP, count)])

    @compiled
    def take_better(self, at_aim: bool) -> bool:
        """Take the better columns of the candidate just scored, which is `aim` or else `trial`.

        After `aim`, write to `trial` the minimum of the parabola along each column's step, and
        return whether that is worth scoring.
        """
        scored, worthwhile = self.aim if at_aim else self.trial, False
        for t in range(len(self.phase)):
            value, weights = self.terms[t], range(self.columns[t], self.columns[t + 1])
            if self.ridge or self.l1:
                for j in weights:
                    value += (self.ridge * abs(scored[j]) + self.l1) * abs(scored[j])
            if value < self.values[t]:
                self.values[t] = value
                for j in weights:
                    self.x[j] = scored[j]
            if at_aim:
                bend, length = value - self.before[t] - self.slope[t], 1.0
                if self.slope[t] < 0:
                    length = -self.slope[t] / max(2 * bend, -self.slope[t] / LONGEST)
                    worthwhile |= abs(length - 1) > 0.2
                for j in weights:
                    moved = self.origin[j] + max(length, SHORTEST) * (scored[j] - self.origin[j])
                    self.trial[j] = min(max(moved, self.lower[j]), self.upper[j])
        return worthwhile


@jitable
def _exact_step(descent: Descent, t: int) -> None:
    """Aim column `t` at the bounded minimum of its own damped Gauss-Newton model."""
    first, end = descent.columns[t], descent.columns[t + 1]
    weights, sources, size = descent.matrix[t], descent.sources[first:end], end - first
    gradient, hessian = column_model(descent.samples, weights, t, sources, descent.smoothing[t])
    trace = 0.0
    for i in range(size):
        trace += hessian[i, i]
    x, slope, lower, upper = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        j = first + i
        x[i], lower[i], upper[i] = descent.x[j], descent.lower[j], descent.upper[j]
        slope[i] = gradient[i] + 2 * descent.ridge * x[i]
        hessian[i, i] += 2 * descent.ridge + descent.damping[t] * trace / size + 1e-30
    descent.promised[t] = minimise(slope, hessian, x, lower, upper, descent.l1, MODEL_STEPS)
    for i in range(size):
        _set_aim(descent, t, first + i, x[i], gradient[i])


@jitable
def _rough_steps(descent: Descent, targets: Integers) -> None:
    """Coordinate descent on the rough models of up to `GROUP` columns, one in each lane."""
    gram, size = descent.gram, len(descent.gram)
    gradients, diagonals = slopes(descent.samples, descent.matrix, targets, descent.smoothing, True)
    model = np.zeros((ROWS, size, GROUP), np.float32)  # a pinned weight keeps these zeros
    for k in range(len(targets)):
        t = targets[k]
        for j in range(descent.columns[t], descent.columns[t + 1]):
            s, x = descent.sources[j], descent.x[j]
            scale = np.sqrt(diagonals[k, s] / gram[s, s])
            inverse = 1 / (diagonals[k, s] * (1 + FIRST_DAMPING) + 2 * descent.ridge + 1e-30)
            model[START, s, k], model[SCALE, s, k] = x, scale
            model[LOWER, s, k], model[UPPER, s, k] = descent.lower[j], descent.upper[j]
            model[ALONE, s, k] = x - (gradients[k, s] + 2 * descent.ridge * x) * inverse
            model[COUPLING, s, k], model[THRESHOLD, s, k] = scale * inverse, descent.l1 * inverse
    _descend_coordinates(gram, model)
    for k in range(len(targets)):
        t = targets[k]
        for j in range(descent.columns[t], descent.columns[t + 1]):
            s = descent.sources[j]
            _set_aim(descent, t, j, np.float64(model[AIM, s, k]), gradients[k, s])


@jitable
def _descend_coordinates(gram: Matrix32, model: Blocks) -> None:
    """Set one feature's `AIM` at a time to its minimum, given the `MOVE` of all the others."""
    row = len(gram) * GROUP
    for _ in range(PASSES):
        for s in range(len(gram)):
            at, others = s * GROUP, zeros(GROUP)
            store(model, MOVE * row + at, others)
            for i in range(len(gram)):
                others = fma(gram[s, i], load(model, MOVE * row + i * GROUP, GROUP), others)
            aim = load(model, ALONE * row + at, GROUP)
            aim = aim - load(model, COUPLING * row + at, GROUP) * others
            threshold = load(model, THRESHOLD * row + at, GROUP)
            aim = aim - minimum(maximum(aim, 0.0 - threshold), threshold)
            aim = maximum(aim, load(model, LOWER * row + at, GROUP))
            aim = minimum(aim, load(model, UPPER * row + at, GROUP))
            store(model, AIM * row + at, aim)
            move = aim - load(model, START * row + at, GROUP)
            store(model, MOVE * row + at, move * load(model, SCALE * row + at, GROUP))


@jitable
def _set_aim(descent: Descent, t: int, j: int, aim: float, gradient: float) -> None:
    """Record one weight's aim, and its part of the column's slope."""
    x = descent.x[j]
    descent.aim[j] = aim
    descent.slope[t] += (gradient + 2 * descent.ridge * x) * (aim - x)
    descent.slope[t] += descent.l1 * (abs(aim) - abs(x))
