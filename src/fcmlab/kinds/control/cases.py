"""The case of a control study, and its measures."""

import numpy as np

from fcmlab.kernels.jit.compiling import Matrix
from fcmlab.kinds.case import SQUARE, Case
from fcmlab.problems.problem import Problem


class ControlCase(Case):
    def measure(self, weights: Matrix, refit_weights: Matrix | None = None) -> dict[str, float]:
        return {"inside": float(self.problem.errors(weights)[0] == 0)}


def control_case(problem: Problem) -> Case:
    goal, start = problem.train, problem.start
    assert start is not None
    low, high = (np.where(np.isfinite(ends), ends, np.nan) for ends in (goal.low, goal.high))
    by_concept = {"start_state": goal.state, "range_low": low, "range_high": high}
    return ControlCase(
        problem=problem,
        facts={"start_error": problem.errors(start)[0]},
        arrays={"start_weights": (SQUARE, start)}
        | {name: (("concept",), values) for name, values in by_concept.items()},
    )
