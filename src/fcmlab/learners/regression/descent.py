"""Bounded Levenberg-Marquardt descent on all columns of a map, the core of `gauss_newton`.

A column is the weights into one target, and is a least-squares problem of its own. Each step
minimises a quadratic model of the column's error within the bounds, which gives a proposal, and may
then try one other step length. Only a better column is kept.

Far from the minimum the exact Gauss-Newton Hessian is not worth its cost. So a column's first steps
are rough: their model takes the inputs' Gram matrix, which all columns share, scaled to the
diagonal of the column's own Hessian.
"""

import math
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.kernels.arithmetic.quadratic import minimise
from fcmlab.kernels.derivatives import gradient_and_hessian, gradients_and_diagonals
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
from fcmlab.kernels.jit.threads import parallel_map, threads_for
from fcmlab.kernels.samples import Blocks, Samples
from fcmlab.problems.objective import Objective

ROUGH, EXACT, DONE = 0, 1, 2  # a column's phase
ROUGH_STEPS = 8  # at most
ROUGH_GAIN = 1e-4  # a column leaves the rough phase once a step gains less of its error than this
PASSES = 6  # of coordinate descent, in a rough step
MODEL_STEPS = 4  # of the active-set method, in an exact step; the next one goes on from there
GROUP = 2 * LANES  # columns that take their rough steps together, one in each SIMD lane
SHORTEST, LONGEST = 0.2, 2.0  # multiples of a step that the line search may try
FIRST_DAMPING, LEAST_DAMPING = 1e-5, 1e-9  # fractions of the Hessian's mean diagonal
SMOOTHING = 0.01  # under absolute loss, residuals below this fraction of the mean count as squared
RESOLUTION = 1e-14  # the smallest gain in the mean squared error that the float32 kernel shows
# Replaces it if a column has as many weights as there are samples, so that many maps fit well.
UNDERDETERMINED_RESOLUTION = 1e-9

# A rough model is an array of (quantity, feature, column). These index its quantities:
START = 0  # the weight before the step
LOWER, UPPER = 1, 2  # its bounds
ALONE = 3  # its best value, without bounds or L1 penalty, if no other weight moves
COUPLING = 4  # how far the other weights' moves shift that value
THRESHOLD = 5  # of the L1 penalty's soft thresholding
SCALE = 6  # √(the Hessian's diagonal over the Gram matrix's)
PROPOSAL = 7  # the weight after the step
MOVE = 8  # SCALE × (PROPOSAL - START)
N_QUANTITIES = 9


class Descent(Struct):
    """The state of one descent of `gauss_newton`. Weights are laid out as in a candidate."""

    samples: Samples
    columns: Integers  # where each column's weights start
    sources: Indices  # the feature of each weight
    features: Indices  # 0, 1, 2 and so on, for all features
    lower: Vector32
    upper: Vector32
    terms: Vector  # the objective's, of the candidate that it last scored
    ridge: float
    l1: float
    tolerance: float
    resolution: float  # a gain in one term that is too small to count
    gram: Matrix32  # of the inputs; 0 until a rough step needs it
    x: Vector32  # the best weights so far
    origin: Vector32  # x before this step
    proposal: Vector32  # where this step's quadratic models have their minima
    trial: Vector32  # a second candidate, from the line search or from `try_candidate`
    matrix: Matrix32  # `origin` as [target, feature], with the pinned weights
    # For each column:
    values: Vector  # the penalised error at `x`
    before: Vector  # the penalised error at `origin`
    slope: Vector  # its derivative along the step from `origin` to `proposal`
    predicted_gain: Vector  # the fall in it that the exact model predicts
    smoothing: Vector  # under absolute loss, the size below which residuals count as squared
    damping: Vector  # Levenberg-Marquardt's, as a fraction of the Hessian's mean diagonal
    phase: Integers  # ROUGH, EXACT or DONE

    @classmethod
    def from_candidate(
        cls,
        objective: Objective,
        x: Vector32,
        ridge: float,
        l1: float,
        tolerance: float,
        gram: Matrix32,
    ) -> Self:
        """Set up a descent from the candidate `x`, which the descent will update in place.

        `ridge` and `l1` weigh the penalties Σ w² and Σ |w| that are added to each column's term of
        the error. `gram` caches the inputs' Gram matrix between descents; pass zeros the first
        time. A column with few free weights skips the rough phase, as its exact steps cost less.
        """
        count = objective.n_concepts
        free = objective.columns[1:] - objective.columns[:-1]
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
            resolution=(UNDERDETERMINED_RESOLUTION if underdetermined else RESOLUTION) / count,
            gram=gram,
            x=x,
            origin=x.copy(),
            proposal=x.copy(),
            trial=x.copy(),
            matrix=objective.matrix.copy(),
            values=np.full(count, np.inf),
            before=np.zeros(count),
            slope=np.zeros(count),
            predicted_gain=np.zeros(count),
            smoothing=np.zeros(count),
            damping=np.full(count, FIRST_DAMPING),
            phase=phase,
        )

    def run(self, objective: Objective, iterations: int) -> None:
        """Improve `x` in place until every column has converged, in at most `iterations` steps."""
        self.try_candidate(objective, self.x)
        for step in range(iterations):
            work = self.prepare_step(step)
            if not work:
                break
            needs_gram = not self.gram[0, 0] and ROUGH in self.phase
            if needs_gram:
                work += self.gram.size // 2
            objective.spend(math.ceil(work / len(self.x)))
            threads = threads_for(work * len(self.samples.multipliers))
            parallel_map(partial(self.find_proposals, needs_gram, threads), range(threads), threads)
            objective(self.proposal)
            if self.keep_better_columns(True):
                objective(self.trial)
                self.keep_better_columns(False)

    def try_candidate(self, objective: Objective, candidate: ArrayLike) -> None:
        """Score `candidate`, and copy into `x` the columns that lower the penalised error."""
        self.trial[:] = candidate
        objective(self.trial)
        self.keep_better_columns(False)

    @compiled
    def prepare_step(self, step: int) -> int:
        """Prepare step number `step`, and return its multiply-adds per sample; 0 if all are done.

        Each column's phase and damping are updated from the gain of its last step.
        """
        work = 0
        count = len(self.phase)
        for t in range(count):
            value = self.values[t]
            gain = self.before[t] - self.values[t]
            if step and self.phase[t] == ROUGH:
                if gain <= ROUGH_GAIN * value or step == ROUGH_STEPS:
                    self.phase[t] = EXACT
            elif step:
                if self.predicted_gain[t] <= self.tolerance * value + self.resolution:
                    self.phase[t] = DONE
                elif gain > self.predicted_gain[t] / 4:
                    self.damping[t] = max(self.damping[t] / 10, LEAST_DAMPING)
                else:
                    self.damping[t] = max(self.damping[t] * 30, FIRST_DAMPING)
            self.before[t] = value
            self.slope[t] = 0.0
            self.smoothing[t] = SMOOTHING * value * count
            for j in range(self.columns[t], self.columns[t + 1]):
                self.matrix[t, self.sources[j]] = self.origin[j] = self.proposal[j] = self.x[j]
            free = self.columns[t + 1] - self.columns[t]
            if self.phase[t] == ROUGH:
                work += 3 * free
            elif self.phase[t] == EXACT:
                work += free * (free + 5) // 2
        return work

    @compiled
    def find_proposals(self, needs_gram: bool, parts: int, part: int) -> None:
        """Set `proposal` to the minimum of each column's damped quadratic model.

        It handles every `parts`-th column from `part`, so that threads can share the work. With
        `needs_gram` it first computes `gram`.
        """
        if needs_gram:  # every part writes the same values
            zero_weights = np.zeros(len(self.gram), np.float32)
            # At zero weights any target will do. A literal 0 would compile a second copy.
            _, hessian = gradient_and_hessian(
                self.samples, zero_weights, len(self.phase) - 1, self.features, 1.0
            )
            for i in range(len(hessian)):
                for j in range(len(hessian)):
                    self.gram[i, j] = hessian[i, j] + (1e-30 if i == j else 0.0)
        rough = np.empty(len(self.phase), np.int64)
        count = 0
        for t in range(part, len(self.phase), parts):
            if self.phase[t] == EXACT:
                _exact_step(self, t)
            elif self.phase[t] == ROUGH:
                rough[count] = t
                count += 1
        for first in range(0, count, GROUP):
            _rough_steps(self, rough[first : min(first + GROUP, count)])

    @compiled
    def keep_better_columns(self, at_proposal: bool) -> bool:
        """Copy into `x` the columns of the candidate just scored that lower the penalised error.

        That candidate is `proposal` if `at_proposal`, and otherwise `trial`. After `proposal`, a
        parabola is fitted along each column's step, and its minimum is written to `trial`. Returns
        whether this gave a `trial` that is far enough from `proposal` to be worth scoring.
        """
        scored = self.proposal if at_proposal else self.trial
        worthwhile = False
        for t in range(len(self.phase)):
            value = self.terms[t]
            weights = range(self.columns[t], self.columns[t + 1])
            if self.ridge or self.l1:
                for j in weights:
                    value += (self.ridge * abs(scored[j]) + self.l1) * abs(scored[j])
            if value < self.values[t]:
                self.values[t] = value
                for j in weights:
                    self.x[j] = scored[j]
            if at_proposal:
                curvature = value - self.before[t] - self.slope[t]  # the parabola's quadratic term
                length = 1.0
                if self.slope[t] < 0:
                    length = -self.slope[t] / max(2 * curvature, -self.slope[t] / LONGEST)
                    worthwhile |= abs(length - 1) > 0.2
                for j in weights:
                    moved = self.origin[j] + max(length, SHORTEST) * (scored[j] - self.origin[j])
                    self.trial[j] = min(max(moved, self.lower[j]), self.upper[j])
        return worthwhile


@jitable
def _exact_step(descent: Descent, t: int) -> None:
    """Set column `t` of `descent.proposal` by minimising its damped Gauss-Newton model in bounds.

    The column's `predicted_gain` and `slope` are set too.
    """
    first, end = descent.columns[t], descent.columns[t + 1]
    weights, sources = descent.matrix[t], descent.sources[first:end]
    size = end - first
    gradient, hessian = gradient_and_hessian(
        descent.samples, weights, t, sources, descent.smoothing[t]
    )
    trace = 0.0
    for i in range(size):
        trace += hessian[i, i]
    x, slope, lower, upper = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        j = first + i
        x[i], lower[i], upper[i] = descent.x[j], descent.lower[j], descent.upper[j]
        slope[i] = gradient[i] + 2 * descent.ridge * x[i]
        hessian[i, i] += 2 * descent.ridge + descent.damping[t] * trace / size + 1e-30
    descent.predicted_gain[t] = minimise(slope, hessian, x, lower, upper, descent.l1, MODEL_STEPS)
    for i in range(size):
        _set_proposal(descent, t, first + i, x[i], gradient[i])


@jitable
def _rough_steps(descent: Descent, targets: Integers) -> None:
    """Set the proposals of the columns in `targets` (`GROUP` at most) from their rough models."""
    gram = descent.gram
    size = len(descent.gram)
    gradients, diagonals = gradients_and_diagonals(
        descent.samples, descent.matrix, targets, descent.smoothing, True
    )
    model = np.zeros((N_QUANTITIES, size, GROUP), np.float32)  # a pinned weight keeps these zeros
    for k in range(len(targets)):
        t = targets[k]
        for j in range(descent.columns[t], descent.columns[t + 1]):
            s, x = descent.sources[j], descent.x[j]
            scale = np.sqrt(diagonals[k, s] / gram[s, s])
            inverse = 1 / (diagonals[k, s] * (1 + FIRST_DAMPING) + 2 * descent.ridge + 1e-30)
            model[START, s, k], model[SCALE, s, k] = x, scale
            model[LOWER, s, k], model[UPPER, s, k] = descent.lower[j], descent.upper[j]
            model[ALONE, s, k] = x - (gradients[k, s] + 2 * descent.ridge * x) * inverse
            model[COUPLING, s, k] = scale * inverse
            model[THRESHOLD, s, k] = descent.l1 * inverse
    _descend_coordinates(gram, model)
    for k in range(len(targets)):
        t = targets[k]
        for j in range(descent.columns[t], descent.columns[t + 1]):
            s = descent.sources[j]
            _set_proposal(descent, t, j, np.float64(model[PROPOSAL, s, k]), gradients[k, s])


@jitable
def _descend_coordinates(gram: Matrix32, model: Blocks) -> None:
    """Fill in `model[PROPOSAL]` by `PASSES` passes of coordinate descent over the features."""
    row = len(gram) * GROUP
    for _ in range(PASSES):
        for s in range(len(gram)):
            at = s * GROUP
            others = zeros(GROUP)
            store(model, MOVE * row + at, others)
            for i in range(len(gram)):
                others = fma(gram[s, i], load(model, MOVE * row + i * GROUP, GROUP), others)
            proposal = load(model, ALONE * row + at, GROUP)
            proposal = proposal - load(model, COUPLING * row + at, GROUP) * others
            threshold = load(model, THRESHOLD * row + at, GROUP)
            proposal = proposal - minimum(maximum(proposal, 0.0 - threshold), threshold)
            proposal = maximum(proposal, load(model, LOWER * row + at, GROUP))
            proposal = minimum(proposal, load(model, UPPER * row + at, GROUP))
            store(model, PROPOSAL * row + at, proposal)
            move = proposal - load(model, START * row + at, GROUP)
            store(model, MOVE * row + at, move * load(model, SCALE * row + at, GROUP))


@jitable
def _set_proposal(descent: Descent, t: int, j: int, proposal: float, gradient: float) -> None:
    """Store the proposal for weight `j` of the candidate, and add its part to column `t`'s slope.

    `gradient` is that of the error in this weight, without the penalties.
    """
    x = descent.x[j]
    descent.proposal[j] = proposal
    descent.slope[t] += (gradient + 2 * descent.ridge * x) * (proposal - x)
    descent.slope[t] += descent.l1 * (abs(proposal) - abs(x))
