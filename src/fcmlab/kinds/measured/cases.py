"""Building one problem of a measured study from a table, and scoring a run's edges."""

from typing import Any

import numpy as np

from fcmlab.kinds import edge_scores
from fcmlab.kinds.edge_scores import CURVES, RATES
from fcmlab.kinds.map_case import map_arrays, map_case
from fcmlab.kinds.protocol import Case
from fcmlab.kinds.task import Outputs
from fcmlab.maps.edge_ranking import ranking_scores
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.measured import measured_problem, weights_by_column
from fcmlab.tables.recording import Recording


def measured_case(
    recording: Recording, network: FuzzyMap | None, store_network: bool, settings: dict[str, Any]
) -> Case:
    """The case of learning a map over a table's columns. `settings` go to `measured_problem`.

    If the true `network` is known, edges are scored on a fit to all the rows, which is a second fit
    when some rows are held out for testing. The results hold the network if `store_network` is set,
    and otherwise each run's ROC and precision-recall curves.
    """
    problem = measured_problem(recording, **settings)
    truth = np.full((problem.n_concepts, problem.n_concepts), np.nan)
    refit = None
    if network is not None:
        truth = weights_by_column(network, recording.columns, "the true network")
        on_all_rows: dict[str, Any] = settings | {"train_share": 1.0}
        refit = measured_problem(recording, **on_all_rows) if problem.test else None
    stored: dict[str, Any]
    if store_network:
        stored = {"arrays": map_arrays("true_", truth)}
    else:  # the report cannot draw the curves without the network
        curves = {name: {"share": len(RATES)} for name in CURVES} if network else {}
        stored = {"facts": {"true_density": edge_scores.density(truth)}, "scored_arrays": curves}
    return map_case(problem, refit=refit, hidden={"truth": truth}, notes=recording.notes, **stored)


def score_edges(case: Case, run: Outputs) -> Outputs:
    """Score a run's ranking of the edges as `auroc` and `aupr`; empty without a true network.

    A case that does not store its network also gets the ROC and precision-recall curves.
    """
    if np.isnan(case.hidden["truth"]).all():
        return {}
    truth, strengths = case.hidden["truth"], edge_scores.edge_strengths(run)
    scores: Outputs = ranking_scores(truth, strengths)
    if case.scored_arrays:
        scores |= zip(CURVES, edge_scores.sampled_curves(truth, strengths), strict=True)
    return scores
