"""Building one problem of a control study, from an expert's map and its target ranges."""

from pathlib import Path
from typing import Any

import numpy as np

from fcmlab.kinds.map_case import map_arrays, map_case
from fcmlab.kinds.protocol import Case
from fcmlab.maps.files import read_map
from fcmlab.problems.control import control_problem, tank


def control_case(
    path: Path | None,
    sheet: str | None,
    start: dict[str, float] | list[float] | None,
    ranges: dict[str, tuple[float, float]] | None,
    **settings: Any,
) -> Case:
    """The case of adjusting the map in a file, or the built-in tank if there is no `path`.

    `sheet` picks a sheet of a workbook. `start` is the initial state, and `ranges` has the (low,
    high) target by concept; for either, None means the tank's. `settings` go to `control_problem`;
    the map keeps its own rule, transfer and steepness unless `settings` name others.
    """
    expert, tank_start, tank_ranges = tank()
    problem = control_problem(
        read_map(path, sheet) if path else expert,
        tank_start if start is None else start,
        tank_ranges if ranges is None else ranges,
        **settings,
    )
    assert problem.start is not None
    goal, inference = problem.train, problem.inference
    low = np.where(np.isfinite(goal.low), goal.low, np.nan)
    high = np.where(np.isfinite(goal.high), goal.high, np.nan)
    by_concept = {"start_state": goal.state, "range_low": low, "range_high": high}
    arrays = map_arrays("start_", problem.start)
    arrays |= {name: (("concept",), values) for name, values in by_concept.items()}
    for key in ("rule", "transfer", "steepness"):  # the maps of one study may differ in these
        arrays[key] = (), np.array(getattr(inference, key))
    return map_case(problem, facts={"start_error": problem.errors(problem.start)[0]}, arrays=arrays)
