"""The case of a measured study, and its measures."""

from typing import Any

import numpy as np

from fcmlab.kernels.jit.compiling import Matrix, Vector
from fcmlab.kinds.case import SQUARE, Case, baselines
from fcmlab.kinds.edge_scores import CURVES, density, ranking_scores, read_curves
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.measured import in_order, measured_problem
from fcmlab.tables.recording import Recording


class MeasuredCase(Case):
    def measure(self, weights: Matrix, refit_weights: Matrix | None = None) -> dict[str, float]:
        if refit_weights is None:
            return {"auroc": np.nan, "aupr": np.nan}
        return ranking_scores(self.hidden["truth"], refit_weights)

    def curves(self, refit_weights: Matrix) -> dict[str, Vector]:
        """Only where the results lack the network, from which the report would draw them."""
        if "true_weights" in self.arrays:
            return {}
        return dict(zip(CURVES, read_curves(self.hidden["truth"], refit_weights), strict=True))


def measured_case(
    recording: Recording, network: FuzzyMap | None, store_network: bool, **settings: Any
) -> Case:
    """The true network is itself the held-out answer, so it is scored against a fit on all runs."""
    problem = measured_problem(recording, **settings)
    truth, refit = np.full_like(problem.lower, np.nan), None
    if network is not None:
        truth = in_order(network, recording.columns, "the true network")
        settings["train_share"] = 1.0
        refit = measured_problem(recording, **settings)
    return MeasuredCase(
        problem=problem,
        refit=refit,
        facts=baselines(problem) | ({} if store_network else {"true_density": density(truth)}),
        arrays={"true_weights": (SQUARE, truth)} if store_network else {},
        hidden={"truth": truth},
        notes=recording.notes,
    )
