"""Iterate many maps from many starts at once, until each settles, cycles or runs out of steps.

Arrays are over (map, start, ...). A *history* is a map's last `order` states side by side, the
latest first; for a map of order 1 it is just the state.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError, whole_number
from fcmlab.kernels.inference import Inference

STEPS = 1000
TOLERANCE = 1e-6
MAX_STEPS = 100_000
BLOCK_VALUES = 16_384  # histories are stepped in blocks that stay in the cache

# A history has recurred when it is this close to an earlier one, as a fraction of its last move.
# An absolute distance would take a slowly dying oscillation for a cycle.
RECURRENCE = 1e-8


@dataclass(frozen=True)
class Stopping:
    """When a simulation gives up, and how near to a fixed point counts as settled.

    A map has settled when no concept moved by more than `tolerance` in a step. With several lags,
    that must hold in each of the last `order` steps. `steps` is the most steps to take.
    """

    steps: int = STEPS
    tolerance: float = TOLERANCE

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", whole_number("steps", self.steps))
        if not 1 <= self.steps <= MAX_STEPS:
            raise InputError(f"steps must be from 1 to {MAX_STEPS:,}; got {self.steps}")
        if not 0 < self.tolerance < 1:
            raise InputError(f"tolerance must be above 0 and below 1; got {self.tolerance}")


class BatchEndings(NamedTuple):
    """How each simulation ends. Every array is over (map, start, ...)."""

    histories: Floats
    """The last history; for a cycle, its history of highest `sort_key`, which identifies it."""
    levels: Floats
    """The fixed point, the mean over the cycle, or NaN."""
    periods: Integers
    """1 for a fixed point, more for a cycle, and 0 for no convergence."""
    steps: Integers


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A batch of maps with the same concepts and inference, and the clamps of each start."""

    inference: Inference
    weights: Floats
    """Over (map, lag and source, target), with `Inference.memory` added to the self-loops."""
    bias: Floats | None
    """Over (map, 1, target); None if it is all 0."""
    clamps: Floats
    """Over (start, concept); NaN where a concept is free."""
    is_clamped: Flags | None
    """Where `clamps` is not NaN; None if nothing is clamped."""

    @classmethod
    def from_stacked_weights(cls, inference: Inference, stacks: Floats, clamps: Floats) -> Self:
        """Build a batch from maps' `stacked_weights`, given over (map, feature, target).

        The last feature is the bias. `clamps` is over (start, concept), with NaN for a free
        concept.
        """
        weights = stacks[:, :-1]
        memory = inference.memory * np.eye(*weights.shape[1:])
        bias = stacks[:, -1:]
        is_clamped = ~np.isnan(clamps)
        return cls(
            inference,
            weights + memory,
            bias if bias.any() else None,
            clamps,
            is_clamped if is_clamped.any() else None,
        )

    @property
    def n_concepts(self) -> int:
        return int(self.weights.shape[2])

    def subset(self, maps: Flags | slice, starts: Flags | slice) -> Self:
        """The batch cut down to the maps and the starts that two masks or slices select."""
        return replace(
            self,
            weights=self.weights[maps],
            bias=None if self.bias is None else self.bias[maps],
            clamps=self.clamps[starts],
            is_clamped=None if self.is_clamped is None else self.is_clamped[starts],
        )

    def first_histories(self, starts: Floats) -> Floats:
        """The histories at step 0, over (map, start, lag and concept), with the clamps applied.

        `starts` is over (start, lag, concept). A start of one state is repeated for every lag.
        """
        n_maps, n_features, size = self.weights.shape
        n_starts = len(self.clamps)
        if self.is_clamped is not None:
            starts = np.where(self.is_clamped[:, None], self.clamps[:, None], starts)
        shape = (n_maps, n_starts, n_features // size, size)
        return np.broadcast_to(starts, shape).reshape(n_maps, n_starts, n_features)

    def step(self, histories: Floats) -> Floats:
        """The histories one step later."""
        net_input = self.inference.signals(histories) @ self.weights
        if self.bias is not None:
            net_input += self.bias
        states = self.inference.activate(net_input)
        if self.inference.normalize:
            states = self._normalize(states)
        if self.is_clamped is not None:
            np.copyto(states, self.clamps, where=self.is_clamped)
        if states.shape == histories.shape:
            return states
        return np.concatenate([states, histories[..., : -self.n_concepts]], axis=-1)

    def _normalize(self, states: Floats) -> Floats:
        """The states, with the free concepts scaled to sum to 1 minus the clamps' sum, or to 0.

        The clamped concepts come back as 0, for `step` to fill in.
        """
        remainder = np.maximum(0, 1 - np.nansum(self.clamps, axis=-1, keepdims=True))
        positive = np.maximum(states, 1e-300)  # a sigmoid can round to 0 for every concept
        free = np.where(np.isnan(self.clamps), positive, 0)
        return np.asarray(free / np.maximum(free.sum(axis=-1, keepdims=True), 1e-300) * remainder)

    def iterate(self, histories: Floats, steps: int) -> Iterator[Floats]:
        """Take `steps` steps, and yield the histories after each."""
        for _ in range(steps):
            histories = self.step(histories)
            yield histories


def settle(dynamics: Dynamics, starts: Floats, stopping: Stopping) -> BatchEndings:
    """Simulate every map from every start, until each settles, cycles or runs out of steps.

    `starts` is over (start, lag, concept). A single start serves every row of the clamps.
    """
    n_starts = len(dynamics.clamps)
    starts = np.broadcast_to(starts, (n_starts, *starts.shape[1:]))
    block_size = max(64, BLOCK_VALUES // dynamics.weights.shape[1])
    blocks = []
    for first in range(0, n_starts, block_size):
        rows = slice(first, first + block_size)
        block = dynamics.subset(slice(None), rows)
        blocks.append(_settle_block(block, block.first_histories(starts[rows]), stopping))
    return BatchEndings(*(np.concatenate(parts, axis=1) for parts in zip(*blocks, strict=True)))


def _settle_block(dynamics: Dynamics, histories: Floats, stopping: Stopping) -> BatchEndings:
    """Do the work of `settle` for one block of starts, given as their first histories."""
    last, periods, steps = _iterate_until_done(dynamics, histories, stopping)
    size = dynamics.n_concepts
    levels = last[..., :size].copy()
    levels[periods != 1] = np.nan
    cycling = periods > 1
    if cycling.any():
        maps, starts = _flagged_maps_and_starts(cycling)
        part = np.ix_(maps, starts)
        dynamics = dynamics.subset(maps, starts)
        periods[part] = _shortest_periods(dynamics, last[part], periods[part])
        last[part], means = _summarise_cycles(dynamics, last[part], periods[part])
        levels[cycling] = means[cycling[part]][:, :size]
    return BatchEndings(last, levels, periods, steps)


def _iterate_until_done(
    dynamics: Dynamics, histories: Floats, stopping: Stopping
) -> tuple[Floats, Integers, Integers]:
    """Step until every simulation has ended. Returns (last histories, periods, steps taken).

    A period is 1 for a fixed point, and 0 if the steps ran out. Cycles are found by Brent's method:
    each history is compared with an anchor, which is replaced by the current history whenever the
    number of steps is a power of two. So a period may be a multiple of the shortest one.
    """
    shape = histories.shape[:2]
    last = np.empty((shape[0] * shape[1], histories.shape[2]))
    periods = np.zeros(len(last), np.int64)
    steps = np.full(len(last), stopping.steps)
    rows = np.arange(len(last)).reshape(shape)  # each simulation's place in those three arrays
    running = np.ones(shape, dtype=bool)
    anchor, anchor_step = histories, 0
    for step in range(1, stopping.steps + 1):
        before = histories
        histories = dynamics.step(before)
        moved = distance(histories, before)
        settled = moved <= stopping.tolerance
        done = running & (settled | _is_near(histories, anchor, RECURRENCE * moved))
        if done.any():
            finished = rows[done]
            last[finished] = histories[done]
            steps[finished] = step
            periods[finished] = np.where(settled[done], 1, step - anchor_step)
            running &= ~done
            if not running.any():
                break
            maps, starts = _flagged_maps_and_starts(running)
            if not (maps.all() and starts.all()):  # drop what has nothing left to run
                part = np.ix_(maps, starts)
                dynamics = dynamics.subset(maps, starts)
                rows, running = rows[part], running[part]
                histories, anchor = histories[part], anchor[part]
        if step.bit_count() == 1:
            anchor, anchor_step = histories, step
    last[rows[running]] = histories[running]
    return last.reshape(*shape, -1), periods.reshape(shape), steps.reshape(shape)


def _flagged_maps_and_starts(flags: Flags) -> tuple[Flags, Flags]:
    """For flags over (map, start): which maps have any flag set, and which starts do."""
    return np.asarray(flags.any(axis=1)), np.asarray(flags.any(axis=0))


def _is_near(histories: Floats, others: Floats, limits: Floats) -> Flags:
    """Whether the `distance` between each pair of histories is within that pair's limit.

    The mean difference, which is faster to compute, usually rules out every pair.
    """
    differences = histories - others
    size = histories.shape[-1]
    near: Flags = np.abs(differences @ np.ones(size)) <= size * limits
    if near.any():
        near &= np.abs(differences).max(axis=-1) <= limits
    return near


def _shortest_periods(dynamics: Dynamics, histories: Floats, periods: Integers) -> Integers:
    """Reduce each period to its smallest divisor after which the history recurs.

    `periods` is changed in place, and returned. It can be too long because a history that is still
    closing in on a cycle may first recur after several rounds.
    """
    near = RECURRENCE**0.5 * distance(dynamics.step(histories), histories)
    for lag, later in enumerate(dynamics.iterate(histories, periods.max() // 2), start=1):
        divides_period = (periods > 1) & (periods % lag == 0)
        periods[divides_period & (distance(later, histories) < near)] = lag
    return periods


def _summarise_cycles(
    dynamics: Dynamics, histories: Floats, periods: Integers
) -> tuple[Floats, Floats]:
    """Go once round each cycle. Returns (its history of highest `sort_key`, its mean history).

    A simulation that does not cycle keeps its history, and gets a mean of 0.
    """
    highest, total = histories, np.zeros_like(histories)
    for step, later in enumerate(dynamics.iterate(histories, periods.max()), start=1):
        in_cycle = (periods > 1) & (step <= periods)
        is_higher = in_cycle & (sort_key(later) > sort_key(highest))
        highest = np.where(is_higher[..., None], later, highest)
        total[in_cycle] += later[in_cycle]
    return highest, total / np.maximum(periods, 1)[..., None]


def distance(states: Floats, others: Floats) -> Floats:
    """The largest absolute difference in any concept, for each pair of states."""
    differences = states - others
    np.abs(differences, out=differences)
    # This is `differences.max(axis=-1)`, which takes twice as long on rows as short as a state.
    return np.maximum.reduceat(differences, [0], axis=-1)[..., 0]


def sort_key(states: Floats) -> Floats:
    """One number for each state, by a fixed random projection; near states get near numbers."""
    return states @ np.random.default_rng(0).uniform(1, 2, states.shape[-1])
