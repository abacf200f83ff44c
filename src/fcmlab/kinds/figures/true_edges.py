"""Figures of how well the learned maps tell a true network's edges from absent ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.kinds.edge_scores import CURVES, RATES, density, edge_strengths, sampled_curves
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import FigureSpec, Plot, reference_lines

FALSE_RATE, TRUE_RATE = "false positive rate", "true positive rate"


def edge_curve_figures(scores: Scores) -> Iterator[FigureSpec]:
    """A figure of the mean ROC and precision-recall curves, for each scope that has an AUROC."""
    for scope in scores.scopes:
        curves = mean_curves(scope)
        if curves is None:
            continue
        roc, precision = (curves[name].to_dataframe().reset_index() for name in CURVES)
        diagonal = pd.DataFrame({"reference": "chance", FALSE_RATE: [0, 1], TRUE_RATE: [0, 1]})
        guessing = reference_lines("chance", "precision", float(curves["density"]))
        roc = roc.rename(columns={"rate": FALSE_RATE, CURVES[0]: TRUE_RATE})
        precision = precision[precision["rate"] > 0]  # none is defined before an edge is found
        precision = precision.rename(columns={"rate": "recall", CURVES[1]: "precision"})
        yield FigureSpec(
            ("Edges", scope.name),
            f"The highest median AUROC is {scope.record('auroc')}",
            "Edges are ranked by a learner's probabilities, or else by the size of their weights; "
            "self-loops are left out. Curves are means over problems and seeds, and a failed run "
            "finds no edge.",
            [
                Plot(roc, FALSE_RATE, TRUE_RATE, mark="curves", references=diagonal),
                Plot(precision, "recall", "precision", mark="curves", references=guessing),
            ],
            measures=("auroc", "aupr"),
            scope=scope.name,
        )


def mean_curves(scores: Scores) -> xr.Dataset | None:
    """The ROC and precision curves by `algorithm` and `rate`, averaged over problems and seeds.

    A failed run counts as 0. Problems that lack an AUROC, or on which every run failed, are left
    out, and the result is None if no problem remains. Its variable `density` is the true networks'
    mean fraction of edges.
    """
    runs = ["algorithm", "seed"]
    known = scores.runs["auroc"].notnull().all(runs) & ~scores.runs["failed"].all(runs)
    problems = scores.filter_problems(known).labels("problem")
    if not problems:
        return None
    curves = xr.concat([_curves_of_runs(scores, problem) for problem in problems], "problem")
    return curves.fillna(0).mean(["problem", "seed"])


def _curves_of_runs(scores: Scores, problem: int) -> xr.Dataset:
    """The ROC and precision curves of each run on one problem, and the true map's `density`.

    The curves are over `algorithm`, `seed` and `rate`, and are NaN for a failed run.
    """
    arrays = scores.maps(problem)
    dims = ("algorithm", "seed", "rate")
    if "true_weights" in arrays:
        truth = arrays["true_weights"].to_numpy()
        strengths = edge_strengths(arrays)
        finished = ~scores.runs["failed"].sel(problem=problem).transpose("algorithm", "seed")
        curves = np.full((len(CURVES), *finished.shape, len(RATES)), np.nan)
        for algorithm, seed in np.argwhere(finished.to_numpy()):
            curves[:, algorithm, seed] = sampled_curves(truth, strengths[algorithm, seed])
        true_density = density(truth)
    else:  # the network is withheld, so the results hold the curves
        curves = np.array([arrays[name].transpose("algorithm", "seed", ...) for name in CURVES])
        true_density = float(scores.runs["true_density"].sel(problem=problem))
    variables = {name: (dims, values) for name, values in zip(CURVES, curves, strict=True)}
    labels = {"algorithm": scores.algorithms, "rate": RATES}
    return xr.Dataset(variables, labels).assign(density=true_density)
