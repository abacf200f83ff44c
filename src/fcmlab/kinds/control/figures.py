"""Trajectories of the starting map and of the tuned ones, over the target ranges."""

from collections.abc import Iterator

import numpy as np
from matplotlib.lines import Line2D

from fcmlab.analysis.scores import Scores
from fcmlab.analysis.tables import Analysis
from fcmlab.dtypes import Floats
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.panels import Lines, ticks
from fcmlab.report.wording import listed, which

STEPS = 20
BAND = "#d9ead3"


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    for problem in range(len(scores.points)):
        maps = scores.maps(problem)
        wanted = np.flatnonzero(maps["range_low"].notnull()).tolist()
        for first in range(0, len(wanted), 2):
            yield _trajectories(scores, problem, wanted[first : first + 2], headline=not first)


def _trajectories(scores: Scores, problem: int, concepts: list[int], headline: bool) -> Plate:
    maps, dataset = scores.maps(problem), scores.points[problem]["dataset"]
    names = [str(name) for name in maps["concepts"].values[concepts]]

    def trajectory(weights: Floats, concept: int) -> list[float]:
        states = [maps["start_state"].values]
        for _ in range(STEPS):
            states.append(scores.results.inference.step(states[-1], weights))
        return [state[concept] for state in states]

    lines = Lines(scores.algorithms, len(concepts), sharey="col")
    for column, concept in enumerate(concepts):
        low, high = (float(maps[end][concept]) for end in ("range_low", "range_high"))
        for ax in lines.axes[:, column]:
            ax.axhspan(low, high, color=BAND, linewidth=0, zorder=0)
        tuned = np.full((len(scores.algorithms), STEPS + 1), np.nan)
        for n in range(len(tuned)):
            if (seed := scores.typical_seed(problem, n)) is not None:
                tuned[n] = trajectory(maps["weights"].values[n, seed], concept)
        lines.curves(column, range(STEPS + 1), tuned)
        start = trajectory(maps["start_weights"].values, concept)
        before = lines.reference(column, range(STEPS + 1), start, "before tuning")
        lines.label(column, "step", "" if column else "value", names[column])
        ticks(ax.xaxis)

    always = (scores.values("inside")[problem] == 1).all(1)
    others = [name for name, met in zip(scores.algorithms, always, strict=True) if not met]
    title = (
        f"On {dataset}, all runs settle inside the ranges for {which(scores.algorithms, always)}"
    )
    return Plate(
        ("Trajectories", dataset, listed(names)),
        f"{title}; not for {listed(others)}" if others and always.any() else title,
        "Each algorithm's run of median error, simulated from the start state with the plain "
        "formula. The green band is the target range.",
        lines.finish(before, Line2D([], [], color=BAND, linewidth=6, label="target range")),
        headline=headline and len(scores.points) <= 3,
    )
