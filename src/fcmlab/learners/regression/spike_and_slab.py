"""A Gibbs sampler for many linear regressions that share their inputs and a sparse prior.

    response[t] = Σ coefficient[t, j] input[j] + noise of variance[t]
    coefficient[t, j] is 0 (the spike), or with probability rate[j] Normal(0, slab[g]) (the slab)
    rate[j] ~ Beta with mean density[g] and a spread that grows with hubs[g]

Here t is a target and g the group of input j. An input is included in a regression if its
coefficient is not 0. All these quantities are sampled, once in each sweep. The data enter through
their cross products alone, so a sweep's time does not depend on the number of samples.
"""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fcmlab.kernels.arithmetic.algebra import cholesky, cholesky_solve, elementwise_log
from fcmlab.kernels.arithmetic.distributions import gamma, log_gamma, normal
from fcmlab.kernels.arithmetic.elementary import exp, log
from fcmlab.kernels.arithmetic.random import Random, mix64
from fcmlab.kernels.jit.compiling import Integers, Matrix, Vector, compiled, jitable
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.jit.threads import parallel_map, split_evenly, threads_for

NEVER, MAYBE, ALWAYS = 0, 1, 2  # whether an input is in a target's regression
LEAST_VARIANCE = 1e-10  # of the noise; below it, the cross products' rounding would count
SLAB_GUESS, SLAB_GUESS_COUNT = 0.05, 4.0  # a slab's prior variance, worth so many coefficients
LEAST_SLAB = 10.0  # in squared standard errors: a narrower slab could not be told from the spike
SWEEP_WORK = 200  # multiply-adds that take as long as one coefficient's draw
# The prior on the density is normal in its log odds. It is centred on this many included inputs
# for each target, and has this standard deviation.
USUAL_PARENTS, DENSITY_SPREAD = 2.0, 1.5
JOINT_EVERY = 5  # sweeps between joint draws, at least

Stack = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]
Roles = Annotated[NDArray[np.int8], types.int8[:, ::1]]


class Posterior(NamedTuple):
    """The posterior of each coefficient, as [target, input]."""

    inclusions: Matrix
    """The probability that this coefficient, or the same source's at another lag, is not 0."""
    means: Matrix
    variances: Matrix


def sample(
    *,
    gram: Matrix,
    controls: Stack,
    moments: Matrix,
    degrees_of_freedom: int,
    roles: Roles,
    groups: Integers,
    lags: int,
    temperature: float,
    mean_hubs: float,
    sweeps: int,
    rng: Random,
) -> Posterior:
    """Run the sampler from zero coefficients, and average its sweeps after the first fifth.

    The first `lags` of the `groups` of inputs hold the same sources, at one lag each. The other
    arguments, except `sweeps` and `rng`, are described at the fields of `Sampler`.
    """
    n_targets, n_inputs = roles.shape
    sizes = np.diff(groups)
    sums = np.zeros((3, n_targets, n_inputs))
    sampler = Sampler.of(
        gram=gram,
        controls=controls,
        norms=np.maximum(gram.diagonal() - (controls * controls).sum(axis=1), 0.0),
        moments=moments,
        roles=roles,
        groups=groups,
        n_sources=groups[1],
        n_lagged=groups[lags],
        degrees_of_freedom=degrees_of_freedom,
        temperature=temperature,
        mean_hubs=mean_hubs,
        coefficients=np.zeros(roles.shape),
        scores=moments.copy(),
        variances=np.ones(n_targets),
        odds=np.repeat(USUAL_PARENTS / sizes, sizes),
        slabs=np.full(n_inputs, SLAB_GUESS),
        density=elementwise_log([USUAL_PARENTS / sizes])[0],
        hubs=np.full(len(sizes), mean_hubs),
        inclusions=sums[0],
        means=sums[1],
        squares=sums[2],
    )
    threads = threads_for(SWEEP_WORK * roles.size)
    seed = rng.below(2**53)
    streams = [Random.seeded() for _ in range(threads)]
    targets = split_evenly(n_targets, threads)
    burn_in = sweeps // 5

    def sweep(number: int, part: int) -> None:
        """Do one thread's part of sweep `number`."""
        sampler.sweep(number, seed, targets[part].start, targets[part].stop, streams[part])

    for number in range(sweeps):
        if number == burn_in:
            sums[:] = 0.0
        parallel_map(partial(sweep, number), range(threads), threads)
        sampler.draw_priors(rng)
    inclusions, means, squares = sums / (sweeps - burn_in)
    return Posterior(inclusions, means, np.maximum(squares - means * means, 0.0))


class Sampler(Struct):
    """The data and the state of the Gibbs sampler.

    Inputs and responses have variance 1. Matrices are [target, input] unless noted.
    """

    gram: Matrix  # [input, input]: the dot products of the inputs
    controls: Stack  # [target, control, input]: those of orthonormal controls with the inputs
    norms: Matrix  # each input's squared length, once the target's controls are regressed out
    moments: Matrix  # the dot products of the inputs with the responses
    roles: Roles  # NEVER, MAYBE or ALWAYS
    groups: Integers  # where each group of inputs starts, and the last ends
    n_sources: int  # the inputs of one lag
    n_lagged: int  # the inputs of all lags, which come first
    degrees_of_freedom: float  # samples less controls
    temperature: float  # the log likelihood is divided by it
    mean_hubs: float  # the mean of the exponential prior on `hubs`
    # The state of the chain.
    coefficients: Matrix
    scores: Matrix  # the products of the inputs with the residuals
    variances: Vector  # of the noise, per target
    odds: Vector  # per input: rate / (1 - rate)
    slabs: Vector  # per input: the prior variance of an included coefficient
    density: Vector  # per group, as log odds
    hubs: Vector  # per group: the standard deviation of the rates over their mean, roughly
    # Sums over the sweeps of conditional expectations, which vary less than the draws do.
    inclusions: Matrix
    means: Matrix
    squares: Matrix

    @compiled
    def sweep(self, number: int, seed: int, first: int, end: int, rng: Random) -> None:
        """Redraw the coefficients and the noise variance of the targets `first` up to `end`.

        `rng` is reseeded for each target from `seed` and the sweep's `number`, so that the result
        does not depend on how threads share the targets.
        """
        n_targets, n_inputs = self.roles.shape
        chosen, work = np.empty(n_inputs, np.int64), np.empty(n_inputs)
        for t in range(first, end):
            rng.counter[0] = mix64(np.uint64(seed + number * n_targets + t))
            noise = self.variances[t] * self.temperature
            count = _draw_each_coefficient(self, t, noise, chosen, rng)
            if count and number % max(JOINT_EVERY, count * count // (4 * n_inputs)) == 0:
                _draw_jointly(self, t, noise, chosen[:count], rng)
            if count:
                _draw_replacement(self, t, noise, chosen[rng.below(count)], work, rng)
            unexplained = self.degrees_of_freedom
            for j in range(n_inputs):
                unexplained -= self.coefficients[t, j] * (self.moments[t, j] + self.scores[t, j])
            variance = unexplained / (2 * gamma(rng, self.degrees_of_freedom / 2))
            self.variances[t] = max(variance, LEAST_VARIANCE)

    @compiled
    def draw_priors(self, rng: Random) -> None:
        """Redraw each group's slab, density and hub strength, and then each input's rate."""
        n_targets, n_inputs = self.roles.shape
        eligible, included, squares = np.zeros(n_inputs), np.zeros(n_inputs), np.zeros(n_inputs)
        for t in range(n_targets):
            for j in range(n_inputs):
                value = self.coefficients[t, j]
                maybe = self.roles[t, j] == MAYBE
                eligible[j] += 1.0 if maybe else 0.0
                included[j] += 1.0 if maybe & (value != 0) else 0.0
                squares[j] += value * value
        for g in range(len(self.hubs)):
            first, end = self.groups[g], self.groups[g + 1]
            count = SLAB_GUESS_COUNT
            total = SLAB_GUESS_COUNT * SLAB_GUESS
            for j in range(first, end):
                total += squares[j]
                if squares[j]:
                    for t in range(n_targets):
                        count += self.coefficients[t, j] != 0
            slab = max(total / (2 * gamma(rng, count / 2)), LEAST_SLAB / self.degrees_of_freedom)
            _draw_density_and_hubs(self, g, eligible[first:end], included[first:end], rng)
            a, b = _beta_shapes(self.density[g], self.hubs[g])
            for j in range(first, end):
                odds = gamma(rng, a + included[j]) / gamma(rng, b + eligible[j] - included[j])
                self.odds[j] = min(max(odds, 1e-30), 1e30)
                self.slabs[j] = slab


@jitable
def _conditional_moments(
    sampler: Sampler, t: int, j: int, noise: float, value: float
) -> tuple[float, float]:
    """The posterior mean and variance of coefficient [t, j] if it is included, given all others.

    `value` is its current value, and `noise` the target's noise variance times the temperature.
    """
    norm, slab = sampler.norms[t, j], sampler.slabs[j]
    inverse = slab / (norm * slab + noise)
    return (sampler.scores[t, j] + norm * value) * inverse, noise * inverse


@jitable
def _draw_each_coefficient(
    sampler: Sampler, t: int, noise: float, chosen: Integers, rng: Random
) -> int:
    """Redraw each coefficient of target `t` in turn, and add to the posterior's running sums.

    The sums are `inclusions`, `means` and `squares`. Writes the indices of the included inputs to
    the start of `chosen`, and returns their count.
    """
    count = 0
    for j in range(len(chosen)):
        if sampler.roles[t, j] == NEVER:
            continue
        value = sampler.coefficients[t, j]
        mean, variance = _conditional_moments(sampler, t, j, noise, value)
        odds = sampler.odds[j] * np.sqrt(variance / sampler.slabs[j])
        odds *= exp(min(mean * mean / (2 * variance), 300.0))
        probability = 1.0 if sampler.roles[t, j] == ALWAYS else odds / (1 + odds)
        sampler.means[t, j] += probability * mean
        sampler.squares[t, j] += probability * (mean * mean + variance)

        edge = probability  # or 1, if another lag of the source is in
        if sampler.n_sources < sampler.n_lagged and j < sampler.n_lagged:
            for other in range(j % sampler.n_sources, sampler.n_lagged, sampler.n_sources):
                if other != j and sampler.coefficients[t, other] != 0:
                    edge = 1.0
        sampler.inclusions[t, j] += edge

        if rng.uniform() < probability:
            _set_coefficient(sampler, t, j, mean + np.sqrt(variance) * normal(rng))
            chosen[count] = j
            count += 1
        elif value != 0:
            _set_coefficient(sampler, t, j, 0.0)
    return count


@jitable
def _draw_jointly(sampler: Sampler, t: int, noise: float, chosen: Integers, rng: Random) -> None:
    """Redraw the `chosen` coefficients of target `t` from their joint normal distribution.

    Drawn one at a time, the coefficients of correlated inputs barely move.
    """
    count = len(chosen)
    controls = sampler.controls
    precision, move = np.empty((count, count)), np.empty(count)
    for a in range(count):
        i = chosen[a]
        for b in range(a, count):
            product = sampler.gram[i, chosen[b]]
            for k in range(controls.shape[1]):
                product -= controls[t, k, i] * controls[t, k, chosen[b]]
            precision[a, b] = product / noise
        precision[a, a] += 1 / sampler.slabs[i]
        move[a] = sampler.scores[t, i] / noise - sampler.coefficients[t, i] / sampler.slabs[i]
    cholesky(precision)
    for a in range(count):
        z = normal(rng)
        if precision[a, a] < np.inf:
            for b in range(a, count):
                move[b] += z * precision[a, b]
    cholesky_solve(precision, move)
    for a in range(count):
        _set_coefficient(sampler, t, chosen[a], sampler.coefficients[t, chosen[a]] + move[a])


@jitable
def _draw_replacement(
    sampler: Sampler, t: int, noise: float, leaving: int, chances: Vector, rng: Random
) -> None:
    """Exclude the input `leaving` from target `t`, and draw an excluded input to take its place.

    `leaving` may be drawn again, and stays if its role is ALWAYS. Without this move, two inputs
    that explain the same thing would seldom change places. `chances` is working space.
    """
    if sampler.roles[t, leaving] == ALWAYS:
        return
    _set_coefficient(sampler, t, leaving, 0.0)
    largest = 0.0
    for j in range(len(chances)):
        mean, variance = _conditional_moments(sampler, t, j, noise, 0.0)
        is_out = (sampler.roles[t, j] == MAYBE) & (sampler.coefficients[t, j] == 0)
        chances[j] = mean * mean / (2 * variance) if is_out else -np.inf
    for j in range(len(chances)):
        largest = max(largest, chances[j])
    for j in range(len(chances)):
        shrinkage = noise / (sampler.norms[t, j] * sampler.slabs[j] + noise)
        chance = sampler.odds[j] * np.sqrt(shrinkage) * exp(max(chances[j] - largest, -300.0))
        chances[j] = chance if chances[j] >= 0 else 0.0
    for j in range(1, len(chances)):
        chances[j] += chances[j - 1]
    entering = rng.weighted_index(chances)
    mean, variance = _conditional_moments(sampler, t, entering, noise, 0.0)
    _set_coefficient(sampler, t, entering, mean + np.sqrt(variance) * normal(rng))


@jitable
def _set_coefficient(sampler: Sampler, t: int, j: int, value: float) -> None:
    """Set coefficient [t, j] to `value`, and update the target's `scores` to match."""
    change = value - sampler.coefficients[t, j]
    controls = sampler.controls
    sampler.coefficients[t, j] = value
    scores, gram = sampler.scores, sampler.gram
    for i in range(len(gram)):
        scores[t, i] -= change * gram[j, i]
    for k in range(controls.shape[1]):
        factor = change * controls[t, k, j]
        for i in range(len(gram)):
            scores[t, i] += factor * controls[t, k, i]


@jitable
def _draw_density_and_hubs(
    sampler: Sampler, group: int, eligible: Vector, included: Vector, rng: Random
) -> None:
    """Take one Metropolis step in a group's `density`, and one in its `hubs`.

    The rates are integrated out. For each input of the group, `eligible` counts the targets that
    may include it, and `included` those that do.
    """
    density, hubs = sampler.density[group], sampler.hubs[group]
    current = _log_posterior(density, hubs, eligible, included, sampler.mean_hubs)
    for step in range(2):
        jump = normal(rng) * 2.5 / np.sqrt(len(eligible))
        new_density = density + jump if step == 0 else density
        new_hubs = max(hubs * exp(2 * jump), 1e-3) if step == 1 else hubs
        proposed = _log_posterior(new_density, new_hubs, eligible, included, sampler.mean_hubs)
        if log(1 - rng.uniform()) < proposed - current:
            density, hubs, current = new_density, new_hubs, proposed
    sampler.density[group], sampler.hubs[group] = density, hubs


@jitable
def _log_posterior(
    density: float, hubs: float, eligible: Vector, included: Vector, mean_hubs: float
) -> float:
    """The log posterior of `density` and log `hubs`, less a constant.

    Its likelihood is the beta-binomial one of `included` successes in `eligible` trials.
    """
    z_score = (density - log(USUAL_PARENTS / (len(eligible) + 2))) / DENSITY_SPREAD
    total = -z_score * z_score / 2 + log(hubs) - hubs / mean_hubs
    a, b = _beta_shapes(density, hubs)
    total += len(eligible) * (log_gamma(a + b) - log_gamma(a) - log_gamma(b))
    for j in range(len(eligible)):
        total += log_gamma(a + included[j]) + log_gamma(b + eligible[j] - included[j])
        total -= log_gamma(a + b + eligible[j])
    return total


@jitable
def _beta_shapes(density: float, hubs: float) -> tuple[float, float]:
    """The shapes a and b of the beta prior on the rates, whose mean has the log odds `density`."""
    a = 1 / (hubs * hubs)
    return a, a * exp(-density)
