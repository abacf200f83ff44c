import itertools

import numpy as np
import pandas as pd
import pytest

from fcmlab import FuzzyMap, InputError
from fcmlab.kernels.inference import Inference

NETS = {
    "kosko": lambda x, w: x @ w,
    "modified": lambda x, w: x + x @ w,
    "rescaled": lambda x, w: (2 * x - 1) + (2 * x - 1) @ w,
}
TRANSFERS = {
    "sigmoid": lambda net: 1 / (1 + np.exp(-1.5 * net)),
    "tanh": lambda net: np.tanh(1.5 * net),
    "bivalent": lambda net: 1.0 * (net > 0),
    "trivalent": np.sign,
}


def ring(size):
    return FuzzyMap(np.roll(np.eye(size), 1, axis=1), inference=Inference("kosko", "bivalent"))


@pytest.mark.parametrize("start", [None, [0.4, 0.7077, 0.612, 0.717, 0.3], {"Height": 0.4}])
def test_the_tank_settles_at_its_known_state(tank, start):
    run = tank.simulate(start)
    assert run.outcome == "fixed point"
    np.testing.assert_allclose(run.state, [0.6247, 0.7077, 0.6120, 0.7171, 0.7105], atol=5e-5)


@pytest.mark.parametrize(("rule", "transfer"), list(itertools.product(NETS, TRANSFERS)))
def test_every_rule_and_transfer_follows_its_formula(rule, transfer):
    random = np.random.default_rng(0)
    weights, starts = random.uniform(-1, 1, (8, 8)), random.random((20, 8))
    fuzzy_map = FuzzyMap(weights, inference=Inference(rule, transfer, 1.5))
    endings = fuzzy_map.simulate_many(starts, steps=300)
    for row, start in enumerate(starts):
        run = fuzzy_map.simulate(start, steps=300)
        expected = TRANSFERS[transfer](NETS[rule](run.trajectory[:-1], weights))
        np.testing.assert_allclose(run.trajectory, [start, *expected], atol=1e-12)
        assert (endings.periods[row], endings.steps[row]) == (run.period, run.steps)
        np.testing.assert_allclose(endings.levels[row], run.level, atol=1e-6)


@pytest.mark.parametrize("period", [2, 3, 7, 100])
def test_a_cycle_has_its_period_and_mean(period):
    run = ring(period).simulate({"C1": 1})
    assert (run.outcome, run.period) == ("cycle", period)
    np.testing.assert_allclose(run.level, 1 / period)


def test_periods_are_those_of_a_long_plain_run():
    seen = set()
    for seed in range(25):
        weights = np.random.default_rng(seed).uniform(-1, 1, (6, 6))
        run = FuzzyMap(weights, inference=Inference("kosko", "tanh", 1.5)).simulate(steps=3000)
        states = [np.ones(6)]
        for _ in range(3000):
            states.append(np.tanh(1.5 * states[-1] @ weights))
        lags = (k for k in range(1, 500) if np.abs(states[-1] - states[-1 - k]).max() < 1e-7)
        assert run.period == next(lags, 0), seed
        seen.add(run.outcome)
    assert seen == {"fixed point", "cycle", "no convergence"}


def test_a_slowly_dying_oscillation_is_no_cycle():
    fuzzy_map = FuzzyMap([[-0.999]], inference=Inference("kosko", "tanh"))
    assert fuzzy_map.simulate(1e-4).outcome == "no convergence"
    assert np.isnan(fuzzy_map.simulate(1e-4).level).all()
    assert fuzzy_map.simulate(1e-4, steps=10_000).outcome == "fixed point"


@pytest.mark.parametrize("value", [0, 1, 0.3])
def test_a_clamp_holds_from_the_start_and_is_compared_with_the_baseline(tank, value):
    scenario = tank.scenario({"Valve 3": value})
    state = np.full(5, 0.5)
    for _ in range(100):
        state = 1 / (1 + np.exp(-state - state @ tank.weights))
        state[3] = value
    assert (scenario.clamped.trajectory[:, 3] == value).all()
    np.testing.assert_allclose(scenario.change, state - tank.simulate().state, atol=1e-5)


def test_attractors_are_numbered_by_their_share_of_the_starts():
    switch = FuzzyMap([[1]], inference=Inference("kosko", "tanh", 2))
    assert switch.simulate_many([[0.1], [-0.2], [-1], [0], [-0.6], [1]]).attractors.tolist() == [
        *(2, 1, 1, 3, 1, 2)
    ]


def test_the_attractors_of_a_ring_are_the_binary_necklaces():
    endings = ring(8).simulate_many(list(itertools.product([0, 1], repeat=8)))
    assert endings.attractors.max() == 36
    np.testing.assert_array_equal(
        np.bincount(endings.attractors)[endings.attractors], endings.periods
    )


def test_labelled_starts_go_by_label(tank):
    starts = pd.DataFrame(np.random.default_rng(0).random((5000, 5)), columns=tank.concepts)
    expected = tank.inference.step(starts.to_numpy(), tank.weights)
    turned = starts.iloc[:, ::-1]
    np.testing.assert_allclose(tank.simulate_many(turned, steps=1).states, expected)
    np.testing.assert_allclose(tank.simulate(turned.iloc[0], steps=1).state, expected[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clamp": {"hieght": 0}}, "did you mean 'height'"),
        ({"clamp": {"height": 70}}, "from -1 to 1"),
        ({"clamp": {"height": 0, "Height": 1}}, "twice"),
        ({"start": [0.5, 0.5]}, "5 values"),
        ({"start": np.nan}, "from -1 to 1"),
        ({"start": np.ones((2, 5))}, "simulate_many"),
        ({"steps": 0}, "steps"),
        ({"tolerance": 0}, "tolerance"),
    ],
)
def test_bad_settings_are_refused(tank, options, message):
    with pytest.raises(InputError, match=message):
        tank.simulate(**options)


def test_too_many_starts_are_refused(tank):
    with pytest.raises(InputError, match="10,000,000 starts"):
        tank.simulate_many(10**12)
