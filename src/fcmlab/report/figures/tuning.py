"""Figures of the tuning's trials: how much the settings matter, and which of them do."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr

from fcmlab.analysis import tuning
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import FigureSpec, Plot, Scale, reference_lines
from fcmlab.plotting.wording import number


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    """A figure of all trials, then one for each tuned algorithm; none if nothing was tuned."""
    trials = analysis.tuning
    if trials is None:
        return
    measure = analysis.scores.measures[trials.attrs["measure"]]
    meaning = f"The score is the {measure.label}, averaged over the tuning problems."
    is_error = measure.direction == "lower" and trials["score"].min() >= 0
    scale: Scale = "log" if is_error else "linear"
    yield _all_trials_figure(trials, scale, meaning)
    yield from _parameter_figures(trials, scale, meaning)


def _all_trials_figure(trials: xr.Dataset, scale: Scale, meaning: str) -> FigureSpec:
    """A figure with a row for each algorithm, of the scores of all its trials.

    `scale` is that of the scores' axis, and `meaning` is the caption's sentence on what a score is.
    """
    spread = tuning.sensitivity_table(trials).set_index("algorithm")
    quartiles = {"median": "score", "lower_quartile": "low", "upper_quartile": "high"}
    medians = spread[list(quartiles)].rename(columns=quartiles).reset_index()
    every = trials["score"].to_series().reset_index(name="score")[["algorithm", "score"]]
    gain = (spread["median"] - spread["chosen"]).abs() / spread["median"].abs()
    most = str(gain.fillna(0).idxmax())
    return FigureSpec(
        ("All trials",),
        f"The settings matter most to {most}: its median trial scores "
        f"{number(spread['median'][most])}, and its chosen one {number(spread['chosen'][most])}",
        f"{meaning} Each grey stroke is a trial; dots are medians, and bars quartiles. A failed "
        "trial is not drawn.",
        [Plot(medians, "score", "algorithm", scale, mark="points", background=every)],
        section="tuning",
    )


def _parameter_figures(trials: xr.Dataset, scale: Scale, meaning: str) -> Iterator[FigureSpec]:
    """A figure for each algorithm, with a panel of the score against each tuned parameter.

    `scale` and `meaning` are as for `_all_trials_figure`.
    """
    spread = tuning.sensitivity_table(trials).set_index("algorithm")
    values = tuning.trials_table(trials)
    for algorithm, parameters in tuning.choices_table(trials).groupby("algorithm", sort=False):
        own = spread.loc[str(algorithm)].to_dict()
        lines = pd.concat(
            reference_lines(f"{name} setting", "score", own[name]) for name in ("default", "chosen")
        )
        panels = []
        for name, spacing in zip(parameters["parameter"], parameters["scale"], strict=True):
            tried = values[(values["algorithm"] == algorithm) & (values["parameter"] == name)]
            data = tried[["algorithm", "value", "score"]].rename(columns={"value": name})
            panels.append(
                Plot(data, name, "score", spacing, scale, mark="points", references=lines)
            )
        yield FigureSpec(
            (str(algorithm),),
            f"On the tuning problems, {algorithm} goes from {number(own['default'])} with its "
            f"default setting to {number(own['chosen'])} with the chosen one",
            f"A dot for each trial. {meaning} The choice was made by these scores, which "
            "therefore flatter it; the study's own problems give the fair comparison.",
            panels,
            section="tuning",
        )
