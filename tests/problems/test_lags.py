"""Order, bias and the free-run loss, against plain loops in float64."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fcmlab
from fcmlab.problems.tracker import Tracker
from fcmlab.tables.recording import Recording


def objective_of(problem, budget=1000):
    return problem.objective(Tracker.start(len(problem.space.lower), budget), budget, None)


def next_state(history, weights, order, rule, transfer, steepness):
    """The state after the list `history`, whose last entry is the latest, in plain NumPy."""
    size = weights.shape[1]
    z = [2 * state - 1 if rule == "rescaled" else state for state in history[::-1][:order]]
    net = np.concatenate(z) @ weights[: order * size] + weights[order * size :].sum(axis=0)
    net = steepness * (net + (0 if rule == "kosko" else z[0]))
    return np.tanh(net) if transfer == "tanh" else 1 / (1 + np.exp(-net))


def formula(stretches, weights, free_run, loss, order, **inference):
    """The mean loss of the free runs from every state of `stretches`, by plain loops."""
    residuals = []
    for states in stretches:
        for first in range(order, len(states)):
            history = list(states[first - order : first])
            for recorded in states[first : first + free_run]:
                history.append(next_state(history, weights, order, **inference))
                residuals.append(history[-1] - recorded)
    return np.mean(np.abs(residuals) if loss == "absolute" else np.square(residuals))


def with_holes(stretches):
    """One table of all `stretches`, with a row of NaN after each."""
    hole = np.full((1, stretches[0].shape[1]), np.nan)
    return np.vstack([piece for states in stretches for piece in (states, hole)])


MODELS = {
    "order": st.integers(1, 3),
    "free_run": st.sampled_from([1, 2, 5]),
    "rule": st.sampled_from(["kosko", "modified", "rescaled"]),
    "transfer": st.sampled_from(["sigmoid", "tanh"]),
    "loss": st.sampled_from(["squared", "absolute"]),
    "steepness": st.sampled_from([0.5, 1.5]),
}


@given(
    size=st.sampled_from([1, 2, 3, 5, 8, 11, 17]),
    lengths=st.sampled_from([(9,), (65, 2, 7), (66,), (40, 100)]),
    bias=st.booleans(),
    model=st.fixed_dictionaries(MODELS),
)
def test_errors_and_gradients_match_float64(size, lengths, bias, model):
    rng = np.random.default_rng(size)
    stretches = [rng.uniform(size=(length, size)) for length in lengths]
    bias = bias or size == 1
    table = with_holes(stretches)
    problem = fcmlab.measured_problem(table, train_share=1, scaling="none", bias=bias, **model)
    assert problem.lower.shape == (model["order"] * size + bias, size)
    objective = objective_of(problem)
    x = rng.uniform(-0.5, 0.5, objective.size).astype(np.float32)
    weights = objective.weights(x)
    expected = formula(stretches, weights, **model)
    error, gradient = objective.error_and_gradient(x)
    assert error == pytest.approx(expected, rel=2e-5)
    assert problem.errors(weights)[0] == pytest.approx(expected, rel=1e-11)
    assert problem.plain_errors(weights)[0] == pytest.approx(expected, rel=1e-11)

    for direction in rng.normal(size=(3, objective.size)) * 1e-8:
        above, below = (
            problem.errors(objective.weights(x + h))[0] for h in (direction, -direction)
        )
        scale = np.linalg.norm(gradient) * 1e-8
        assert gradient @ direction == pytest.approx((above - below) / 2, abs=1e-3 * scale)


def test_a_threshold_drops_only_free_runs_above_it():
    rng = np.random.default_rng(0)
    problem = fcmlab.measured_problem(rng.uniform(size=(900, 4)), free_run=3)
    candidates = rng.uniform(-1, 1, (100, 16))
    errors = objective_of(problem)(candidates)
    hurried = objective_of(problem)(candidates, np.median(errors))
    assert np.isinf(hurried).any()
    assert np.array_equal(hurried[errors <= np.median(errors)], errors[errors <= np.median(errors)])


def test_lags_and_perturbations_stay_within_a_run():
    run = np.repeat([0, 1], 5)
    values = np.arange(10.0)[:, None] / 10
    recording = Recording(values, ("a",), run=run, step=np.arange(10) % 5)
    train = fcmlab.measured_problem(
        recording, train_share=1, scaling="none", order=2, bias=True, perturbed=2
    ).train
    assert (train.inputs * 10).tolist() == [[n, n - 1, 10] for n in (1, 2, 3, 6, 7, 8)]
    assert train.follows.tolist() == [False, True, True] * 2
    assert train.perturbed.tolist() == [0, -1, -1, 1, -1, -1]


def test_a_training_run_stops_before_the_test_part():
    values = np.random.default_rng(0).uniform(size=(50, 2))
    other = np.vstack([values[:35], 1 - values[35:]])
    a, b = (fcmlab.measured_problem(table, order=2, free_run=9) for table in (values, other))
    weights = np.full((4, 2), 0.1)
    assert a.digest == b.digest
    assert a.errors(weights)[0] == b.errors(weights)[0]
    assert len(a.test) == 15


def test_a_series_lags_its_memberships():
    values = np.sin(np.arange(200) / 3)
    plain, lagged = (fcmlab.series_problem(values, 4.0, order=order) for order in (1, 2))
    states = plain.train.inputs
    assert np.array_equal(lagged.train.inputs, np.hstack([states[1:], states[:-1]]))
    assert np.array_equal(lagged.test.targets, plain.test.targets)


@pytest.mark.parametrize("free_run", [1, 4])
def test_a_second_order_map_with_a_bias_is_recovered(free_run):
    rng = np.random.default_rng(1)
    truth = rng.uniform(-0.9, 0.9, (11, 5))
    stretches = []
    for _ in range(30):
        history = list(rng.uniform(size=(2, 5)))
        for _ in range(6):
            history.append(next_state(history, truth, 2, "kosko", "sigmoid", 2.0))
        stretches.append(np.array(history))
    model = {"order": 2, "bias": True, "free_run": free_run, "steepness": 2.0}
    fit = fcmlab.learn(fcmlab.measured_problem(with_holes(stretches), scaling="none", **model))
    assert np.abs(fit.map.lagged_weights - truth[:10].reshape(2, 5, 5)).max() < 1e-3
    assert np.abs(fit.map.bias - truth[10]).max() < 1e-3


def test_transitions_that_continue_each_other_are_lagged_and_run():
    a, b = np.random.default_rng(0).uniform(size=(2, 8, 3))
    model = {"order": 2, "bias": True, "free_run": 3, "rule": "kosko", "steepness": 5.0}
    table = fcmlab.measured_problem(with_holes([a, b]), train_share=1, scaling="none", **model)
    pairs = np.vstack([a[:-1], b[:-1]]), np.vstack([a[1:], b[1:]])
    features = table.train.inputs
    for given_ in (pairs, (features, table.train.targets), (features[:, :6], table.train.targets)):
        assert fcmlab.transition_problem(*given_, **model).digest == table.digest


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"order": 2}, "order 2 needs samples in time order"),
        ({"free_run": 2}, "free run needs samples in time order"),
        ({"order": 0}, "at least 1"),
        ({"free_run": 2.5}, "whole number"),
        ({"bias": "no"}, "True or False"),
        ({"bias": True, "lower": np.zeros((5, 3))}, "3 × 3 or 4 × 3"),
    ],
)
def test_bad_settings_are_named(settings, complaint):
    inputs, targets = np.random.default_rng(0).uniform(size=(2, 8, 3))
    with pytest.raises(fcmlab.InputError, match=complaint):
        fcmlab.transition_problem(inputs, targets, **settings)


@pytest.mark.parametrize("name", ["gauss_newton", "de_split"])
def test_learners_that_need_columns_refuse_a_free_run(name):
    problem = fcmlab.measured_problem(np.random.default_rng(0).uniform(size=(20, 2)), free_run=2)
    with pytest.raises(fcmlab.InputError, match=r"one-step loss.*quasi_newton"):
        fcmlab.learn(problem, name)


def test_an_experts_signs_hold_at_every_lag():
    expert = fcmlab.FuzzyMap([[0, -0.5], [0, 0]], ["b", "a"], bias=[0.25, 0])
    recording = pd.DataFrame(np.eye(9, 2), columns=["a", "b"])
    problem = fcmlab.measured_problem(recording, expert=expert, order=2, bias=True)
    assert problem.lower.tolist() == [[0, 0], [-1, 0], [0, 0], [-1, 0], [-1, -1]]
    assert problem.start.tolist() == [[0, 0], [-0.5, 0], [0, 0], [0, 0], [0, 0.25]]


def test_the_gradient_of_a_long_chaotic_run_is_finite():
    rng = np.random.default_rng(0)
    model = {"transfer": "tanh", "steepness": 3.0, "free_run": 10**9, "train_share": 1}
    objective = objective_of(fcmlab.measured_problem(rng.uniform(size=(400, 40)), **model))
    _, gradient = objective.error_and_gradient(rng.uniform(-1, 1, 1600))
    assert 1e6 < np.abs(gradient).max() < np.inf


def test_too_many_features_are_refused():
    table = np.random.default_rng(0).uniform(size=(900, 30))
    with pytest.raises(fcmlab.InputError, match="use a lower order"):
        fcmlab.measured_problem(table, order=400)
