import numpy as np
import pandas as pd
import pytest

from benchmarks.reporting import invented_provenance, invented_results
from fcmlab.analysis.tables import Analysis, write_tables
from fcmlab.kinds.edge_scores import RANKING_MEASURES
from fcmlab.learners.registry import LEARNERS
from fcmlab.plotting.algorithm_styles import BUILT_IN, algorithm_styles
from fcmlab.plotting.figure_spec import FigureSpec, Plot, reference_lines
from fcmlab.plotting.figures import draw_figure
from fcmlab.report import findings
from fcmlab.report.rendering import named_figures, write_report

AXES = {"dataset": ["x", "y", "z"], "map_size": [4, 8], "dimensionality": [2]}


def sentences(results):
    analysis = Analysis(results)
    return " ".join(findings.scope_findings(analysis, analysis.scores))


def drawn(values):
    data = pd.DataFrame({"algorithm": "de", "size": range(len(values)), "error": values})
    spec = FigureSpec((), "", "", [Plot(data, "size", "error", y_scale="log")])
    return draw_figure(spec, algorithm_styles(["de"]), 3.4).axes[0]


def test_no_two_algorithms_share_a_colour_and_a_built_in_one_keeps_its_own():
    together = algorithm_styles(["mine", *{*LEARNERS, *BUILT_IN}, "yours"])
    assert len({style.colour for style in together.values()}) == len(together)
    for name in BUILT_IN:
        assert algorithm_styles(["other", name])[name] == together[name]


def test_exact_results_do_not_squeeze_the_others_into_a_corner():
    ax = drawn([1e-14, 0, 2e-3, 0.01, 0.05, 0.1])
    assert ax.get_ylim()[0] > 5e-4
    assert ax.get_yticklabels()[0].get_text() == "≤0.001"
    assert ax.lines[0].get_ydata() == pytest.approx([1e-3, 1e-3, 2e-3, 0.01, 0.05, 0.1])


def test_a_floor_stays_under_the_line_that_values_are_read_against():
    data = pd.DataFrame({"size": range(5), "gap": [0, 20, 30, 40, 50]})
    plot = Plot(
        data, "size", "gap", y_scale="log", references=reference_lines("close", "gap", 0.01)
    )
    assert FigureSpec((), "", "", [plot]).floor(plot) == pytest.approx(0.001)


def test_the_best_median_is_the_lowest_of_those_that_tie():
    results = invented_results(AXES, "ab", 1)
    results.runs["train_error"].loc[{"algorithm": "a"}] = 9e-13
    results.runs["train_error"].loc[{"algorithm": "b"}] = 1e-14
    assert Analysis(results).scores.record("train_error").startswith("1e−14, from a and b (a tie")


@pytest.mark.parametrize("highest", [0.0212, 0.03, 0.09, 0.19, 0.9, 40])
def test_a_logarithmic_axis_has_ticks_among_its_data(highest):
    ax = drawn(np.geomspace(0.021, highest, 5))
    low, high = ax.get_ylim()
    assert sum(low <= tick <= high for tick in ax.get_yticks()) >= 2


def test_the_fastest_is_the_first_to_get_close_and_not_the_first_to_stop():
    results = invented_results(AXES, ["runs_on", "stops_early"], 3)
    runs = results.runs
    for name, close_at, seconds_each in ("runs_on", 10, 1e-3), ("stops_early", 100, 1e-3):
        own = {"algorithm": name}
        runs["trace"].loc[own] = runs["best_known_error"] * (1 + (runs["checkpoint"] < close_at))
        runs["trace_seconds"].loc[own] = seconds_each * runs["checkpoint"]
    runs["cpu_seconds"].loc[{"algorithm": "stops_early"}] = 1e-6
    titles = [spec.title for spec in named_figures(Analysis(results)).values() if spec.headline]
    assert "runs_on needs the fewest evaluations" in titles[0]
    assert ") and CPU seconds (" in titles[0]
    assert not any("stops_early" in title for title in titles)


def test_all_that_tie_for_last_are_named():
    results = invented_results(AXES, "abc", 1)
    errors = results.runs["train_error"]
    errors.loc[{"algorithm": "b"}] = errors.sel(algorithm="c")
    assert "a ranks first (mean rank 1 of 3, over 6 problems), and b and c last" in sentences(
        results
    )


@pytest.mark.parametrize(
    ("auroc", "words"),
    [
        ([0.496] * 6, "0.496, which is no better than chance"),
        ([0.45, 0.48, 0.52, 0.52, 0.55, 0.6], "its interval includes chance"),
        ([0.8] * 6, "0.8, where chance gives 0.5"),
    ],
)
def test_chance_is_not_worded_as_success(auroc, words):
    results = invented_results(AXES, "ab", 1)
    values = np.reshape(auroc, (3, 2, 1, 1, 1)) - np.reshape([0, 0.1], (2, 1))
    attributes = RANKING_MEASURES["auroc"].attributes()
    results.runs["auroc"] = results.runs["train_error"].dims, values, attributes
    assert words in sentences(results)


def test_the_maps_name_the_data_sets_that_they_omit():
    results = invented_results(AXES | {"dataset": list("stuvwxyz")}, "a", 1)
    maps = [spec for spec in named_figures(Analysis(results)).values() if spec.section == "maps"]
    assert [spec.tabs for spec in maps] == [(name,) for name in "stuvwx"]
    assert all("No map is drawn for y and z" in spec.caption for spec in maps)


@pytest.mark.parametrize(("largest", "top"), [(0.04, 0.04), (0.9, 1), (0, 1)])
def test_small_probabilities_get_a_colour_scale_of_their_own_and_say_so(largest, top):
    results = invented_results({"dataset": ["x"], "map_size": [4], "dimensionality": [2]}, "a", 1)
    arrays = results.groups[4]
    values = np.linspace(0, largest, 16).reshape(arrays["weights"].shape)
    arrays["probabilities"] = arrays["weights"].copy(data=values)
    spec = named_figures(Analysis(results))["maps-x"]
    image = draw_figure(spec, {}, 7).axes[2].images[0]
    assert image.get_clim() == (0, top)
    assert ("scale ends at 0.04, not at 1" in spec.caption) == (top < 1)
    assert ("ends at 0.04" in image.colorbar.ax.get_ylabel()) == (top < 1)
    assert "sum to 1" not in spec.caption and image.colorbar.extend == "neither"


def test_a_few_probabilities_beyond_the_colour_scale_get_an_arrow():
    results = invented_results({"dataset": ["x"], "map_size": [40], "dimensionality": [2]}, "a", 1)
    arrays = results.groups[40]
    arrays["probabilities"] = arrays["weights"].copy(data=np.full((1, 1, 1, 40, 40), 0.01))
    arrays["probabilities"][..., 0, 1] = 0.3
    spec = named_figures(Analysis(results))["maps-x"]
    image = draw_figure(spec, {}, 7).axes[2].images[0]
    assert (image.get_clim(), image.colorbar.extend) == ((0, 0.01), "max")
    assert "the largest being 0.3," in spec.caption


def test_fractions_of_a_targets_importance_are_not_passed_off_as_chances():
    results = invented_results({"dataset": ["x"], "map_size": [4], "dimensionality": [2]}, "a", 1)
    sizes = abs(results.groups[4]["weights"])
    results.groups[4]["probabilities"] = sizes / sizes.sum("source")
    assert "sum to 1 for each target" in named_figures(Analysis(results))["maps-x"].caption


def test_one_analysis_serves_both_the_tables_and_the_report(render, tmp_path):
    results = invented_results({"dataset": ["x"], "map_size": [4], "dimensionality": [2]}, "ab", 1)
    analysis = Analysis(results)
    write_tables(analysis, tmp_path)
    write_report(analysis, invented_provenance(results), tmp_path)
    shared, apart = (
        {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}
        for folder in (tmp_path, render(results))
    )
    assert shared == apart
