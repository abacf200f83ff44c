"""Gauss-Newton steps for a large map, at a cost of samples × features for each column.

One inverse of the inputs' Gram matrix preconditions every column's gradient, and the bounds are met
in that matrix's metric. A column then takes the best mix of that direction and its last step under
its own Hessian, which makes this a method of conjugate gradients.
"""

import math
from functools import partial

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.algebra import logs
from fcmlab.kernels.arithmetic.elementary import LN2
from fcmlab.kernels.arithmetic.products import RightFactor, gram_of
from fcmlab.kernels.arithmetic.shared_hessian import SharedHessian
from fcmlab.kernels.jit.compiling import Integers, Matrix32, Vector, compiled
from fcmlab.kernels.jit.lanes import LANES, add_products, lane_sum, load, store, zeros
from fcmlab.kernels.jit.threads import spread, threads_for
from fcmlab.kernels.one_step import logistic, residual_of
from fcmlab.kernels.samples import BLOCK, Samples
from fcmlab.learners.regression.descent import DONE, EXACT, Descent
from fcmlab.problems.objective import Objective

MANY_FEATURES = 64
PEAKED = 8.0  # a feature's mean x⁴ over the square of its mean x²; 3 if it is normal
CHUNK = 48  # columns whose nets are held at once
STEP_COST, SET_UP_COST = 4, 3  # in evaluations
QUICK_STEPS = 5  # a well-conditioned column needs about so many
DAMPING = 1e-7  # of the Gram matrix's diagonal
PROJECTION_TOLERANCE = 1e-3  # as a fraction of a step's squared length


def suits_shared_descent(objective: Objective) -> bool:
    """Whether most weights of a large map are free, and the columns' Hessians are alike.

    They are not under absolute loss, nor if each feature is large in a few samples alone, as the
    memberships of a series are.
    """
    large = objective.n_features >= MANY_FEATURES and 2 * objective.size > objective.matrix.size
    if not large or objective.packed.absolute:
        return False
    inputs = objective.train.inputs
    squares = np.square(inputs[:: math.ceil(len(inputs) / 500)])
    peaked = (squares * squares).mean(axis=0) > PEAKED * np.square(squares.mean(axis=0))
    return bool(peaked.mean() < 0.5)


class SharedDescent:
    """Moves all the columns of a `Descent` on together, through one shared Hessian.

    Matrices here are [target, feature] or [target, sample], and include the pinned weights.
    """

    def __init__(self, objective: Objective, ridge: float) -> None:
        self.objective, self.ridge = objective, ridge
        self.samples: Samples = objective.packed
        inputs = self.samples.inputs.transpose(1, 0, 2).reshape(objective.n_features, -1)
        self.to_nets = RightFactor(inputs, np.float32)
        self.to_gradients = RightFactor(inputs.T, np.float32)
        gram = gram_of((inputs * self.samples.multipliers).T)
        # A ridge counts against the Hessian that the squared error has at a typical output.
        lift = DAMPING * gram.diagonal() + ridge / (self.samples.scale * 0.01) + 1e-30
        self.hessian = SharedHessian(gram + np.diag(lift))
        self.lower, self.upper = map(self._as_matrix, (objective.lower, objective.upper))
        self.free = self.lower < self.upper

    def run(self, descent: Descent, iterations: int, guess: bool) -> int:
        """Move `descent` on, mark its converged columns, and return the number of steps taken.

        With `guess`, a column starts from the regression on the inverse transfer if that is better.
        """
        objective, count = self.objective, self.objective.n_concepts
        descent.offer(objective, descent.x)
        objective.spend(SET_UP_COST)
        if guess:
            descent.offer(objective, self._regression().take(objective.slots))
        self.x = self._as_matrix(descent.x)  # the best so far, with its `nets` and `values`
        self.trial = self.x.copy()  # what the next step scores
        self.multipliers = np.zeros(self.trial.shape)  # of the bounds, in the gradient's units
        self.nets = np.zeros((count, len(self.samples.multipliers)), np.float32)
        self.values, self.scales = np.full(count, np.inf), np.zeros(count)
        self.converged = np.asarray(~self.free.any(axis=1))

        steps, most = 0, min(iterations - iterations // 4, max(objective.n_features // 4, 30))
        while steps < most and len(rows := np.flatnonzero(~self.converged)):
            cost = math.ceil(STEP_COST * len(rows) / count)
            if cost >= objective.remaining:
                break
            objective.spend(cost)
            chunks = np.array_split(rows, math.ceil(len(rows) / CHUNK))
            threads = threads_for(len(rows) * self.samples.inputs.size)
            spread(partial(self._step, descent, steps), chunks, threads)
            steps += 1
            if steps in (4, 16, 64):  # for the trace
                descent.offer(objective, self.x.take(objective.slots))
        descent.offer(objective, self.x.take(objective.slots))
        descent.phase[:] = np.where(self.converged, DONE, EXACT)
        return steps

    def _step(self, descent: Descent, step: int, rows: Integers) -> None:
        """Score each column's trial. If it is better, aim on from there; if not, halve its step."""
        trial, scale = self.trial[rows], 2 * self.samples.scale
        nets = np.ascontiguousarray(self.to_nets.multiply(trial))
        pulls, squared_slopes, values = (
            np.empty_like(nets),
            np.empty_like(nets),
            np.empty(len(rows)),
        )
        _linearise(self.samples, rows, nets, pulls, squared_slopes, values)
        penalised = trial * self.free[rows]
        values += self.ridge * _dots(penalised, penalised)
        gradients = scale * self.to_gradients.multiply(pulls).astype(np.float64)
        gradients += 2 * self.ridge * penalised

        scales = self.scales[rows]
        if not scales.all():  # each column's Hessian as a multiple of the shared one
            mean = squared_slopes.sum(axis=1) / (self.samples.multipliers**2).sum()
            scales = scale * mean.astype(np.float64) + 1e-30
        directions, multipliers = self._directions(rows, trial, gradients, scales)

        last = trial - self.x[rows]
        moved = np.where(last.any(axis=1, keepdims=True), nets - self.nets[rows], np.float32(0))
        slopes = _dots(gradients, directions), _dots(gradients + multipliers, last)
        of_direction, of_last, promised, bend = self._best_mix(
            squared_slopes, directions, last, moved, slopes
        )
        aim = trial + of_direction[:, None] * directions + of_last[:, None] * last
        tolerances = PROJECTION_TOLERANCE * np.abs(promised) / scales
        self.hessian.project(aim, np.zeros(aim.shape), *self._bounds(rows), tolerances)

        # A column that takes many steps converges slowly, and so is further off than a step shows.
        gains, enough = self.values[rows] - values, descent.tolerance * values + descent.resolution
        expected = np.maximum(np.abs(promised), bend) * max(1.0, step * step / QUICK_STEPS**2)
        self.converged[rows] = (expected <= enough) & (np.abs(gains) <= 100 * enough)
        better = gains > 0
        self.trial[rows] = np.where(better[:, None], aim, trial - 0.5 * last)
        kept = rows[better]
        self.x[kept], self.nets[kept] = trial[better], nets[better]
        self.values[kept], self.multipliers[kept] = values[better], multipliers[better]
        self.scales[kept] = (scales / np.clip(of_direction, 0.5, 2.0))[better]

    def _best_mix(
        self,
        squared_slopes: Matrix32,
        d: Floats,
        s: Floats,
        nets_of_s: Matrix32,
        slopes: tuple[Floats, Floats],
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Minimise each column's own quadratic model in the plane of a direction d and a step s.

        Returns the multiples of d and of s, the gain that they promise, and d·H·d / 2.
        """
        scale, ridge, (gd, gs) = 2 * self.samples.scale, 2 * self.ridge, slopes
        nets_of_d = self.to_nets.multiply(d)
        weighted = squared_slopes * nets_of_d
        dd = scale * _dots(weighted, nets_of_d) + ridge * _dots(d, d) + 1e-60
        ds = scale * _dots(weighted, nets_of_s) + ridge * _dots(d, s)
        ss = scale * _dots(squared_slopes * nets_of_s, nets_of_s) + ridge * _dots(s, s)
        of_s = (gd * ds / dd - gs) / (1.001 * ss - ds * ds / dd + 1e-60)  # 1.001: d and s may align
        of_d = -(gd + of_s * ds) / dd
        return of_d, of_s, -(of_d * gd + of_s * gs) / 2, dd / 2

    def _directions(
        self, rows: Integers, x: Floats, gradients: Floats, scales: Floats
    ) -> tuple[Floats, Floats]:
        """The steps to the bounded minima under the shared Hessian, and the bounds' multipliers."""
        pulls = (gradients + self.multipliers[rows]) / scales[:, None]
        steps = self.hessian.times_inverse.multiply(pulls)
        aim, multipliers = x - steps, self.multipliers[rows] / scales[:, None]
        tolerances = PROJECTION_TOLERANCE * _dots(steps, pulls)
        self.hessian.project(aim, multipliers, *self._bounds(rows), tolerances)
        return aim - x, multipliers * scales[:, None]

    def _regression(self) -> Floats:
        """The bounded regression on the inverse transfer, of targets kept clear of its limits."""
        multipliers = self.samples.multipliers
        targets = self.samples.targets.transpose(1, 0, 2).reshape(self.objective.n_concepts, -1)
        outputs = targets / np.maximum(multipliers, 1)
        margin = np.maximum(-outputs.min(axis=1), outputs.max(axis=1) - 1)[:, None] / 2
        margin = margin.clip(1e-6, 0.1)
        outputs = outputs.clip(margin, 1 - margin)
        nets = logs(1 / outputs - 1) * (multipliers * multipliers / LN2)
        moments = (nets @ self.to_gradients).astype(np.float64)
        bounds = np.array([self.lower, self.upper])
        return self.hessian.minimise(moments, bounds, 0.0, self.lower, 1e-4)[0]

    def _bounds(self, rows: Integers) -> tuple[Floats, Floats]:
        return self.lower[rows], self.upper[rows]

    def _as_matrix(self, candidate: np.ndarray) -> Floats:
        """A candidate's weights among the pinned ones."""
        matrix = self.objective.space.matrix.astype(np.float64)
        matrix.put(self.objective.slots, candidate)
        return matrix


def _dots(a: np.ndarray, b: np.ndarray) -> Floats:
    """The product of each row of `a` with that of `b`."""
    return np.asarray((a * b).sum(axis=1), np.float64)


@compiled
def _linearise(
    samples: Samples,
    targets: Integers,
    nets: Matrix32,
    pulls: Matrix32,
    squared_slopes: Matrix32,
    errors: Vector,
) -> None:
    """Write each sample's residual × slope and slope², and each target's term of the error."""
    for i in range(len(targets)):
        errors[i] = samples.constants[targets[i]]
        for block in range(len(samples.inputs)):
            at = i * nets.shape[1] + block * BLOCK
            output = logistic(load(nets, at, BLOCK), True)
            residual = residual_of(samples, output, targets[i], block)
            slope = load(samples.multipliers, block * BLOCK, BLOCK) * LN2 * output * (output - 1.0)
            store(pulls, at, residual * slope)
            store(squared_slopes, at, slope * slope)
            errors[i] += samples.scale * lane_sum(add_products(zeros(LANES), residual, residual))
