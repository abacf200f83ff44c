import numpy as np
import pytest

from benchmarks.reporting import invented_results
from fcmlab.analysis.edges import detection
from fcmlab.analysis.scores import Scores

# Pairs of labels that overlap, and labels that leave their figure. Tilted labels are left out.
FAULTS = """() => {
  document.querySelectorAll("[hidden]").forEach((panel) => (panel.hidden = false));
  const faults = [];
  for (const svg of document.querySelectorAll("svg")) {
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
    "series": {"datasets": ["synth3"], "map_sizes": [3, 12], "dimensionalities": [2]},
    "recovery": {"map_sizes": [5], "noises": [0, 0.1], "priors": ["none", "expert"], "maps": 1},
    "measured": {"datasets": [{"name": "own", "path": "own.csv", "network": "network.csv"}]},
    "control": {"datasets": ["tank"]},
}
OWN_FIGURES = {
    "series": {"error-by-size-synth3-dimensionality-2", "map-size"},
    "recovery": {"edges-prior-none", "true-and-learned-prior-expert", "time-prior-none"},
    "measured": {"edges", "edge-scores", "true-and-learned-own"},
    "control": {"trajectories-tank-height-and-gravity"},
}


@pytest.fixture(autouse=True)
def own_table(tmp_path):
    values = np.random.default_rng(0).random((60, 3))
    np.savetxt(tmp_path / "own.csv", values, delimiter=",", header="p,q,r", comments="")
    (tmp_path / "network.csv").write_text("source,target,weight\np,q,1\nq,r,1\n")


@pytest.mark.parametrize("kind", STUDIES)
def test_each_kind_has_its_figures_with_no_label_on_another(kind, real_results, render, browse):
    folder = render(real_results({"kind": kind} | SMALL | STUDIES[kind], failing=["random"]))
    assert OWN_FIGURES[kind] <= {path.stem for path in folder.glob("figures/*.svg")}
    page = browse(folder / "index.html")
    assert "runs failed, from random" in page.inner_text("#findings")
    assert "ValueError: <b>no</b> good" in page.inner_text("#failures")
    assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize("kind", STUDIES)
def test_a_study_whose_runs_all_failed_names_no_winner(kind, real_results, render):
    folder = render(real_results({"kind": kind} | SMALL | STUDIES[kind], failing=["de", "random"]))
    readme = (folder / "README.md").read_text("utf-8")
    assert "runs failed, from de and random" in readme
    assert "first" not in readme and not any(folder.glob("figures/*"))


def test_25_algorithms_with_long_names_stay_legible(render, browse):
    axes = {"dataset": ["x"], "map_size": [4, 12], "dimensionality": [2]}
    names = [f"de(population=100, delta=0.{n}, crossover=0.5)" for n in range(25)]
    page = browse(render(invented_results(axes, names, 2)) / "index.html")
    assert page.evaluate(FAULTS) == []


def test_many_data_sets_are_chosen_from_a_list(render, browse):
    axes = {"dataset": [f"series {n}" for n in range(13)], "map_size": [4], "dimensionality": [2]}
    page = browse(render(invented_results(axes, ["only"], 1)) / "index.html")
    page.select_option("#figures select", label="series 11")
    assert (
        page.locator("#figures svg:visible").get_attribute("aria-label").startswith("On series 11")
    )
    assert "With one algorithm there is nothing to test" in page.inner_text("#findings")


def test_a_withheld_network_gives_the_same_curves_and_is_not_drawn(real_results, render):
    study = {"kind": "measured"} | SMALL | STUDIES["measured"]
    stored, withheld = (
        real_results(study | {"store_networks": choice}, failing=["random"])
        for choice in (True, False)
    )
    assert "true_weights" not in withheld.maps()
    expected, found = (detection(Scores(one), np.array([True])) for one in (stored, withheld))
    np.testing.assert_equal(vars(found), vars(expected))
    assert found.density == 2 / 6 and found.sensitivity[:, -1].tolist() == [1, 0]
    figures = {path.stem for path in render(withheld).glob("figures/*.svg")}
    assert figures & OWN_FIGURES["measured"] == {"edges", "edge-scores"}


@pytest.mark.parametrize("order", [1, -1])
def test_tables_with_and_without_a_network_share_a_study(real_results, order):
    datasets = [*STUDIES["measured"]["datasets"], {"name": "bare", "path": "own.csv"}]
    results = real_results({"kind": "measured", "datasets": datasets[::order]} | SMALL)
    for dataset, known in ("own", True), ("bare", False):
        assert (results.runs["auroc"].sel(dataset=dataset).notnull() == known).all()
        assert (results.maps(dataset=dataset)["refit_weights"].notnull() == known).all()
