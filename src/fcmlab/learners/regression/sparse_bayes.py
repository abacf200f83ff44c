"""Bayesian regression with a spike-and-slab prior, which gives each edge a probability.

Short pilot runs settle the form of the model, and a long run of the sampler then averages over
the maps. `docs/edges.md` states the model in full.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.algebra import logs, regress
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression import edge_checks as checks
from fcmlab.learners.regression.edge_model import (
    Controls,
    Inputs,
    earlier,
    lagged_signals,
    net_inputs,
    unit_columns,
)
from fcmlab.learners.regression.spike_and_slab import ALWAYS, MAYBE, NEVER, Roles, sample
from fcmlab.problems.objective import Estimate, Objective
from fcmlab.validation import Count, Positive

MARGINS = (10.0, 0.1, 0.01, 0.0)  # of `net_inputs`, from a straight line to the exact inverse
PILOT_DIVISOR = 20  # a pilot run takes this many times fewer sweeps
CAUTIOUS = 2.0  # a temperature at which false edges do not explain a perturbation away


def sparse_bayes(
    objective: Objective,
    rng: Random,
    sweeps: Count = 1000,
    hubs: Annotated[Positive, Range(0.05, 3.0, log=True)] = 0.5,
    temperature: Annotated[float | None, Field(ge=1), Range(1.0, 3.0)] = None,
    find_perturbation: bool = True,
) -> Estimate:
    """Sample sparse maps, and return their mean and how often each edge is in them.

    `hubs` is the prior mean of how unequal the sources are in their numbers of edges. The log
    likelihood is divided by `temperature`, which by default comes from the residuals.
    """
    train, inference = objective.train, objective.inference
    objective(objective.space.origin)  # the result, should the budget end here
    sweeps = max(min(sweeps, 3 * objective.remaining // 4 - len(MARGINS)), 1)
    fitting = _Fitting(objective, rng, Controls.of(train, inference), hubs)
    inputs, short = Inputs.of(train, inference, 0.0, train.perturbed), sweeps // PILOT_DIVISOR + 1

    nets, pilot = fitting.choose_response(inputs, short)
    perturbed = train.perturbed
    if perturbed is None and find_perturbation and checks.could_show_perturbation(train.follows):
        residuals = fitting.fit(inputs, nets, short, CAUTIOUS).residuals
        perturbed = checks.hidden_perturbation(residuals, fitting.controls, train.follows)
        if perturbed is not None:
            inputs = Inputs.of(train, inference, 0.0, perturbed)
            pilot = fitting.fit(inputs, nets, short)
    sources = inputs.values[:, : inputs.groups[train.order]]
    temperature = temperature or checks.variance_inflation(pilot.residuals, sources, train.follows)
    if train.order == 1 and train.follows.any():
        effects = matmul(sources, pilot.means[: sources.shape[1]]) / pilot.noise
        both = map(fitting.controls.removed_from, (effects, earlier(effects, train)))
        inputs = Inputs.of(train, inference, checks.delay(pilot.residuals, *both), perturbed)

    final = fitting.fit(inputs, nets, sweeps, temperature)
    return Estimate(_weights(objective, inputs, nets, final), _probabilities(objective, final))


@dataclass(frozen=True, eq=False)
class _Result:
    """One run of the sampler. Coefficients are (input, target), in the units of the net inputs."""

    inclusions: Floats
    means: Floats
    variances: Floats
    residuals: Floats
    """(sample, target), over `noise`."""
    noise: Floats
    """The root mean square of each target's residuals."""
    misfit: float
    """The negative log likelihood of the net inputs, less a constant."""


@dataclass(frozen=True, eq=False)
class _Fitting:
    """What all runs of the sampler on one problem share."""

    objective: Objective
    rng: Random
    controls: Controls
    hubs: float

    def choose_response(self, inputs: Inputs, sweeps: int) -> tuple[Floats, _Result]:
        """Narrow the margin of `net_inputs` for as long as that makes the targets likelier."""
        train, inference = self.objective.train, self.objective.inference
        reachable = inference.floor + 1e-15 < train.targets.min() and train.targets.max() < 1
        lowest = np.inf
        for margin in MARGINS if reachable else MARGINS[:-1]:
            nets, log_jacobian = net_inputs(train, inference, margin)
            pilot = self.fit(inputs, nets, sweeps)
            if pilot.misfit - log_jacobian >= lowest:
                break
            lowest, best = pilot.misfit - log_jacobian, (nets, pilot)
        return best

    def fit(self, inputs: Inputs, nets: Floats, sweeps: int, temperature: float = 1.0) -> _Result:
        """Run the sampler, for one evaluation a sweep."""
        self.objective.spend(sweeps)
        train, (lower, upper) = self.objective.train, self.objective.space.bounds
        signals = lagged_signals(train, self.objective.inference)
        n_lagged = signals.shape[1]
        if (pinned := np.where(lower == upper, lower, 0.0)[:n_lagged]).any():
            nets = nets - matmul(signals, pinned)
        responses, norms = unit_columns(self.controls.removed_from(nets), nets)
        freedom = max(len(train) - 1 - len(self.controls.basis), 1)
        posterior = sample(
            gram=inputs.gram,
            controls=np.stack([inputs.products(unit) for unit in self.controls.basis], axis=1),
            moments=inputs.products(responses) * np.sqrt(freedom),
            freedom=freedom,
            roles=self._roles(inputs),
            groups=inputs.groups,
            lags=train.order,
            temperature=temperature,
            usual_hubs=self.hubs,
            sweeps=sweeps,
            rng=self.rng,
        )
        scales = norms / np.sqrt(freedom)
        means = posterior.means.T * scales
        residuals = self.controls.removed_from(nets - matmul(inputs.values, means))
        noise = np.sqrt((residuals * residuals).mean(axis=0)) + 1e-100
        return _Result(
            inclusions=posterior.inclusions.T,
            means=means,
            variances=posterior.variances.T * scales**2,
            residuals=residuals / noise,
            noise=noise,
            misfit=len(train) * float(logs(noise[None, norms > 0]).sum()),
        )

    def _roles(self, inputs: Inputs) -> Roles:
        """For each target and input, whether it is never, maybe or always in the regression."""
        n_concepts, order = self.objective.n_concepts, self.objective.train.order
        lower, upper = (bounds[: order * n_concepts] for bounds in self.objective.space.bounds)
        roles = np.full((len(inputs.scales), n_concepts), MAYBE, np.int8)
        edges = roles[: len(lower)]
        edges[(lower > 0) | (upper < 0)] = ALWAYS
        edges[(lower == upper) | np.tile(np.eye(n_concepts, dtype=bool), (order, 1))] = NEVER
        return np.ascontiguousarray(roles.T)


def _probabilities(objective: Objective, result: _Result) -> Floats:
    """The probability that a source acts on a target at any lag; 1 for a free self-loop."""
    n_concepts, order = objective.n_concepts, objective.train.order
    lower, upper, inclusions = (
        values[: order * n_concepts].reshape(order, n_concepts, n_concepts)
        for values in (*objective.space.bounds, result.inclusions)
    )
    free = lower < upper
    probabilities = inclusions.sum(axis=0) / np.maximum(free.sum(axis=0), 1)
    certain = (lower > 0) | (upper < 0) | (free & np.eye(n_concepts, dtype=bool))
    return np.where(certain.any(axis=0), 1.0, np.minimum(probabilities, 1.0))


def _weights(objective: Objective, inputs: Inputs, nets: Floats, result: _Result) -> Floats:
    """The posterior means as a map, which has fewer terms than the regressions had.

    Self-loops are fitted to what the other edges leave. Each target's mean is then met by its bias,
    or else by moving its weights in proportion to their posterior variances. That move is fitted by
    least squares, so it vanishes if the sources are centred and could only add noise.
    """
    train, inference, (lower, upper) = objective.train, objective.inference, objective.space.bounds
    signals, n_concepts = inference.signals(train.inputs), objective.n_concepts
    n_lagged = train.order * n_concepts
    scales = np.where(inputs.scales > 0, inputs.scales, np.inf)[:n_lagged, None]
    weights, slack = np.zeros(lower.shape), np.full(lower.shape, 1e6)
    weights[:n_lagged] = result.means[:n_lagged] / scales
    slack[:n_lagged] = result.variances[:n_lagged] / scales**2
    weights = np.clip(weights, lower, upper)

    nets = nets - inference.memory * signals[:, :n_concepts]
    left = nets - matmul(signals, weights)
    for t in range(n_concepts):
        own = np.arange(t, n_lagged, n_concepts)
        if (lower[own, t] < upper[own, t]).any():
            weights[own, t] += regress(signals[:, own] - signals[:, own].mean(axis=0), left[:, t])
            slack[own, t] = (result.noise[t] / scales[own, 0]) ** 2 / len(train)

    means = signals.mean(axis=0)[:, None]
    for _ in range(3):  # a weight that meets a bound leaves the rest to the others
        slack[(weights < lower) | (weights > upper) | (lower == upper)] = 0.0
        weights = np.clip(weights, lower, upper)
        shortfall = nets.mean(axis=0) - (means * weights).sum(axis=0)
        direction = slack * means
        effects = matmul(signals, direction)
        weights += (
            direction * shortfall * effects.mean(axis=0) / ((effects**2).mean(axis=0) + 1e-60)
        )
    return weights
