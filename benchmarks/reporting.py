"""The statistics and the report, at the size of the metaheuristics study and at ten times that.

The results are invented, in the layout of a real study, so that no search has to run. Each row is
the CPU time of one call on one core, imports excluded, and the size of what it wrote. The
larger studies have ten times the seeds, or ten times the data sets and so more figures.
"""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr

from fcmlab.analysis.tables import Analysis, write_tables
from fcmlab.kinds.series.kind import SeriesStudy
from fcmlab.problems.checkpoints import checkpoints
from fcmlab.report.rendering import write_report
from fcmlab.study.storage.results import Results
from fcmlab.study.storage.results.describing import add_descriptions

BUDGET = 20_000


def measure() -> Iterator[dict[str, str | float]]:
    """Time the tables and the report at each size of study, and yield a row for each."""
    sizes = [4, 6, 8, 10, 12, 17, 22, 27]
    for datasets, seeds in (4, 10), (4, 100), (40, 10):
        axes = {
            "dataset": [f"series {n}" for n in range(datasets)],
            "map_size": sizes,
            "dimensionality": [2, 3],
        }
        results = invented_results(axes, [f"learner {n}" for n in range(15)], seeds)
        for stage, write, more in (
            ("statistics", write_tables, ()),
            ("report", write_report, (invented_provenance(results),)),
        ):
            with TemporaryDirectory() as folder:
                start = time.process_time()
                write(Analysis(results), *more, Path(folder))
                seconds = time.process_time() - start
                written = sum(path.stat().st_size for path in Path(folder).rglob("*.*"))
            yield {
                "stage": stage,
                "data sets": datasets,
                "runs": results.runs["train_error"].size,
                "CPU seconds": seconds,
                "MB": written / 1e6,
            }


def invented_results(
    axes: dict[str, list[Any]],
    algorithms: Sequence[str],
    seeds: int,
    claims: Sequence[dict[str, Any]] = (),
    unpooled: str = "",
) -> Results:
    """The results of a series study in which each algorithm ends about 5% above the one before.

    `axes` has the labels of each problem axis, and `unpooled` names one that is not to be pooled.
    """
    rng, marks = np.random.default_rng(0), checkpoints(BUDGET)
    labels = axes | {"algorithm": list(algorithms), "seed": list(range(seeds))}
    runs = xr.Dataset(coords=labels | {"checkpoint": marks})
    shape = tuple(map(len, labels.values()))

    def noise(spread: float, depth: int = len(shape)) -> xr.DataArray:
        """Log-normal factors around 1, over the first `depth` axes of the runs."""
        return xr.DataArray(rng.lognormal(0, spread, shape[:depth]), dims=list(labels)[:depth])

    best = 0.1 * noise(0.3, len(axes)) / runs["map_size"]
    handicap = xr.DataArray(1.05 ** np.arange(len(algorithms)), dims="algorithm")
    runs["problem"] = best.copy(data=np.arange(best.size).reshape(best.shape))
    runs["concept_count"] = 0 * runs["problem"] + runs["map_size"]
    runs["train_error"] = best * handicap * noise(0.01)
    runs["test_error"] = runs["train_error"] * 1.1 * noise(0.03)
    runs["best_known_error"] = runs["train_error"].min(["algorithm", "seed"])
    runs["gap"] = runs["train_error"] / runs["best_known_error"] - 1
    runs["evaluations"] = xr.full_like(runs["gap"], BUDGET)
    runs["cpu_seconds"] = noise(0.1) * runs["map_size"] / handicap**10 / 50
    runs["saturation"] = noise(0.1) * handicap / 20
    runs["failure"] = xr.full_like(runs["gap"], "", dtype=object)
    runs["trace"] = runs["train_error"] + 0.3 * (1 / runs["checkpoint"] - 1 / BUDGET)
    runs["trace_seconds"] = runs["cpu_seconds"] * runs["checkpoint"] / BUDGET
    for part in "train", "test":
        runs[f"mean_{part}_error"], runs[f"persistence_{part}_error"] = 2 * best, 3 * best

    study = {"algorithms": [{"name": name, "use": "de"} for name in algorithms], "claims": claims}
    runs.attrs = {"name": "invented", "kind": "series", "study": json.dumps(study)}
    runs.attrs |= {"problem_axes": " ".join(axes), "budget": BUDGET}
    runs.attrs |= {"loss": "squared", "rule": "kosko", "transfer": "sigmoid", "steepness": 5.0}
    add_descriptions(runs, SeriesStudy.model_construct(loss="squared"))
    if unpooled:
        runs[unpooled].attrs["unpooled"] = 1
    groups = {}
    for size in axes["map_size"]:
        problems = np.flatnonzero(runs["concept_count"] == size)
        weights = rng.uniform(-1, 1, (len(problems), *shape[-2:], size, size)).astype(np.float32)
        concepts = np.tile([f"C{n + 1}" for n in range(size)], (len(problems), 1))
        groups[size] = xr.Dataset(
            {
                "weights": (("problem", "algorithm", "seed", "source", "target"), weights),
                "concepts": (("problem", "concept"), concepts),
            },
            {"problem": problems, "algorithm": labels["algorithm"], "seed": labels["seed"]},
        )
    return Results(runs, groups)


def invented_provenance(results: Results) -> dict[str, Any]:
    """The least that a report needs of a manifest, with placeholder values."""
    about = {"summary": "invented", "portable": True}
    return {
        **dict.fromkeys(("fcmlab", "python", "results_digest"), "0"),
        **dict.fromkeys(("data", "cpus", "platforms"), ()),
        "git": None,
        "packages": {},
        "algorithms": dict.fromkeys(results.runs["algorithm"].values.tolist(), about),
    }
