"""What-ifs and levers, against single simulations, finite differences and known groups."""

import itertools

import numpy as np
import pytest

from fcmlab import FuzzyMap, Inference, InputError, combine_maps


def random_map(seed, size=6, order=1, **inference):
    random = np.random.default_rng(seed)
    shape = (order, size, size)
    weights = random.uniform(-1, 1, shape) * (random.random(shape) < 0.6) / order
    return FuzzyMap(weights, None, Inference(**inference), bias=random.uniform(-0.3, 0.3, size))


def test_a_what_if_is_the_scenario_under_each_rule(tank):
    answer = tank.what_if({"Valve 3": 0})
    np.testing.assert_allclose(answer.change, tank.scenario({"valve 3": 0}).change, atol=1e-12)
    assert len(answer.by_rule) == 12 and "low" not in answer.table
    for (rule, steepness), changes in answer.by_rule.iterrows():
        expected = tank.using(rule, steepness=steepness).scenario({"valve 3": 0}).change
        np.testing.assert_allclose(changes, expected, atol=1e-9)
    assert answer.table.loc["height", "rules_same"] == (answer.by_rule["height"] > 1e-5).sum()
    assert "sure to have one fixed point" in answer.notes[-1]


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "kosko", "transfer": "tanh", "steepness": 0.5},
        {"rule": "modified", "steepness": 1.5},
        {"rule": "rescaled", "steepness": 0.7, "order": 2},
        {"rule": "kosko", "steepness": 3, "normalize": True},
    ],
)
def test_sensitivities_match_finite_differences(settings):
    fuzzy_map, clamp = random_map(0, size=4, **settings), {"C1": 0.4}
    expected = np.zeros((4, 4))
    for edge, sign in itertools.product(np.ndindex(4, 4), (1, -1)):
        moved = fuzzy_map.using()
        moved.lagged_weights[-1][edge] += sign * 1e-5
        expected[edge] += sign * moved.scenario(clamp, tolerance=1e-14).change["C3"] / 2e-5
    found = fuzzy_map.what_if(clamp, tolerance=1e-14).sensitivities("C3")
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_change_hinges_on_the_only_path(tank):
    first = tank.what_if({"valve 3": 0}).hinges("height").iloc[0]
    assert (first["source"], first["target"]) == ("valve 3", "height")
    assert first["change_without"] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("settings", [{"rule": "modified"}, {"transfer": "tanh", "steepness": 3}])
def test_levers_match_single_what_ifs(settings):
    fuzzy_map = random_map(1, **settings)
    levers = fuzzy_map.levers("c2", steps=300)
    assert set(levers.index) == set(fuzzy_map.concepts) - {"C2"}
    assert levers["effect"].abs().dropna().is_monotonic_decreasing
    for name, row in levers.iterrows():
        top, bottom = (
            fuzzy_map.simulate(clamp={name: end}, steps=300).level.to_pandas()
            for end in (1, fuzzy_map.inference.floor)
        )
        effects = top - bottom
        assert row["effect"] == pytest.approx(effects["C2"], abs=1e-9, nan_ok=True)
        others = effects.drop([name, "C2"]).abs().sum(skipna=False)
        assert row["side_effect"] == pytest.approx(others, abs=1e-9, nan_ok=True)


def test_each_resample_is_simulated_as_a_map_of_its_own():
    """Among these maps some settle, some cycle with several periods, and some do neither."""
    ranged = random_map(2, transfer="tanh", steepness=2).with_ranges(spread=0.6)
    stacks = ranged.uncertainty.sample(30, np.random.default_rng(0))
    maps = [FuzzyMap.from_features(stack, None, ranged.inference) for stack in stacks]
    scenarios = [each.scenario({"C1": 0.2}, steps=200) for each in maps]
    assert len({each.baseline.period for each in scenarios}) > 3
    table = ranged.what_if({"C1": 0.2}, resamples=30, steps=200).table
    expected = np.nanquantile([each.change for each in scenarios], [0.05, 0.95], axis=0)
    np.testing.assert_allclose(table[["low", "high"]].T, expected, atol=1e-6)


def test_unsettled_resamples_count_against_the_sign_as_the_note_says():
    ranged = random_map(4, transfer="tanh", steepness=2).with_ranges(spread=0.6)
    stacks = ranged.uncertainty.sample(30, np.random.default_rng(0))
    maps = [FuzzyMap.from_features(stack, None, ranged.inference) for stack in stacks]
    changes = np.array([each.scenario({"C1": 0.2}, steps=200).change for each in maps])
    assert np.isnan(changes).any()
    answer = ranged.what_if({"C1": 0.2}, resamples=30, steps=200)
    same = (changes * np.sign(answer.change.to_numpy()) > 1e-5).mean(axis=0)
    np.testing.assert_allclose(answer.table["sign_probability"], same)
    assert any("counts against the sign's probability" in note for note in answer.notes)


def test_the_best_clamps_are_those_of_an_exhaustive_search():
    fuzzy_map, goals = random_map(3, size=7, rule="modified"), {"C1": 1, "C2": -2}
    actionable = ["C3", "C4", "C5", "C7"]
    found = fuzzy_map.best_clamps(goals, 3, actionable)
    assert found.index.tolist() == [1, 2, 3]
    for count, row in found.iterrows():
        clamps = [
            dict(zip(names, ends, strict=True))
            for names in itertools.combinations(actionable, count)
            for ends in itertools.product([0, 1], repeat=count)
        ]
        scores = [fuzzy_map.scenario(clamp).change[:2] @ [1, -2] for clamp in clamps]
        assert (row["clamp"], row["score"]) == (
            clamps[np.argmax(scores)],
            pytest.approx(max(scores)),
        )


def test_intervals_hold_their_stated_fraction_of_invented_groups():
    random, held = np.random.default_rng(0), []
    for _ in range(60):
        truth = random.uniform(-0.7, 0.7, (6, 6)) * (1 - np.eye(6))
        group = combine_maps(
            FuzzyMap(truth + random.normal(0, 0.3, (6, 6)) * (truth != 0)) for _ in range(8)
        )
        table = group.what_if({"C1": 1}, resamples=200, steps=50).table[1:]
        change = FuzzyMap(truth).scenario({"C1": 1}).change[1:]
        held += list((table["low"] <= change) & (change <= table["high"]))
    assert 0.86 <= np.mean(held) <= 0.94


def test_an_interval_from_stated_ranges_is_that_of_the_formula():
    def edge(weight):
        return FuzzyMap([[0, weight], [0, 0]], ["Rain", "Crop"], Inference("kosko"))

    def change(weight):
        return 1 / (1 + np.exp(-weight)) - 1 / (1 + np.exp(-weight / 2))

    upper = FuzzyMap([[0, 0], [0.8, 0]], ["crop", "rain"])
    crop = (
        edge(0.5).with_ranges(edge(-0.2), upper).what_if({"Rain": 1}, resamples=5000).table.iloc[1]
    )
    assert [crop["low"], crop["high"]] == pytest.approx([change(-0.15), change(0.75)], abs=0.002)
    assert crop["sign_probability"] == pytest.approx(0.8, abs=0.02)
    with pytest.raises(InputError, match="from 'Rain' to 'Crop', is not between"):
        edge(0.5).with_ranges(upper, edge(-0.2))


def test_a_saturated_baseline_is_pointed_out():
    crowded = FuzzyMap(1 - np.eye(6))
    assert any("saturated: 6 of 6" in note for note in crowded.what_if({"C1": 0}).notes)
    assert any("saturated: C2" in note for note in crowded.levers("C2").attrs["notes"])


def test_a_strongest_lever_that_depends_on_the_rule_is_pointed_out():
    """A weak direct edge wins under a flat transfer, and a strong chain under a steep one."""
    weights = np.zeros((4, 4))
    weights[0, 3], weights[1, 2], weights[2, 3] = 0.3, 1, -1
    levers = FuzzyMap(weights).levers("C4", ["C1", "C2"])
    assert (levers["rules_best"] > 0).all()
    assert any("strongest lever differs" in note for note in levers.attrs["notes"])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda tank: tank.what_if({}), "at least one concept"),
        (lambda tank: tank.what_if("drought"), "no saved scenarios"),
        (lambda tank: tank.what_if({"height": 1}, confidence=90), "such as 0.9"),
        (lambda tank: tank.levers("hieght"), "did you mean 'height'"),
        (lambda tank: tank.levers("height", ["height"]), "no concept to act on"),
        (lambda tank: tank.best_clamps(["height"]), "numbers by name"),
        (lambda tank: tank.what_if({"valve 3": 0}).hinges("height", -1), "cannot be negative"),
        (lambda tank: tank.what_if({"valve 3": 0}).hinges("height", 1.5), "whole number"),
        (lambda tank: tank.what_if({"valve 3": 0}).draw(-1), "cannot be negative"),
        (lambda tank: tank.with_ranges(), "or a spread"),
    ],
)
def test_bad_questions_are_refused(tank, ask, message):
    with pytest.raises(InputError, match=message):
        ask(tank)
