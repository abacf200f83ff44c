"""A study's traces in IOHprofiler's format, which iohinspector and IOHanalyzer load.

An algorithm is a folder. A function is a point on the problem axes other than the map size, and
its dimensions are the numbers of concepts. A seed is an instance.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from fcmlab.analysis.measures import point_name
from fcmlab.analysis.progress import Progress
from fcmlab.analysis.scores import Scores
from fcmlab.errors import InputError
from fcmlab.study.storage.results import Results

FORMAT_VERSION = "0.3.5"

# Readers find the start of a run by its row at evaluation 1, when it may have scored nothing yet.
# A failed run has this row alone, so it counts as a run that reached no target.
UNSCORED = sys.float_info.max


def export(results: Results, folder: Path) -> None:
    """Write the export into `folder`, which must be new or empty."""
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder; export to a new one")
    progress = Progress(scores := Scores(results))
    functions = defaultdict(list)
    for problem, point in enumerate(scores.points):
        others = {axis: label for axis, label in point.items() if axis != "map_size"}
        functions[point_name(others)].append(problem)
    spent = np.nan_to_num(scores.stored("evaluations"), nan=progress.checkpoints[-1]).astype(int)

    for algorithm, name in enumerate(scores.algorithms):
        home = folder / f"algorithm_{algorithm + 1}"
        for number, (function, problems) in enumerate(functions.items(), 1):
            (home / f"data_f{number}").mkdir(parents=True)
            scenarios = []
            for problem in problems:
                size = int(scores.sizes[problem])
                path = f"data_f{number}/IOHprofiler_f{number}_DIM{size}.dat"
                text, runs = _runs(progress, problem, algorithm, spent[problem, algorithm].tolist())
                (home / path).write_text(text, encoding="ascii")
                scenarios.append({"dimension": size, "path": path, "runs": runs})
            description = {
                "version": FORMAT_VERSION,
                "suite": scores.runs.attrs["name"],
                "function_id": number,
                "function_name": function,
                "maximization": False,
                "algorithm": {"name": name, "info": "fcmlab"},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": scenarios,
            }
            (home / f"IOHprofiler_f{number}.json").write_text(json.dumps(description), "ascii")


def _runs(
    progress: Progress, problem: int, algorithm: int, spent: list[int]
) -> tuple[str, list[dict[str, Any]]]:
    """The data file of one algorithm on one problem, and the description of each run in it."""
    lines, runs = [], []
    traces = np.minimum(progress.trace[problem, algorithm], UNSCORED).tolist()
    for seed, trace, used in zip(progress.scores.labels["seed"], traces, spent, strict=True):
        # Checkpoints past the end of a run all stand for its last evaluation.
        counts = np.minimum(progress.checkpoints, max(used, 1)).tolist()
        errors = dict(zip(counts, trace, strict=True))
        errors = {count: error for count, error in errors.items() if count == 1 or error < UNSCORED}
        lines += ["evaluations raw_y", *(f"{count} {error!r}" for count, error in errors.items())]
        best = min(errors, key=errors.__getitem__)
        runs.append(
            {"instance": seed, "evals": used, "best": {"evals": best, "y": errors[best], "x": []}}
        )
    return "\n".join([*lines, ""]), runs
