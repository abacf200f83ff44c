"""Medians and their intervals: over seeds for each problem, then over problems."""

import pandas as pd
import xarray as xr

from fcmlab.analysis.scores import distinct_runs, groups
from fcmlab.kinds.figures.medians import MIN_SAMPLE, median_interval
from fcmlab.kinds.figures.scores import Scores


def by_problem(scores: Scores) -> pd.DataFrame:
    """A row for each problem and algorithm."""
    columns = {"failed_runs": scores.runs["failed"].sum("seed")}
    for name in scores.measured:
        found = median_interval(scores.runs[name], "seed")
        columns[name] = found["median"]
        if name in scores.ranked and scores.runs.sizes["seed"] >= MIN_SAMPLE:
            columns |= {f"{name}_low": found["low"], f"{name}_high": found["high"]}
    table = xr.Dataset(columns).to_dataframe(["problem", "algorithm"]).reset_index()
    return table[[*scores.axes, "algorithm", *columns]]


def by_algorithm(scores: Scores) -> pd.DataFrame:
    """A row for each measure, group of problems and algorithm."""
    names = [name for name in scores.measured if not scores.measures[name].own_units]
    if not names:
        return pd.DataFrame()
    tables = []
    for group in groups(scores):
        medians = group.runs[names].to_dataarray("measure").median("seed")
        found = median_interval(medians, "problem").assign(
            mean=medians.mean("problem"),
            problems=medians.count("problem"),
            failed_runs=group.runs["failed"].sum(["problem", "seed"]),
        )
        table = found.to_dataframe(["measure", "algorithm"]).reset_index()
        tables.append(table[table["problems"] > 0].assign(scope=group.name, size=group.size))
    table = pd.concat(tables).sort_values(
        "measure", key=lambda column: column.map(names.index), kind="stable", ignore_index=True
    )
    labels = ["measure", "scope", "size", "algorithm", "problems", "failed_runs"]
    return table[[*labels, "median", "low", "high", "mean"]]


def baselines(scores: Scores) -> pd.DataFrame:
    """What is known of each problem without any run."""
    names = sorted({*scores.facts, "best_known_error", "concept_count"} & {*scores.runs.variables})
    if not names:
        return pd.DataFrame()
    return scores.points.assign(**{name: scores.runs[name].to_series() for name in names})


def failures(scores: Scores) -> pd.DataFrame:
    """A row for each failed run."""
    runs = distinct_runs(scores).runs["failure"].to_dataframe().reset_index()
    columns = [*scores.results.problem_axes, "algorithm", "seed", "failure"]
    return runs.loc[runs["failure"] != "", columns]
