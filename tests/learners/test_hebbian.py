"""Ren's worked examples with their misprints corrected, and each rule against its formula."""

import numpy as np
import pytest

import fcmlab
from fcmlab.learners.local.egda import neighbour

RECORD = np.array([[0.5, 0.5, 0.1]])
TABLE_2 = np.array([[0, 0.3, 0], [0.7, 0, 0.2], [-0.6, -0.3, 0]])
OFF_DIAGONAL = 1 - np.eye(3)


def six_decimals(values):
    """`values` for comparison with a result, to the six decimals that the paper prints."""
    return pytest.approx(values, abs=6e-7)  # half a unit, and the rounding of float32


def sigmoid(net):
    return 1 / (1 + np.exp(-net))


def test_nhl_example():
    problem = fcmlab.transition_problem(RECORD, [[0.6, 0.4, 0.2]], start=TABLE_2)
    state = problem.predict(RECORD, TABLE_2)[0]
    assert state == six_decimals([0.687831, 0.650219, 0.549834])
    assert np.sum((state - RECORD) ** 2) == six_decimals(0.260197)
    weights = fcmlab.learn(problem, "nhl", rate=0.5, passes=1).weights
    assert weights[TABLE_2 != 0] == six_decimals(
        [0.425055, 0.784458, 0.312458, -0.562608, -0.265989]
    )
    assert not weights[TABLE_2 == 0].any()


@pytest.mark.parametrize(("tolerance", "stops"), [(0.260198, True), (0.260196, False)])
def test_nhl_stops_on_equation_5(tolerance, stops):
    problem = fcmlab.transition_problem(RECORD, RECORD, start=TABLE_2)
    fit = fcmlab.learn(problem, "nhl", rate=0.5, tolerance=tolerance)
    assert (fit.evaluations == 3) == stops  # the cost of one pass, and the result's score


def test_egda_example():
    assert neighbour(np.float32([0.3]), np.float32([0.5478]), 0.2) == six_decimals([0.31912])
    printed = np.array([[0, 0.3197, 0], [0.5482, 0, 0.2945], [-0.2453, -0.4583, 0]])
    problem = fcmlab.transition_problem(RECORD, RECORD, loss="absolute", start=printed)
    assert problem.predict(RECORD, printed)[0] == six_decimals([0.679085, 0.648857, 0.561500])
    fit = fcmlab.learn(problem, "egda", evaluations=1)
    assert (fit.train_error, fit.trace[0]) == six_decimals((0.263147, 0.263147))


@pytest.fixture
def records():
    """Random inputs and targets, and their problem with the paper's map as its start."""
    x, t = np.random.default_rng(0).uniform(size=(2, 6, 3))
    return x, t, fcmlab.transition_problem(x, t, start=TABLE_2)


def test_fcmpys_form_on_recorded_states(records):
    *pairs, problem = records
    w = TABLE_2.copy()
    for k, (a, b) in enumerate(zip(*pairs, strict=True)):
        w = (0.9 * w + 0.1 / (1 + 0.5 * k) * b * (a[:, None] - np.abs(w) * b)) * (TABLE_2 != 0)
    settings = {"rate": 0.1, "decay": 0.5, "passes": 1, "recorded": True, "retention": 0.9}
    assert fcmlab.learn(problem, "nhl", **settings).weights == six_decimals(w)


def test_ahl_fires_in_order_and_grows_edges(records):
    inputs, _, problem = records
    w = TABLE_2.copy()
    for a in inputs.copy():
        for t in (2, 0, 1):
            a[t] = sigmoid(a[t] + a @ w[:, t])
            w[:, t] = (0.95 * w[:, t] + 0.1 * a * (a[t] - w[:, t] * a)) * OFF_DIAGONAL[t]
    settings = {"rate": 0.1, "forgetting": 0.05, "decay": 0, "passes": 1, "order": [2, 0, 1]}
    assert fcmlab.learn(problem, "ahl", **settings).weights == six_decimals(w)
    assert w[0, 2] > 0


def test_dhl(records):
    inputs, targets, problem = records
    w = TABLE_2.copy()
    for k, change in enumerate(targets - inputs):
        w += 0.1 * (1 - k / (1.1 * 6)) * (np.outer(change, change) - w) * OFF_DIAGONAL
    assert fcmlab.learn(problem, "dhl").weights == six_decimals(w)
