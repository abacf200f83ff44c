"""The cases and measures of the recovery, measured and control kinds of study."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import fcmlab
from fcmlab.kinds.control.kind import ControlStudy
from fcmlab.kinds.edge_scores import ss_mean
from fcmlab.kinds.measured.kind import MeasuredStudy
from fcmlab.kinds.recovery.cases import random_map, score_recovery
from fcmlab.kinds.recovery.kind import RecoveryStudy
from fcmlab.maps.edge_ranking import ranking_scores
from fcmlab.problems.control import tank
from fcmlab.problems.measured import measured_problem
from fcmlab.tables.recording import Recording
from fcmlab.validation import validated


def recovery(noise=0.0, prior="none", size=8, **settings):
    """The case of random map 0 in a recovery study with these settings."""
    study = RecoveryStudy(**settings)
    return study.case(map_size=size, density=0.4, noise=noise, prior=prior, map=0)


def measures_of(case, weights):
    """The recovery measures of a run that learned `weights`."""
    return score_recovery(case, {"weights": weights})


def settle(weights, state):
    """The state after 1,000 steps of the modified rule, by the plain formula."""
    for _ in range(1000):
        state = 1 / (1 + np.exp(-(state + state @ weights)))
    return state


def test_random_maps_have_rens_count_of_edges():
    weights = random_map(5, 0.4, 0)
    assert np.count_nonzero(weights) == 8
    assert not weights.diagonal().any()
    assert not np.array_equal(weights, random_map(5, 0.4, 1))


def test_recovery_measures_follow_their_formulas():
    case = recovery(starts=10, steps=1)
    truth = case.arrays["true_weights"][1]
    perfect = {"ss_mean": 1, "auroc": 1, "aupr": 1}
    errors = ("model_error", "weight_error", "data_error", "free_run_error")
    assert measures_of(case, truth) == pytest.approx(perfect | dict.fromkeys(errors, 0))
    shifted = truth + 0.1 * (1 - np.eye(8))
    measures = measures_of(case, shifted)
    assert measures["model_error"] == pytest.approx(56 * 0.01 / 64)
    assert measures["weight_error"] == pytest.approx(0.1)
    assert measures["data_error"] == pytest.approx(case.problem.plain_errors(shifted)[0])


def test_priors_become_bounds():
    truth = recovery().arrays["true_weights"][1]
    structure, expert = recovery(prior="structure"), recovery(prior="expert").problem
    assert np.array_equal(structure.problem.upper > structure.problem.lower, truth != 0)
    assert "auroc" not in measures_of(structure, truth)
    assert np.array_equal(expert.lower + expert.upper, np.sign(truth))
    assert np.array_equal(np.sign(expert.start), np.sign(truth))


def test_noise_is_added_to_the_same_states():
    noise = recovery(noise=0.1).problem.train.targets - recovery().problem.train.targets
    assert noise.std() == pytest.approx(0.1, rel=0.05)


def test_steady_states_alone_cannot_identify_a_map():
    case = recovery(records="steady")
    assert np.ptp(case.problem.train.inputs, axis=0).max() < 1e-8
    fit = fcmlab.learn(case.problem)
    assert fit.train_error < 1e-12
    assert measures_of(case, fit.weights)["weight_error"] > 0.1


def test_edge_scores_match_scikit_learn():
    rng, off = np.random.default_rng(0), ~np.eye(9, dtype=bool)
    truth = random_map(9, 0.3, 0)
    weights = (truth + rng.normal(0, 0.4, truth.shape)).round(1)  # with ties
    edges, scores = truth[off] != 0, np.abs(weights[off])
    expected = {
        "auroc": roc_auc_score(edges, scores),
        "aupr": average_precision_score(edges, scores),
    }
    assert ranking_scores(truth, weights) == pytest.approx(expected)
    found = np.array([[0, 0.5, 0.5], [0, 0, 0.01], [0, 0, 0]])
    truth = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    assert ss_mean(truth, found) == pytest.approx(2 * 0.5 * 0.75 / 1.25)


def test_measured_tables_split_by_whole_runs_and_scale_by_the_training_range():
    values, run = np.random.default_rng(0).normal(size=(50, 3)), np.arange(50) // 10
    values[45] = 100
    problem = measured_problem(Recording(values, ("a", "b", "c"), run=run))
    scaled = (values - values[:30].min(axis=0)) / np.ptp(values[:30], axis=0)
    runs = scaled.reshape(5, 10, 3)
    np.testing.assert_allclose(problem.train.inputs, runs[:3, :-1].reshape(-1, 3))
    np.testing.assert_allclose(problem.test.targets, runs[3:, 1:].reshape(-1, 3))
    centred = measured_problem(
        Recording(values, ("a", "b", "c"), run=run), scaling="mean", transfer="tanh"
    )
    np.testing.assert_allclose(centred.test.inputs, problem.test.inputs - scaled[:30].mean(axis=0))


def test_a_study_names_its_own_network_and_expert(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(40, 3)), columns=["a", "b", "c"])
    table.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "net.csv").write_text("source,target,weight\nC,A,-0.5\n")
    entry = {"path": "table.csv", "network": "net.csv"}
    study = validated(MeasuredStudy, {"datasets": [entry], "expert": "net.csv"}, folder=tmp_path)
    case = study.case(dataset="table")
    assert case.arrays["true_weights"][1].tolist() == [[0, 0, 0], [0, 0, 0], [-0.5, 0, 0]]
    assert case.problem.lower.sum() == case.problem.lower[2, 0] == -1
    assert len(case.task.refit.train) == 39
    (tmp_path / "net.csv").write_text("source,target,weight\ncc,a,1\n")
    with pytest.raises(fcmlab.InputError, match="did you mean 'c'"):
        study.case(dataset="table")


def test_dream4_has_its_runs_and_edges(real_data, monkeypatch):
    monkeypatch.setenv("FCMLAB_DATA", str(real_data / "mirror"))
    case = MeasuredStudy(datasets=["dream4_2"]).case(dataset="dream4_2")
    assert (len(case.problem.train), len(case.problem.test), len(case.task.refit.train)) == (
        60,
        40,
        100,
    )
    assert np.count_nonzero(case.arrays["true_weights"][1]) == 16


def test_the_experts_tank_misses_both_ranges():
    expert, start, ranges = tank()
    steady = settle(expert.weights, np.array(start))
    assert steady == pytest.approx([0.6247, 0.7077, 0.6120, 0.7171, 0.7105], abs=5e-5)
    problem = fcmlab.control_problem(expert, start, ranges, least_change=False)
    missed = (0.68 - steady[0]) + (0.74 - steady[4])
    assert problem.errors(expert.weights)[0] == pytest.approx(missed, abs=1e-9)


@pytest.mark.parametrize("learner", ["nhl", "egda", "nhl_egda", None])
def test_learners_bring_the_tank_inside_its_ranges(learner):
    expert, start, ranges = tank()
    fit = fcmlab.learn(fcmlab.control_problem(expert, start, ranges), learner)
    height, *_, gravity = settle(fit.weights, np.array(start))
    assert 0.68 <= height <= 0.74
    assert 0.74 <= gravity <= 0.80
    assert np.array_equal(np.sign(fit.weights), np.sign(expert.weights))
    assert np.abs(fit.weights[expert.weights != 0]).min() >= 0.01
    assert np.isnan(fit.test_error)


def test_a_map_that_never_settles_is_penalised():
    expert = fcmlab.FuzzyMap([[0, -1], [1, 0]], ["a", "b"])
    settings = {"rule": "kosko", "transfer": "tanh", "steepness": 5}
    problem = fcmlab.control_problem(expert, [1, 0], {"a": (-1, 1)}, **settings)
    assert problem.errors(expert.weights)[0] > 1
    assert fcmlab.learn(problem, evaluations=2000).train_error < 1


def test_a_study_names_its_own_control_problem(tmp_path):
    tank()[0].write(tmp_path / "plant.csv")
    entry = {"path": "plant.csv", "start": [0.5] * 5, "ranges": {"height": [0.6, 0.65]}}
    study = validated(ControlStudy, {"datasets": [entry]}, folder=tmp_path)
    assert study.score(study.case(dataset="plant"), {"weights": tank()[0].weights}) == {
        "inside": 1.0
    }
    entry["ranges"] = {"heigth": [0.6, 0.65]}
    with pytest.raises(fcmlab.InputError, match=r"'plant'.*did you mean 'height'"):
        validated(ControlStudy, {"datasets": [entry]}, folder=tmp_path).case(dataset="plant")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"targets": np.full((4, 2), np.nan)}, r"targets\[0, 0\] is nan"),
        ({"targets": np.ones((3, 2))}, "one shape"),
        ({"lower": 0.5, "upper": 0.2}, "above its upper bound"),
        ({"lower": 0, "upper": 0}, "nothing to learn"),
        ({"upper": np.inf}, "must be a number"),
        ({"start": [[0, 2], [0, 0]]}, "outside its bounds"),
        ({"start": np.eye(2)}, "no self-loops"),
        ({"rule": "koskow"}, "did you mean 'kosko'"),
        ({"transfer": "bivalent"}, "cannot be learned"),
    ],
)
def test_bad_transition_problems_are_refused(settings, complaint):
    with pytest.raises(fcmlab.InputError, match=complaint):
        fcmlab.transition_problem(
            **{"inputs": np.ones((4, 2)), "targets": np.ones((4, 2))} | settings
        )


def test_a_control_problem_takes_concepts_in_any_letter_case():
    expert, start, ranges = tank()
    named = {name.upper(): value for name, value in zip(expert.concepts, start, strict=True)}
    shouted = {name.upper(): ends for name, ends in ranges.items()}
    problem = fcmlab.control_problem(expert, dict(reversed(named.items())), shouted)
    assert problem.digest == fcmlab.control_problem(expert, start, ranges).digest
    with pytest.raises(fcmlab.InputError, match="ranges: a concept is given twice"):
        fcmlab.control_problem(expert, start, ranges | shouted)
