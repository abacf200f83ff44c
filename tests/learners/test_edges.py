"""`sparse_bayes`, the forest, `find_edges` and its command."""

import warnings
from itertools import product

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import average_precision_score, roc_auc_score
from typer.testing import CliRunner

import fcmlab
from fcmlab.cli import app
from fcmlab.kernels.arithmetic.distributions import gamma, log_gamma
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.learners.regression import spike_and_slab
from fcmlab.maps.edge_ranking import off_diagonal, ranking_scores


def random_weights(rng, size, density):
    weights = rng.uniform(-1, 1, (size, size)) * (rng.random((size, size)) < density)
    return weights * (1 - np.eye(size))


def noisy_problem(rng, weights, samples=150, noise=0.1, **settings):
    """The problem of single steps of the map `weights` from random states, with noisy targets."""
    inputs = rng.random((samples, len(weights)))
    targets = fcmlab.Inference("modified").step(inputs, weights)
    return fcmlab.transition_problem(inputs, rng.normal(targets, noise), **settings)


def linear_runs(seed=0, size=8, runs=10, push=0.0):
    """A table of runs of a linear chain A → B → C ... with alternating signs, and its true map.

    In its first 6 steps, each run shifts some concepts by a random amount of about `push`.
    """
    rng, names = np.random.default_rng(seed), list("ABCDEFGHIJKL"[:size])
    weights = np.diag(0.5 * (-1.0) ** np.arange(size - 1), 1)
    pushes = push * rng.normal(size=(runs, size)) * (rng.random((runs, size)) < 0.4)
    states = [rng.normal(size=(runs, size))]
    for step in range(15):
        mean = 0.4 * states[-1] + states[-1] @ weights + pushes * (step < 6)
        states.append(rng.normal(mean))
    index = pd.MultiIndex.from_product([range(runs), range(16)], names=["run", "step"])
    table = pd.DataFrame(np.stack(states, axis=1).reshape(-1, size), index, names)
    return table, fcmlab.FuzzyMap(weights, names)


def test_the_sampler_finds_the_posterior_of_a_full_enumeration(monkeypatch):
    monkeypatch.setattr(spike_and_slab.Sampler, "draw_priors", lambda *_: None)
    rng, n = np.random.default_rng(0), 40
    x, control = rng.normal(size=(n, 4)), rng.normal(size=n)
    x[:, 1] = 0.9 * x[:, 0] + 0.3 * x[:, 1] + 0.3 * control
    control /= np.linalg.norm(control)
    rest = x - np.outer(control, control @ x)
    y = 0.6 * x[:, 0] + rng.normal(size=n)
    y -= control * (control @ y)
    y *= np.sqrt((n - 1) / (y @ y))

    odds, slab, models = 2 / 4, spike_and_slab.SLAB_GUESS, np.array([*product([0, 1], repeat=4)])
    variances, evidence = np.geomspace(0.1, 5, 200), []
    for model in models:
        values, vectors = np.linalg.eigh(slab * (rest * model) @ rest.T)
        spread = values + variances[:, None]
        densities = stats.norm.pdf(y @ vectors, scale=np.sqrt(spread)).prod(axis=1)
        evidence.append(odds ** model.sum() * densities @ np.sqrt(variances))  # less the control

    posterior = spike_and_slab.sample(
        gram=x.T @ x,
        controls=(control @ x).reshape(1, 1, 4),
        moments=(y @ x)[None],
        degrees_of_freedom=n - 1,
        roles=np.full((1, 4), spike_and_slab.MAYBE, np.int8),
        groups=np.array([0, 4]),
        lags=1,
        temperature=1.0,
        mean_hubs=1.0,
        sweeps=10_000,
        rng=Random.seeded(0),
    )
    assert posterior.inclusions[0] == pytest.approx(evidence @ models / sum(evidence), abs=0.015)


def test_gamma_numbers_and_log_gamma():
    log_of, draw = numba.njit(lambda x: log_gamma(x)), numba.njit(lambda r, a: gamma(r, a))
    for x in (1e-3, 0.5, 6.9, 7.0, 1e4):
        assert log_of(x) == pytest.approx(special.gammaln(x), abs=1e-8)
    for shape in (0.3, 40.0):
        rng = Random.seeded(0)
        draws = [draw(rng, shape) for _ in range(2000)]
        assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 0.01


def test_probabilities_are_calibrated_and_rank_as_well_as_lasso():
    rng, exists, probabilities, lead = np.random.default_rng(0), [], [], []
    for _ in range(12):
        truth = random_weights(rng, 25, 0.15)
        problem = noisy_problem(rng, truth)
        found = fcmlab.learn(problem, "sparse_bayes", sweeps=300).probabilities
        rival = fcmlab.learn(problem, "lasso").weights
        lead.append(ranking_scores(truth, found)["aupr"] - ranking_scores(truth, rival)["aupr"])
        exists += list(off_diagonal(truth) != 0)
        probabilities += list(off_diagonal(found))
    exists, probabilities = np.array(exists), np.array(probabilities)
    for low, high in ((0, 0.2), (0.3, 0.7), (0.8, 0.97)):
        chosen = (low < probabilities) & (probabilities < high)
        assert exists[chosen].mean() == pytest.approx(probabilities[chosen].mean(), abs=0.1)
    assert np.mean(lead) > 0


def test_noise_gives_no_likely_edge():
    edges = fcmlab.find_edges(np.random.default_rng(0).normal(size=(200, 20)))
    assert edges["probability"].max() < 0.5
    assert edges["probability"].mean() < 0.03


def test_a_hubs_weak_edges_gain_from_its_others():
    rng, truth = np.random.default_rng(0), np.zeros((30, 30))
    truth[0, 1:] = rng.choice([-1, 1], 29) * np.linspace(0.1, 0.9, 29)
    problem = noisy_problem(rng, truth)
    learned, without = (fcmlab.learn(problem, "sparse_bayes", hubs=h) for h in (0.5, 0.001))
    assert learned.probabilities[0, 1:10].mean() > without.probabilities[0, 1:10].mean() + 0.3


def test_priors_decide_the_edges_that_they_fix():
    rng, truth = np.random.default_rng(0), np.zeros((4, 4))
    truth[0, 1], truth[1, 2], truth[2, 3] = 0.8, -0.9, 0.5
    lower, upper = np.full((4, 4), -1.0), np.ones((4, 4))
    lower[0, 1] = upper[0, 1] = 0.0
    lower[2, 3] = upper[2, 3] = 0.5
    lower[3, 0] = 0.1
    fit = fcmlab.learn(noisy_problem(rng, truth, 500, lower=lower, upper=upper), "sparse_bayes")
    assert fit.probabilities[[0, 2, 3], [1, 3, 0]].tolist() == [0, 1, 1]
    assert fit.probabilities[1, 2] > 0.99


def test_a_perturbation_is_used_if_declared_and_found_if_not():
    def false_edges(**settings):
        cases = (linear_runs(seed, push=4.0) for seed in range(4))
        found = pd.concat(fcmlab.find_edges(table, **settings) for table, _ in cases)
        return found["probability"][found["target"].map(ord) - found["source"].map(ord) != 1].sum()

    ignored = false_edges(find_perturbation=False)
    assert false_edges(perturbed=6, find_perturbation=False) < 0.7 * ignored
    assert false_edges() < 0.7 * ignored


def test_an_edge_two_steps_back_needs_order_2():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"ABC"])
    table["C"] += table["A"].shift(2, fill_value=0)
    best = fcmlab.find_edges(table, order=2).iloc[0]
    assert (best.source, best.target) == ("A", "C")
    assert best.probability > 0.99
    assert best.weight > 0


@pytest.mark.parametrize("settings", [{}, {"algorithm": "forest", "trees": 20}])
def test_the_chain_is_found_with_its_signs(settings):
    table, truth = linear_runs()
    edges = fcmlab.find_edges(table, **settings)
    assert list(edges.columns) == ["source", "target", "probability", "weight"]
    assert len(edges) == 8 * 7
    assert edges["probability"].is_monotonic_decreasing
    scores = fcmlab.score_edges(edges, truth)
    assert scores["aupr"] > 0.95
    assert scores["sign_accuracy"] == 1


def test_scores_are_scikit_learns():
    edges = fcmlab.find_edges(linear_runs()[0])
    truth = random_weights(np.random.default_rng(0), 8, 0.3)
    exists = truth[edges["source"].map(ord) - 65, edges["target"].map(ord) - 65] != 0
    scores = fcmlab.score_edges(edges, fcmlab.FuzzyMap(truth, list("abcdefgh")))
    assert scores["auroc"] == pytest.approx(roc_auc_score(exists, edges["probability"]))
    assert scores["aupr"] == pytest.approx(average_precision_score(exists, edges["probability"]))
    unsigned = fcmlab.FuzzyMap(truth != 0, list("ABCDEFGH"))
    assert np.isnan(fcmlab.score_edges(edges, unsigned)["sign_accuracy"])


@pytest.mark.parametrize(
    "table",
    [
        np.random.default_rng(0).normal(size=(3, 4)),
        np.random.default_rng(0).integers(2, size=(50, 3)),
        np.random.default_rng(0).normal(size=(50, 2))[:, [0, 0, 1]],
        np.arange(40.0).reshape(20, 2),
        np.vstack([np.zeros((19, 2)), np.ones((1, 2))]),
    ],
    ids=["three rows", "binary", "a copied column", "straight lines", "one change"],
)
def test_degenerate_tables_give_numbers(table):
    edges = fcmlab.find_edges(table)
    assert edges["probability"].between(0, 1).all()
    assert np.isfinite(edges["weight"]).all()


def test_bad_input_names_the_remedy():
    with pytest.raises(fcmlab.InputError, match="at least two"):
        fcmlab.find_edges(np.arange(20.0))
    with pytest.raises(fcmlab.InputError, match="use sparse_bayes"):
        fcmlab.find_edges(linear_runs()[0], algorithm="lasso")


def test_the_command_lists_scores_and_draws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, truth = linear_runs()
    table.to_csv("chain.csv")
    truth.write("truth.csv")
    done = CliRunner().invoke(app, ["edges", "chain.csv", "--truth", "truth.csv"])
    assert "AUROC" in done.output and "right signs" in done.output
    listed = pd.read_csv("chain-edges/edges.csv")
    assert listed["probability"].to_numpy() == pytest.approx(fcmlab.find_edges(table).probability)
    assert (listed["true_weight"][:7] * listed["weight"][:7] > 0).all()
    assert (tmp_path / "chain-edges/edges.png").stat().st_size > 10_000

    (tmp_path / "chain-edges/edges.csv").write_text("my notes")
    refused = CliRunner().invoke(app, ["edges", "chain.csv"])
    assert "--overwrite" in str(refused.exception)


def test_centred_sources_are_not_made_to_stand_in_for_a_bias():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-0.5, 0.5, (400, 8))
    inputs -= inputs.mean(axis=0) - 1e-4
    targets = np.tanh(0.8 * np.roll(inputs, 1, axis=1) + 0.03 + rng.normal(0, 0.02, inputs.shape))
    problem = fcmlab.transition_problem(inputs, targets, "kosko", transfer="tanh")
    weights = fcmlab.learn(problem, "sparse_bayes").weights
    np.testing.assert_allclose(weights, 0.8 * np.roll(np.eye(8), 1, axis=1), atol=0.05)


def test_the_forests_threads_leave_the_warning_filters_as_they_were(monkeypatch):
    monkeypatch.setattr("fcmlab.learners.regression.forest.threads_for", lambda _: 8)
    states = np.random.default_rng(0).random((41, 16))
    problem = fcmlab.transition_problem(states[:-1], states[1:])
    fcmlab.learn(problem, "forest", trees=1)  # importing scikit-learn adds filters
    before = list(warnings.filters)
    fcmlab.learn(problem, "forest", trees=30)
    assert warnings.filters == before
