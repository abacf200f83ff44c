"""Simulate one map, from the starts and clamps that a user gives."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, whole_number
from fcmlab.maps.base import BaseMap
from fcmlab.maps.labels import ConceptArray
from fcmlab.maps.simulation.dynamics import Dynamics, Stopping, settle
from fcmlab.maps.simulation.inputs import Clamp, Start, clamp_array, single_start, start_array
from fcmlab.maps.simulation.results import Endings, Simulation
from fcmlab.tables.limits import check_count

MAX_VALUES = 50_000_000


def simulate(fuzzy_map: BaseMap, start: Start, clamp: Clamp, stopping: Stopping) -> Simulation:
    """One map's trajectory from one start. See `FuzzyMap.simulate`."""
    concepts = fuzzy_map.concepts
    starts = single_start(fuzzy_map, start)
    dynamics = _single_map_dynamics(fuzzy_map, clamp, 1)
    ends = settle(dynamics, starts, stopping)
    trajectory = ConceptArray(_trajectories(dynamics, starts, ends.steps.item())[0], concepts)
    level = ConceptArray(ends.levels[0, 0], concepts)
    return Simulation(concepts, trajectory, ends.periods.item(), level)


def simulate_many(
    fuzzy_map: BaseMap, starts: int | ArrayLike, clamp: Clamp, stopping: Stopping, seed: int
) -> Endings:
    """How one map ends from each of many starts. See `FuzzyMap.simulate_many`.

    An integer `starts` asks for that many random starts, drawn from `seed`.
    """
    if isinstance(starts, int | np.integer):
        starts = _random_starts(fuzzy_map, int(starts), seed)
    concepts = fuzzy_map.concepts
    table = start_array(fuzzy_map, starts)
    ends = settle(_single_map_dynamics(fuzzy_map, clamp, len(table)), table, stopping)
    states = ConceptArray(ends.histories[0, :, : len(concepts)], concepts)
    levels = ConceptArray(ends.levels[0], concepts)
    return Endings(concepts, states, levels, ends.periods[0], ends.steps[0], stopping.tolerance)


def free_run(fuzzy_map: BaseMap, starts: Any, steps: int, clamp: Clamp) -> Floats:
    """The start and the next `steps` states, over (start, step, concept). See `FuzzyMap.free_run`.

    A single start that is not given as a table gives (step, concept).
    """
    table = start_array(fuzzy_map, starts)
    steps = whole_number("steps", steps)
    if steps < 0:
        raise InputError(f"steps cannot be negative; got {steps}")
    check_count(table[:, 0].size * steps, MAX_VALUES, "simulated values", "take fewer steps")
    trajectories = _trajectories(_single_map_dynamics(fuzzy_map, clamp, len(table)), table, steps)
    return trajectories if np.ndim(starts) > 1 or len(table) > 1 else trajectories[0]


def _single_map_dynamics(fuzzy_map: BaseMap, clamp: Clamp, n_starts: int) -> Dynamics:
    """A batch that holds this one map, with the same clamp for each of `n_starts` starts."""
    clamps = np.broadcast_to(clamp_array(fuzzy_map, clamp), (n_starts, len(fuzzy_map.concepts)))
    return Dynamics.from_stacked_weights(
        fuzzy_map.inference, fuzzy_map.stacked_weights[None], clamps
    )


def _trajectories(dynamics: Dynamics, starts: Floats, steps: int) -> Floats:
    """The states of a batch's only map over (start, step, concept), beginning with the starts."""
    first = dynamics.first_histories(starts)
    histories = [first, *dynamics.iterate(first, steps)]
    return np.stack([history[0, :, : dynamics.n_concepts] for history in histories], axis=1)


def _random_starts(fuzzy_map: BaseMap, count: int, seed: int) -> Floats:
    """`count` starts over (start, concept), drawn uniformly from the states the map can take."""
    size = len(fuzzy_map.concepts)
    random = np.random.default_rng(seed)
    most = MAX_VALUES // fuzzy_map.order // size
    if not 1 <= count <= most:
        raise InputError(f"this map takes from 1 to {most:,} starts; got {count:,}")
    if fuzzy_map.inference.normalize:
        return random.dirichlet(np.ones(size), count)
    return random.uniform(fuzzy_map.inference.floor, 1, (count, size))
