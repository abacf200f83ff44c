"""How well the learned maps tell a true network's edges from absent ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.kinds.edge_scores import CURVES, RATES, density, edge_strengths, sampled_curves
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import FigureSpec, Plot, level

RATE, FOUND = "false positive rate", "true positive rate"


def edge_curves(scores: Scores) -> Iterator[FigureSpec]:
    """The ROC and precision-recall curves of each scope that has an AUROC."""
    for scope in scores.scopes:
        if (curves := mean_curves(scope)) is None:
            continue
        roc, precision = (curves[name].to_dataframe().reset_index() for name in CURVES)
        diagonal = pd.DataFrame({"reference": "chance", RATE: [0, 1], FOUND: [0, 1]})
        guessing = level("chance", "precision", float(curves["density"]))
        roc = roc.rename(columns={"rate": RATE, CURVES[0]: FOUND})
        precision = precision[precision["rate"] > 0]  # none is defined before an edge is found
        precision = precision.rename(columns={"rate": "recall", CURVES[1]: "precision"})
        yield FigureSpec(
            ("Edges", scope.name),
            f"The highest median AUROC is {scope.record('auroc')}",
            "Edges are ranked by a learner's probabilities, or else by the size of their weights; "
            "self-loops are left out. Curves are means over problems and seeds, and a failed run "
            "finds no edge.",
            [
                Plot(roc, RATE, FOUND, mark="curves", references=diagonal),
                Plot(precision, "recall", "precision", mark="curves", references=guessing),
            ],
            measures=("auroc", "aupr"),
            scope=scope.name,
        )


def mean_curves(scores: Scores) -> xr.Dataset | None:
    """Both curves over (algorithm, rate), and the true `density`; None if no AUROC is known."""
    runs = ["algorithm", "seed"]
    known = scores.runs["auroc"].notnull().all(runs) & ~scores.runs["failed"].all(runs)
    curves = [_curves(scores, problem) for problem in scores.where(known).labels("problem")]
    return xr.concat(curves, "problem").fillna(0).mean(["problem", "seed"]) if curves else None


def _curves(scores: Scores, problem: int) -> xr.Dataset:
    """Those of each run on one problem, NaN for a failed run."""
    arrays = scores.maps(problem)
    if "true_weights" in arrays:
        truth, strengths = arrays["true_weights"].to_numpy(), edge_strengths(arrays)
        curves = np.full((len(CURVES), *strengths.shape[:2], len(RATES)), np.nan)
        for algorithm, seed in np.argwhere(~scores.runs["failed"].sel(problem=problem).to_numpy()):
            curves[:, algorithm, seed] = sampled_curves(truth, strengths[algorithm, seed])
        true_density = density(truth)
    else:  # the network is withheld, so the results hold the curves
        curves = np.array([arrays[name] for name in CURVES])
        true_density = float(scores.runs["true_density"].sel(problem=problem))
    variables = {n: (("algorithm", "seed", "rate"), c) for n, c in zip(CURVES, curves, strict=True)}
    labels = {"algorithm": scores.algorithms, "rate": RATES}
    return xr.Dataset(variables, labels).assign(density=true_density)
