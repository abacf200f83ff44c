"""Run a map until it rests, repeats itself or runs out of steps."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap
from fcmlab.tables.names import Names

States: TypeAlias = Floats
Start: TypeAlias = Mapping[str, float] | ArrayLike | None
Clamp: TypeAlias = Mapping[str, float] | None

STEPS = 1000
TOLERANCE = 1e-6
MOST_STEPS = 100_000
MOST_VALUES = 50_000_000
BLOCK_VALUES = 16_384  # starts are stepped in blocks that stay in the cache

# A state has come back when it is this close to an earlier one, as a share of its last step.
# An absolute distance would take a slowly dying oscillation for a cycle.
RETURN = 1e-8


def outcome(period: int) -> str:
    return {0: "no convergence", 1: "fixed point"}.get(period, "cycle")


@dataclass(frozen=True, eq=False)
class Simulation:
    """One run from one start."""

    concepts: tuple[str, ...]
    trajectory: States
    """Over (step, concept), from the start to the last state."""
    period: int
    """1 for a fixed point, more for a cycle, and 0 for no convergence."""

    @property
    def outcome(self) -> str:
        return outcome(self.period)

    @property
    def steps(self) -> int:
        return len(self.trajectory) - 1

    @property
    def state(self) -> States:
        """The last state."""
        return np.array(self.trajectory[-1])

    @property
    def level(self) -> States:
        """Where each concept settles: the fixed point, the mean over the cycle, or NaN."""
        if not self.period:
            return np.full(len(self.concepts), np.nan)
        return np.array(self.trajectory[-self.period :].mean(axis=0))


@dataclass(frozen=True, eq=False)
class Scenario:
    """Two runs from one start: the map left alone, and with some concepts held."""

    baseline: Simulation
    clamped: Simulation

    @property
    def change(self) -> States:
        return self.clamped.level - self.baseline.level


@dataclass(frozen=True, eq=False)
class Endings:
    """How each of many starts ends; the fields mean what they do in a `Simulation`."""

    concepts: tuple[str, ...]
    states: States
    """Over (start, concept). Starts that reach the same cycle give the same state of it."""
    levels: States
    periods: Integers
    steps: Integers
    tolerance: float

    @property
    def attractors(self) -> Integers:
        """For each start, its fixed point or cycle: 1 is the commonest, and 0 is no convergence."""
        settled = np.flatnonzero(self.periods)
        settled = settled[np.lexsort((_rank(self.states[settled]), self.periods[settled]))]
        gaps = _distance(self.states[settled[1:]], self.states[settled[:-1]])
        fresh = np.ones(len(settled), dtype=bool)
        fresh[1:] = (gaps > self.tolerance**0.5) | (np.diff(self.periods[settled]) != 0)
        groups = np.cumsum(fresh) - 1
        numbers = np.zeros_like(self.periods)
        numbers[settled] = 1 + np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]
        return numbers


class Simulator:
    """A map with some concepts held at given values, and the rule for stopping."""

    def __init__(self, fuzzy_map: BaseMap, clamp: Clamp, steps: int, tolerance: float) -> None:
        if not 1 <= steps <= MOST_STEPS:
            raise InputError(f"steps must be from 1 to {MOST_STEPS:,}; got {steps}")
        if not 0 < tolerance < 1:
            raise InputError(f"tolerance must be above 0 and below 1; got {tolerance}")
        self.map, self.steps, self.tolerance = fuzzy_map, steps, tolerance
        self.size = len(fuzzy_map.concepts)
        self.held, self.values = self._named({} if clamp is None else clamp)

    def run(self, start: Start) -> Simulation:
        trajectory = self._starts(1.0 if start is None else start)
        if len(trajectory) > 1:
            raise InputError("simulate takes one start; give several to simulate_many")
        _, periods, steps = self._settle(trajectory)
        trajectory = np.concatenate([trajectory, *self._walk(trajectory, steps[0])])
        return Simulation(self.map.concepts, trajectory, int(periods[0]))

    def run_many(self, starts: int | ArrayLike, seed: int) -> Endings:
        if isinstance(starts, int | np.integer):
            most = MOST_VALUES // self.size
            if not 1 <= starts <= most:
                raise InputError(f"this map takes from 1 to {most:,} starts; got {starts:,}")
            shape = (int(starts), self.size)
            starts = np.random.default_rng(seed).uniform(self.map.inference.floor, 1, shape)
        table = self._starts(starts)
        rows = max(64, BLOCK_VALUES // self.size)
        blocks = [self._settle(table[row : row + rows]) for row in range(0, len(table), rows)]
        states, periods, steps = map(np.concatenate, zip(*blocks, strict=True))
        levels = np.where(periods[:, None] > 0, states, np.nan)
        for period in np.unique(periods[periods > 1]):
            cycling = periods == period
            states[cycling], levels[cycling] = self._round_cycle(states[cycling], period)
        return Endings(self.map.concepts, states, levels, periods, steps, self.tolerance)

    def _step(self, states: States) -> States:
        states = self.map.inference.step(states, self.map.weights)
        states[:, self.held] = self.values
        return states

    def _walk(self, states: States, steps: int) -> Iterator[States]:
        for _ in range(steps):
            states = self._step(states)
            yield states

    def _settle(self, states: States) -> tuple[States, Integers, Integers]:
        """Last states, periods and steps. Cycles are found as by Brent: each state is compared
        with an anchor, which moves up whenever the step number is a power of two."""
        last, running = np.empty_like(states), np.arange(len(states))
        periods, steps = np.zeros(len(states), np.int64), np.full(len(states), self.steps)
        anchor, anchored = states, 0
        for step in range(1, self.steps + 1):
            before, states = states, self._step(states)
            moved = _distance(states, before)
            resting = moved <= self.tolerance
            ended = resting | (_distance(states, anchor) <= RETURN * moved)
            if ended.any():
                done = running[ended]
                last[done], steps[done] = states[ended], step
                periods[done] = np.where(resting[ended], 1, step - anchored)
                running, states, anchor = running[~ended], states[~ended], anchor[~ended]
                if not len(running):
                    break
            if step.bit_count() == 1:
                anchor, anchored = states, step
        last[running] = states
        cycling = periods > 1
        periods[cycling] = self._least_periods(last[cycling], periods[cycling])
        return last, periods, steps

    def _least_periods(self, states: States, periods: Integers) -> Integers:
        """A state that is still closing in on a cycle may first come back after several rounds."""
        near = RETURN**0.5 * _distance(self._step(states), states)
        for lag, later in enumerate(self._walk(states, periods.max(initial=0) // 2), start=1):
            periods[(periods % lag == 0) & (_distance(later, states) < near)] = lag
        return periods

    def _round_cycle(self, states: States, period: int) -> tuple[States, States]:
        """Each cycle's highest-ranking state, which identifies it, and its mean."""
        highest, total = states, np.zeros_like(states)
        for later in self._walk(states, period):
            highest = np.where((_rank(later) > _rank(highest))[:, None], later, highest)
            total += later
        return highest, total / period

    def _starts(self, given: Any) -> States:
        """Over (start, concept), with the clamps applied. Labelled values go by their labels."""
        if hasattr(given, "keys"):
            positions, values = self._named(given)
            states = np.zeros((len(np.atleast_2d(values)), self.size))
            states[:, positions] = values
        else:
            states = self._activations(given)
            states = np.atleast_2d(states if states.ndim else np.full(self.size, states))
        if states.shape[1:] != (self.size,) or not len(states):
            raise InputError(
                f"a start needs {self.size} values, one for each concept; got shape {states.shape}"
            )
        states[:, self.held] = self.values
        return states

    def _named(self, given: Any) -> tuple[list[int], States]:
        labels = list(given.keys())
        positions = Names(self.map.concepts).positions(labels)
        return positions, self._activations([given[label] for label in labels]).T

    def _activations(self, given: Any) -> States:
        try:
            values = np.array(given, dtype=np.float64)
        except (TypeError, ValueError) as fault:
            raise InputError(f"the values of concepts must be numbers: {fault}") from None
        if not (inside := np.abs(values) <= 1).all():
            raise InputError(f"a concept's value must be from -1 to 1; got {values[~inside][0]:g}")
        return values


def _distance(states: States, others: States) -> States:
    return np.asarray(np.abs(states - others).max(axis=1))


def _rank(states: States) -> States:
    """An arbitrary but fixed order of states, in which nearby ones are neighbours."""
    return states @ np.random.default_rng(0).uniform(1, 2, states.shape[1])
