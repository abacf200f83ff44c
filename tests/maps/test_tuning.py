"""Tuning an expert's map with the least change."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import fcmlab
from fcmlab import FuzzyMap, Inference, InputError, control_problem
from fcmlab.problems.control import tank as tank_problem


def random_problem(seed, size=8):
    """Ranges around where a map with other weights settles, so that they can be met."""
    random = np.random.default_rng(seed)
    edges = (random.random((size, size)) < 0.35) & ~np.eye(size, dtype=bool)
    weights = edges * random.choice([-1, 1], edges.shape) * random.uniform(0.1, 0.9, edges.shape)
    rule, transfer = [("modified", "sigmoid"), ("kosko", "sigmoid"), ("rescaled", "sigmoid")][
        seed % 3
    ]
    expert = FuzzyMap(weights, inference=Inference(rule, transfer))
    other = np.sign(weights) * random.uniform(0.05, 1, edges.shape)
    level = FuzzyMap(other, inference=expert.inference).simulate(0.7).level
    chosen = [expert.concepts[each] for each in random.choice(size, 3, replace=False)]
    return expert, [0.7] * size, {name: (level[name] - 0.01, level[name] + 0.01) for name in chosen}


def distance_by_slsqp(expert, start, ranges):
    edges = expert.weights != 0
    given, (low, high) = expert.weights[edges], np.transpose([*ranges.values()])
    ranged = [expert.concepts.index(name) for name in ranges]

    def slack(values):
        weights, state = np.zeros(edges.shape), np.array(start)
        weights[edges] = values
        for _ in range(80):
            state = expert.inference.step(state, weights)
        return np.append(state[ranged] - low, high - state[ranged])

    found = minimize(
        lambda values: (np.sum((values - given) ** 2), 2 * (values - given)),
        given,
        method="SLSQP",
        jac=True,
        bounds=[(0.01, 1) if weight > 0 else (-1, -0.01) for weight in given],
        constraints={"type": "ineq", "fun": slack},
    )
    assert found.success
    return np.linalg.norm(found.x - given)


@pytest.mark.parametrize("case", [tank_problem(), *map(random_problem, range(3))])
def test_tuning_moves_the_weights_no_further_than_slsqp(case):
    expert, start, ranges = case
    problem = control_problem(*case)
    fit = fcmlab.learn(problem)
    level, distance = fit.map.simulate(start).level, np.linalg.norm(fit.weights - expert.weights)
    assert all(low <= level[name] <= high for name, (low, high) in ranges.items())
    assert distance <= 1.02 * distance_by_slsqp(*case) + 1e-6
    assert fit.train_error == pytest.approx(distance / expert.measures().edges ** 0.5)
    for weights in (fit.weights, expert.weights):
        assert problem.errors(weights)[0] == pytest.approx(problem.plain_errors(weights)[0])


def test_a_search_finds_the_least_change_on_the_tank_and_sampling_does_not():
    problem = control_problem(*tank_problem())
    errors = {name: fcmlab.learn(problem, name).train_error for name in ("sqp", "de", "random")}
    assert errors["de"] < 1.2 * errors["sqp"] < errors["random"] < 1


def test_a_map_that_meets_its_ranges_is_left_alone():
    expert, start, _ = tank_problem()
    fit = fcmlab.learn(control_problem(expert, start, {"height": (0.6, 0.7)}))
    assert fit.map.changes_from(expert).empty


def test_without_least_change_any_map_inside_has_no_error():
    assert fcmlab.learn(control_problem(*tank_problem(), least_change=False)).train_error == 0


def test_a_learner_that_ends_worse_than_the_untouched_map_is_said_to(caplog):
    problem = control_problem(*tank_problem())
    fcmlab.learn(problem)
    assert not caplog.text
    fcmlab.learn(problem, lambda objective, rng: objective.lower)
    assert "worse than the untouched map" in caplog.text


def test_pandas_labels_are_honoured():
    expert, start, ranges = tank_problem()
    digest, series = (
        control_problem(expert, start, ranges).digest,
        pd.Series(start, expert.concepts),
    )
    for state in (series[::-1], series[::-1].to_frame().T, pd.Series(start)):
        for wanted in (pd.Series(ranges), pd.DataFrame(ranges), pd.DataFrame(ranges).T):
            assert control_problem(expert, state, wanted).digest == digest
    with pytest.raises(InputError, match="no concept 'hight'"):
        control_problem(expert, series.rename({"height": "hight"}), ranges)


def test_a_bias_is_refused_rather_than_dropped():
    expert, start, ranges = tank_problem()
    with pytest.raises(InputError, match="a bias"):
        control_problem(FuzzyMap(expert.weights, expert.concepts, bias=start), start, ranges)
