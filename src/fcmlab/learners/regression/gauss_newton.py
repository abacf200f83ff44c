"""Levenberg-Marquardt within bounds, for each target concept on its own.

The error is a sum over target concepts, and each term depends on one column of the map alone. Far
from the minimum the exact curvature is wasted, so a column's first steps are rough: they take one
matrix that all columns share, and scale it to the column's exact diagonal.
"""

from contextlib import suppress
from functools import partial

import numpy as np

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.arithmetic.quadratic import minimise, relax
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.derivatives import column_model, curvature_work, price_of, slopes
from fcmlab.kernels.jit.compiling import Indices, Integers, Matrix, Vector, Vector32, compiled
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.jit.threads import spread, threads_for
from fcmlab.kernels.samples import Samples
from fcmlab.problems.objective import BudgetSpent, Objective
from fcmlab.validation import Count, NonNegative, Positive

ROUGH, EXACT, DONE = 0, 1, 2
ROUGH_STEPS = 8  # at most, and only while each gains this share of the error:
ROUGH_GAIN = 1e-4
LENGTHS = (1.0, 1.6, 0.5)  # of the step, each tried
FIRST_DAMPING, LEAST_DAMPING = 1e-5, 1e-9  # shares of the mean curvature
SMOOTHING = 0.01  # under absolute loss, misses below this share of their mean count as squared
RESOLUTION = 1e-14  # of the float32 kernel's mean squared error


def gauss_newton(
    objective: Objective,
    rng: Random,
    starts: Count | None = None,
    iterations: Count = 100,
    tolerance: Positive = 1e-6,
    ridge: NonNegative = 0.0,
    l1: NonNegative = 0.0,
) -> Vector32:
    """Minimise each target's mean error plus `ridge` Σ w² plus `l1` Σ |w| over its weights.

    The first start is the starting map, or 0. The others are random; small maps, whose local
    minima differ most, get more of them by default.
    """
    concepts, samples = len(objective.matrix), objective.packed
    best = objective.space.origin if objective.start is None else objective.start
    lowest, shared = np.full(concepts, np.inf), np.zeros((objective.n_features,) * 2)
    for attempt in range(starts or max(1, min(10, 400 // concepts**2))):
        descent = Descent.of(
            objective=objective,
            samples=samples,
            ridge=ridge / concepts,
            l1=l1 / concepts,
            tolerance=tolerance,
            shared=shared,
            x=objective.sample_uniform(rng) if attempt else best.copy(),
            aim=np.empty_like(best),
            values=np.full(concepts, np.inf),
            promised=np.zeros(concepts),
            damping=np.full(concepts, FIRST_DAMPING),
            phase=np.where(np.diff(objective.columns), ROUGH, DONE),
        )
        with suppress(BudgetSpent):
            for step in range(iterations):
                if not (price := descent.begin(step)):
                    break
                objective.spend(price)
                threads = threads_for(price * samples.inputs.size * concepts)
                spread(partial(descent.take_aim, threads), range(threads), threads)
                descent.advance(step)
        best = np.where((descent.values < lowest)[objective.space.targets], descent.x, best)
        lowest = np.minimum(descent.values, lowest)
    return best


class Descent(Struct):
    objective: Objective
    samples: Samples
    ridge: float
    l1: float
    tolerance: float
    shared: Matrix  # the curvature at 0, which is the same for every column
    x: Vector32
    aim: Vector32
    # For each column:
    values: Vector  # the penalised error
    promised: Vector  # the gain that its model expects
    damping: Vector
    phase: Integers

    @compiled
    def begin(self, step: int) -> int:
        """Score the start if need be, and return the price of the next step's models."""
        objective, concepts, work = self.objective, len(self.phase), 0
        if step == 0:
            self.offer(self.x.copy())
        if not self.shared[0, 0]:
            features = objective.n_features
            everyone, zero = np.arange(features).astype(np.uint32), np.zeros(features, np.float32)
            _, curvature = column_model(self.samples, zero, 0, everyone, 1.0)
            for s in range(features):
                assign(self.shared[s], curvature[s])
                self.shared[s, s] += 1e-30
            work += features * features // 2
        for t in range(concepts):
            free = objective.columns[t + 1] - objective.columns[t]
            work += (3 * free, curvature_work(objective, t), 0)[self.phase[t]]
        return price_of(work, objective)

    @compiled
    def take_aim(self, parts: int, part: int) -> None:
        """For one part of the columns, set `aim` to the minimum of the damped model."""
        objective, concepts = self.objective, len(self.phase)
        matrix, smoothing = objective.matrix_of(self.x), np.empty(concepts)
        rough, count = np.empty(concepts, np.int64), 0
        for t in range(part, concepts, parts):
            smoothing[t] = SMOOTHING * self.values[t] * concepts
            rough[count] = t
            count += self.phase[t] == ROUGH
        gradients, diagonals = slopes(self.samples, matrix, rough[:count], smoothing, True)

        k = 0
        for t in range(part, concepts, parts):
            first, end = objective.columns[t], objective.columns[t + 1]
            sources, size = objective.sources[first:end], end - first
            here, lower, upper = np.empty(size), np.empty(size), np.empty(size)
            assign(here, self.x[first:end])
            assign(lower, objective.lower[first:end])
            assign(upper, objective.upper[first:end])
            if self.phase[t] == ROUGH:
                gradient, curvature = self.rough_model(sources, gradients[k], diagonals[k])
                self.regularise(t, here, gradient, curvature)
                here = relax(gradient, curvature, here, lower, upper, self.l1)
                k += 1
            elif self.phase[t] == EXACT:
                gradient, curvature = column_model(
                    self.samples, matrix[t], t, sources, smoothing[t]
                )
                self.regularise(t, here, gradient, curvature)
                here, self.promised[t] = minimise(gradient, curvature, here, lower, upper, self.l1)
            assign(self.aim[first:end], here)

    def rough_model(
        self, sources: Indices, slope: Vector, diagonal: Vector
    ) -> tuple[Vector, Matrix]:
        size = len(sources)
        gradient, scale, curvature = np.empty(size), np.empty(size), np.empty((size, size))
        for i, s in enumerate(sources):
            gradient[i], scale[i] = slope[s], np.sqrt(diagonal[s] / self.shared[s, s])
        for i in range(size):
            for j in range(size):
                curvature[i, j] = scale[i] * scale[j] * self.shared[sources[i], sources[j]]
        return gradient, curvature

    def regularise(self, t: int, here: Vector, gradient: Vector, curvature: Matrix) -> None:
        trace = 0.0
        for i in range(len(here)):
            trace += curvature[i, i]
        for i in range(len(here)):
            gradient[i] += 2 * self.ridge * here[i]
            curvature[i, i] += 2 * self.ridge + self.damping[t] * trace / len(here) + 1e-30

    @compiled
    def advance(self, step: int) -> None:
        """Move each column towards its aim by the best of the lengths, and plan its next step."""
        start, before, trial = self.x.copy(), self.values.copy(), np.empty_like(self.x)
        for length in LENGTHS:
            for j in range(len(trial)):
                trial[j] = start[j] + length * (np.float64(self.aim[j]) - start[j])
            self.offer(trial)
        for t, value in enumerate(self.values):
            gain = before[t] - value
            if self.phase[t] == ROUGH:
                if gain <= ROUGH_GAIN * value or step + 1 == ROUGH_STEPS:
                    self.phase[t] = EXACT
            elif self.promised[t] <= self.tolerance * value + RESOLUTION / len(before):
                self.phase[t] = DONE
            elif gain > self.promised[t] / 4:
                self.damping[t] = max(self.damping[t] / 10, LEAST_DAMPING)
            else:
                self.damping[t] = max(self.damping[t] * 30, FIRST_DAMPING)

    def offer(self, trial: Vector32) -> None:
        """Take those columns of `trial` that lower the penalised error."""
        objective = self.objective
        if objective.score(trial, np.inf) == np.inf:
            return
        for t, value in enumerate(objective.terms):
            first, end = objective.columns[t], objective.columns[t + 1]
            for weight in trial[first:end]:
                value += (self.ridge * abs(weight) + self.l1) * abs(weight)
            if value < self.values[t]:
                self.values[t] = value
                assign(self.x[first:end], trial[first:end])
