"""A user's learner cannot harm its run, its problem or later runs."""

import copy
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import fcmlab
from fcmlab.kernels.derivatives import error_and_gradient
from fcmlab.problems.control import tank


def transitions():
    states = np.random.default_rng(0).uniform(size=(40, 3))
    return fcmlab.transition_problem(states[:-1], states[1:], start=np.zeros((3, 3)), bias=True)


def public_values(thing):
    return {name: getattr(thing, name) for name in dir(thing) if not name.startswith("_")}


@pytest.mark.parametrize("build", [transitions, lambda: fcmlab.control_problem(*tank())])
def test_writing_to_all_that_it_can_reach_changes_nothing(build):
    def guess(objective, rng):
        objective(rng.uniform(-3, 3, (20, objective.size)))

    def careless(objective, rng):
        for owner in (objective, objective.train):
            for value in public_values(owner).values():
                if isinstance(value, np.ndarray):
                    with suppress(ValueError):  # read-only
                        value[...] = 5
        for name in ("lower", "upper", "start", "columns", "remaining", "size"):
            with pytest.raises(AttributeError):
                setattr(objective, name, 0)
        guess(objective, rng)

    problem, expected = build(), fcmlab.learn(build(), guess)
    for learner in (careless, guess):
        fit = fcmlab.learn(problem, learner)
        assert np.array_equal(fit.weights, expected.weights)
        assert fit.train_error == expected.train_error


def test_a_bound_can_be_used_as_a_first_candidate():
    def walk(objective, rng):
        x = objective.lower
        while True:
            x += 0.1
            objective(x)

    problem = transitions()
    fit = fcmlab.learn(problem, walk, evaluations=1e2)
    assert fit.evaluations == 100
    assert np.array_equal(fit.weights, fit.weights.clip(problem.lower, problem.upper))


def test_threads_get_the_errors_of_their_own_candidates():
    candidates = np.random.default_rng(0).uniform(-1, 1, (400, 9))

    def threaded(objective, rng):
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(objective, candidates)) == list(objective(candidates))

    assert fcmlab.learn(transitions(), threaded).evaluations == 800


def test_the_gradient_costs_a_second_evaluation():
    def descend(objective, rng):
        x = objective.start
        while True:
            x -= 10 * error_and_gradient(objective, x)[1]

    problem = transitions()
    fit = fcmlab.learn(problem, descend, evaluations=2000)
    assert fit.train_error == pytest.approx(fcmlab.learn(problem).train_error, rel=1e-3)
    with pytest.raises(fcmlab.InputError, match="no gradient"):
        fcmlab.learn(fcmlab.control_problem(*tank()), descend)


def test_a_learner_can_return_probabilities():
    def sure(objective, rng):
        return fcmlab.Estimate(np.full(objective.size, 0.5), np.eye(3)[::-1])

    fit = fcmlab.learn(transitions(), sure)
    assert np.array_equal(fit.probabilities, np.eye(3)[::-1])
    assert fit.map.bias.tolist() == [0.5] * 3
    assert fcmlab.learn(transitions(), "de", evaluations=9).probabilities is None


@pytest.mark.parametrize(
    ("learner", "complaint"),
    [
        (lambda objective, rng: fcmlab.Estimate(objective.lower, np.eye(4)), "3 × 3"),
        (lambda objective, rng: fcmlab.Estimate(objective.lower, 2 * np.eye(3)), "from 0 to 1"),
        (lambda objective, rng: objective.weights(0.5), "9 free weights"),
        (lambda objective, rng: objective.terms_of(np.zeros((2, 9))), "9 free weights"),
        (lambda objective, rng: objective.error_and_gradient(np.zeros(8)), "9 free weights"),
        (lambda objective, rng: objective.spend(0.5), "whole number"),
        (lambda objective, rng: np.zeros((3, 3)), "4 × 3"),
        (lambda objective, rng: (objective.lower, 0.1), "must return nothing, a candidate"),
        (lambda objective, rng: {"x": objective.lower}, "must return nothing, a candidate"),
    ],
)
def test_misuse_is_named(learner, complaint):
    with pytest.raises(fcmlab.InputError, match=complaint):
        fcmlab.learn(transitions(), learner)


@pytest.mark.parametrize("shape", [(3, 3), (3, 4), (12,), (40, 30), ()])
def test_weights_of_the_wrong_shape_are_refused(shape):
    problem, weights = transitions(), np.zeros(shape)
    control = fcmlab.control_problem(*tank())
    for call in (problem.errors, problem.plain_errors, control.errors):
        with pytest.raises(fcmlab.InputError, match="got weights of shape"):
            call(weights)
    with pytest.raises(fcmlab.InputError, match="got weights of shape"):
        problem.predict(problem.train.inputs, weights)


def test_predict_takes_features_or_bare_states():
    problem, weights = transitions(), np.full((4, 3), 0.3)
    features = problem.train.inputs
    expected = problem.inference.step(features, weights)
    assert problem.predict(features, weights) == pytest.approx(expected)
    assert problem.predict(features[:, :3], weights) == pytest.approx(expected)
    with pytest.raises(fcmlab.InputError, match="each row needs 4 values"):
        problem.predict(features[:, :2], weights)


def test_a_problem_and_its_copies_are_read_only():
    for problem in (transitions(), copy.deepcopy(transitions())):
        for array in (problem.lower, problem.upper, problem.start, problem.train.inputs):
            assert not array.flags.writeable


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: fcmlab.learn(np.zeros((9, 3))), "learn takes a problem; got ndarray"),
        (lambda: fcmlab.learn(transitions(), evaluations=2.5), "evaluations must be a whole"),
        (lambda: fcmlab.learn(transitions(), evaluations=np.inf), "evaluations must be a whole"),
        (lambda: fcmlab.learn(transitions(), seed="a"), "seed must be a whole"),
        (lambda: fcmlab.series_problem(np.arange(99.0), 4.5), "map_size must be a whole"),
    ],
)
def test_arguments_of_the_wrong_type_are_named(call, complaint):
    with pytest.raises(fcmlab.InputError, match=complaint):
        call()
