"""Preconditioned conjugate gradients for `gauss_newton` on a large map.

A step costs samples × features for each column (the weights into one target), where an exact
Gauss-Newton step costs samples × features². The inverse of the inputs' Gram matrix preconditions
every column's gradient, and steps are projected onto the bounds in that matrix's metric. Each
column then takes the combination of that direction and its last step that minimises its own
Gauss-Newton model.
"""

import math
from functools import partial

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.algebra import elementwise_log
from fcmlab.kernels.arithmetic.elementary import LN2
from fcmlab.kernels.arithmetic.products import RightFactor, gram_matrix
from fcmlab.kernels.arithmetic.shared_hessian import SharedHessian
from fcmlab.kernels.jit.compiling import Integers, Matrix32, Vector, compiled
from fcmlab.kernels.jit.lanes import LANES, add_products, lane_sum, load, store, zeros
from fcmlab.kernels.jit.threads import parallel_map, threads_for
from fcmlab.kernels.one_step import logistic, residuals_of
from fcmlab.kernels.samples import BLOCK, Samples
from fcmlab.learners.regression.descent import DONE, EXACT, Descent
from fcmlab.problems.objective import Objective

MANY_FEATURES = 64  # a smaller map is left to `Descent` alone
PEAKED = 8.0  # a limit on a feature's mean x⁴ over the square of its mean x², which is 3 if normal
CHUNK = 48  # columns whose net inputs are computed at once
STEP_COST, SET_UP_COST = 4, 3  # in evaluations
QUICK_STEPS = 5  # a well-conditioned column converges in about this many
DAMPING = 1e-7  # added to the Gram matrix, as a fraction of its diagonal
PROJECTION_TOLERANCE = 1e-3  # as a fraction of a step's squared length


def suits_shared_descent(objective: Objective) -> bool:
    """Whether the map is large, most weights are free, and the columns' Hessians are alike.

    The Hessians are taken to differ under absolute loss, and also if most features are large in
    only a few samples, as the fuzzy memberships of a time series are.
    """
    large = objective.n_features >= MANY_FEATURES and 2 * objective.size > objective.matrix.size
    if not large or objective.packed.absolute:
        return False
    inputs = objective.train.inputs
    squares = np.square(inputs[:: math.ceil(len(inputs) / 500)])
    peaked = (squares * squares).mean(axis=0) > PEAKED * np.square(squares.mean(axis=0))
    return bool(peaked.mean() < 0.5)


class SharedDescent:
    """Improves all columns of a `Descent` together, with one approximate Hessian for all.

    Matrices here are [target, feature] or [target, sample], and include the pinned weights. `rows`
    are the targets that a method works on.
    """

    def __init__(self, objective: Objective, ridge: float) -> None:
        self.objective, self.ridge = objective, ridge
        self.samples: Samples = objective.packed
        inputs = self.samples.inputs.transpose(1, 0, 2).reshape(objective.n_features, -1)
        self.to_nets = RightFactor(inputs, np.float32)
        self.to_gradients = RightFactor(inputs.T, np.float32)
        gram = gram_matrix((inputs * self.samples.multipliers).T)
        # A ridge counts against the Hessian that the squared error has at a typical output.
        damping = DAMPING * gram.diagonal() + ridge / (self.samples.scale * 0.01) + 1e-30
        self.hessian = SharedHessian(gram + np.diag(damping))
        self.lower, self.upper = map(self._as_matrix, (objective.lower, objective.upper))
        self.free = self.lower < self.upper

    def run(self, descent: Descent, iterations: int, from_regression: bool) -> int:
        """Improve `descent` in place, mark its converged columns, and return the number of steps.

        With `from_regression`, a column starts from a linear regression if that has the lower
        error. At least a quarter of `iterations`, rounded down, is left for the exact steps that
        follow.
        """
        objective = self.objective
        count = self.objective.n_concepts
        descent.try_candidate(objective, descent.x)
        objective.spend(SET_UP_COST)
        if from_regression:
            descent.try_candidate(objective, self._regression_start().take(objective.slots))
        self.x = self._as_matrix(descent.x)  # the best so far, with its `nets` and `values`
        self.trial = self.x.copy()  # what the next step scores
        self.multipliers = np.zeros(self.trial.shape)  # of the bounds, in the gradient's units
        self.nets = np.zeros((count, len(self.samples.multipliers)), np.float32)
        self.values = np.full(count, np.inf)  # each column's penalised error
        self.scales = np.zeros(count)  # each column's Hessian as a multiple of the shared one
        self.converged = np.asarray(~self.free.any(axis=1))

        steps = 0
        max_steps = min(iterations - iterations // 4, max(objective.n_features // 4, 30))
        while steps < max_steps and not self.converged.all():
            rows = np.flatnonzero(~self.converged)
            cost = math.ceil(STEP_COST * len(rows) / count)
            if cost >= objective.remaining:
                break
            objective.spend(cost)
            chunks = np.array_split(rows, math.ceil(len(rows) / CHUNK))
            threads = threads_for(len(rows) * self.samples.inputs.size)
            parallel_map(partial(self._step, descent, steps), chunks, threads)
            steps += 1
            if steps in (4, 16, 64):  # for the trace
                descent.try_candidate(objective, self.x.take(objective.slots))
        descent.try_candidate(objective, self.x.take(objective.slots))
        descent.phase[:] = np.where(self.converged, DONE, EXACT)
        return steps

    def _step(self, descent: Descent, step: int, rows: Integers) -> None:
        """Take one step for the targets `rows`: score `self.trial`, and write the next trial there.

        A column that improved is kept in `self.x`, and steps on from there. Any other goes halfway
        back to `self.x`. `self.converged` is updated. `step` is the number of earlier steps.
        """
        trial = self.trial[rows]
        scale = 2 * self.samples.scale
        nets = np.ascontiguousarray(self.to_nets.multiply(trial))
        net_gradients, squared_slopes = np.empty_like(nets), np.empty_like(nets)
        values = np.empty(len(rows))
        _linearise_errors(self.samples, rows, nets, net_gradients, squared_slopes, values)
        penalised = np.where(self.free[rows], trial, 0.0)
        values += self.ridge * _row_dots(penalised, penalised)
        gradients = scale * self.to_gradients.multiply(net_gradients).astype(np.float64)
        gradients += 2 * self.ridge * penalised

        scales = self.scales[rows]
        if not scales.all():  # the first estimate
            mean = squared_slopes.sum(axis=1) / (self.samples.multipliers**2).sum()
            scales = scale * mean.astype(np.float64) + 1e-30
        directions, multipliers = self._newton_directions(rows, trial, gradients, scales)

        last_step = trial - self.x[rows]
        has_moved = last_step.any(axis=1, keepdims=True)
        net_change = np.where(has_moved, nets - self.nets[rows], np.float32(0))
        slopes = _row_dots(gradients, directions), _row_dots(gradients + multipliers, last_step)
        of_direction, of_last, predicted_gain, curvature = self._minimise_in_plane(
            squared_slopes, directions, last_step, net_change, slopes
        )
        proposal = trial + of_direction[:, None] * directions + of_last[:, None] * last_step
        tolerances = PROJECTION_TOLERANCE * np.abs(predicted_gain) / scales
        self.hessian.project(proposal, np.zeros(proposal.shape), *self._bounds(rows), tolerances)

        gains = self.values[rows] - values
        negligible = descent.tolerance * values + descent.resolution
        # A column that takes many steps converges slowly, and so is further off than a step shows.
        slowness = max(1.0, step * step / QUICK_STEPS**2)
        gain_left = np.maximum(np.abs(predicted_gain), curvature) * slowness
        self.converged[rows] = (gain_left <= negligible) & (np.abs(gains) <= 100 * negligible)
        better = gains > 0
        self.trial[rows] = np.where(better[:, None], proposal, trial - 0.5 * last_step)
        kept = rows[better]
        self.x[kept], self.nets[kept] = trial[better], nets[better]
        self.values[kept], self.multipliers[kept] = values[better], multipliers[better]
        self.scales[kept] = (scales / np.clip(of_direction, 0.5, 2.0))[better]

    def _minimise_in_plane(
        self,
        squared_slopes: Matrix32,
        d: Floats,
        s: Floats,
        nets_of_s: Matrix32,
        slopes: tuple[Floats, Floats],
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Find each column's move a·d + b·s that minimises its Gauss-Newton model of the error.

        `d` is the new direction and `s` the last step, which changed the net inputs by `nets_of_s`.
        `slopes` are the error's derivatives along d and s; `squared_slopes` is from
        `_linearise_errors`. Returns a, b, the predicted fall in error and d·H·d / 2 for the Hessian
        H, each by column.
        """
        scale = 2 * self.samples.scale
        ridge = 2 * self.ridge
        gd, gs = slopes  # g·d and g·s for the gradient g; below, dd is d·H·d and so on
        nets_of_d = self.to_nets.multiply(d)
        weighted = squared_slopes * nets_of_d
        dd = scale * _row_dots(weighted, nets_of_d) + ridge * _row_dots(d, d) + 1e-60
        ds = scale * _row_dots(weighted, nets_of_s) + ridge * _row_dots(d, s)
        ss = scale * _row_dots(squared_slopes * nets_of_s, nets_of_s) + ridge * _row_dots(s, s)
        of_s = (gd * ds / dd - gs) / (1.001 * ss - ds * ds / dd + 1e-60)  # 1.001: d and s may align
        of_d = -(gd + of_s * ds) / dd
        return of_d, of_s, -(of_d * gd + of_s * gs) / 2, dd / 2

    def _newton_directions(
        self, rows: Integers, x: Floats, gradients: Floats, scales: Floats
    ) -> tuple[Floats, Floats]:
        """The bounded Newton steps from `x`, and the Lagrange multipliers of the bounds.

        Each column's Hessian is taken to be the shared one times its entry of `scales`.
        """
        scaled_gradients = (gradients + self.multipliers[rows]) / scales[:, None]
        steps = self.hessian.times_inverse.multiply(scaled_gradients)
        proposal = x - steps
        multipliers = self.multipliers[rows] / scales[:, None]
        tolerances = PROJECTION_TOLERANCE * _row_dots(steps, scaled_gradients)
        self.hessian.project(proposal, multipliers, *self._bounds(rows), tolerances)
        return proposal - x, multipliers * scales[:, None]

    def _regression_start(self) -> Floats:
        """Starting weights as [target, feature], by a bounded regression of the net inputs.

        The net inputs come from inverting the transfer, on targets clipped a little inside its
        range.
        """
        multipliers = self.samples.multipliers
        targets = self.samples.targets.transpose(1, 0, 2).reshape(self.objective.n_concepts, -1)
        outputs = targets / np.maximum(multipliers, 1)
        margin = np.maximum(-outputs.min(axis=1), outputs.max(axis=1) - 1)[:, None] / 2
        margin = margin.clip(1e-6, 0.1)
        outputs = outputs.clip(margin, 1 - margin)
        nets = elementwise_log(1 / outputs - 1) * (multipliers * multipliers / LN2)
        moments = (nets @ self.to_gradients).astype(np.float64)
        bounds = np.array([self.lower, self.upper])
        return self.hessian.minimise(moments, bounds, 0.0, self.lower, 1e-4)[0]

    def _bounds(self, rows: Integers) -> tuple[Floats, Floats]:
        """The lower and the upper bounds of the weights into the targets `rows`."""
        return self.lower[rows], self.upper[rows]

    def _as_matrix(self, candidate: np.ndarray) -> Floats:
        """A candidate as a [target, feature] matrix, with the pinned weights filled in."""
        matrix = self.objective.space.matrix.astype(np.float64)
        matrix.put(self.objective.slots, candidate)
        return matrix


def _row_dots(a: np.ndarray, b: np.ndarray) -> Floats:
    """The dot product of each row of `a` with the same row of `b`, as float64."""
    return np.asarray((a * b).sum(axis=1), np.float64)


@compiled
def _linearise_errors(
    samples: Samples,
    targets: Integers,
    nets: Matrix32,
    net_gradients: Matrix32,
    squared_slopes: Matrix32,
    errors: Vector,
) -> None:
    """From the net inputs `nets` of `targets`, compute their errors and per-sample derivatives.

    Row i of each array belongs to `targets[i]`. For a sample's residual r, and r's derivative d by
    the net input, it writes r·d to `net_gradients` and d² to `squared_slopes`. Each target's term
    of the error goes to `errors`.
    """
    for i in range(len(targets)):
        errors[i] = samples.constants[targets[i]]
        for block in range(len(samples.inputs)):
            at = i * nets.shape[1] + block * BLOCK
            output = logistic(load(nets, at, BLOCK), True)
            residual = residuals_of(samples, output, targets[i], block)
            slope = load(samples.multipliers, block * BLOCK, BLOCK) * LN2 * output * (output - 1.0)
            store(net_gradients, at, residual * slope)
            store(squared_slopes, at, slope * slope)
            errors[i] += samples.scale * lane_sum(add_products(zeros(LANES), residual, residual))
