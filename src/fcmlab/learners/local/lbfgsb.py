"""SciPy's L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995), run until it can make no progress."""

from typing import Annotated

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import untimed
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, NonNegative, Positive


def lbfgsb(
    objective: Objective,
    rng: Random,
    numeric_gradient: bool = False,
    difference: Positive = 1e-3,
    corrections: Annotated[Count, Range(3, 50, log=True)] = 10,
    tolerance: NonNegative = 0.0,
) -> None:
    """Descend from the starting map, or from random weights, by SciPy's L-BFGS-B.

    With `numeric_gradient`, or if the problem has no gradient, it takes forward differences with
    the step `difference`. `corrections` and `tolerance` are SciPy's `maxcor` and `ftol`.
    """
    with untimed():
        from scipy.optimize import Bounds, minimize

    exact = objective.gradient is not None and not numeric_gradient
    limits = {"maxiter": objective.remaining, "maxfun": objective.remaining}
    minimize(
        objective.error_and_gradient if exact else objective,
        objective.initial_candidate(rng).astype(float),
        method="L-BFGS-B",
        jac=exact,
        bounds=Bounds(objective.lower.astype(float), objective.upper.astype(float)),
        options={"ftol": tolerance, "gtol": 0.0, "eps": difference, "maxcor": corrections} | limits,
    )
