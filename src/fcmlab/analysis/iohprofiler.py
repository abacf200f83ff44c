"""Export a study's traces in IOHprofiler's format, which iohinspector and IOHanalyzer load.

Each algorithm gets a folder. IOHprofiler's *function* is a point on the problem axes other than the
map size, its *dimension* is the number of concepts, and its *instance* is the seed.
"""

import json
import sys
from pathlib import Path
from typing import Any

import xarray as xr

from fcmlab.analysis.progress import trace
from fcmlab.analysis.scores import scores_of
from fcmlab.errors import InputError
from fcmlab.study.storage.results import Results

FORMAT_VERSION = "0.3.5"

# Readers find the start of a run by its row at evaluation 1, when it may have scored nothing yet.
# A failed run has this row alone, so it counts as a run that reached no target.
UNSCORED = sys.float_info.max


def export(results: Results, folder: Path) -> None:
    """Write every run's trace into `folder`, which must be new or empty."""
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder; export to a new one")
    if "trace" not in results.runs:
        raise InputError("this study's runs have no traces, which is what IOHprofiler shows")
    scores = scores_of(results)
    budget = scores.labels("checkpoint")[-1]
    runs = xr.Dataset(
        {
            "trace": trace(scores).clip(max=UNSCORED),
            "spent": scores.runs["evaluations"].clip(max=budget).fillna(budget).astype(int),
        }
    )
    functions = scores.split([axis for axis in scores.axes if axis != "map_size"])

    for position, name in enumerate(scores.algorithms, 1):
        own_folder = folder / f"algorithm_{position}"
        for number, (point, function) in enumerate(functions, 1):
            (own_folder / f"data_f{number}").mkdir(parents=True)
            scenarios = []
            for problem, size in function.runs["concept_count"].to_series().items():
                path = f"data_f{number}/IOHprofiler_f{number}_DIM{size}.dat"
                text, records = _data_file(runs.sel(problem=problem, algorithm=name))
                (own_folder / path).write_text(text, encoding="ascii")
                scenarios.append({"dimension": size, "path": path, "runs": records})
            description = {
                "version": FORMAT_VERSION,
                "suite": results.name,
                "function_id": number,
                "function_name": scores.describe(point),
                "maximization": False,
                "algorithm": {"name": name, "info": "fcmlab"},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": scenarios,
            }
            (own_folder / f"IOHprofiler_f{number}.json").write_text(
                json.dumps(description), "ascii"
            )


def _data_file(runs: xr.Dataset) -> tuple[str, list[dict[str, Any]]]:
    """The text of the `.dat` file of one algorithm on one problem, and each run's JSON record.

    `runs` has, by seed, the `trace` of errors and the number of evaluations `spent`.
    """
    lines = []
    records = []
    seeds, traces, spent = (runs[name].data.tolist() for name in ("seed", "trace", "spent"))
    for seed, values, used in zip(seeds, traces, spent, strict=True):
        # Checkpoints past the end of a run all stand for its last evaluation.
        counts = runs["checkpoint"].data.clip(max=max(used, 1)).tolist()
        errors = dict(zip(counts, values, strict=True))
        errors = {count: error for count, error in errors.items() if count == 1 or error < UNSCORED}
        lines += ["evaluations raw_y", *(f"{count} {error!r}" for count, error in errors.items())]
        best = min(errors, key=errors.__getitem__)
        records.append(
            {"instance": seed, "evals": used, "best": {"evals": best, "y": errors[best], "x": []}}
        )
    return "\n".join([*lines, ""]), records
