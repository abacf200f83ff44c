import numpy as np
import pytest

from fcmlab import FuzzyMap, InputError, combine_maps

EXPERTS = {
    "first": FuzzyMap([[0, 0.9], [0, 0]], ["Rain", "Crop"]),
    "second": FuzzyMap([[0, 0], [0.3, 0]], ["crop", "RAIN"]),
    "third": FuzzyMap([[0, 0], [0, 0]], ["Rain", "Crop"]),
    "fourth": FuzzyMap([[0, -0.8], [0, 0]], ["Pests", "Crop"]),
}


@pytest.mark.parametrize(
    ("options", "rain", "pests"),
    [
        ({}, 0.3, -0.2),
        ({"among": "concepts"}, 0.4, -0.8),
        ({"among": "edge"}, 0.6, -0.8),
        ({"among": "concepts", "method": "median"}, 0.3, -0.8),
        ({"credibility": {"First": 2}}, 0.42, -0.16),
        ({"credibility": [3, 1, 0, 1], "method": "median", "among": "edge"}, 0.9, -0.8),
    ],
)
def test_concepts_match_by_name(options, rain, pests, edges_of):
    combined = combine_maps(EXPERTS, **options)
    assert combined.concepts == ("Rain", "Crop", "Pests")
    assert edges_of(combined) == pytest.approx({("Rain", "Crop"): rain, ("Pests", "Crop"): pests})


@pytest.mark.parametrize("count", [1, 4, 5])
@pytest.mark.parametrize("method", ["mean", "median"])
def test_averages_are_numpys(method, count):
    weights = np.random.default_rng(0).uniform(-1, 1, (count, 6, 6))
    combined = combine_maps(map(FuzzyMap, weights), method)
    np.testing.assert_allclose(combined.weights, getattr(np, method)(weights, axis=0))


def test_opinions_that_cancel_leave_no_edge():
    assert combine_maps(FuzzyMap([[w]]) for w in (0.1, 0.2, -0.3)).measures().edges == 0


def test_names_that_one_map_tells_apart_stay_apart():
    maps = [FuzzyMap([[1]], ["a"]), FuzzyMap(np.eye(2), ["A", "a"])]
    assert combine_maps(maps) == FuzzyMap([[1, 0], [0, 0.5]], ["a", "A"])


def test_a_shared_rule_is_kept_and_a_clash_is_refused(tank):
    other = tank.using("kosko")
    assert combine_maps([other, other]) == other
    assert combine_maps([tank, other], inference=other.inference) == other
    with pytest.raises(InputError, match="differ in their inference"):
        combine_maps([tank, other])


@pytest.mark.parametrize(
    "options", [{"method": "max"}, {"credibility": [1]}, {"credibility": {"first": -1}}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        combine_maps(EXPERTS, **options)


def test_contested_edges_and_maps_apart_are_named(caplog):
    combine_maps(EXPERTS)
    assert not caplog.text
    against, apart = FuzzyMap([[0, -1], [0, 0]], ["Rain", "Crop"]), FuzzyMap([[1]], ["Regen"])
    combine_maps(EXPERTS | {"fifth": against, "sixth": apart})
    assert "contested: Rain → Crop (2 positive, 1 negative)" in caplog.text
    assert "share no concept with sixth" in caplog.text


def test_a_bias_and_earlier_states_are_combined():
    first = FuzzyMap([[[0, 1], [0, 0]], [[0, 0], [0.5, 0]]], ["a", "b"], bias=[0.2, 0])
    combined = combine_maps([first, FuzzyMap([[0, 0], [0.5, 0]], ["b", "a"], bias=[0.4, 0])])
    expected = [[[0, 0.75], [0, 0]], [[0, 0], [0.25, 0]]]
    assert combined == FuzzyMap(expected, ["a", "b"], bias=[0.1, 0.2])


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([0.5, 0.7, 0.7, 0.7, 0.9, 0.9], 0.7020320073159579),
        ([-0.3, 0.7, -0.9], 0.021103426192763258),
        ([0.1, 0.1], 0.08),
        ([-0.1, 0.3, 0, 0], 0.12901937046004838),
    ],
)
def test_fuzzy_inference_gives_what_fcmpy_gave(votes, expected):
    """FCMpy 0.0.21's `ExpertFcm.build`, with the terms of its tutorial and a universe of 0.01."""
    combined = combine_maps([FuzzyMap([[0, vote], [0, 0]]) for vote in votes], "fuzzy")
    np.testing.assert_allclose(combined.weights, [[0, expected], [0, 0]], atol=1e-12)
