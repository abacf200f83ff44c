import numpy as np
import pytest
import xarray as xr

from benchmarks.reporting import invented_results
from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.true_edges import mean_curves
from fcmlab.report.paper import latex_tables
from fcmlab.report.rendering import named_figures

# Pairs of labels that overlap, and labels that leave their figure. Tilted labels are left out.
FAULTS = """() => {
  document.querySelectorAll(".behind").forEach((panel) => panel.classList.remove("behind"));
  const faults = [];
  for (const svg of document.querySelectorAll(".panels svg")) {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")]
      .filter((text) => Math.abs(text.getCTM().a * text.getCTM().b) < 1e-6)
      .map((text) => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([word, a], n) => {
      const shared = (b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
      const [wide, high] = [shared(frame, "left", "right"), shared(frame, "top", "bottom")];
      if (wide < a.width - 3 || high < a.height - 3)
        faults.push([svg.ariaLabel, word]);
      for (const [other, b] of labels.slice(0, n))
        if (shared(b, "left", "right") > 3 && shared(b, "top", "bottom") > 3)
          faults.push([svg.ariaLabel, word, other]);
    });
  }
  return faults;
}"""
SMALL = {"algorithms": ["de", "random"], "seeds": 2, "evaluations": 300}
STUDIES = {
    "series": {
        "datasets": ["synth3"],
        "map_sizes": [3, 12],
        "dimensionalities": [2],
        "bias": [False, True],
    },
    "recovery": {
        "map_sizes": [5],
        "noises": [0, 0.1],
        "priors": ["none", "expert"],
        "maps": 1,
        "order": [1, 2],
    },
    "measured": {"datasets": [{"name": "own", "path": "own.csv", "network": "network.csv"}]},
    "control": {"datasets": ["tank"]},
    "forecast": {
        "datasets": ["synth3"],
        "horizons": [1, 3],
        "algorithms": ["naive", {"name": "random", "use": "seasonal_naive"}, "autoregression"],
    },
}
OWN_FIGURES = {
    "series": {"error-by-size-synth3-dimensionality-2-bias-true", "map-size", "maps-synth3"},
    "recovery": {"edges-prior-none", "model-error-prior-expert", "maps-prior-none"},
    "measured": {"edges", "medians", "maps-own"},
    "control": {"trajectories-tank", "changes-of-weight-tank", "maps-tank"},
    "forecast": {"error-by-horizon-synth3", "ranking-mase-horizon-3"},
}


@pytest.fixture(autouse=True)
def own_table(tmp_path):
    values = np.random.default_rng(0).random((60, 3))
    np.savetxt(tmp_path / "own.csv", values, delimiter=",", header="p,q,r", comments="")
    (tmp_path / "network.csv").write_text("source,target,weight\np,q,1\nq,r,1\n")


def study(kind, **changes):
    return {"kind": kind} | SMALL | STUDIES[kind] | changes


def typeset_tables(results, folder, typeset):
    tables = latex_tables(Analysis(results), None)
    for name, content in tables.items():
        (folder / name).write_bytes(content)
    typeset(folder, tables)


@pytest.mark.parametrize("kind", STUDIES)
def test_each_kind_has_legible_figures_and_tables(kind, real_results, render, browse, typeset):
    results = real_results(study(kind), failing=["random"])
    folder = render(results)
    page = browse(folder / "index.html")
    shown = page.locator("figure").evaluate_all("all => all.map(one => one.dataset.figure)")
    assert OWN_FIGURES[kind] <= set(shown)
    assert "runs failed, from random" in page.inner_text("#findings")
    assert "ValueError: <b>no</b> good" in page.inner_text("#failures")
    assert page.evaluate(FAULTS) == []
    typeset_tables(results, folder, typeset)


@pytest.mark.parametrize("kind", STUDIES)
def test_a_study_whose_runs_all_failed_names_no_winner(kind, real_results, render):
    results = real_results(study(kind), failing=["de", "random", "naive", "autoregression"])
    folder = render(results)
    findings = (folder / "README.md").read_text("utf-8").partition("## Findings")[2].split("##")[0]
    assert "runs failed, from" in findings
    assert "first" not in findings and not any(folder.glob("figures/*"))


def test_a_further_axis_is_never_pooled_and_counts_no_run_twice(real_results, render, browse):
    claim = {
        "says": "so",
        "measure": "mase",
        "where": {"horizon": 3},
        "below": 99,
        "holds_for": "every",
    }
    results = real_results(study("forecast", claims=[claim]))
    analysis = Analysis(results)
    assert {one.group.name for one in analysis.rankings} == {"horizon 1", "horizon 3"}
    parts = analysis.verdicts[0].parts.set_index("part")
    expected = results.runs["mase"].sel(horizon=3, algorithm="naive").median()
    assert parts["median"]["horizon 3, naive"] == expected
    page = browse(render(results) / "index.html")
    assert "3 algorithms on 1 problem, with 2 seeds: 6 runs." in page.inner_text("header")
    assert page.locator("#table-diebold_mariano tbody tr").count() == 4
    assert "Friedman" not in page.inner_text("#table-diebold_mariano")


def test_a_model_error_no_better_than_the_empty_maps_is_not_worded_as_success(real_results):
    results = real_results(study("recovery", noises=[0], priors=["none"], order=1, evaluations=20))
    empty = float((results.arrays_of(0)["true_weights"] ** 2).mean())
    figure = named_figures(Analysis(results))["model-error"]
    assert figure.headline and f"no better than the empty map ({empty:.3g})" in figure.title


def test_a_claim_may_compare_the_labels_true_and_false(real_results):
    claim = {"says": "so", "of": {"bias": True}, "against": {"bias": "others"}, "below": 9}
    results = real_results(study("series", algorithms=["de"], claims=[claim]))
    errors = results.runs["train_error"].median("seed")
    part = Analysis(results).verdicts[0].parts.iloc[0]
    assert part["part"] == "de: bias true ÷ bias false"
    assert part["median"] == (errors.isel(bias=1) / errors.isel(bias=0)).median()


def test_a_learners_probabilities_are_drawn_beside_the_true_network(real_results):
    results = real_results(study("measured", algorithms=["sparse_bayes"], seeds=1))
    panels = named_figures(Analysis(results))["maps-own"].panels
    assert [panel.title for panel in panels][::2] == ["true network", "probability of each edge"]
    assert panels[2].data["probability"].iloc[0] == results.maps()["refit_probabilities"].max()


def test_25_algorithms_with_long_names_stay_legible(render, browse, typeset):
    axes = {"dataset": ["x"], "map_size": [4, 12], "dimensionality": [2]}
    names = [f"de(population=100, delta=0.{n}, crossover=0.5)" for n in range(25)]
    results = invented_results(axes, names, 2)
    folder = render(results)
    for width in 1100, 360:
        assert browse(folder / "index.html", width=width).evaluate(FAULTS) == []
    typeset_tables(results, folder, typeset)


def test_ticks_do_not_touch_at_the_crowded_end_of_a_short_logarithmic_axis(render, browse):
    results = invented_results({"dataset": ["x"], "map_size": [4], "dimensionality": [2]}, "ab", 1)
    for algorithm, seconds in ("a", 0.00058), ("b", 0.0025):
        results.runs["cpu_seconds"].loc[{"algorithm": algorithm}] = seconds
    assert browse(render(results) / "index.html").evaluate(FAULTS) == []


def test_many_data_sets_are_chosen_from_a_list(render, browse):
    axes = {"dataset": [f"series {n}" for n in range(13)], "map_size": [4], "dimensionality": [2]}
    page = browse(render(invented_results(axes, ["only"], 1)) / "index.html")
    page.select_option("#figures select", label="series 11")
    assert page.inner_text("#figures h4:visible").startswith("On series 11")
    assert "With one algorithm there is nothing to test" in page.inner_text("#findings")


def test_a_withheld_network_gives_the_same_curves_and_is_not_drawn(real_results):
    stored, withheld = (
        Analysis(real_results(study("measured", store_networks=choice), failing=["random"]))
        for choice in (True, False)
    )
    assert "true_weights" not in withheld.results.maps()
    found = mean_curves(withheld.scores)
    xr.testing.assert_allclose(found, mean_curves(stored.scores))
    assert found["density"] == 2 / 6 and found["roc_curve"][:, -1].data.tolist() == [1, 0]
    assert named_figures(stored)["maps-own"].panels[0].title == "true network"
    assert "do not hold the true network" in named_figures(withheld)["maps-own"].caption


@pytest.mark.parametrize("order", [1, -1])
def test_tables_with_and_without_a_network_share_a_study(real_results, order):
    datasets = [*STUDIES["measured"]["datasets"], {"name": "bare", "path": "own.csv"}]
    analysis = Analysis(real_results(study("measured", datasets=datasets[::order])))
    assert analysis.ranking("auroc").problems == 1 and analysis.ranking("train_error").problems == 2
    figures = named_figures(analysis)
    assert "in AUROC" in figures["maps-own"].title
    assert "in training error" in figures["maps-bare"].title


def test_a_control_report_gives_each_change_and_says_who_ends_worse(real_results):
    results = real_results(study("control", seeds=1))
    results.runs["train_error"].loc[{"algorithm": "random"}] = (
        2 * results.runs["start_error"].item()
    )
    analysis, arrays = Analysis(results), results.maps()
    changes = analysis.tables["weight_changes"].data.query("algorithm == 'de'")
    moved = (arrays["weights"].sel(algorithm="de", seed=0) - arrays["start_weights"]).data
    assert changes["change"].tolist() == pytest.approx(
        moved[arrays["start_weights"] != 0], abs=1e-5
    )
    title = named_figures(analysis)["trajectories-tank"].title
    assert title.endswith("In 1 of 1 runs, random ends worse than the untouched map")


def test_the_tuning_section_has_ranges_choices_sensitivity_and_gain(
    real_results, render, browse, typeset
):
    tune = {"problems": {"datasets": ["synth10"], "map_sizes": [3]}, "trials": 6, "seeds": 1}
    grid = {"map_sizes": [3, 4, 5, 6], "dimensionalities": [2, 3], "bias": False}
    results = real_results(study("series", algorithms=["de", "ga", "random"], tune=tune, **grid))
    tables = {name: table.data for name, table in Analysis(results).tables.items()}
    delta = tables["tuning_choices"].set_index(["algorithm", "parameter"]).loc["de", "delta"]
    assert delta["chosen"] == results.algorithms["de"]["delta"]
    assert delta["default"] == results.algorithms["de (default)"]["delta"]
    assert delta["low"] <= delta["chosen"] <= delta["high"]
    scores = results.tuning["score"].min("trial")
    assert tables["tuning_sensitivity"]["chosen"].tolist() == scores.data.tolist()
    errors = results.runs["train_error"].median("seed")
    wins = errors.sel(algorithm="de") < errors.sel(algorithm="de (default)") * (1 - 1e-5)
    assert tables["tuning_gain"]["wins"][0] == wins.sum()

    folder = render(results)
    page = browse(folder / "index.html", "#figure-tuning-ga")
    assert page.locator("#tuning [data-table] table").count() == 3
    assert "On the tuning problems, ga goes from" in page.inner_text("#tuning h4:visible")
    assert "This study tuned de and ga on other problems, with 6" in page.inner_text("#findings")
    assert "It did not tune random." in page.inner_text("#findings")
    assert "On the study's own problems, tuning" in page.inner_text("#findings")
    assert page.evaluate(FAULTS) == []
    typeset_tables(results, folder, typeset)
