"""Maps learned from a table, beside the true network where one is known."""

from collections.abc import Iterator

import numpy as np

from fcmlab.analysis.edges import scored_weights
from fcmlab.analysis.tables import Analysis
from fcmlab.maps.drawing import draw_heat_map
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.panels import canvas
from fcmlab.report.figures import true_edges
from fcmlab.report.figures.learned_maps import MOST_SHOWN
from fcmlab.report.figures.profiles import HOW_TO_READ, dots
from fcmlab.report.wording import number, which

LONGEST_NAME = 8  # beyond it, concepts are numbered, or their names would crowd out the maps


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    yield from true_edges.plates(analysis)
    if figure := dots(analysis, scores.scopes[0], "auroc", "aupr"):
        auroc = analysis.summary("auroc", "")["median"]
        yield Plate(
            ("Edge scores",),
            f"The median AUROC is above chance for {which(scores.algorithms, auroc > 0.5)}",
            f"Areas under the ROC and precision-recall curves. {HOW_TO_READ}",
            figure,
        )
    aurocs = scores.medians("auroc")
    for problem in np.flatnonzero(~np.isnan(aurocs).any(1))[:MOST_SHOWN].tolist():
        algorithm = int(aurocs[problem].argmax())
        seed = scores.typical_seed(problem, algorithm)
        if seed is None or "true_weights" not in scores.maps(problem):
            continue
        truth, learned = scored_weights(scores, problem)
        concepts = scores.maps(problem)["concepts"].values
        dataset = scores.points[problem]["dataset"]
        if max(map(len, concepts)) > LONGEST_NAME:
            concepts = np.arange(len(concepts)) + 1
        figure = canvas(3.7)
        left, right = figure.subplots(1, 2)
        draw_heat_map(FuzzyMap(truth, concepts), left, colour_bar=False)
        draw_heat_map(FuzzyMap(learned[algorithm, seed], concepts), right)
        left.set_title("true network")
        right.set_title("learned from all runs of the table")
        yield Plate(
            ("True and learned", dataset),
            f"On {dataset}, {scores.algorithms[algorithm]} finds the true edges best, with an "
            f"AUROC of {number(aurocs[problem, algorithm])}",
            "The run of median training error. Only the size of a weight is scored, and self-loops "
            "are left out. Concepts stand in the order of the columns. "
            "This algorithm was picked by its score, which flatters it.",
            figure,
        )
