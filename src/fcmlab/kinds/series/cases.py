"""The case of a series study, and its measures."""

from typing import Any

import numpy as np

from fcmlab.kernels.arithmetic.algebra import matmul, regress
from fcmlab.kernels.jit.compiling import Matrix
from fcmlab.kinds.case import Case, baselines
from fcmlab.problems.series import series_problem
from fcmlab.tables.recording import Recording


class SeriesCase(Case):
    def measure(self, weights: Matrix, refit_weights: Matrix | None = None) -> dict[str, float]:
        """The one-step error in the series' own units, from a linear read-out of the predicted
        memberships and the current point that is fitted on the training part."""
        problem, points, changes = self.problem, self.hidden["points"], self.hidden["changes"]
        assert problem.train is not None and problem.test is not None
        cut = len(problem.train)
        train = np.hstack([problem.predict(problem.train.inputs, weights), points[:cut]])
        test = np.hstack([problem.predict(problem.test.inputs, weights), points[cut:]])
        read_out = regress(train, changes[:cut], ridge=1e-6 * cut)
        return {"test_rmse": _root_mean_square(matmul(test, read_out) - changes[cut:])}


def series_case(recording: Recording, **settings: Any) -> Case:
    problem = series_problem(recording, **settings)
    assert problem.train is not None
    points, cut = problem.points[problem.origins], len(problem.train)
    changes = problem.points[problem.origins + 1, 0] - points[:, 0]
    low, high = points[:cut].min(axis=0), points[:cut].max(axis=0)
    scaled = (points - low) / np.where(high > low, high - low, 1.0)
    return SeriesCase(
        problem=problem,
        facts=baselines(problem) | {"naive_rmse": _root_mean_square(changes[cut:])},
        arrays={"centres": (("concept", "coordinate"), problem.clusters.centres)},
        hidden={"points": np.column_stack([scaled, np.ones(len(points))]), "changes": changes},
        notes=recording.notes,
    )


def _root_mean_square(misses: Matrix) -> float:
    return float(np.sqrt(np.mean(misses * misses)))
