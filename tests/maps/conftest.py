import pytest

from fcmlab.maps.fuzzy_map import FuzzyMap


@pytest.fixture
def tank():
    weights = [
        [0, -0.4, -0.25, 0, 0.3],
        [0.36, 0, 0, 0, 0],
        [0.45, 0, 0, 0, 0],
        [-0.9, 0, 0, 0, 0],
        [0, 0.6, 0, 0.3, 0],
    ]
    return FuzzyMap(weights, ["height", "valve 1", "valve 2", "valve 3", "gravity"])


@pytest.fixture
def awkward_names():
    return ["a<b & c>", "$x_1$ or $5", "=SUM(A1)", "Загрязнение", "_high, falling", '-"q"; r|s']


@pytest.fixture
def saved(tmp_path):
    """Writes text to a file, and gives its path."""

    def save(text, name="map.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding, newline="")
        return tmp_path / name

    return save


@pytest.fixture
def edges_of():
    """Gives a map's edges by name, which does not depend on the order of its concepts."""
    return lambda found: {
        (source, target): weight
        for source, row in zip(found.concepts, found.weights.tolist(), strict=True)
        for target, weight in zip(found.concepts, row, strict=True)
        if weight
    }
