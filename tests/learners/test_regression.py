"""The learners that use the problem's structure, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import Lasso

import fcmlab
from fcmlab.datasets.synthetic import synth3
from fcmlab.kernels.arithmetic.products import RightFactor, gram_matrix, matmul
from fcmlab.kernels.jit import threads
from fcmlab.kinds.recovery.cases import score_recovery
from fcmlab.kinds.recovery.kind import RecoveryStudy
from fcmlab.learners.learning import best_known
from fcmlab.learners.regression import shared_descent


def recovery_scores(case, weights):
    return score_recovery(case, {"weights": weights})


def recovery_case(size, noise=0.0, prior="none", **settings):
    """A case of a recovery study: a random map of `size` concepts, with its problem."""
    study = RecoveryStudy(**settings)
    return study.case(map_size=size, density=0.4, noise=noise, prior=prior, map=1)


def scipy_minimum(problem, ridge=0.0, l1=0.0):
    """L-BFGS-B in float64 on the positive and negative parts of the weights."""
    x, t, size = problem.train.inputs, problem.train.targets, problem.n_concepts
    steepness, memory = problem.inference.steepness, problem.inference.memory

    def value(parts):
        w = np.subtract(*parts.reshape(2, size, size))
        y = special.expit(steepness * (x @ w + memory * x))
        residuals = y - t
        absolute = np.sqrt(residuals**2 + 1e-12)
        loss, loss_slope = (
            (residuals**2, 2 * residuals)
            if problem.loss == "squared"
            else (absolute, residuals / absolute)
        )
        gradient = x.T @ (loss_slope * y * (1 - y)) * steepness / t.size + 2 * ridge * w / size
        penalty = (ridge * np.sum(w**2) + l1 * parts.sum()) / size
        return loss.mean() + penalty, np.append(gradient, -gradient) + l1 / size

    upper = np.append(problem.upper, -problem.lower)
    options = {"ftol": 1e-15, "gtol": 1e-12, "maxiter": 5000}
    bounds = optimize.Bounds(0, upper)
    return optimize.minimize(value, upper / 4, jac=True, bounds=bounds, options=options).fun


@pytest.mark.parametrize(("size", "dimensionality"), [(4, 2), (10, 3), (27, 3)])
def test_gauss_newton_and_de_split_reach_scipys_minimum(size, dimensionality):
    problem = fcmlab.series_problem(synth3()[:1200], size, dimensionality)
    least = scipy_minimum(problem)
    assert fcmlab.learn(problem).train_error == pytest.approx(least, rel=1e-4)
    assert best_known(problem) == pytest.approx(least, rel=1e-4)
    assert fcmlab.learn(problem, "de_split").train_error == pytest.approx(least, rel=1e-2)


@pytest.mark.parametrize(
    ("loss", "prior", "ridge", "l1"),
    [
        ("squared", "expert", 0, 0),
        ("absolute", "structure", 0, 0),
        ("squared", "none", 1e-3, 0),
        ("squared", "none", 1e-4, 1e-3),
    ],
)
def test_gauss_newton_honours_priors_losses_and_penalties(loss, prior, ridge, l1):
    problem = recovery_case(7, 0.1, prior, loss=loss, starts=30).problem
    fit = fcmlab.learn(problem, ridge=ridge, l1=l1)
    penalty = (ridge * np.sum(fit.weights**2) + l1 * np.abs(fit.weights).sum()) / 7
    assert fit.train_error + penalty == pytest.approx(scipy_minimum(problem, ridge, l1), rel=1e-4)
    assert not l1 or np.count_nonzero(fit.weights) < 42


@pytest.mark.parametrize("name", ["gauss_newton", "least_squares", "lasso"])
@pytest.mark.parametrize(("rule", "transfer"), [("modified", "sigmoid"), ("rescaled", "tanh")])
def test_a_noise_free_map_is_recovered(name, rule, transfer):
    case = recovery_case(30, rule=rule, transfer=transfer, steepness=0.5)
    assert recovery_scores(case, fcmlab.learn(case.problem, name).weights)["weight_error"] < 1e-3


@pytest.mark.parametrize("name", ["gauss_newton", "least_squares", "lasso"])
def test_rank_deficient_data(name):
    x = np.random.default_rng(0).uniform(size=(3, 2))[:, [0, 0, 1, 1, 0, 1]] * [1, 1, 1, 1, 1, 0]
    problem = fcmlab.transition_problem(x, special.expit(x @ np.full((6, 6), 0.2)), "kosko")
    assert fcmlab.learn(problem, name).train_error < 1e-9


def test_linear_learners_match_scipy_and_scikit_learn():
    problem = recovery_case(6, noise=0.01, rule="kosko").problem
    x, nets = problem.train.inputs, special.logit(problem.train.targets)
    bounded = [optimize.lsq_linear(x, net, (-1, 1), method="bvls").x for net in nets.T]
    assert (
        pytest.approx(np.array(bounded), abs=1e-6)
        == fcmlab.learn(problem, "least_squares").weights.T
    )
    sparse = Lasso(alpha=0.01, fit_intercept=False, tol=1e-12, max_iter=10**6).fit(x, nets).coef_
    assert pytest.approx(sparse, abs=1e-6) == fcmlab.learn(problem, "lasso", l1=0.02).weights.T


def test_targets_of_three_levels_keep_their_signal():
    inputs = np.tile([[0.0, 1.0], [0.5, 0.5], [1.0, 0.0]], (5, 1))
    problem = fcmlab.transition_problem(inputs, inputs, rule="kosko")
    weights = fcmlab.learn(problem, "least_squares").weights
    assert np.array_equal(np.sign(weights), [[1, -1], [-1, 1]])


def test_cross_validation_prunes_noise():
    case = recovery_case(20, noise=0.1, starts=30)
    plain, sparse = (
        fcmlab.learn(case.problem, name).weights for name in ("least_squares", "lasso")
    )
    assert (
        recovery_scores(case, sparse)["model_error"]
        < 0.8 * recovery_scores(case, plain)["model_error"]
    )


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(threads, "WORTH_THREADS", 0)
    values, weights = np.random.default_rng(0).normal(size=100_000).cumsum(), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "_limit", count)
        weights.append(fcmlab.learn(fcmlab.series_problem(values, 5, 2), starts=1).weights)
    assert np.array_equal(*weights)


def large_problem(size=70, order=1, noise=0.02, **settings):
    """A problem with enough features for the methods that share one inverse, and its true map."""
    rng, features = np.random.default_rng(size), order * size + settings.get("bias", False)
    truth = rng.uniform(-1, 1, (features, size)) * (rng.random((features, size)) < 0.15)
    truth[np.arange(order * size), np.tile(np.arange(size), order)] = 0
    inputs = rng.random((400, features))
    inputs[:, order * size :] = 1
    targets = fcmlab.Inference("modified").step(inputs, truth) + rng.normal(0, noise, (400, size))
    return fcmlab.transition_problem(inputs, targets, order=order, **settings), truth


def with_pins_and_signs():
    """A large problem in which some weights are pinned and some may not be negative."""
    lower, upper = np.full((70, 70), -0.5), np.full((70, 70), 0.5)
    lower[::3], upper[1::7], lower[1::7] = 0.0, 0.1, 0.1
    return large_problem(lower=lower, upper=upper)[0]


@pytest.mark.parametrize("ridge", [0, 1e-4])
@pytest.mark.parametrize("pinned", [False, True])
def test_a_large_map_ends_where_exact_steps_do(monkeypatch, pinned, ridge):
    problem = with_pins_and_signs() if pinned else large_problem(35, order=2, bias=True)[0]

    def value(fit):
        return fit.train_error + ridge * np.sum(fit.weights**2) / problem.n_concepts

    shared = fcmlab.learn(problem, ridge=ridge)
    monkeypatch.setattr(shared_descent, "MANY_FEATURES", 10**6)
    exact = fcmlab.learn(problem, ridge=ridge)
    assert value(shared) == pytest.approx(value(exact), rel=1e-4)
    assert shared.evaluations < exact.evaluations


@pytest.mark.parametrize("l1", [0, 1e-4, 2e-2])
def test_large_regressions_meet_the_conditions_of_a_minimum(l1):
    problem = with_pins_and_signs()
    x, targets = problem.train.inputs, problem.train.targets
    inside = np.where((targets > 0) & (targets < 1), targets, 0.5)
    nets = special.logit(targets.clip(inside.min(axis=0), inside.max(axis=0))) - x
    w = fcmlab.learn(problem, {"use": "lasso", "l1": l1} if l1 else "least_squares").weights
    stepped = w - 2 * x.T @ (x @ w - nets) / len(x)
    proximal = (stepped - stepped.clip(-l1, l1)).clip(problem.lower, problem.upper)
    assert proximal == pytest.approx(w, abs=2e-5)


@pytest.mark.parametrize("name", ["gauss_newton", "least_squares", "lasso", "sparse_bayes"])
@pytest.mark.parametrize("size", [8, 35])
def test_a_second_order_map_with_a_bias_is_recovered(name, size):
    problem, truth = large_problem(size, order=2, bias=True, noise=0)
    assert fcmlab.learn(problem, name).weights == pytest.approx(truth, abs=1e-3)


@pytest.mark.parametrize("name", ["gauss_newton", "least_squares", "lasso"])
def test_a_large_map_with_fewer_samples_than_features(name):
    train = large_problem(noise=0)[0].train
    problem = fcmlab.transition_problem(train.inputs[:30], train.targets[:30])
    assert fcmlab.learn(problem, name).train_error < (0.02 if name == "lasso" else 1e-8)


@pytest.mark.parametrize("budget", [1, 3, 6, 12])
def test_a_large_fit_keeps_to_a_small_budget(budget):
    fit = fcmlab.learn(large_problem()[0], evaluations=budget)
    assert fit.evaluations <= budget
    assert fit.trace[-1] == pytest.approx(fit.train_error, rel=1e-4)


@pytest.mark.parametrize("name", ["gauss_newton", "least_squares", "lasso", "sparse_bayes"])
def test_threads_change_no_bit_of_a_large_fit(monkeypatch, name):
    monkeypatch.setattr(threads, "WORTH_THREADS", 0)
    settings, weights = {"lasso": {"l1": 0.01}, "sparse_bayes": {"sweeps": 20}}.get(name, {}), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "_limit", count)
        weights.append(fcmlab.learn(with_pins_and_signs(), name, **settings).weights)
    assert np.array_equal(*weights)


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 300, 3), (5, 300, 30), (67, 129, 131)])
def test_products_are_plain_sums_in_order(shape):
    rows, depth, columns = shape
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(rows, depth)), rng.normal(size=(depth, columns))
    assert np.array_equal(matmul(a, b), np.cumsum(a[:, :, None] * b, axis=1)[:, -1])
    assert np.array_equal(gram_matrix(b), matmul(b.T, b))
    assert a @ RightFactor(b, np.float32) == pytest.approx(a @ b, abs=1e-4)
