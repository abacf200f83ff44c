import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fcmlab.analysis import progress
from fcmlab.analysis.tables import Analysis, write_tables
from fcmlab.kinds.edge_scores import RANKING_MEASURES, RATES
from fcmlab.kinds.figures.true_edges import mean_curves
from fcmlab.study.config.study_file import load_study
from fcmlab.study.storage.results import write_results

ROOT = Path(__file__).parents[2]


def test_medians_skill_and_stability_are_the_plain_formulas(invent):
    results = invent()
    point = {"dataset": "y", "map_size": 12, "dimensionality": 2}
    runs = results.runs.sel(point | {"algorithm": "b"})
    table = Analysis(results).tables["medians"].data
    row = table.set_index([*point, "algorithm"]).loc["y", 12, 2, "b"]
    weights = results.maps(**point)["weights"].sel(algorithm="b")
    expected = {
        "train_error": runs["train_error"].median(),
        "test_error_low": runs["test_error"].min(),
        "gap": runs["gap"].median(),
        "persistence_skill": 1 - runs["test_error"].median() / runs["persistence_test_error"],
        "test_to_train": (runs["test_error"] / runs["train_error"]).median(),
        "weight_spread": weights.std("seed", ddof=1).mean(),
    }
    assert row[list(expected)].tolist() == pytest.approx(list(map(float, expected.values())), 1e-5)


def test_progress_against_evaluations_and_time(invent):
    results = invent()
    runs, scores = results.runs.sel(algorithm="b"), Analysis(results).scores
    excess = (runs["trace"] - runs["best_known_error"]) / runs["mean_train_error"]
    reached = progress.targets_reached(progress.excess_error(scores)).sel(algorithm="b")
    met = excess.values[..., None] <= progress.TARGETS
    assert reached.data == pytest.approx(met.mean((0, 1, 2, 3, 5)))

    timed = progress.quartiles(progress.excess_by_seconds(scores)).sel(algorithm="b")
    moment = timed.isel(seconds=20)
    lowest = excess.where(runs["trace_seconds"] <= moment["seconds"], np.inf).min("checkpoint")
    assert moment["median"] == np.quantile(lowest, 0.5, method="inverted_cdf")


def test_the_area_under_the_mean_roc_curve_is_the_mean_auroc(invent):
    results = invent("a", 2, dataset=["x"], map_size=[12], dimensionality=[2])
    maps, between = results.groups[12], ~np.eye(12, dtype=bool)
    truth = abs(maps["weights"].values[0, 0, 0]) > 0.6
    maps["true_weights"] = ("problem", "source", "target"), truth[None] * 1.0
    results.runs["auroc"] = results.runs["gap"].assign_attrs(RANKING_MEASURES["auroc"].attributes())
    found = mean_curves(Analysis(results).scores).sel(algorithm="a")
    areas = [roc_auc_score(truth[between], abs(w[between])) for w in maps["weights"].values[0, 0]]
    assert np.trapezoid(found["roc_curve"], RATES) == pytest.approx(np.mean(areas), abs=0.01)
    assert float(found["precision_curve"][-1]) == pytest.approx(
        (1 + float(found["density"])) / 2, abs=0.02
    )


def test_names_stay_text_in_csv(invent, tmp_path):
    write_tables(Analysis(invent(["=1+1", "a_b & $c$ <d>", "[\\input{x}] μέθοδος"])), tmp_path)
    names = pd.read_csv(tmp_path / "tables/ranking.csv")["algorithm"][:3].tolist()
    assert names == ["'=1+1", "a_b & $c$ <d>", "[\\input{x}] μέθοδος"]
    assert (tmp_path / "tables/ranking.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_tables_have_the_same_bytes_from_a_file_on_an_older_cpu(invent, fail, tmp_path):
    results = invent(claims=[{"says": "so", "correlated_with": "saturation", "above": 0}])
    fail(results, algorithm="b", seed=0, dataset="x")
    write_tables(Analysis(results), tmp_path / "here")
    write_results(results, tmp_path / "results.nc")
    older = {
        "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
        "OPENBLAS_CORETYPE": "Nehalem",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F",
    }
    script = (
        "import fcmlab, fcmlab.analysis.tables as t; "
        "t.write_tables(t.Analysis(fcmlab.open_results('.')), '.')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | older, check=True)
    here, there = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("here/tables", "tables")
    )
    assert here == there and len(here) == 12


@pytest.mark.parametrize(
    "path",
    sorted(set(ROOT.glob("config/*.yaml")) - {ROOT / "config/config.yaml"}),
    ids=lambda p: p.stem,
)
def test_each_published_study_is_valid_and_states_claims(path):
    assert load_study(path).design.claims
