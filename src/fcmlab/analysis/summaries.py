"""Tables that describe a study without testing anything: medians, baselines and failed runs."""

import pandas as pd
import xarray as xr

from fcmlab.analysis.scores import distinct_runs, problem_groups
from fcmlab.kinds.figures.medians import MIN_SAMPLE, median, median_interval
from fcmlab.kinds.figures.scores import Scores


def medians_by_problem(scores: Scores) -> pd.DataFrame:
    """A row for each problem and algorithm, with each measure's median over seeds.

    With enough seeds, a ranked measure also gets its 95% interval, as `NAME_low` and `NAME_high`.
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
    """A row for each measure, group of problems and algorithm, which sums up the group.

    A problem's value is its median over seeds. The row has the `median` of these values, its 95%
    interval from `low` to `high`, and their `mean`. Measures in a data set's own units are left
    out.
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
    """A row for each problem, with the numbers that belong to it and not to one algorithm.

    They are `scores.facts`, such as baseline errors, the best known error and the number of
    concepts. The table is empty if the study has none of these.
    """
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
