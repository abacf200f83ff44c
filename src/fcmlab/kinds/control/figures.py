"""The figures and table of a control study: what tuning its weights did to an expert's map."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fcmlab.kinds.figures.learned_maps import known_map, learned_map_figures
from fcmlab.kinds.figures.medians import tied
from fcmlab.kinds.figures.scores import Scores
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.figure_spec import FigureSpec, Plot, TableSpec, reference_lines
from fcmlab.plotting.wording import describe_subset, join_words, number, with_verb

STEPS = 20  # of the simulated trajectories
MOST_EDGES = 25  # in the figure of changes


def figures(scores: Scores) -> Iterator[FigureSpec]:
    """For each problem, figures of trajectories and of weight changes; then figures of maps.

    The first two show each algorithm's run of median error. The maps are the best algorithm's, one
    for each data set, beside the map before tuning.
    """
    problems = scores.labels("problem")
    for problem in problems:
        if tuned := scores.typical_maps(problem):
            yield _trajectories_figure(scores, problem, tuned, headline=len(problems) <= 3)
            yield _changes_figure(scores, problem, tuned)
    yield from learned_map_figures(scores, known_prefix="start_", known_title="before tuning")


def tables(scores: Scores) -> Iterator[TableSpec]:
    """The table of weight changes in each algorithm's run of median error, unless all failed."""
    changes = []
    for problem in scores.labels("problem"):
        if tuned := scores.typical_maps(problem):
            changes.append(_weight_changes(scores, problem, tuned))
    if changes:
        caption = "Each edge before and after tuning, in the run of median error of each algorithm."
        yield TableSpec("weight_changes", "Changes of weight", caption, pd.concat(changes))


def _weight_changes(scores: Scores, problem: int, tuned: dict[str, FuzzyMap]) -> pd.DataFrame:
    """A row for each algorithm and edge, with the weight `before` and `after`, and the `change`.

    Each row also has the labels of the problem with that number. `tuned` has each algorithm's map.
    A change within float32 rounding is 0.
    """
    before = scores.maps(problem)["start_weights"].to_numpy()
    tables = []
    for name, after in tuned.items():
        source, target = np.nonzero((before != 0) | (after.weights != 0))
        concepts = np.array(after.concepts)
        labels = {"algorithm": name, "source": concepts[source], "target": concepts[target]}
        weights = {"before": before[source, target], "after": after.weights[source, target]}
        tables.append(pd.DataFrame(scores.point(problem) | labels | weights))
    table = pd.concat(tables, ignore_index=True)
    unmoved = tied(table["after"].to_numpy(), table["before"].to_numpy())
    return table.assign(change=np.where(unmoved, 0.0, table["after"] - table["before"]))


def _changes_figure(scores: Scores, problem: int, tuned: dict[str, FuzzyMap]) -> FigureSpec:
    """A figure of each algorithm's changes of weight, for the edges that changed most."""
    dataset = scores.point(problem)["dataset"]
    table = _weight_changes(scores, problem, tuned)
    table["edge"] = table["source"] + " → " + table["target"]
    table["change of weight"] = table["change"]
    moved = table["change"].abs()
    largest = moved.groupby(table["edge"], sort=False).max().nlargest(MOST_EDGES).index
    shown = table.loc[table["edge"].isin(largest), ["algorithm", "edge", "change of weight"]]
    inside = scores.medians("inside").sel(problem=problem).to_series() == 1
    changes = (moved**2).groupby(table["algorithm"]).mean()[inside] ** 0.5
    title = f"On {dataset}, no algorithm's typical run meets the ranges"
    if len(changes):
        least = with_verb(list(changes.index[tied(changes.to_numpy(), changes.min())]), "meet")
        title = (
            f"On {dataset}, {least} the ranges with the least change of the edges: "
            f"{number(changes.min())}, as a root mean square"
        )
    untouched = reference_lines("before tuning", "change of weight", 0.0)
    return FigureSpec(
        ("Changes of weight", dataset),
        title,
        f"Each algorithm's run of median error, for up to {MOST_EDGES} edges that moved the most. "
        "The table of changes has every weight before and after.",
        [Plot(shown, "change of weight", "edge", mark="points", references=untouched)],
    )


def _trajectories_figure(
    scores: Scores, problem: int, tuned: dict[str, FuzzyMap], headline: bool
) -> FigureSpec:
    """A panel for each concept that has a target range: its values before and after tuning.

    With `headline`, the figure's title is among the findings that open the report.
    """
    arrays = scores.maps(problem)
    dataset = scores.point(problem)["dataset"]
    example = next(iter(tuned.values()))
    untouched = known_map(arrays, "start_", example)
    assert untouched is not None
    start = arrays["start_state"].to_numpy()
    steps = np.arange(STEPS + 1)
    before = untouched.free_run(start, STEPS)
    after = {name: one.free_run(start, STEPS) for name, one in tuned.items()}

    panels = []
    for n, concept in enumerate(example.concepts):
        ends = [float(arrays[end][n]) for end in ("range_low", "range_high")]
        if np.isnan(ends).all():
            continue
        y = f"value of {concept}"
        lines = pd.concat(
            pd.DataFrame({"algorithm": name, "step": steps, y: states[:, n]})
            for name, states in after.items()
        )
        untuned = pd.DataFrame({"reference": "before tuning", "step": steps, y: before[:, n]})
        references = pd.concat([untuned, reference_lines("target range", y, *ends)])
        panels.append(Plot(lines, "step", y, mark="curves", references=references))
    return FigureSpec(
        ("Trajectories", dataset),
        f"On {dataset}, {_describe_outcome(scores, problem)}",
        "Each algorithm's run of median error, simulated from the start state.",
        panels,
        measures=("inside",),
        headline=headline,
    )


def _describe_outcome(scores: Scores, problem: int) -> str:
    """The end of a title: which algorithms meet the target ranges in every run.

    It also counts the runs whose error is higher than before tuning.
    """
    runs = scores.runs.sel(problem=problem)
    always = (runs["inside"] == 1).all("seed").to_series()
    outcome = f"all runs settle inside the ranges for {describe_subset(scores.algorithms, always)}"
    if always.any() and not always.all():
        outcome += f"; not for {join_words(always.index[~always])}"
    errors = runs["train_error"].where(~runs["failed"])
    untouched = runs["start_error"]
    worse = ((errors > untouched) & ~tied(errors, untouched)).sum("seed").to_series()
    if worse.any():
        counts = join_words((f"{n} of {runs.sizes['seed']}" for n in worse[worse > 0]), len(worse))
        culprits = with_verb(list(worse.index[worse > 0]), "end", most=len(worse))
        outcome += f". In {counts} runs, {culprits} worse than the untouched map"
    return outcome
