"""Tables that describe a study without testing anything: medians, baselines and failed runs."""

import pandas as pd
import xarray as xr

from fcmlab.analysis.scores import distinct_runs, problem_groups
from fcmlab.kinds.figures.medians import MIN_SAMPLE, median, median_interval
from fcmlab.kinds.figures.scores import Scores


def medians_by_problem(scores: Scores) -> pd.DataFrame:
    """A row for each problem and algorithm, with each measure's median over seeds.

    A ranked measure also gets the ends of its interval, if there are enough seeds.
    """
    runs = scores.runs.reset_coords(drop=True)
    columns = {"failed_runs": runs["failed"].sum("seed").variable}
    for name in scores.usable_measures:
        if name in scores.ranked_measures and runs.sizes["seed"] >= MIN_SAMPLE:
            found = median_interval(runs[name], "seed").variables
            columns[name] = found["median"]
            columns[f"{name}_low"] = found["low"]
            columns[f"{name}_high"] = found["high"]
        else:
            columns[name] = median(runs[name], "seed").variable
    labels = {axis: scores.runs.variables[axis] for axis in (*scores.axes, "algorithm")}
    table = xr.Dataset(columns, labels).to_dataframe(["problem", "algorithm"]).reset_index()
    return table[[*labels, *columns]]


def medians_by_algorithm(scores: Scores) -> pd.DataFrame:
    """A row for each measure, group of problems and algorithm, over the problems of the group.

    It has the median, interval and mean of the medians over seeds. Measures in each data set's own
    units are left out.
    """
    names = [name for name in scores.usable_measures if not scores.measures[name].own_units]
    if not names:
        return pd.DataFrame()
    tables = []
    for group in problem_groups(scores):
        runs = group.runs.reset_coords(drop=True)
        medians = median(runs[names].to_dataarray("measure"), "seed")
        found = median_interval(medians, "problem").assign(
            mean=medians.mean("problem"),
            problems=medians.count("problem"),
            failed_runs=runs["failed"].sum(["problem", "seed"]),
        )
        table = found.to_dataframe(["measure", "algorithm"]).reset_index()
        tables.append(table[table["problems"] > 0].assign(scope=group.name, size=group.size))
    table = pd.concat(tables).sort_values(
        "measure", key=lambda column: column.map(names.index), kind="stable", ignore_index=True
    )
    labels = ["measure", "scope", "size", "algorithm", "problems", "failed_runs"]
    return table[[*labels, "median", "low", "high", "mean"]]


def baselines(scores: Scores) -> pd.DataFrame:
    """A row for each problem, with its facts, its best known error and its number of concepts."""
    names = sorted({*scores.facts, "best_known_error", "concept_count"} & {*scores.runs.variables})
    if not names:
        return pd.DataFrame()
    return scores.points.assign(**{name: scores.runs[name].to_series() for name in names})


def failures(scores: Scores) -> pd.DataFrame:
    """A row for each failed run, with its labels and its error message."""
    columns = [*scores.results.problem_axes, "algorithm", "seed", "failure"]
    if not scores.runs["failed"].any():
        return pd.DataFrame(columns=columns)
    runs = distinct_runs(scores).runs["failure"].to_dataframe().reset_index()
    return runs.loc[runs["failure"] != "", columns]
