"""The figures and the table of significance tests in the report of a forecast study."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.forecast.significance import diebold_mariano
from fcmlab.plotting.figure_spec import FigureSpec, Plot, TableSpec, reference_lines
from fcmlab.plotting.wording import join_words


def figures(scores: Scores) -> Iterator[FigureSpec]:
    """Yield a figure of error by horizon for each series, then one of the intervals' coverage."""
    horizons = scores.labels("horizon")
    for dataset in scores.labels("dataset"):
        one = scores.select(dataset=dataset)
        ends = dict.fromkeys([horizons[0], horizons[-1]])
        records = (f"at horizon {end} is {one.select(horizon=end).record('mase')}" for end in ends)
        yield FigureSpec(
            tabs=("Error by horizon", dataset),
            title=f"On {dataset}, the lowest MASE {'; that '.join(records)}",
            caption="Each point is the median over seeds, and lower is better. A MASE of 1 is the "
            "error of the seasonal naive forecast on the training part.",
            panels=[
                _plot_by_horizon(one, name, y_scale="log") for name in ("mase", "interval_score")
            ],
            measures=("mase", "rmse", "mae", "interval_score"),
        )

    nominal = float(scores.runs.attrs["nominal_coverage"])
    coverages = scores.summary("coverage", ["horizon"])
    lowest = coverages.groupby("algorithm", sort=False)["median"].min()
    short = list(lowest.index[lowest < nominal - 0.05])
    limit = f"{nominal - 0.05:.0%} of the values"
    finding = f"every method's hold at least {limit} at each horizon"
    if short:
        finding = f"those of {join_words(short)} hold under {limit} at some horizon"
    yield FigureSpec(
        tabs=("Coverage",),
        title=f"Of the {nominal:.0%} intervals on the median series, {finding}",
        caption="The fraction of values inside their interval, on the median series.",
        panels=[
            _plot_by_horizon(
                scores, "coverage", references=reference_lines("nominal", "coverage", nominal)
            )
        ],
        measures=("coverage",),
        headline=True,
    )


def _plot_by_horizon(scores: Scores, measure: str, **options: Any) -> Plot:
    """A panel of each method's median `measure` against the horizon. `options` go to `Plot`."""
    label = scores.measures[measure].label
    summary = scores.summary(measure, ["horizon"]).rename(columns={"median": label})
    return Plot(summary, x="horizon", y=label, x_scale="category", **options)


def tables(scores: Scores) -> Iterator[TableSpec]:
    """Yield the table of Diebold-Mariano tests against the first method, if there are others."""
    reference, *rivals = scores.algorithms
    if rivals:
        yield TableSpec(
            name="diebold_mariano",
            title=f"Diebold-Mariano tests against {reference}",
            caption="A row for each series, horizon and rival. The loss is the squared error, "
            f"averaged over seeds; a positive statistic favours {reference}. The variance allows "
            "for overlapping forecasts, and Holm's correction is over the rivals.",
            data=pd.concat(_test_rivals(scores, reference, rivals), ignore_index=True),
        )


def _test_rivals(scores: Scores, reference: str, rivals: list[str]) -> Iterator[pd.DataFrame]:
    """Yield a table for each series and horizon, with a row for each rival's test.

    The statistic is positive where the rival's squared errors exceed those of `reference`.
    """
    for problem, dataset, horizon in scores.points[["dataset", "horizon"]].itertuples():
        arrays = scores.maps(problem).sel(horizon=horizon)
        losses = ((arrays["forecast"] - arrays["actual"]) ** 2).mean("seed", skipna=False)
        differences = losses - losses.sel(algorithm=reference)
        table = pd.DataFrame({"dataset": dataset, "horizon": horizon, "algorithm": rivals})
        table[["statistic", "p"]] = [
            diebold_mariano(differences.sel(algorithm=rival).to_numpy(), horizon)
            for rival in rivals
        ]
        table["p_holm"] = holm(table["p"])
        yield table
