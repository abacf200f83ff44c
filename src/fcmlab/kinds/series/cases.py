"""Building one problem of a series study, and scoring a run by its forecast error."""

from typing import Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.encoding.splits import root_mean_square
from fcmlab.kernels.jit.threads import parallel_map, threads_for
from fcmlab.kernels.read_out import ReadOut
from fcmlab.kinds.map_case import map_case
from fcmlab.kinds.map_task import feature_weights
from fcmlab.kinds.protocol import Case
from fcmlab.kinds.task import Outputs, Stacked, stack_one
from fcmlab.problems.series import series_problem
from fcmlab.tables.recording import Recording

RIDGE_PER_SAMPLE = 1e-6  # of the read-out
MAX_RESIDUALS = 2**15  # that one thread holds at a time


def series_case(
    recording: Recording, map_size: int, dimensionality: int, settings: dict[str, Any]
) -> Case:
    """The case of learning a map of a series. `settings` go to `series_problem`.

    For `forecast_rmse`, `Case.hidden` gets two arrays with a row for each transition: `points`, the
    embedded point scaled by its training range and followed by a 1, and `changes`, the series' next
    change.
    """
    problem = series_problem(recording, map_size, dimensionality, **settings)
    points = problem.points[problem.origins]
    n_train = len(problem.train)
    changes = problem.points[problem.origins + 1, 0] - points[:, 0]
    low, high = points[:n_train].min(axis=0), points[:n_train].max(axis=0)
    scaled = (points - low) / np.where(high > low, high - low, 1.0)
    return map_case(
        problem,
        facts={"naive_rmse": float(root_mean_square(changes[n_train:]))},
        arrays={"centres": (("concept", "coordinate"), problem.clusters.centres)},
        hidden={"points": np.column_stack([scaled, np.ones(len(points))]), "changes": changes},
        notes=recording.notes,
    )


def forecast_rmse(case: Case, run: Outputs) -> float:
    """The root mean squared error of a run's one-step test forecasts, in the series' own units.

    The series' next change is forecast by a ridge regression on the map's predicted memberships and
    the current embedded point, fitted on the training part.
    """
    return float(forecast_rmses(case, stack_one(run))[0])


def forecast_rmses(case: Case, runs: Stacked) -> Floats:
    """The `forecast_rmse` of each of several runs, on several threads if that is worth it."""
    problem, weights = case.task.problem, feature_weights(runs)
    features = np.vstack([problem.train.inputs, problem.test.inputs])
    n_train = len(problem.train)
    read_out = ReadOut(
        features,
        covariates=case.hidden["points"],
        targets=case.hidden["changes"],
        n_train=n_train,
        inference=problem.inference,
        ridge=RIDGE_PER_SAMPLE * n_train,
    )

    def rmses_of(some_weights: Floats) -> Floats:
        """The test RMSE of each map in a (run, feature, target) batch."""
        return root_mean_square(read_out.test_residuals(some_weights), axis=1)

    threads = threads_for(weights.size * len(features))
    n_parts = max(threads, len(weights) * read_out.n_test // MAX_RESIDUALS)
    parts = np.array_split(weights, min(n_parts, len(weights)))
    return np.concatenate(parallel_map(rmses_of, parts, threads))
