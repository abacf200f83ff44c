"""The linear regressions behind `sparse_bayes`, one for each target concept.

The response is the target's net input. The `Inputs` are the regressors that may or may not have an
effect, and the `Controls` those that are always included.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.kernels.arithmetic.algebra import elementwise_exp, elementwise_log
from fcmlab.kernels.arithmetic.products import RightFactor
from fcmlab.kernels.inference import Inference
from fcmlab.problems.losses import Transitions
from fcmlab.tables.limits import check_count

MOST_PERTURBED_RUNS = 2_000  # each is an input of every target
VANISHING = 1e-9  # a column that shrinks by this factor holds nothing but rounding


@dataclass(frozen=True, eq=False)
class Inputs:
    """The regressors that all targets select from: the sources at each lag, and perturbations."""

    values: Floats
    """Standardised, as (sample, input)."""
    scales: Floats
    """Each input's standard deviation before that; 0 if it is constant."""
    groups: Integers
    """Where each lag's inputs start, then those of the perturbations if any, and the end."""

    @classmethod
    def of(
        cls, train: Transitions, inference: Inference, delay: float, perturbed: Integers | None
    ) -> "Inputs":
        """Build the regressors from `train`, with the fraction `delay` of each signal a step late.

        `perturbed` gives each sample's run number while a perturbation acts, and -1 otherwise. Each
        perturbed run adds an input that marks those samples.
        """
        signals = lagged_signals(train, inference)
        blocks = np.hsplit(
            (1 - delay) * signals + delay * previous_rows(signals, train), train.order
        )
        if perturbed is not None and perturbed.max() >= 0:
            runs = np.unique(perturbed[perturbed >= 0])
            check_count(len(runs), MOST_PERTURBED_RUNS, "perturbed runs", "use fewer runs")
            blocks.append(perturbed[:, None] == runs)
        values = np.hstack(blocks)
        units, norms = unit_columns(values - values.mean(axis=0), values)
        groups = np.cumsum([0] + [block.shape[1] for block in blocks])
        return cls(units * np.sqrt(len(units)), norms / np.sqrt(len(units)), groups)

    @cached_property
    def factor(self) -> RightFactor:
        """`values`, packed once for fast matrix products of the form `a @ values`."""
        return RightFactor(self.values)

    @cached_property
    def gram(self) -> Floats:
        """The dot products of the inputs with each other, as (input, input)."""
        return self.products(self.values)

    def products(self, columns: Floats) -> Floats:
        """`columns.T @ values`: each column's dot product with each input, as (column, input)."""
        return np.ascontiguousarray(columns.T @ self.factor)


@dataclass(frozen=True, eq=False)
class Controls:
    """The regressors that a target always has: a constant, and the target's own past.

    That past reaches one step further back than the map does, which absorbs measurement noise and
    slow disturbances.
    """

    basis: list[Floats]
    """Each is (sample, target). For one target they are orthonormal, and have mean 0."""

    @classmethod
    def of(cls, train: Transitions, inference: Inference) -> "Controls":
        """The controls of `train`, made orthonormal by the Gram-Schmidt process."""
        lags = np.hsplit(lagged_signals(train, inference), train.order)
        controls = cls([])
        for own in [*lags, previous_rows(lags[-1], train)]:
            controls.basis.append(unit_columns(controls.removed_from(own), own)[0])
        return controls

    def removed_from(self, columns: Floats) -> Floats:
        """The residuals of (sample, target) `columns`, each regressed on its target's controls."""
        rest = columns - columns.mean(axis=0)
        for unit in self.basis:
            rest -= unit * (unit * rest).sum(axis=0)
        return np.asarray(rest)


def net_inputs(train: Transitions, inference: Inference, margin: float) -> tuple[Floats, float]:
    """Estimate the (sample, target) net inputs that produced the targets.

    With a `margin` of 0 this inverts the transfer, which is exact, but magnifies noise near the
    ends of its range. A margin softens the inverse by moving those ends outwards, and a wide one
    gives a straight line. The softened inverse is rescaled to match the exact one's slope on
    average.

    Also returns the log Jacobian, Σ log(d net / d target), with which the likelihoods under
    different margins can be compared.
    """
    span = 1 - inference.floor
    fractions = (train.targets - inference.floor) / span
    low = np.minimum(fractions.min(axis=0), 0) - margin
    high = np.maximum(fractions.max(axis=0), 1) + margin

    def slope_at(values: Floats) -> Floats:
        """The slope of the softened inverse at `values`, divided by that of the exact inverse."""
        inside = np.clip(values, min(margin, 0.01), 1 - min(margin, 0.01))
        return np.asarray((high - low) * inside * (1 - inside) / ((values - low) * (high - values)))

    logits = elementwise_log((fractions - low) / (high - fractions))
    slope = slope_at(fractions).mean(axis=0)
    mean = logits.mean(axis=0, keepdims=True)
    typical = np.clip(high - (high - low) / (1 + elementwise_exp(mean)), 1e-12, 1 - 1e-12)
    level = elementwise_log(typical / (1 - typical)) * slope_at(typical)
    gain = 1 / (slope * span * inference.steepness)
    log_jacobian = elementwise_log(gain * (high - low) / ((fractions - low) * (high - fractions)))
    return (logits - mean + level) * gain, float(log_jacobian.sum())


def lagged_signals(train: Transitions, inference: Inference) -> Floats:
    """The values that the weights multiply, as (sample, feature), without a bias's constant."""
    return inference.signals(train.inputs[:, : train.order * train.targets.shape[1]])


def previous_rows(columns: Floats, train: Transitions) -> Floats:
    """A copy of `columns` with each sample's row replaced by that of the step before.

    The first sample of each recording in `train` keeps its own row.
    """
    samples = np.arange(len(train))
    return np.asarray(columns[np.where(train.follows, samples - 1, samples)])


def unit_columns(columns: Floats, originals: Floats) -> tuple[Floats, Floats]:
    """Return `columns` scaled to length 1, and their lengths before scaling.

    `originals` are the columns before centring or regression. A column that has shrunk to rounding
    error beside its original becomes 0, with length 0.
    """
    norms = np.sqrt((columns * columns).sum(axis=0))
    norms[norms <= VANISHING * np.sqrt((originals * originals).sum(axis=0))] = 0.0
    return columns / np.where(norms > 0, norms, np.inf), norms
