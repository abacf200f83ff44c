"""The simulations that what-ifs and levers share, and the columns and notes made from them.

A set of clamps is simulated on the map, on *resamples* of its weights, which are drawn from its
`uncertainty`, and under other rules and steepnesses. `clamps` is always over (set, concept), with
NaN where a concept is free.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError, whole_number
from fcmlab.kernels.inference import Inference, Rule
from fcmlab.maps.base import BaseMap
from fcmlab.maps.simulation.dynamics import BLOCK_VALUES, BatchEndings, Dynamics, Stopping, settle
from fcmlab.maps.simulation.inputs import Start, single_start
from fcmlab.plotting.wording import counted
from fcmlab.tables.limits import MAX_CELLS, check_count

RESAMPLES = 1000
CONFIDENCE = 0.9
STEEPNESS_FACTORS = (0.5, 1, 2, 5)
SATURATED = 0.05  # a level this near a limit, as a fraction of the range, barely responds
BLOCK_WEIGHTS = 250_000

Statistic = Callable[[Floats], Floats]
"""Turns levels over (map, clamp, concept) into the numbers of interest, over (map, number)."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """A map, and the settings that all of its what-ifs share. See `FuzzyMap.what_if`."""

    map: BaseMap
    start: Start
    resamples: int
    confidence: float
    seed: int
    steps: int
    tolerance: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "resamples", whole_number("resamples", self.resamples))
        if self.resamples < 0 or self.seed < 0:
            raise InputError("resamples and seed cannot be negative")
        check_count(
            self.resamples * len(self.map.concepts),
            MAX_CELLS,
            "resampled values",
            "take fewer resamples",
        )
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence is a fraction, such as 0.9; got {self.confidence}")

    @cached_property
    def stopping(self) -> Stopping:
        """`steps` and `tolerance` as a `Stopping`. They are checked when this is first read."""
        return Stopping(self.steps, self.tolerance)

    @property
    def has_intervals(self) -> bool:
        """Whether the map has an uncertainty, and resamples of it are asked for."""
        return self.map.uncertainty is not None and self.resamples > 0

    @property
    def interval_source(self) -> str:
        """A phrase such as "90% intervals from resampling 13 participants"; empty if none."""
        if self.map.uncertainty is None or not self.resamples:
            return ""
        return f"{100 * self.confidence:g}% intervals from {self.map.uncertainty.description}"

    @property
    def inferences(self) -> list[Inference]:
        """The inferences to check a result under: each rule, with the map's own transfer.

        A smooth transfer is tried at several multiples of the map's steepness. The map's own
        inference is in the list.
        """
        own = self.map.inference
        return [
            replace(own, rule=rule, steepness=own.steepness * factor)
            for rule in get_args(Rule)
            for factor in (STEEPNESS_FACTORS if own.is_smooth else [1])
        ]

    @property
    def inferences_phrase(self) -> str:
        """The count of `inferences` in a phrase, such as "the 12 rules and steepnesses tried"."""
        return f"the {len(self.inferences)} rules and steepnesses tried"

    def simulate(
        self, clamps: Floats, stacks: Floats | None = None, inference: Inference | None = None
    ) -> BatchEndings:
        """Simulate from `start` under each row of `clamps`. The endings are over (map, row, ...).

        If given, `stacks` (stacked weights over (map, feature, target)) and `inference` replace the
        map's own. Without `stacks`, the axis of maps has length 1.
        """
        stacks = self.map.stacked_weights[None] if stacks is None else stacks
        dynamics = Dynamics.from_stacked_weights(inference or self.map.inference, stacks, clamps)
        return settle(dynamics, single_start(self.map, self.start), self.stopping)

    def under_each_inference(self, clamps: Floats, statistic: Statistic) -> Floats:
        """Simulate the clamps under each of `inferences`; return a row of `statistic` for each."""
        return np.concatenate(
            [statistic(self.simulate(clamps, inference=each).levels) for each in self.inferences]
        )

    def on_resamples(self, clamps: Floats, statistic: Statistic) -> Floats:
        """Simulate the clamps on each resampled map; return a row of `statistic` for each."""
        blocks = self.sample_weights(len(clamps))
        return np.concatenate(
            [statistic(self.simulate(clamps, stacks).levels) for stacks in blocks]
        )

    def sample_weights(self, n_clamps: int = 1) -> Iterator[Floats]:
        """Yield the resamples' stacked weights, in blocks over (resample, feature, target).

        A block is small enough to stay in the CPU's cache when `n_clamps` sets of clamps are
        simulated on it. Every call draws from the same seed.
        """
        assert self.map.uncertainty is not None
        features, size = self.map.stacked_weights.shape
        block = max(1, min(BLOCK_VALUES // n_clamps // features, BLOCK_WEIGHTS // features // size))
        random = np.random.default_rng(self.seed)
        for first in range(0, self.resamples, block):
            yield self.map.uncertainty.sample(min(block, self.resamples - first), random)

    def signs(self, changes: Floats) -> Integers:
        """The sign of each change, with 0 for NaN and for a size of at most 10 × `tolerance`."""
        noise = 10 * self.stopping.tolerance
        return np.select([changes > noise, changes < -noise], [1, -1], 0)

    def interval_columns(self, estimates: Floats, samples: Floats) -> dict[str, Floats]:
        """The table columns `low`, `high` and `sign_probability`, with a row for each estimate.

        `samples` is over (resample, estimate), and the intervals leave out its NaNs.
        `sign_probability` is the fraction of all the samples, NaNs included, that have the
        estimate's sign. It is NaN for an estimate that has no sign.
        """
        assert self.map.uncertainty is not None
        tail = self.map.uncertainty.tail_probability(self.confidence)
        signs = self.signs(estimates)
        some_settle = ~np.isnan(samples).all(axis=0)
        bounds = np.nanquantile(np.where(some_settle, samples, 0), [tail, 1 - tail], axis=0)
        low, high = np.where(some_settle, bounds, np.nan)
        same_sign = (self.signs(samples) == signs).mean(axis=0)
        return {"low": low, "high": high, "sign_probability": np.where(signs, same_sign, np.nan)}

    def rule_columns(self, estimates: Floats, alternatives: Floats) -> dict[str, Integers]:
        """The table columns `rules_same` and `rules_reversed`, with a row for each estimate.

        They count the rows of `alternatives`, over (inference, estimate), that have the estimate's
        sign and the opposite one.
        """
        agreement = self.signs(alternatives) * self.signs(estimates)
        return {
            "rules_same": (agreement > 0).sum(axis=0),
            "rules_reversed": (agreement < 0).sum(axis=0),
        }

    def convergence_notes(self, periods: Integers, samples: Floats | None) -> list[str]:
        """Sentences on simulations that cycle or do not settle; empty if there is nothing to say.

        `periods` come from simulating the map's own weights. `samples` has a row for each resample,
        with NaN where a simulation did not settle, or is None without resamples.
        """
        notes = []
        limit = counted(self.stopping.steps, "step")
        if (periods == 0).any():
            notes.append(
                f"{np.sum(periods == 0)} of {periods.size} simulations do not settle in {limit}, "
                "and give no number. Try more steps or a lower steepness."
            )
        if (periods > 1).any():
            notes.append("The map cycles, so some levels are means over a cycle.")
        if samples is not None and np.isnan(samples).any():
            unsettled = np.isnan(samples).any(axis=1).sum()
            notes.append(
                f"In {unsettled:,} of {len(samples):,} resamples a simulation does not settle in "
                f"{limit}; the intervals leave it out, and it counts against the sign's "
                "probability."
            )
        return notes

    def saturation_notes(self, baseline: Floats, goal: int | None = None) -> list[str]:
        """A list of one warning if `baseline` levels lie near an end of their range; else empty.

        It warns if that holds for the concept at position `goal`, or for most concepts with an
        incoming edge. It never warns if the transfer is not smooth, or the states sum to 1.
        """
        inference = self.map.inference
        if not inference.is_smooth or inference.normalize:
            return []
        fraction = (baseline - inference.floor) / (1 - inference.floor)
        saturated = np.minimum(fraction, 1 - fraction) < SATURATED
        acted_on = self.map.lagged_weights.any(axis=(0, 1))
        if goal is not None and saturated[goal]:
            subject = f"{self.map.concepts[goal]} settles at {baseline[goal]:.3f}, near"
        elif saturated[acted_on].sum() > acted_on.sum() / 2:
            subject = (
                f"{saturated.sum()} of {len(baseline)} concepts settle within {SATURATED:.0%} of"
            )
        else:
            return []
        remedy = "a lower steepness"
        if inference.transfer == "sigmoid" and inference.rule != "rescaled":
            remedy += ", or the rule rescaled"
        return [
            f"The baseline is saturated: {subject} the end of the range, where effects are tiny. "
            f"Try {remedy}."
        ]


def start_note(is_proved: bool) -> str:
    """A sentence on whether the start matters, given whether one fixed point is proved."""
    if is_proved:
        return "The map is sure to have one fixed point, so the start cannot matter."
    return "The map is not proved to have one fixed point, so the start may matter."
