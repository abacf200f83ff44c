"""Problems from a series: the embedding, the clusters, the split and the baselines."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import fcmlab
from fcmlab.datasets.synthetic import synth3, synth10
from fcmlab.encoding.clusters import cluster
from fcmlab.encoding.embedding import Coordinates
from fcmlab.kinds.series.cases import forecast_rmse
from fcmlab.kinds.series.kind import SeriesStudy


def test_synthetic_series_follow_the_appendix():
    for values, cycle in ((synth3(), [2, 6, 8]), (synth10(), [1, 5, 7, 3, 9, 9, 3, 7, 5, 1])):
        noise = values - np.resize(cycle, 3000)
        assert abs(noise.mean()) < 0.04
        assert noise.std() == pytest.approx(0.7, abs=0.03)


def test_embeddings():
    values, stretch = np.array([1.0, 4, 9, 16, 25, 7, 8, 10]), np.array([0, 0, 0, 0, 0, 1, 1, 1])
    points, rows = Coordinates(3).embed(values, stretch)
    assert points.tolist() == [[9, 5, 2], [16, 7, 2], [25, 9, 2], [10, 2, 1]]
    assert rows.tolist() == [2, 3, 4, 7]
    assert Coordinates(3).to_lags(points).tolist()[0] == [9, 4, 1]
    points, _ = Coordinates(4, "lags").embed(values, stretch)
    assert points.tolist() == [[16, 9, 4, 1], [25, 16, 9, 4]]
    points, _ = Coordinates(2, "lags", spacing=2).embed(values, stretch)
    assert points.tolist() == [[9, 1], [16, 4], [25, 9], [10, 7]]
    assert Coordinates(1).embed(values, stretch)[0].ravel().tolist() == values.tolist()


def test_centres_are_a_fixed_point_of_fuzzy_c_means():
    points = Coordinates(2).embed(synth3().round(0), np.zeros(3000, int))[0]  # many repeats
    clusters = cluster(points, 3)
    closeness = cdist(points, clusters.centres) ** -2
    memberships = closeness / closeness.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(clusters.memberships(points), memberships, rtol=1e-10)
    pulled = (memberships**2).T @ points / (memberships**2).sum(axis=0)[:, None]
    np.testing.assert_allclose(clusters.centres, pulled, atol=1e-4)
    np.testing.assert_allclose(clusters.centres, [[2, -6], [6, 4], [8, 2]], atol=0.4)
    np.testing.assert_allclose(clusters.memberships(clusters.centres), np.eye(3), atol=1e-200)


def test_gaussian_memberships():
    clusters = cluster(np.array([[0.0], [2.0], [6.0]]), 3, membership="gaussian")
    expected = np.exp(-np.array([1 / 4, 1 / 4, 25 / 16]))
    np.testing.assert_allclose(clusters.memberships([[1.0]])[0], expected)


@pytest.mark.parametrize("dimensions", [1, 30])
def test_centres_never_coincide(dimensions):
    rng = np.random.default_rng(0)  # mostly zeros; in many dimensions c-means collapses
    points = rng.normal(size=(600, dimensions)) * (rng.uniform(size=(600, 1)) < 0.3)
    assert pdist(cluster(points, 12).centres).min() > 1e-4


def test_nothing_fitted_sees_the_test_part():
    values = synth10()[:1000]
    changed = np.concatenate([values[:700], 50 + values[700:] ** 2])
    a, b = (fcmlab.series_problem(series, 6, 3) for series in (values, changed))
    assert (len(a.train), len(a.test)) == (697, 300)
    assert np.array_equal(a.clusters.centres, b.clusters.centres)
    fits = [fcmlab.learn(problem, "de", evaluations=500) for problem in (a, b)]
    assert np.array_equal(fits[0].weights, fits[1].weights)
    assert fits[0].test_error != fits[1].test_error


def test_no_transition_spans_a_hole():
    values = synth3()[:200]
    values[50] = np.nan
    problem = fcmlab.series_problem(values, 3, 2, train_share=1.0)
    assert len(problem.train) == (50 - 2) + (149 - 2)
    assert problem.test is None


@pytest.mark.parametrize("unit", [2.0**-500, 2.0**500])
def test_units_do_not_matter(unit):
    a, b = (fcmlab.series_problem(synth3()[:300] * scale, 4, 2) for scale in (1, unit))
    assert a.digest == b.digest
    assert [name.split(" (")[0] for name in a.concepts] == [
        name.split(" (")[0] for name in b.concepts
    ]


def test_concepts_are_named_after_their_centres():
    problem = fcmlab.series_problem(synth3(), 3, 2)
    assert problem.concepts == ("very low, falling fast", "medium, rising", "high, rising")


@pytest.mark.parametrize(
    ("values", "size", "complaint"),
    [
        (np.ones(100), 4, "constant"),
        (np.arange(5.0), 4, "too short"),
        (np.resize([1.0, 2.0], 100), 4, "only 2 distinct points"),
        (np.arange(100.0), 1, "at least 2"),
        (np.arange(100.0), 1001, "limit of 1,000"),
        (np.arange(200.0).reshape(100, 2), 4, "one column"),
    ],
)
def test_unusable_series_are_refused(values, size, complaint):
    with pytest.raises(fcmlab.InputError, match=complaint):
        fcmlab.series_problem(values, size, 2)


def test_a_case_has_its_baselines_and_an_error_in_original_units():
    case = SeriesStudy(datasets=["synth3"]).case(dataset="synth3", map_size=3, dimensionality=2)
    train, test = case.problem.train, case.problem.test
    assert case.facts["mean_train_error"] == pytest.approx(train.targets.var(axis=0).mean())
    assert case.facts["persistence_test_error"] == pytest.approx(
        np.mean((test.inputs - test.targets) ** 2)
    )
    assert case.facts["naive_rmse"] == pytest.approx(
        np.sqrt(np.mean(np.diff(synth3())[2099:] ** 2))
    )
    fit = fcmlab.learn(case.problem)
    assert 0.7 < forecast_rmse(case, {"weights": fit.weights}) < 1.5  # the noise alone is 0.7
    copy = pickle.loads(pickle.dumps(case))
    assert np.array_equal(fcmlab.learn(copy.problem).weights, fit.weights)
