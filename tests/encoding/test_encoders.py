"""Clusters, their names, the scaling of tables and the split into training and test parts."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import fcmlab
from fcmlab.datasets.synthetic import synth10
from fcmlab.encoding.splits import root_mean_square, training_rows


def test_c_means_does_not_collapse_on_a_noisy_series_with_many_lags(caplog):
    values = fcmlab.read_series(Path(__file__).with_name("noisy_many_lags.csv"))
    problem = fcmlab.series_problem(values, 8, 12, embedding="lags")
    owners = np.bincount(problem.train.inputs.argmax(axis=1), minlength=8)
    assert owners.min() > 20
    assert owners.max() < 0.3 * owners.sum()
    assert "c-means collapses" in caplog.text

    clusters, points = problem.clusters, problem.points[: len(problem.train) + 1]
    closeness = cdist(points, clusters.centres) ** (-2 / (clusters.fuzzifier - 1))
    memberships = closeness / closeness.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(clusters.memberships(points), memberships, rtol=1e-9)
    weights = memberships**clusters.fuzzifier
    means = weights.T @ points / weights.sum(axis=0)[:, None]
    np.testing.assert_allclose(clusters.centres, means, atol=0.01 * points.std())


def test_concepts_with_the_same_words_are_told_apart_by_their_values():
    problem = fcmlab.series_problem(synth10(), 27, 2)
    assert len(set(problem.concepts)) == 27
    found = [re.search(r"\((.+) after (.+)\)", name) for name in problem.concepts]
    assert any(found)
    for match, (level, change) in zip(found, problem.clusters.centres, strict=True):
        if match:
            assert [*map(float, match.groups())] == pytest.approx([level, level - change], rel=0.05)


def test_the_scaling_none_keeps_states_and_refuses_other_values():
    states = np.random.default_rng(0).uniform(-1, 1, (30, 3))
    problem = fcmlab.measured_problem(states, scaling="none", transfer="tanh", train_share=1)
    assert np.array_equal(problem.train.inputs, states[:-1])
    with pytest.raises(fcmlab.InputError, match="use the scaling 'range'"):
        fcmlab.measured_problem(50 * states, scaling="none")


def test_several_runs_are_split_between_runs():
    assert training_rows(np.repeat([0, 1, 2], [5, 9, 4]), 0.7) == 14
    assert training_rows(np.zeros(10, int), 0.7) == 7


def test_the_root_mean_square_skips_holes_and_does_not_overflow():
    residuals = np.array([[3e200, 1.0], [np.nan, 1.0], [-4e200, 1.0]])
    np.testing.assert_allclose(root_mean_square(residuals), [12.5**0.5 * 1e200, 1])
