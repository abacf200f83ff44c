"""Bayesian regression with a spike-and-slab prior, which gives each edge a probability.

Short pilot runs settle the form of the model, and a long run of the sampler then averages over
the maps. `docs/edges.md` states the model in full.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.algebra import elementwise_log, regress
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression import edge_checks as checks
from fcmlab.learners.regression.edge_model import (
    Controls,
    Inputs,
    lagged_signals,
    net_inputs,
    previous_rows,
    unit_columns,
)
from fcmlab.learners.regression.spike_and_slab import ALWAYS, MAYBE, NEVER, Roles, sample
from fcmlab.problems.objective import Estimate, Objective
from fcmlab.validation import Count, Positive

MARGINS = (10.0, 0.1, 0.01, 0.0)  # of `net_inputs`, from a straight line to the exact inverse
PILOT_DIVISOR = 20  # a pilot run takes this many times fewer sweeps than the final run
CAUTIOUS_TEMPERATURE = 2.0  # high enough that false edges do not explain a perturbation away


def sparse_bayes(
    objective: Objective,
    rng: Random,
    sweeps: Count = 1000,
    hubs: Annotated[Positive, Range(0.05, 3.0, log=True)] = 0.5,
    temperature: Annotated[float | None, Field(ge=1), Range(1.0, 3.0)] = None,
    find_perturbation: bool = True,
) -> Estimate:
    """Sample sparse maps, and return their mean and each edge's posterior probability.

    `sweeps` is the length of the Gibbs sampler's final run, if the budget allows. `hubs` is the
    prior mean of how unequal the sources are in their numbers of edges. The log likelihood is
    divided by `temperature`, which by default comes from the residuals. With `find_perturbation`,
    it looks for an undeclared perturbation at the start of the training data's runs.
    """
    train, inference = objective.train, objective.inference
    objective(objective.space.origin)  # the result, should the budget end here
    sweeps = max(min(sweeps, 3 * objective.remaining // 4 - len(MARGINS)), 1)
    fitter = _Fitter(objective, rng, Controls.of(train, inference), hubs)
    inputs = Inputs.of(train, inference, 0.0, train.perturbed)
    pilot_sweeps = sweeps // PILOT_DIVISOR + 1

    nets, pilot = fitter.choose_response(inputs, pilot_sweeps)
    perturbed = train.perturbed
    if perturbed is None and find_perturbation and checks.could_show_perturbation(train.follows):
        residuals = fitter.fit(inputs, nets, pilot_sweeps, CAUTIOUS_TEMPERATURE).residuals
        perturbed = checks.detect_perturbation(residuals, fitter.controls, train.follows)
        if perturbed is not None:
            inputs = Inputs.of(train, inference, 0.0, perturbed)
            pilot = fitter.fit(inputs, nets, pilot_sweeps)
    sources = inputs.values[:, : inputs.groups[train.order]]
    temperature = temperature or checks.variance_inflation(pilot.residuals, sources, train.follows)
    if train.order == 1 and train.follows.any():
        effects = matmul(sources, pilot.means[: sources.shape[1]]) / pilot.noise
        prompt = fitter.controls.removed_from(effects)
        late = fitter.controls.removed_from(previous_rows(effects, train))
        delay = checks.estimate_delay(pilot.residuals, prompt, late)
        inputs = Inputs.of(train, inference, delay, perturbed)

    final = fitter.fit(inputs, nets, sweeps, temperature)
    return Estimate(
        _posterior_weights(objective, inputs, nets, final), _edge_probabilities(objective, final)
    )


@dataclass(frozen=True, eq=False)
class _SamplerResult:
    """The result of one run of the sampler.

    The first three fields are as in `Posterior`, but (input, target) and in the net inputs' units.
    """

    inclusions: Floats
    means: Floats
    variances: Floats
    residuals: Floats
    """As (sample, target), divided by `noise`."""
    noise: Floats
    """The root mean square of each target's residuals."""
    negative_log_likelihood: float
    """Of the net inputs, less a constant."""


@dataclass(frozen=True, eq=False)
class _Fitter:
    """Runs the sampler on one problem, with the settings that the pilot and final runs share."""

    objective: Objective
    rng: Random
    controls: Controls
    hubs: float

    def choose_response(self, inputs: Inputs, sweeps: int) -> tuple[Floats, _SamplerResult]:
        """The (sample, target) net inputs that suit the regression best, and their pilot fit.

        `net_inputs` softens the inverse transfer by a margin. Ever narrower `MARGINS` are tried,
        each with a fit of `sweeps` sweeps, for as long as they raise the likelihood of the targets.
        """
        train, inference = self.objective.train, self.objective.inference
        reachable = inference.floor + 1e-15 < train.targets.min() and train.targets.max() < 1
        lowest = np.inf
        for margin in MARGINS if reachable else MARGINS[:-1]:
            nets, log_jacobian = net_inputs(train, inference, margin)
            pilot = self.fit(inputs, nets, sweeps)
            if pilot.negative_log_likelihood - log_jacobian >= lowest:
                break
            lowest = pilot.negative_log_likelihood - log_jacobian
            best = (nets, pilot)
        return best

    def fit(
        self, inputs: Inputs, nets: Floats, sweeps: int, temperature: float = 1.0
    ) -> _SamplerResult:
        """Regress the net inputs `nets` on `inputs` with the sampler, at one evaluation a sweep.

        The part of `nets` that pinned weights and the `controls` explain is removed first.
        """
        self.objective.spend(sweeps)
        train = self.objective.train
        lower, upper = self.objective.space.bounds
        signals = lagged_signals(train, self.objective.inference)
        n_lagged = signals.shape[1]
        pinned = np.where(lower == upper, lower, 0.0)[:n_lagged]
        if pinned.any():
            nets = nets - matmul(signals, pinned)
        responses, norms = unit_columns(self.controls.removed_from(nets), nets)
        degrees_of_freedom = max(len(train) - 1 - len(self.controls.basis), 1)
        posterior = sample(
            gram=inputs.gram,
            controls=np.stack([inputs.products(unit) for unit in self.controls.basis], axis=1),
            moments=inputs.products(responses) * np.sqrt(degrees_of_freedom),
            degrees_of_freedom=degrees_of_freedom,
            roles=self._roles(inputs),
            groups=inputs.groups,
            lags=train.order,
            temperature=temperature,
            mean_hubs=self.hubs,
            sweeps=sweeps,
            rng=self.rng,
        )
        scales = norms / np.sqrt(degrees_of_freedom)
        means = posterior.means.T * scales
        residuals = self.controls.removed_from(nets - matmul(inputs.values, means))
        noise = np.sqrt((residuals * residuals).mean(axis=0)) + 1e-100
        return _SamplerResult(
            inclusions=posterior.inclusions.T,
            means=means,
            variances=posterior.variances.T * scales**2,
            residuals=residuals / noise,
            noise=noise,
            negative_log_likelihood=len(train)
            * float(elementwise_log(noise[None, norms > 0]).sum()),
        )

    def _roles(self, inputs: Inputs) -> Roles:
        """As [target, input], whether an input is NEVER, MAYBE or ALWAYS in the regression.

        An edge whose bounds exclude 0 is ALWAYS. Pinned weights are NEVER, and so are self-loops,
        since `controls` already holds each target's own past.
        """
        n_concepts = self.objective.n_concepts
        order = self.objective.train.order
        lower, upper = (bounds[: order * n_concepts] for bounds in self.objective.space.bounds)
        roles = np.full((len(inputs.scales), n_concepts), MAYBE, np.int8)
        edges = roles[: len(lower)]
        edges[(lower > 0) | (upper < 0)] = ALWAYS
        edges[(lower == upper) | np.tile(np.eye(n_concepts, dtype=bool), (order, 1))] = NEVER
        return np.ascontiguousarray(roles.T)


def _edge_probabilities(objective: Objective, result: _SamplerResult) -> Floats:
    """The probability that a source acts on a target at any lag, as [source, target].

    It is 1 for a free self-loop, and for an edge whose bounds exclude 0.
    """
    n_concepts = objective.n_concepts
    order = objective.train.order
    lower, upper, inclusions = (
        values[: order * n_concepts].reshape(order, n_concepts, n_concepts)
        for values in (*objective.space.bounds, result.inclusions)
    )
    free = lower < upper
    probabilities = inclusions.sum(axis=0) / np.maximum(free.sum(axis=0), 1)
    certain = (lower > 0) | (upper < 0) | (free & np.eye(n_concepts, dtype=bool))
    return np.where(certain.any(axis=0), 1.0, np.minimum(probabilities, 1.0))


def _posterior_weights(
    objective: Objective, inputs: Inputs, nets: Floats, result: _SamplerResult
) -> Floats:
    """Turn the posterior means into (feature, target) weights, which may exceed the bounds.

    The sampler left out self-loops and a constant, so self-loops are fitted here, to the residuals
    of the other edges. Each target's mean net input is then matched by its bias, or else by moving
    its weights in proportion to their posterior variances. The size of that move is fitted by least
    squares, so it vanishes for sources of mean 0, where it could only add noise.
    """
    train, inference = objective.train, objective.inference
    lower, upper = objective.space.bounds
    signals = inference.signals(train.inputs)
    n_concepts = objective.n_concepts
    n_lagged = train.order * n_concepts
    scales = np.where(inputs.scales > 0, inputs.scales, np.inf)[:n_lagged, None]
    weights = np.zeros(lower.shape)
    variances = np.full(lower.shape, 1e6)
    weights[:n_lagged] = result.means[:n_lagged] / scales
    variances[:n_lagged] = result.variances[:n_lagged] / scales**2
    weights = np.clip(weights, lower, upper)

    nets = nets - inference.memory * signals[:, :n_concepts]
    residuals = nets - matmul(signals, weights)
    for t in range(n_concepts):
        own = np.arange(t, n_lagged, n_concepts)
        if (lower[own, t] < upper[own, t]).any():
            weights[own, t] += regress(
                signals[:, own] - signals[:, own].mean(axis=0), residuals[:, t]
            )
            variances[own, t] = (result.noise[t] / scales[own, 0]) ** 2 / len(train)

    means = signals.mean(axis=0)[:, None]
    for _ in range(3):  # a weight that meets a bound leaves the rest to the others
        variances[(weights < lower) | (weights > upper) | (lower == upper)] = 0.0
        weights = np.clip(weights, lower, upper)
        shortfall = nets.mean(axis=0) - (means * weights).sum(axis=0)
        direction = variances * means
        effects = matmul(signals, direction)
        weights += (
            direction * shortfall * effects.mean(axis=0) / ((effects**2).mean(axis=0) + 1e-60)
        )
    return weights
