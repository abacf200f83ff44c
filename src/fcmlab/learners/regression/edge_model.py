"""The regressions behind `sparse_bayes`: their inputs, their responses and their controls."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.kernels.arithmetic.algebra import exps, logs
from fcmlab.kernels.arithmetic.products import RightFactor
from fcmlab.kernels.inference import Inference
from fcmlab.problems.losses import Transitions
from fcmlab.tables.limits import check_count

MOST_PERTURBED_RUNS = 2_000  # each is an input of every target
VANISHING = 1e-9  # a column that shrinks by this factor holds nothing but rounding


@dataclass(frozen=True, eq=False)
class Inputs:
    """The candidate inputs of every target, standardised, as (sample, input)."""

    values: Floats
    scales: Floats
    """The standard deviation that each had; 0 if it is constant."""
    groups: Integers
    """Where each lag's inputs start, then those of the perturbations if any, and the end."""

    @classmethod
    def of(
        cls, train: Transitions, inference: Inference, delay: float, perturbed: Integers | None
    ) -> "Inputs":
        """The inputs of some transitions, with a fraction `delay` of each signal one step late."""
        signals = lagged_signals(train, inference)
        blocks = np.hsplit((1 - delay) * signals + delay * earlier(signals, train), train.order)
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
        return RightFactor(self.values)

    @cached_property
    def gram(self) -> Floats:
        return self.products(self.values)

    def products(self, columns: Floats) -> Floats:
        """The products of each of `columns` with each input, as (column, input)."""
        return np.ascontiguousarray(columns.T @ self.factor)


@dataclass(frozen=True, eq=False)
class Controls:
    """What is in a target's regression for sure: a constant, and its own past.

    That past reaches one step further back than the map does, which takes up measurement noise and
    slow disturbances.
    """

    basis: list[Floats]
    """Each is (sample, target). For one target they are orthonormal, and have mean 0."""

    @classmethod
    def of(cls, train: Transitions, inference: Inference) -> "Controls":
        lags = np.hsplit(lagged_signals(train, inference), train.order)
        controls = cls([])
        for own in [*lags, earlier(lags[-1], train)]:
            controls.basis.append(unit_columns(controls.removed_from(own), own)[0])
        return controls

    def removed_from(self, columns: Floats) -> Floats:
        """What is left of each target's column after regression on that target's controls."""
        rest = columns - columns.mean(axis=0)
        for unit in self.basis:
            rest -= unit * (unit * rest).sum(axis=0)
        return np.asarray(rest)


def net_inputs(train: Transitions, inference: Inference, margin: float) -> tuple[Floats, float]:
    """Estimate the net inputs behind the targets. Also give Σ log(d net / d target).

    With no `margin` this inverts the transfer, which is exact, but magnifies noise near its limits.
    A margin moves those limits outwards, so that a wide one gives a straight line. The result is
    scaled back by its mean slope against the true inverse.
    """
    span = 1 - inference.floor
    fractions = (train.targets - inference.floor) / span
    low = np.minimum(fractions.min(axis=0), 0) - margin
    high = np.maximum(fractions.max(axis=0), 1) + margin

    def slope_at(values: Floats) -> Floats:
        """The slope of the softened inverse, over that of the exact one."""
        inside = np.clip(values, min(margin, 0.01), 1 - min(margin, 0.01))
        return np.asarray((high - low) * inside * (1 - inside) / ((values - low) * (high - values)))

    bent = logs((fractions - low) / (high - fractions))
    slope, mean = slope_at(fractions).mean(axis=0), bent.mean(axis=0, keepdims=True)
    typical = np.clip(high - (high - low) / (1 + exps(mean)), 1e-12, 1 - 1e-12)
    level = logs(typical / (1 - typical)) * slope_at(typical)
    gain = 1 / (slope * span * inference.steepness)
    log_jacobian = logs(gain * (high - low) / ((fractions - low) * (high - fractions)))
    return (bent - mean + level) * gain, float(log_jacobian.sum())


def lagged_signals(train: Transitions, inference: Inference) -> Floats:
    """What the features send, without the constant."""
    return inference.signals(train.inputs[:, : train.order * train.targets.shape[1]])


def earlier(columns: Floats, train: Transitions) -> Floats:
    """Each sample's row one step before. The first of a run stands in for its own."""
    samples = np.arange(len(train))
    return np.asarray(columns[np.where(train.follows, samples - 1, samples)])


def unit_columns(columns: Floats, originals: Floats) -> tuple[Floats, Floats]:
    """`columns` scaled to length 1, and their lengths.

    A column that is negligible beside its counterpart in `originals` becomes 0.
    """
    norms = np.sqrt((columns * columns).sum(axis=0))
    norms[norms <= VANISHING * np.sqrt((originals * originals).sum(axis=0))] = 0.0
    return columns / np.where(norms > 0, norms, np.inf), norms
