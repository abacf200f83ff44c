"""Maps and simulations as sentences and tables for people to read."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.maps.simulation.results import Endings, Scenario, Simulation, outcome
from fcmlab.maps.wording import about_inference
from fcmlab.plotting.wording import counted
from fcmlab.tables.writing import aligned

if TYPE_CHECKING:
    import pandas as pd

Rows = list[list[str | float]]

SHOWN_ATTRACTORS = 6


def about_map(fuzzy_map: FuzzyMap) -> str:
    """A line on a map's size and inference."""
    measures = fuzzy_map.measures()
    parts = [counted(len(fuzzy_map.concepts), "concept"), counted(measures.edges, "edge")]
    parts.append(f"density {measures.density:.3f}")
    if fuzzy_map.order > 1:
        parts.append(f"order {fuzzy_map.order}")
    if fuzzy_map.bias.any():
        parts.append("a bias")
    return f"{', '.join(parts)}; {about_inference(fuzzy_map.inference)}"


def about_simulation(simulation: Simulation) -> str:
    """A line on how a simulation ended."""
    steps = counted(simulation.steps, "step")
    if simulation.period == 0:
        return f"no convergence in {steps}; more steps may tell"
    if simulation.period == 1:
        return f"fixed point after {steps}"
    return f"cycle of period {simulation.period}, found after {steps}"


def concept_table(fuzzy_map: FuzzyMap) -> Rows:
    """The measures of each concept, the most central first."""
    measures = fuzzy_map.measures()
    fields = ("role", "edges_in", "edges_out", "indegree", "outdegree", "centrality")
    header, *rows = _table("concept", fuzzy_map.concepts, {f: getattr(measures, f) for f in fields})
    return [header, *(rows[row] for row in np.argsort(-measures.centrality, kind="stable"))]


def frame_table(frame: "pd.DataFrame") -> Rows:
    """A frame's header and rows, with its index in front if that has a name."""
    labels = [frame.index.get_level_values(str(name)) for name in frame.index.names if name]
    columns: list[Any] = [*labels, *(column for _, column in frame.items())]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [[str(column.name) for column in columns], *map(list, rows)]


def simulation_table(simulation: Simulation) -> Rows:
    """Each concept's start and end, and its range over a cycle."""
    columns = {"start": simulation.trajectory[0], "end": simulation.state}
    if simulation.period > 1:
        cycle = simulation.trajectory[-simulation.period :]
        columns |= {
            "cycle low": cycle.min(0),
            "cycle mean": simulation.level,
            "cycle high": cycle.max(0),
        }
    return _table("concept", simulation.concepts, columns)


def scenario_table(baseline: Simulation, clamped: Simulation) -> Rows:
    """Each concept's level without and with the clamps, and the change."""
    change = Scenario(baseline, clamped).change
    columns = {"baseline": baseline.level, "scenario": clamped.level, "change": change}
    return _table("concept", baseline.concepts, columns)


def trajectory_table(simulation: Simulation) -> Rows:
    """A row for each step."""
    return [
        ["step", *simulation.concepts],
        *([n, *row] for n, row in enumerate(simulation.trajectory.tolist())),
    ]


def endings_table(endings: Endings) -> Rows:
    """A row for each start, with its last state."""
    fields = (endings.periods, endings.steps, endings.attractors, endings.states)
    rows: Rows = [["start", "outcome", "period", "steps", "attractor", *endings.concepts]]
    by_start = zip(*(field.tolist() for field in fields), strict=True)
    for start, (period, steps, attractor, state) in enumerate(by_start, 1):
        rows.append([start, outcome(period), period, steps, attractor, *state])
    return rows


def about_endings(endings: Endings) -> str:
    """How many starts end in each way, and the levels of the commonest attractors."""
    attractors, total = endings.attractors, len(endings.periods)
    numbers, firsts, counts = np.unique(attractors, return_index=True, return_counts=True)
    kinds = np.bincount(np.minimum(endings.periods, 2))
    tally = ", ".join(f"{outcome(kind)} {count:,}" for kind, count in enumerate(kinds) if count)
    found = int(numbers.max())
    summary = f"{total:,} starts: {tally}; {counted(found, 'attractor')}"
    if not found:
        return summary
    shown = (numbers > 0) & (numbers <= SHOWN_ATTRACTORS)
    levels = {str(n): endings.levels[f] for n, f in zip(numbers[shown], firsts[shown], strict=True)}
    header, *rows = _table("attractor", endings.concepts, levels)
    facts: Rows = [
        ["starts", *counts[shown].tolist()],
        ["period", *endings.periods[firsts[shown]].tolist()],
    ]
    if found > SHOWN_ATTRACTORS:
        summary += f", of which the {SHOWN_ATTRACTORS} commonest follow"
    return f"{summary}\n\n{aligned([header, *facts, *rows])}"


def _table(title: str, names: tuple[str, ...], columns: Mapping[str, Floats]) -> Rows:
    cells = zip(names, *(column.tolist() for column in columns.values()), strict=True)
    return [[title, *columns], *map(list, cells)]
