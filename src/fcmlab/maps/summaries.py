"""Maps and simulations as sentences and tables for people to read."""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.inference import Inference
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.maps.simulation.results import Endings, Scenario, Simulation, outcome
from fcmlab.tables.writing import aligned

Rows = list[list[str | float]]

SHOWN_ATTRACTORS = 6


def about_inference(inference: Inference) -> str:
    smooth = inference.transfer in ("sigmoid", "tanh")
    steepness = f", steepness {inference.steepness:g}" if smooth else ""
    return f"rule {inference.rule}, transfer {inference.transfer}{steepness}"


def about_map(fuzzy_map: FuzzyMap) -> str:
    measures = fuzzy_map.measures()
    return (
        f"{len(fuzzy_map.concepts):,} concepts, {measures.edges:,} edges, "
        f"density {measures.density:.3f}; {about_inference(fuzzy_map.inference)}"
    )


def about_run(run: Simulation) -> str:
    steps = f"{run.steps:,} step{'s' * (run.steps > 1)}"
    if run.period == 0:
        return f"no convergence in {steps}; more steps may tell"
    if run.period == 1:
        return f"fixed point after {steps}"
    return f"cycle of period {run.period}, found after {steps}"


def concept_table(fuzzy_map: FuzzyMap) -> Rows:
    """The measures of each concept, the most central first."""
    measures = fuzzy_map.measures()
    fields = ("role", "edges_in", "edges_out", "indegree", "outdegree", "centrality")
    header, *rows = _table("concept", fuzzy_map.concepts, {f: getattr(measures, f) for f in fields})
    return [header, *(rows[row] for row in np.argsort(-measures.centrality, kind="stable"))]


def map_table(maps: dict[str, FuzzyMap]) -> Rows:
    rows: Rows = [["map", "concepts", "edges", "density", "drivers", "receivers"]]
    for name, each in maps.items():
        measures = each.measures()
        roles = (measures.role.tolist().count(role) for role in ("driver", "receiver"))
        rows.append([name, len(each.concepts), measures.edges, measures.density, *roles])
    return rows


def run_table(run: Simulation) -> Rows:
    columns = {"start": run.trajectory[0], "end": run.state}
    if run.period > 1:
        cycle = run.trajectory[-run.period :]
        columns |= {"cycle low": cycle.min(0), "cycle mean": run.level, "cycle high": cycle.max(0)}
    return _table("concept", run.concepts, columns)


def scenario_table(scenario: Scenario) -> Rows:
    columns = {"baseline": scenario.baseline.level, "scenario": scenario.clamped.level}
    return _table("concept", scenario.baseline.concepts, columns | {"change": scenario.change})


def trajectory_table(run: Simulation) -> Rows:
    return [["step", *run.concepts], *([n, *row] for n, row in enumerate(run.trajectory.tolist()))]


def endings_table(endings: Endings) -> Rows:
    """A row for each start, with its last state."""
    fields = (endings.periods, endings.steps, endings.attractors, endings.states)
    rows: Rows = [["start", "outcome", "period", "steps", "attractor", *endings.concepts]]
    for start, row in enumerate(zip(*(field.tolist() for field in fields), strict=True), 1):
        rows.append([start, outcome(row[0]), *row[:3], *row[3]])
    return rows


def about_endings(endings: Endings) -> str:
    """How many starts end in each way, and the levels of the commonest attractors."""
    attractors, total = endings.attractors, len(endings.periods)
    numbers, firsts, counts = np.unique(attractors, return_index=True, return_counts=True)
    kinds = np.bincount(np.minimum(endings.periods, 2))
    tally = ", ".join(f"{outcome(kind)} {count:,}" for kind, count in enumerate(kinds) if count)
    found = int(numbers.max())
    summary = f"{total:,} starts: {tally}; {found:,} attractor{'s' * (found != 1)}"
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


def _table(title: str, names: tuple[str, ...], columns: dict[str, Floats]) -> Rows:
    cells = zip(names, *(column.tolist() for column in columns.values()), strict=True)
    return [[title, *columns], *map(list, cells)]
