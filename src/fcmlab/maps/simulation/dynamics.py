"""Iterate many maps from many starts at once, until each settles, cycles or runs out of steps.

Arrays are over (map, start, ...). A *history* is a map's last `order` states side by side, the
latest first; for a map of order 1 it is just the state.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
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
    """When a simulation stops: once the map has settled, or else after `steps`.

    A map has settled when no concept moved by more than `tolerance` in a step. With several lags,
    that must hold in each of the last `order` steps.
    """

    steps: int = STEPS
    tolerance: float = TOLERANCE

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", whole_number("steps", self.steps))
        if not 1 <= self.steps <= MAX_STEPS:
            raise InputError(f"steps must be from 1 to {MAX_STEPS:,}; got {self.steps}")
        if not 0 < self.tolerance < 1:
            raise InputError(f"tolerance must be above 0 and below 1; got {self.tolerance}")


class Ends(NamedTuple):
    """How each simulation ends."""

    histories: Floats
    """The last; or of a cycle, the one that comes last by `sort_key`, which identifies it."""
    levels: Floats
    """The fixed point, the mean over the cycle, or NaN."""
    periods: Integers
    """1 for a fixed point, more for a cycle, and 0 for no convergence."""
    steps: Integers


@dataclass(frozen=True, eq=False)
class Dynamics:
    """Maps with the same concepts and inference, and the clamps of each start."""

    inference: Inference
    weights: Floats
    """Over (map, lag and source, target), with the rule's memory added."""
    bias: Floats
    """Over (map, 1, target)."""
    clamps: Floats
    """Over (start, concept); NaN where a concept is free."""

    @classmethod
    def of(cls, inference: Inference, stacks: Floats, clamps: Floats) -> Self:
        """The dynamics of maps, given their `stacked_weights` over (map, feature, target)."""
        weights = stacks[:, :-1]
        memory = inference.memory * np.eye(*weights.shape[1:])
        return cls(inference, weights + memory, stacks[:, -1:], clamps)

    @property
    def n_concepts(self) -> int:
        return int(self.weights.shape[2])

    @cached_property
    def _held(self) -> Flags | None:
        held = ~np.isnan(self.clamps)
        return held if held.any() else None

    def subset(self, maps: Flags | slice, starts: Flags | slice) -> Self:
        """The dynamics of some of the maps and some of the starts."""
        weights, bias = self.weights[maps], self.bias[maps]
        return replace(self, weights=weights, bias=bias, clamps=self.clamps[starts])

    def begin(self, starts: Floats) -> Floats:
        """The first histories, with the clamps applied, from starts over (start, lag, concept).

        A start of one state stands for a history in which nothing has moved.
        """
        maps, features, size = self.weights.shape
        clamps = self.clamps[:, None]
        clamped = np.where(np.isnan(clamps), starts, clamps)
        shape = (maps, len(clamps), features // size, size)
        return np.broadcast_to(clamped, shape).reshape(maps, len(clamps), features)

    def step(self, histories: Floats) -> Floats:
        """The histories one step later."""
        net_input = self.inference.signals(histories) @ self.weights
        net_input += self.bias
        states = self.inference.activate(net_input)
        if self.inference.normalize:
            states = self._normalized(states)
        if self._held is not None:
            np.copyto(states, self.clamps, where=self._held)
        if states.shape == histories.shape:
            return states
        return np.concatenate([states, histories[..., : -self.n_concepts]], axis=-1)

    def _normalized(self, states: Floats) -> Floats:
        """The states scaled to sum to 1.

        Only the free concepts are scaled, to what the clamped ones leave.
        """
        remainder = np.maximum(0, 1 - np.nansum(self.clamps, axis=-1, keepdims=True))
        positive = np.maximum(states, 1e-300)  # a sigmoid can round to 0 for every concept
        free = np.where(np.isnan(self.clamps), positive, 0)
        return np.asarray(free / np.maximum(free.sum(axis=-1, keepdims=True), 1e-300) * remainder)

    def iterate(self, histories: Floats, steps: int) -> Iterator[Floats]:
        """The histories after each of so many steps."""
        for _ in range(steps):
            histories = self.step(histories)
            yield histories


def settle(dynamics: Dynamics, starts: Floats, stopping: Stopping) -> Ends:
    """Simulate every map from every start; `starts` is as for `Dynamics.begin`."""
    count, features = len(dynamics.clamps), dynamics.weights.shape[1]
    starts = np.broadcast_to(starts, (count, *starts.shape[1:]))
    size = max(64, BLOCK_VALUES // features)
    blocks = []
    for first in range(0, count, size):
        rows = slice(first, first + size)
        block = dynamics.subset(slice(None), rows)
        blocks.append(_settle_block(block, block.begin(starts[rows]), stopping))
    return Ends(*(np.concatenate(parts, axis=1) for parts in zip(*blocks, strict=True)))


def _settle_block(dynamics: Dynamics, histories: Floats, stopping: Stopping) -> Ends:
    """`settle` for one block of starts."""
    last, periods, steps = _iterate_until_done(dynamics, histories, stopping)
    size = dynamics.n_concepts
    levels = np.where(periods[..., None] == 1, last[..., :size], np.nan)
    cycling = periods > 1
    if cycling.any():
        maps, starts = _rows_and_columns(cycling)
        part, dynamics = np.ix_(maps, starts), dynamics.subset(maps, starts)
        periods[part] = _shortest_periods(dynamics, last[part], periods[part])
        last[part], means = _summarise_cycles(dynamics, last[part], periods[part])
        levels[cycling] = means[cycling[part]][:, :size]
    return Ends(last, levels, periods, steps)


def _iterate_until_done(
    dynamics: Dynamics, histories: Floats, stopping: Stopping
) -> tuple[Floats, Integers, Integers]:
    """The last histories, the periods and the numbers of steps.

    Cycles are found by Brent's method: each history is compared with an anchor, which moves up
    whenever the number of steps is a power of two.
    """
    shape = histories.shape[:2]
    last = np.empty((shape[0] * shape[1], histories.shape[2]))
    periods, steps = np.zeros(len(last), np.int64), np.full(len(last), stopping.steps)
    rows, running = np.arange(len(last)).reshape(shape), np.ones(shape, dtype=bool)
    anchor, anchor_step = histories, 0
    for step in range(1, stopping.steps + 1):
        before, histories = histories, dynamics.step(histories)
        moved = distance(histories, before)
        settled = moved <= stopping.tolerance
        done = running & (settled | _is_near(histories, anchor, RECURRENCE * moved))
        if done.any():
            finished = rows[done]
            last[finished], steps[finished] = histories[done], step
            periods[finished] = np.where(settled[done], 1, step - anchor_step)
            running &= ~done
            if not running.any():
                break
            maps, starts = _rows_and_columns(running)
            if not (maps.all() and starts.all()):  # drop what has nothing left to run
                part, dynamics = np.ix_(maps, starts), dynamics.subset(maps, starts)
                rows, running = rows[part], running[part]
                histories, anchor = histories[part], anchor[part]
        if step.bit_count() == 1:
            anchor, anchor_step = histories, step
    last[rows[running]] = histories[running]
    return last.reshape(*shape, -1), periods.reshape(shape), steps.reshape(shape)


def _rows_and_columns(flags: Flags) -> tuple[Flags, Flags]:
    """Which maps, and which starts, have a flag set."""
    return np.asarray(flags.any(axis=1)), np.asarray(flags.any(axis=0))


def _is_near(histories: Floats, others: Floats, limits: Floats) -> Flags:
    """Whether each distance is within its limit. The mean difference rules out most, sooner."""
    differences, size = histories - others, histories.shape[-1]
    near: Flags = np.abs(differences @ np.ones(size)) <= size * limits
    if near.any():
        near &= np.abs(differences).max(axis=-1) <= limits
    return near


def _shortest_periods(dynamics: Dynamics, histories: Floats, periods: Integers) -> Integers:
    """Reduce each period to its smallest divisor after which the history recurs.

    A history that is still closing in on a cycle may first recur after several rounds.
    """
    near = RECURRENCE**0.5 * distance(dynamics.step(histories), histories)
    for lag, later in enumerate(dynamics.iterate(histories, periods.max() // 2), start=1):
        periods[(periods > 1) & (periods % lag == 0) & (distance(later, histories) < near)] = lag
    return periods


def _summarise_cycles(
    dynamics: Dynamics, histories: Floats, periods: Integers
) -> tuple[Floats, Floats]:
    """Each cycle's last history by `sort_key`, and its mean. Other histories stay as they are."""
    highest, total = histories, np.zeros_like(histories)
    for step, later in enumerate(dynamics.iterate(histories, periods.max()), start=1):
        in_cycle = (periods > 1) & (step <= periods)
        is_higher = in_cycle & (sort_key(later) > sort_key(highest))
        highest = np.where(is_higher[..., None], later, highest)
        total[in_cycle] += later[in_cycle]
    return highest, total / np.maximum(periods, 1)[..., None]


def distance(states: Floats, others: Floats) -> Floats:
    """The largest difference in any concept."""
    return np.asarray(np.abs(states - others).max(axis=-1))


def sort_key(states: Floats) -> Floats:
    """An arbitrary but fixed order of states, in which nearby ones are neighbours."""
    return states @ np.random.default_rng(0).uniform(1, 2, states.shape[-1])
