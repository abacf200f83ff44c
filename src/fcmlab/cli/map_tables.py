"""The sentences and tables that the map commands print. A table's first row is its header."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import typer

from fcmlab.dtypes import Floats
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.maps.simulation.results import Endings, Scenario, Simulation, outcome
from fcmlab.maps.wording import describe_inference
from fcmlab.plotting.wording import counted
from fcmlab.tables.writing import format_table

if TYPE_CHECKING:
    import pandas as pd

Rows = list[list[str | float]]

SHOWN_ATTRACTORS = 6
SHOWN_ROWS = 15


def print_frame(heading: str, frame: "pd.DataFrame", max_rows: int | None = SHOWN_ROWS) -> None:
    """Print a heading and a frame's first rows, and say how many are left out."""
    typer.echo(heading)
    if len(frame):
        typer.echo(format_table(frame_table(frame.iloc[:max_rows])))
    if max_rows is not None and len(frame) > max_rows:
        typer.echo(f"... and {len(frame) - max_rows:,} more; --out saves them all")


def print_notes(notes: list[str]) -> None:
    """Print the notes after a blank line, if there are any."""
    if notes:
        typer.echo("\n".join(["", *notes]))


def describe_map(fuzzy_map: FuzzyMap) -> str:
    """A line on a map's size and inference."""
    measures = fuzzy_map.measures()
    parts = [counted(len(fuzzy_map.concepts), "concept"), counted(measures.edges, "edge")]
    parts.append(f"density {measures.density:.3f}")
    if fuzzy_map.order > 1:
        parts.append(f"order {fuzzy_map.order}")
    if fuzzy_map.bias.any():
        parts.append("a bias")
    return f"{', '.join(parts)}; {describe_inference(fuzzy_map.inference)}"


def describe_simulation(simulation: Simulation) -> str:
    """A line on how a simulation ended."""
    steps = counted(simulation.steps, "step")
    if simulation.period == 0:
        return f"no convergence in {steps}; more steps may tell"
    if simulation.period == 1:
        return f"fixed point after {steps}"
    return f"cycle of period {simulation.period}, found after {steps}"


def concept_table(fuzzy_map: FuzzyMap) -> Rows:
    """A row for each concept with its role, degrees and centrality, the most central first."""
    measures = fuzzy_map.measures()
    fields = ("role", "edges_in", "edges_out", "indegree", "outdegree", "centrality")
    columns = {field: getattr(measures, field) for field in fields}
    header, *rows = _labelled_table("concept", fuzzy_map.concepts, columns)
    return [header, *(rows[row] for row in np.argsort(-measures.centrality, kind="stable"))]


def frame_table(frame: "pd.DataFrame") -> Rows:
    """A frame as a header and rows. Each named level of its index becomes a leading column."""
    labels = [frame.index.get_level_values(str(name)) for name in frame.index.names if name]
    columns: list[Any] = [*labels, *(column for _, column in frame.items())]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [[str(column.name) for column in columns], *map(list, rows)]


def simulation_table(simulation: Simulation) -> Rows:
    """A row for each concept: its first and last value, and any cycle's low, mean and high."""
    columns = {"start": simulation.trajectory[0], "end": simulation.state}
    if simulation.period > 1:
        cycle = simulation.trajectory[-simulation.period :]
        columns |= {
            "cycle low": cycle.min(0),
            "cycle mean": simulation.level,
            "cycle high": cycle.max(0),
        }
    return _labelled_table("concept", simulation.concepts, columns)


def scenario_table(baseline: Simulation, clamped: Simulation) -> Rows:
    """A row for each concept: its level without and with the clamps, and the change.

    A level is the value at a fixed point, the mean over a cycle, or NaN without convergence.
    """
    change = Scenario(baseline, clamped).change
    columns = {"baseline": baseline.level, "scenario": clamped.level, "change": change}
    return _labelled_table("concept", baseline.concepts, columns)


def trajectory_table(simulation: Simulation) -> Rows:
    """A row for each step of a simulation, with the step's number and the state."""
    rows: Rows = [["step", *simulation.concepts]]
    for step, state in enumerate(simulation.trajectory.tolist()):
        rows.append([step, *state])
    return rows


def endings_table(endings: Endings) -> Rows:
    """A row for each start, with its outcome, period, steps, attractor and last state."""
    fields = (endings.periods, endings.steps, endings.attractors, endings.states)
    rows: Rows = [["start", "outcome", "period", "steps", "attractor", *endings.concepts]]
    by_start = zip(*(field.tolist() for field in fields), strict=True)
    for start, (period, steps, attractor, state) in enumerate(by_start, 1):
        rows.append([start, outcome(period), period, steps, attractor, *state])
    return rows


def describe_endings(endings: Endings) -> str:
    """A line that counts the starts by outcome, and a table of the commonest attractors."""
    total = len(endings.periods)
    numbers, firsts, counts = np.unique(endings.attractors, return_index=True, return_counts=True)
    kinds = np.bincount(np.minimum(endings.periods, 2))
    tally = ", ".join(f"{outcome(kind)} {count:,}" for kind, count in enumerate(kinds) if count)
    found = int(numbers.max())
    summary = f"{total:,} starts: {tally}; {counted(found, 'attractor')}"
    if not found:
        return summary
    shown = (numbers > 0) & (numbers <= SHOWN_ATTRACTORS)
    levels = {str(n): endings.levels[f] for n, f in zip(numbers[shown], firsts[shown], strict=True)}
    header, *rows = _labelled_table("attractor", endings.concepts, levels)
    facts: Rows = [
        ["starts", *counts[shown].tolist()],
        ["period", *endings.periods[firsts[shown]].tolist()],
    ]
    if found > SHOWN_ATTRACTORS:
        summary += f", of which the {SHOWN_ATTRACTORS} commonest follow"
    return f"{summary}\n\n{format_table([header, *facts, *rows])}"


def _labelled_table(title: str, names: tuple[str, ...], columns: Mapping[str, Floats]) -> Rows:
    """A table with `names` in a first column headed `title`, and then `columns` by their titles."""
    cells = zip(names, *(column.tolist() for column in columns.values()), strict=True)
    return [[title, *columns], *map(list, cells)]
