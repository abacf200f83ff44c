"""One run, as a pure function. This file's source is a part of every run's key."""

from fcmlab.kinds.case import Case
from fcmlab.learners.algorithm import Algorithm
from fcmlab.learners.learning import best_known, learn
from fcmlab.study.storage.records import Record


def perform(
    case: Case, algorithm: Algorithm | None, seed: int, evaluations: int, platform: str
) -> Record:
    """With no algorithm, the search for the problem's best known error."""
    if algorithm is None:
        return Record({"best_known_error": best_known(case.problem)}, {}, platform)
    fit = learn(case.problem, algorithm, seed, evaluations)
    arrays = {"weights": fit.weights, "trace": fit.trace, "trace_seconds": fit.trace_seconds}
    if case.refit is not None:
        arrays["refit_weights"] = learn(case.refit, algorithm, seed, evaluations).weights
        arrays |= case.curves(arrays["refit_weights"])
    numbers = {
        "train_error": fit.train_error,
        "evaluations": fit.evaluations,
        "cpu_seconds": fit.cpu_seconds,
        "saturation": fit.saturation,
        **case.measure(fit.weights, arrays.get("refit_weights")),
    }
    if case.problem.test is not None:
        numbers["test_error"] = fit.test_error
    return Record(numbers, arrays, platform)
