from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.patches import FancyArrowPatch

from fcmlab import FuzzyMap, combine_maps, compare_maps
from fcmlab.maps.drawing import lever_chart
from fcmlab.plotting.saving import figure_bytes
from fcmlab.plotting.style import NEGATIVE


def arrows(figure):
    return [each for each in figure.axes[0].get_children() if isinstance(each, FancyArrowPatch)]


def dense(size):
    weights = np.random.default_rng(0).uniform(-1, 1, (size, size))
    return FuzzyMap(weights, [f"high, falling {n}" for n in range(size)])


@pytest.mark.parametrize("heat_map", [False, True])
def test_names_stay_text(awkward_names, heat_map):
    figure = FuzzyMap(np.eye(6), awkward_names).draw(heat_map)
    assert set(awkward_names) <= set(
        ElementTree.fromstring(figure_bytes(figure, ".svg")).itertext()
    )


def test_an_arrow_runs_from_source_to_target():
    figure = FuzzyMap([[0, 0, -1], [0, 0, 0], [0, 0, 0]]).draw()
    (arrow,), ax = arrows(figure), figure.axes[0]
    places = {text.get_text(): np.array(text.xy) for text in ax.texts}
    tail, *_, head = arrow.get_path().vertices[:3]
    assert np.hypot(*(tail - places["C1"])) < 0.3 > np.hypot(*(head - places["C3"]))
    assert same_color(arrow.get_edgecolor()[:3], NEGATIVE)


def test_a_graph_tells_what_it_leaves_out():
    figure = dense(150).draw(edges=30)
    assert len(arrows(figure)) == 30
    assert figure.axes[0].get_legend().get_title().get_text() == (
        "Showing the 100 most central of 150 concepts and the 30 strongest of 22,500 edges"
    )


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_rounding_noise_is_drawn_only_on_request(scale):
    learned = FuzzyMap(scale * np.array([[0, 0.9, 1e-8], [-1e-8, 0, -0.01], [1e-8, 1e-8, 0]]))
    figure = learned.draw()
    assert len(arrows(figure)) == 2
    assert "the 2 strongest of 6 edges" in figure.axes[0].get_legend().get_title().get_text()
    assert len(arrows(learned.draw(edges=6))) == 6


@pytest.mark.parametrize("size", [1, 24, 100])
def test_a_heat_map_names_every_concept_without_overlap(size):
    figure = dense(size).draw(heat_map=True)
    figure.draw_without_rendering()
    for labels in (figure.axes[0].get_xticklabels(), figure.axes[0].get_yticklabels()):
        boxes = [label.get_window_extent() for label in labels]
        assert len(boxes) == size
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("size", [1, 2])
def test_a_map_without_edges_has_only_its_names(size):
    figure = FuzzyMap(np.zeros((size, size))).draw()
    assert figure_bytes(figure, ".png").startswith(b"\x89PNG")
    assert (len(figure.axes[0].texts), arrows(figure)) == (size, [])


def test_equally_strong_edges_are_drawn_from_all_over_the_map():
    tails = [arrow.get_path().vertices[0] for arrow in arrows(FuzzyMap(np.ones((30, 30))).draw())]
    assert np.hypot(*np.mean(tails, axis=0)) < 0.3


def test_letters_that_no_font_has_are_told_once_and_kept_in_svg(caplog):
    figure = FuzzyMap([[1]], ["\U0010fff0"]).draw()
    assert "\U0010fff0" in figure_bytes(figure, ".svg").decode()
    assert caplog.text.count("no installed font") == 1


def places(figure):
    return {text.get_text(): text.get_position() for text in figure.axes[0].texts}


def test_by_structure_causes_stand_left_of_their_effects():
    chain = FuzzyMap([[0, 0, 0], [0, 0, 1], [-0.5, 0, 0]], ["third", "first", "second"])
    at = places(chain.draw(layout="structure", weight_labels=True))
    assert at["first"][0] < at["1.00"][0] < at["second"][0] < at["−0.50"][0] < at["third"][0]


def test_saved_positions_are_kept_with_y_downward():
    positions = {"C1": (0, 0), "C2": (300, 0), "C3": (0, 150)}
    at = places(FuzzyMap(np.eye(3)[::-1], positions=positions).draw())
    assert at["C1"] == (0, 0) and at["C3"][1] == pytest.approx(-at["C2"][0] / 2) and at["C2"][0] > 0


@pytest.mark.parametrize("options", [{}, {"heat_map": True}, {"layout": "structure"}])
def test_long_names_are_not_cut(options):
    name = "Restrictions on building at the border between the town and the wildland"
    svg = figure_bytes(FuzzyMap(np.eye(2), [name, "b"]).draw(**options), ".svg")
    assert name in " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def test_lags_and_a_bias_are_drawn():
    fuzzy_map = FuzzyMap([[[0, 1], [0, 0]], [[0, 0], [-1, 0]]], bias=[0.5, 0])
    figure = fuzzy_map.draw()
    keys = {text.get_text() for text in figure.axes[0].get_legend().get_texts()}
    assert len(arrows(figure)) == 2 and {"at lag 2", "bias 0.50", "weight ±1"} <= keys
    rows = [label.get_text() for label in fuzzy_map.draw(heat_map=True).axes[0].get_yticklabels()]
    assert rows == ["C1", "C2", "C1 (lag 2)", "C2 (lag 2)", "(bias)"]


def test_names_stay_text_in_charts(awkward_names):
    maps = {
        name: FuzzyMap(dense(6).weights + n / 9, awkward_names)
        for n, name in enumerate(awkward_names)
    }
    group, first = combine_maps(maps), awkward_names[0]
    for figure in (
        group.what_if({first: 0}, resamples=20, steps=50).draw(),
        lever_chart(group.levers(first, resamples=20, steps=50)),
        compare_maps(maps).draw(),
    ):
        texts = ElementTree.fromstring(figure_bytes(figure, ".svg")).itertext()
        assert set(awkward_names[1:]) <= {text.removesuffix(" †") for text in texts}


def test_a_near_tie_between_levers_is_not_titled_as_a_clear_win():
    weights = [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    levers = FuzzyMap(weights, ["a", "b", "goal"]).with_ranges(spread=0.1).levers("goal")
    words = " ".join(ElementTree.fromstring(figure_bytes(lever_chart(levers), ".svg")).itertext())
    assert f"{levers['best_probability'].iloc[0]:.0%}" in words.split()
