"""The results of `FuzzyMap.simulate`, `FuzzyMap.scenario` and `FuzzyMap.simulate_many`."""

from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Integers
from fcmlab.maps.grouping import renumber_by_size
from fcmlab.maps.labels import ConceptArray
from fcmlab.maps.simulation.dynamics import distance, sort_key


def outcome(period: int) -> str:
    """The words "no convergence" for a period of 0, "fixed point" for 1, and "cycle" for more."""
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
        """Each concept's level with the clamps, minus its level without."""
        return ConceptArray(self.clamped.level - self.baseline.level, self.baseline.concepts)


@dataclass(frozen=True, eq=False)
class Endings:
    """How each of many starts ends, as `FuzzyMap.simulate_many` gives it.

    Attributes
    ----------
    concepts : tuple of str
    states : ConceptArray of shape (start, concept)
        The last states. All starts that reach one cycle give the same state from that cycle.
    levels : ConceptArray of shape (start, concept)
    periods, steps : array of shape (start,)
        These three mean what they do in a `Simulation`.
    tolerance : float
        The tolerance of the simulations. `attractors` tells states apart at its square root.
    """

    concepts: tuple[str, ...]
    states: ConceptArray
    levels: ConceptArray
    periods: Integers
    steps: Integers
    tolerance: float

    @property
    def attractors(self) -> Integers:
        """For each start, a label of the fixed point or cycle that it reaches; 0 if there is none.

        The attractor that most starts reach is 1, the next is 2, and so on.
        """
        states = np.asarray(self.states)
        converged = np.flatnonzero(self.periods)
        order = converged[np.lexsort((sort_key(states[converged]), self.periods[converged]))]
        gaps = distance(states[order[1:]], states[order[:-1]])
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (gaps > self.tolerance**0.5) | (np.diff(self.periods[order]) != 0)
        numbers = np.zeros_like(self.periods)
        numbers[order] = renumber_by_size(np.cumsum(is_new) - 1)
        return numbers
