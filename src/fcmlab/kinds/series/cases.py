"""The case of a series study, and its forecast error."""

from typing import Any

import numpy as np

from fcmlab.encoding.splits import root_mean_square
from fcmlab.kernels.arithmetic.algebra import matmul, regress
from fcmlab.kinds.map_case import map_case
from fcmlab.kinds.map_task import feature_weights
from fcmlab.kinds.protocol import Case
from fcmlab.kinds.task import Outputs
from fcmlab.problems.series import series_problem
from fcmlab.tables.recording import Recording


def series_case(
    recording: Recording, map_size: int, dimensionality: int, settings: dict[str, Any]
) -> Case:
    """The case of a series, with the points and the changes that `forecast_rmse` needs."""
    problem = series_problem(recording, map_size, dimensionality, **settings)
    points, cut = problem.points[problem.origins], len(problem.train)
    changes = problem.points[problem.origins + 1, 0] - points[:, 0]
    low, high = points[:cut].min(axis=0), points[:cut].max(axis=0)
    scaled = (points - low) / np.where(high > low, high - low, 1.0)
    return map_case(
        problem,
        facts={"naive_rmse": float(root_mean_square(changes[cut:]))},
        arrays={"centres": (("concept", "coordinate"), problem.clusters.centres)},
        hidden={"points": np.column_stack([scaled, np.ones(len(points))]), "changes": changes},
        notes=recording.notes,
    )


def forecast_rmse(case: Case, run: Outputs) -> float:
    """The one-step test error in the series' own units.

    The forecast is a linear read-out of the predicted memberships and the current point, fitted on
    the training part.
    """
    problem, points, changes = case.task.problem, case.hidden["points"], case.hidden["changes"]
    weights, cut = feature_weights(run), len(problem.train)
    train = np.hstack([problem.predict(problem.train.inputs, weights), points[:cut]])
    test = np.hstack([problem.predict(problem.test.inputs, weights), points[cut:]])
    read_out = regress(train, changes[:cut], ridge=1e-6 * cut)
    return float(root_mean_square(matmul(test, read_out) - changes[cut:]))
