"""The one-step kernel and its gradient, against the formula in float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fcmlab
from fcmlab.kernels.derivatives import error_and_gradient
from fcmlab.problems.tracker import Tracker


def formula(x, t, w, rule, transfer, steepness, loss):
    """The mean loss of the weights `w` on inputs `x` and targets `t`, in plain NumPy."""
    z = 2 * x - 1 if rule == "rescaled" else x
    net = steepness * (z @ w + (0 if rule == "kosko" else z))
    y = np.tanh(net) if transfer == "tanh" else np.exp(-np.logaddexp(0, -net))
    return np.mean(np.abs(y - t) if loss == "absolute" else (y - t) ** 2)


def objective_of(problem, budget=1000):
    return problem.objective(Tracker.start(len(problem.space.lower), budget), budget, None)


def random_problem(size=9, samples=700, **settings):
    x, t = np.random.default_rng(size).uniform(size=(2, samples, size))
    return fcmlab.transition_problem(x, t, **settings)


@given(
    size=st.sampled_from([2, 3, 4, 5, 6, 7, 17, 27, 33]),
    samples=st.sampled_from([1, 15, 63, 64, 65, 257, 4097]),
    rule=st.sampled_from(["kosko", "modified", "rescaled"]),
    transfer=st.sampled_from(["sigmoid", "tanh"]),
    steepness=st.sampled_from([0.5, 5.0, 60.0]),
    loss=st.sampled_from(["squared", "absolute"]),
    density=st.sampled_from([0.3, 1.0]),
    repeats=st.booleans(),
)
def test_kernel_matches_float64(size, samples, rule, transfer, steepness, loss, density, repeats):
    rng = np.random.default_rng(size * samples)
    x, t = rng.uniform(size=(2, samples, size))
    if repeats:
        x = x[rng.integers(min(samples, 9), size=samples)]
    edges = rng.uniform(size=(size, size)) < density
    edges[0, 1] = True
    problem = fcmlab.transition_problem(
        x, t, rule, steepness, transfer=transfer, loss=loss, lower=-1.0 * edges, upper=1.0 * edges
    )
    objective = objective_of(problem)
    candidate = rng.uniform(-1, 1, objective.size).astype(np.float32)
    weights = objective.weights(candidate)
    expected = formula(x, t, weights, rule, transfer, steepness, loss)
    assert objective(candidate) == pytest.approx(expected, rel=2e-5)
    assert problem.errors(weights)[0] == pytest.approx(expected, rel=1e-12)
    assert problem.plain_errors(weights)[0] == pytest.approx(expected, rel=1e-12)


def test_long_series_keep_their_precision():
    problem = random_problem(3, 1_000_000)
    objective = objective_of(problem)
    candidate = np.linspace(-1, 1, objective.size, dtype=np.float32)
    exact = problem.plain_errors(objective.weights(candidate))[0]
    assert objective(candidate) == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize("moved", [1, 2, 3, 4, 6, 7])
def test_rescoring_some_columns_changes_no_bit(moved):
    problem, rng = random_problem(), np.random.default_rng(moved)
    objective = objective_of(problem)
    weights = rng.uniform(-1, 1, (9, 9))
    objective(problem.space.candidate(weights))
    weights[:, rng.permutation(9)[:moved]] *= 0.5
    candidate = problem.space.candidate(weights)
    assert objective(candidate) == objective_of(problem)(candidate)


def test_a_threshold_drops_only_candidates_above_it():
    problem = random_problem(samples=5000)
    candidates = np.random.default_rng(0).uniform(-1, 1, (200, 72))
    errors = objective_of(problem)(candidates)
    threshold = np.sort(errors)[20]
    hurried = objective_of(problem)(candidates, threshold)
    dropped = np.isinf(hurried)
    assert dropped.any()
    assert (errors[dropped] > threshold).all()
    assert np.array_equal(hurried[~dropped], errors[~dropped])


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("transfer", ["sigmoid", "tanh"])
def test_gradient_matches_central_differences(loss, transfer):
    problem = random_problem(5, 1100, rule="rescaled", steepness=2.0, transfer=transfer, loss=loss)
    objective = objective_of(problem)
    x = np.random.default_rng(0).uniform(-0.9, 0.9, objective.size)

    def error(candidate):
        return problem.plain_errors(objective.weights(candidate))[0]

    expected = [(error(x + h) - error(x - h)) / 2e-7 for h in 1e-7 * np.eye(len(x))]
    assert error_and_gradient(objective, x)[1] == pytest.approx(expected, abs=1e-6)
    assert objective.remaining == 998
