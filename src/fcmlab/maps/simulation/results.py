"""What simulations give back."""

from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Integers
from fcmlab.maps.labels import ConceptArray
from fcmlab.maps.simulation.dynamics import distance, sort_key


def outcome(period: int) -> str:
    """A period in words."""
    return {0: "no convergence", 1: "fixed point"}.get(period, "cycle")


@dataclass(frozen=True, eq=False)
class Simulation:
    """A map's course from one start, as `FuzzyMap.simulate` gives it.

    Attributes
    ----------
    concepts : tuple of str
    trajectory : ConceptArray of shape (step, concept)
        From the start to the last state.
    period : int
        1 for a fixed point, more for a cycle, and 0 for no convergence.
    level : ConceptArray
        Where each concept settles: the fixed point, the mean over the cycle, or NaN.
    """

    concepts: tuple[str, ...]
    trajectory: ConceptArray
    period: int
    level: ConceptArray

    @property
    def outcome(self) -> str:
        """One of "fixed point", "cycle" and "no convergence"."""
        return outcome(self.period)

    @property
    def steps(self) -> int:
        """The number of steps taken."""
        return len(self.trajectory) - 1

    @property
    def state(self) -> ConceptArray:
        """The last state."""
        return ConceptArray(np.array(self.trajectory[-1]), self.concepts)


@dataclass(frozen=True, eq=False)
class Scenario:
    """Two simulations from one start, as `FuzzyMap.scenario` gives them.

    Attributes
    ----------
    baseline : Simulation
        The map left alone.
    clamped : Simulation
        The map with some concepts held.
    """

    baseline: Simulation
    clamped: Simulation

    @property
    def change(self) -> ConceptArray:
        """Each concept's level with the clamps, less its level without."""
        return ConceptArray(self.clamped.level - self.baseline.level, self.baseline.concepts)


@dataclass(frozen=True, eq=False)
class Endings:
    """How each of many starts ends, as `FuzzyMap.simulate_many` gives it.

    Attributes
    ----------
    concepts : tuple of str
    states : ConceptArray of shape (start, concept)
        The last states. Starts that reach the same cycle give the same state of it.
    levels : ConceptArray of shape (start, concept)
    periods, steps : array of shape (start,)
        These three mean what they do in a `Simulation`.
    tolerance : float
    """

    concepts: tuple[str, ...]
    states: ConceptArray
    levels: ConceptArray
    periods: Integers
    steps: Integers
    tolerance: float

    @property
    def attractors(self) -> Integers:
        """For each start, its fixed point or cycle: 1 is the commonest, and 0 is no convergence."""
        states, converged = np.asarray(self.states), np.flatnonzero(self.periods)
        order = converged[np.lexsort((sort_key(states[converged]), self.periods[converged]))]
        gaps = distance(states[order[1:]], states[order[:-1]])
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (gaps > self.tolerance**0.5) | (np.diff(self.periods[order]) != 0)
        groups = np.cumsum(is_new) - 1
        commonest_first = np.argsort(-np.bincount(groups), kind="stable")
        numbers = np.zeros_like(self.periods)
        numbers[order] = 1 + np.argsort(commonest_first)[groups]
        return numbers
