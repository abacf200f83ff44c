"""A Gibbs sampler for many linear regressions that share their inputs and a sparse prior.

    response[t] = Σ coefficient[t, j] input[j] + noise of variance[t]
    coefficient[t, j] is 0, or with probability rate[j] it is Normal(0, slab[g])
    rate[j] ~ Beta with mean density[g] and a spread that grows with hubs[g]

Here g is the group of input j. All of these are sampled. The data enter through their cross
products alone, so a sweep's time does not depend on the number of samples.
"""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fcmlab.kernels.arithmetic.algebra import factorise, logs, substitute
from fcmlab.kernels.arithmetic.distributions import gamma, log_gamma, normal
from fcmlab.kernels.arithmetic.elementary import exp, log
from fcmlab.kernels.arithmetic.random import Random, scramble
from fcmlab.kernels.jit.compiling import Integers, Matrix, Vector, compiled, jitable
from fcmlab.kernels.jit.structs import Struct
from fcmlab.kernels.jit.threads import spread, threads_for

NEVER, MAYBE, ALWAYS = 0, 1, 2  # whether an input is in a target's regression
LEAST_VARIANCE = 1e-10  # of the noise; below it, the cross products' rounding would count
SLAB_GUESS, SLAB_GUESS_COUNT = 0.05, 4.0  # a slab's prior variance, worth so many coefficients
LEAST_SLAB = 10.0  # in squared standard errors: a narrower slab could not be told from the spike
SWEEP_WORK = 200  # multiply-adds that take as long as one coefficient's draw
USUAL_PARENTS, DENSITY_SPREAD = 2.0, 1.5  # the prior on the density, normal in its log odds
JOINT_EVERY = 5  # sweeps between joint draws, at least

Stack = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]
Roles = Annotated[NDArray[np.int8], types.int8[:, ::1]]


class Posterior(NamedTuple):
    """The posterior of each coefficient, as [target, input]."""

    inclusions: Matrix
    """The probability that it, or that of another lag of the same source, is not 0."""
    means: Matrix
    variances: Matrix


def sample(
    *,
    gram: Matrix,
    controls: Stack,
    moments: Matrix,
    freedom: int,
    roles: Roles,
    groups: Integers,
    lags: int,
    temperature: float,
    usual_hubs: float,
    sweeps: int,
    rng: Random,
) -> Posterior:
    """Run the chain from no coefficients, and average all but the first fifth of its sweeps.

    The arguments are as in `Sampler`. The first `lags` groups are lags of the same sources.
    """
    (n_targets, n_inputs), sizes = roles.shape, np.diff(groups)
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
        freedom=freedom,
        temperature=temperature,
        usual_hubs=usual_hubs,
        coefficients=np.zeros(roles.shape),
        scores=moments.copy(),
        variances=np.ones(n_targets),
        odds=np.repeat(USUAL_PARENTS / sizes, sizes),
        slabs=np.full(n_inputs, SLAB_GUESS),
        density=logs([USUAL_PARENTS / sizes])[0],
        hubs=np.full(len(sizes), usual_hubs),
        inclusions=sums[0],
        means=sums[1],
        squares=sums[2],
    )
    threads, seed = threads_for(SWEEP_WORK * roles.size), rng.below(2**53)
    streams = [Random.seeded() for _ in range(threads)]
    burn_in = sweeps // 5

    def sweep(number: int, part: int) -> None:
        first, end = n_targets * part // threads, n_targets * (part + 1) // threads
        sampler.sweep(number, seed, first, end, streams[part])

    for number in range(sweeps):
        if number == burn_in:
            sums[:] = 0.0
        spread(partial(sweep, number), range(threads), threads)
        sampler.draw_priors(rng)
    inclusions, means, squares = sums / (sweeps - burn_in)
    return Posterior(inclusions, means, np.maximum(squares - means * means, 0.0))


class Sampler(Struct):
    """The data and the state of the Gibbs sampler.

    Inputs and responses have variance 1. Matrices are [target, input] unless noted.
    """

    gram: Matrix  # [input, input]
    controls: Stack  # [target, control, input]: the part of `gram` that is partialled out
    norms: Matrix  # the diagonal of what is left of `gram`
    moments: Matrix  # the products of the inputs with the responses
    roles: Roles
    groups: Integers  # where each group of inputs starts, and the last ends
    n_sources: int  # inputs this far apart are lags of one source,
    n_lagged: int  # up to here
    freedom: float  # samples less controls
    temperature: float  # by this factor the noise counts for more than its variance
    usual_hubs: float  # the mean of the exponential prior on `hubs`
    # The state of the chain.
    coefficients: Matrix
    scores: Matrix  # the products of the inputs with the residuals
    variances: Vector  # per target
    odds: Vector  # per input: rate / (1 - rate)
    slabs: Vector  # per input
    density: Vector  # per group, as log odds
    hubs: Vector  # per group: the standard deviation of the rates over their mean, roughly
    # Sums over the sweeps of expectations given all else, which vary less than the draws do.
    inclusions: Matrix
    means: Matrix
    squares: Matrix

    @compiled
    def sweep(self, number: int, seed: int, first: int, end: int, rng: Random) -> None:
        """Redraw the regressions of targets `first` to `end`, each from its own random stream."""
        n_targets, n_inputs = self.roles.shape
        chosen, work = np.empty(n_inputs, np.int64), np.empty(n_inputs)
        for t in range(first, end):
            rng.counter[0] = scramble(np.uint64(seed + number * n_targets + t))
            noise = self.variances[t] * self.temperature
            count = _draw_each(self, t, noise, chosen, rng)
            if count and number % max(JOINT_EVERY, count * count // (4 * n_inputs)) == 0:
                _draw_jointly(self, t, noise, chosen[:count], rng)
            if count:
                _draw_substitute(self, t, noise, chosen[rng.below(count)], work, rng)
            unexplained = self.freedom
            for j in range(n_inputs):
                unexplained -= self.coefficients[t, j] * (self.moments[t, j] + self.scores[t, j])
            variance = unexplained / (2 * gamma(rng, self.freedom / 2))
            self.variances[t] = max(variance, LEAST_VARIANCE)

    @compiled
    def draw_priors(self, rng: Random) -> None:
        """Redraw each group's slab, density and hub strength, and then each input's rate."""
        n_targets, n_inputs = self.roles.shape
        tried, taken, squares = np.zeros(n_inputs), np.zeros(n_inputs), np.zeros(n_inputs)
        for t in range(n_targets):
            for j in range(n_inputs):
                value, maybe = self.coefficients[t, j], self.roles[t, j] == MAYBE
                tried[j] += maybe
                taken[j] += maybe & (value != 0)
                squares[j] += value * value
        for g in range(len(self.hubs)):
            first, end = self.groups[g], self.groups[g + 1]
            count, total = SLAB_GUESS_COUNT, SLAB_GUESS_COUNT * SLAB_GUESS
            for j in range(first, end):
                total += squares[j]
                if squares[j]:
                    for t in range(n_targets):
                        count += self.coefficients[t, j] != 0
            slab = max(total / (2 * gamma(rng, count / 2)), LEAST_SLAB / self.freedom)
            _draw_density_and_hubs(self, g, tried[first:end], taken[first:end], rng)
            a, b = _beta_shapes(self.density[g], self.hubs[g])
            for j in range(first, end):
                odds = gamma(rng, a + taken[j]) / gamma(rng, b + tried[j] - taken[j])
                self.odds[j], self.slabs[j] = min(max(odds, 1e-30), 1e30), slab


@jitable
def _conditional(
    sampler: Sampler, t: int, j: int, noise: float, value: float
) -> tuple[float, float]:
    """The mean and variance of a coefficient, now at `value`, if it is in and the others stay."""
    norm, slab = sampler.norms[t, j], sampler.slabs[j]
    inverse = slab / (norm * slab + noise)
    return (sampler.scores[t, j] + norm * value) * inverse, noise * inverse


@jitable
def _draw_each(sampler: Sampler, t: int, noise: float, chosen: Integers, rng: Random) -> int:
    """Redraw each coefficient in turn. List those that are in, and return their count."""
    count = 0
    for j in range(len(chosen)):
        if sampler.roles[t, j] == NEVER:
            continue
        value = sampler.coefficients[t, j]
        mean, variance = _conditional(sampler, t, j, noise, value)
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
            _set(sampler, t, j, mean + np.sqrt(variance) * normal(rng))
            chosen[count] = j
            count += 1
        elif value != 0:
            _set(sampler, t, j, 0.0)
    return count


@jitable
def _draw_jointly(sampler: Sampler, t: int, noise: float, chosen: Integers, rng: Random) -> None:
    """Redraw the `chosen` coefficients together; one at a time, correlated ones barely move."""
    count, controls = len(chosen), sampler.controls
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
    factorise(precision)
    for a in range(count):
        z = normal(rng)
        if precision[a, a] < np.inf:
            for b in range(a, count):
                move[b] += z * precision[a, b]
    substitute(precision, move)
    for a in range(count):
        _set(sampler, t, chosen[a], sampler.coefficients[t, chosen[a]] + move[a])


@jitable
def _draw_substitute(
    sampler: Sampler, t: int, noise: float, leaving: int, chances: Vector, rng: Random
) -> None:
    """Take one input out, and draw which of all those that are out takes its place.

    Two inputs that explain the same thing would otherwise seldom change places.
    """
    if sampler.roles[t, leaving] == ALWAYS:
        return
    _set(sampler, t, leaving, 0.0)
    largest = 0.0
    for j in range(len(chances)):
        mean, variance = _conditional(sampler, t, j, noise, 0.0)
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
    entering = rng.weighted(chances)
    mean, variance = _conditional(sampler, t, entering, noise, 0.0)
    _set(sampler, t, entering, mean + np.sqrt(variance) * normal(rng))


@jitable
def _set(sampler: Sampler, t: int, j: int, value: float) -> None:
    """Change one coefficient, and the scores with it."""
    change, controls = value - sampler.coefficients[t, j], sampler.controls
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
    sampler: Sampler, group: int, tried: Vector, taken: Vector, rng: Random
) -> None:
    """Two Metropolis steps, one for each, with the rates integrated out."""
    density, hubs = sampler.density[group], sampler.hubs[group]
    current = _log_posterior(density, hubs, tried, taken, sampler.usual_hubs)
    for step in range(2):
        jump = normal(rng) * 2.5 / np.sqrt(len(tried))
        new_density = density + jump if step == 0 else density
        new_hubs = max(hubs * exp(2 * jump), 1e-3) if step == 1 else hubs
        proposed = _log_posterior(new_density, new_hubs, tried, taken, sampler.usual_hubs)
        if log(1 - rng.uniform()) < proposed - current:
            density, hubs, current = new_density, new_hubs, proposed
    sampler.density[group], sampler.hubs[group] = density, hubs


@jitable
def _log_posterior(
    density: float, hubs: float, tried: Vector, taken: Vector, usual_hubs: float
) -> float:
    """The beta-binomial likelihood of the counts, times the priors of `density` and log `hubs`."""
    surprise = (density - log(USUAL_PARENTS / (len(tried) + 2))) / DENSITY_SPREAD
    total = -surprise * surprise / 2 + log(hubs) - hubs / usual_hubs
    a, b = _beta_shapes(density, hubs)
    total += len(tried) * (log_gamma(a + b) - log_gamma(a) - log_gamma(b))
    for j in range(len(tried)):
        total += log_gamma(a + taken[j]) + log_gamma(b + tried[j] - taken[j])
        total -= log_gamma(a + b + tried[j])
    return total


@jitable
def _beta_shapes(density: float, hubs: float) -> tuple[float, float]:
    """The shapes a and b of the beta prior on the rates, from log odds and a relative spread."""
    a = 1 / (hubs * hubs)
    return a, a * exp(-density)
