import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fcmlab import FuzzyMap, InputError, compare_maps


def test_votes_on_an_edge():
    maps = [FuzzyMap([[0, w], [0.5, 0]], ["Rain", "Crop"]) for w in (0.5, 0.25, -0.75, 0)]
    found = compare_maps(maps)
    (edge,) = found.contested.to_dict("records")
    spread = {"mean": 0, "sd": np.std([0.5, 0.25, -0.75], ddof=1), "min": -0.75, "max": 0.5}
    counts = {"votes": 3, "positive": 2, "negative": 1}
    assert edge == pytest.approx({"source": "Rain", "target": "Crop"} | counts | spread)
    assert found.edges["votes"].tolist() == [3, 4]


@pytest.mark.parametrize("camps", [[0] * 12, [1, 0, 0, 1, 0, 0, 0], [0, 1, 2] * 2 + [0, 0, 1]])
def test_planted_groups_are_found_and_none_is_invented(camps):
    random = np.random.default_rng(0)
    weights = random.uniform(-1, 1, (3, 8, 8))[camps] + random.normal(0, 0.3, (len(camps), 8, 8))
    found, flat = compare_maps(map(FuzzyMap, weights)), weights.reshape(len(camps), -1)
    np.testing.assert_allclose(found.similarity, 1 - cdist(flat, flat, "cosine"), atol=1e-11)
    assert (found.groups - 1).tolist() == camps


def test_indices_of_a_pecking_order_a_ring_and_an_empty_map():
    maps = {"order": np.triu(np.ones((5, 5)), 1), "ring": np.roll(np.eye(5), 1, 1), "empty": [[0]]}
    indices = compare_maps({name: FuzzyMap(each) for name, each in maps.items()}).indices
    np.testing.assert_allclose(
        indices[["density", "hierarchy", "complexity", "edges_per_concept"]],
        [[0.5, 1, 1, 2], [0.25, 0, np.nan, 1], [0, 0, np.nan, 0]],
    )


def test_one_map_is_no_comparison(tank):
    with pytest.raises(InputError, match="at least two"):
        compare_maps([tank])
