import itertools
import pickle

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


def test_results_take_names_and_are_still_arrays(tank):
    scenario = tank.scenario({"valve 3": 0})
    change, trajectory = scenario.change, scenario.clamped.trajectory
    assert change["Height"] == change[0] == change.max() == pytest.approx(0.1621, abs=1e-4)
    assert abs(change)["valve 3"] == -change[3]
    assert trajectory[-1]["gravity"] == trajectory["gravity"][-1] == trajectory[-1, 4]
    assert pickle.loads(pickle.dumps(change)).to_pandas().idxmin() == "valve 3"
    assert tank.measures().role["height"] == "ordinary"
    assert tank.simulate_many(3).levels["height"].shape == (3,)
    for reordered in (np.sort(change), change[::-1], np.cumsum(change), change.take([1, 0])):
        assert not getattr(reordered, "concepts", ())
    with pytest.raises(InputError, match="did you mean 'height'"):
        change["hieght"]


@pytest.mark.parametrize("rule", NETS)
def test_a_bias_and_earlier_states_follow_the_formula(rule):
    random = np.random.default_rng(0)
    weights, bias = random.uniform(-0.4, 0.4, (2, 4, 4)), random.uniform(-1, 1, 4)
    fuzzy_map = FuzzyMap(weights, inference=Inference(rule, "sigmoid", 1.5), bias=bias)
    states = list(random.random((2, 4)))
    for _ in range(300):
        earlier = 2 * states[-2] - 1 if rule == "rescaled" else states[-2]
        net = NETS[rule](states[-1], weights[0]) + earlier @ weights[1] + bias
        states.append(TRANSFERS["sigmoid"](net))
    np.testing.assert_allclose(fuzzy_map.free_run([states[1::-1]], 300)[0], states[1:])
    np.testing.assert_allclose(fuzzy_map.simulate(states[1]).level, states[-1], atol=1e-5)
    assert FuzzyMap.from_features(fuzzy_map.feature_weights, None, fuzzy_map.inference) == fuzzy_map


def test_a_pause_of_a_second_order_map_is_no_fixed_point():
    run = FuzzyMap([[[0]], [[-1]]], inference=Inference("kosko", "trivalent")).simulate()
    assert (run.period, run.trajectory[:5, 0].tolist()) == (4, [1, -1, -1, 1, 1])


@pytest.mark.parametrize("clamp", [None, {"C1": 0.7}, {"C1": 1}])
def test_normalized_states_sum_to_one(clamp):
    weights = np.random.default_rng(0).uniform(-1, 1, (5, 5))
    run = FuzzyMap(weights, inference=Inference(steepness=5, normalize=True)).simulate(clamp=clamp)
    np.testing.assert_allclose(run.trajectory[1:].sum(axis=1), 1)


def test_a_clamp_outside_the_transfer_s_range_is_pointed_out(tank, caplog):
    tank.using(transfer="tanh").scenario({"height": -1})
    assert not caplog.text
    tank.scenario({"height": -1})
    assert caplog.text.count("outside the range of the transfer sigmoid") == 1


def test_a_map_proved_to_have_one_fixed_point_has_one():
    verdicts = []
    for seed, rule, transfer in itertools.product(range(8), NETS, TRANSFERS):
        random = np.random.default_rng(seed)
        weights = random.uniform(-1, 1, (1 + seed % 2, 5, 5)) * random.random()
        fuzzy_map = FuzzyMap(weights, inference=Inference(rule, transfer, 1.5))
        clamp = {"C1": 1} if seed % 3 else None
        verdicts.append(fuzzy_map.has_one_fixed_point(clamp))
        if verdicts[-1]:
            endings = fuzzy_map.simulate_many(random.uniform(-1, 1, (50, 5)), clamp)
            assert (endings.periods == 1).all() and (endings.attractors == 1).all()
    assert 10 < sum(verdicts) < len(verdicts)
