"""What the forecaster's map shows, and what it is said to gain."""

import numpy as np
import pytest

from fcmlab import Forecaster
from fcmlab.datasets.synthetic import mackey_glass, synth3
from fcmlab.forecast.season import find_season


def test_an_edge_means_that_one_state_leads_to_another():
    fuzzy_map = Forecaster(3, 2, spacing=1).fit(synth3()[:900]).map_  # 2, 6, 8, 2, ...
    assert [name.split(",")[0] for name in fuzzy_map.concepts] == ["very low", "medium", "high"]
    cycle = np.roll(np.eye(3), 1, axis=1)
    assert np.array_equal(fuzzy_map.weights > 0.2, cycle)
    assert fuzzy_map.weights.min() >= 0
    states = fuzzy_map.free_run([1.0, 0.0, 0.0], 6)
    assert states.sum(axis=1) == pytest.approx(1)
    assert states.argmax(axis=1).tolist() == [0, 1, 2, 0, 1, 2, 0]


@pytest.mark.parametrize(("gate", "low", "high"), [("predicted", 0, 0.4), ("none", 0.9, 1.1)])
def test_the_concepts_cut_the_error_on_mackey_glass(gate, low, high):
    history, later = np.split(mackey_glass(), [2100])
    errors = [
        np.std(forecaster.fit(history).predict_rolling(later, 12).forecast[:-11, 11] - later[11:])
        for forecaster in (Forecaster(gate=gate, use_map=True), Forecaster(4, 2, use_map=False))
    ]
    assert low < errors[0] / errors[1] < high


@pytest.mark.parametrize("shape", [80, (80, 6)])
def test_a_gain_is_seldom_claimed_on_noise(shape):
    noise = (np.random.default_rng(seed).normal(size=shape) for seed in range(30))
    assert sum(Forecaster(horizon=1).fit(values).uses_map_ for values in noise) <= 2


@pytest.mark.parametrize("season", [2, 7, 12, 52, None])
def test_the_season_is_found_beneath_a_trend(season):
    rng = np.random.default_rng(0)
    pattern = np.resize(rng.permutation(season or 1) / (season or 1) * 12, 400)
    assert find_season(pattern + rng.normal(0.3, 0.5, 400).cumsum()) == season


def test_concepts_tell_the_way_up_from_the_way_down():
    noise = np.random.default_rng(0).normal(0, 3, 1500)
    load = 100 + 30 * np.sin(2 * np.pi * np.arange(1500) / 24) ** 3 + noise
    concepts = Forecaster(4, horizon=24).fit(load).map_.concepts
    assert {"medium, rising", "medium, falling"} < set(concepts)
