import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fcmlab
from fcmlab.forecast.methods import registry
from fcmlab.kinds.forecast.kind import ForecastStudy
from fcmlab.kinds.forecast.significance import diebold_mariano
from fcmlab.learners import plugins

DOCS = Path(__file__).parents[2] / "docs"


def scores_of(values, method, folder, **keys):
    days = pd.date_range("2020-01-01", periods=len(values), name="day")
    pd.Series(values, days, name="x").to_csv(folder / "x.csv")
    study = ForecastStudy(datasets=[{"path": folder / "x.csv"}], **keys)
    case = study.case(dataset="x")
    run = case.task.run(study.methods(method, folder)[0], 0, 1000)
    return run, study.score(case, run)


def test_measures_follow_their_formulas(tmp_path):
    values = np.random.default_rng(0).normal(size=200).cumsum()
    run, scores = scores_of(values, "naive", tmp_path, horizons=[3, 1], season=2)
    scale = np.abs(values[2:140] - values[:138]).mean()
    actual, errors = values[142:], values[142:] - values[139:-3]
    lower, upper = run["lower"][:-2, 1], run["upper"][:-2, 1]
    penalty = 20 * ((lower - actual).clip(0) + (actual - upper).clip(0))
    expected = {
        "rmse": np.sqrt(np.mean(errors**2)),
        "mae": np.abs(errors).mean(),
        "mase": np.abs(errors).mean() / scale,
        "coverage": np.mean((lower <= actual) & (actual <= upper)),
        "interval_score": np.mean(upper - lower + penalty) / scale,
    }
    assert {name: scores[name][1] for name in expected} == pytest.approx(expected)


def test_withheld_values_change_no_measure(tmp_path):
    values = 1000 + np.random.default_rng(0).normal(size=200).cumsum()
    _, usual = scores_of(values, "theta", tmp_path, horizons=[1, 3])
    run, withheld = scores_of(values, "theta", tmp_path, horizons=[1, 3], store_values=False)
    assert np.nanmax(np.abs(run["forecast"])) < 20
    for name, scores in usual.items():
        np.testing.assert_allclose(withheld[name], scores)


def test_a_missing_value_is_filled_from_the_past_and_never_scored(tmp_path):
    values = np.arange(100.0)
    values[[69, 80]] = np.nan
    run, scores = scores_of(values, "naive", tmp_path, season=1)
    assert run["forecast"][[0, 11], 0].tolist() == [68, 79]
    assert scores["mae"][0] == pytest.approx((27 + 2 + 2) / 29)


def test_a_horizon_beyond_the_test_part_is_refused(tmp_path):
    with pytest.raises(fcmlab.InputError, match="too few for the horizon 30"):
        scores_of(np.sin(np.arange(100.0)), "naive", tmp_path, horizons=[30])


def test_diebold_mariano_at_one_step_is_the_t_test():
    differences = np.random.default_rng(0).normal(0.2, 1, 50)
    assert diebold_mariano(differences, 1) == pytest.approx(
        tuple(stats.ttest_1samp(differences, 0))
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("horizon", [1, 3])
def test_diebold_mariano_of_a_constant_difference_is_infinite(horizon):
    assert diebold_mariano(np.ones(10), horizon) == (np.inf, 0)
    assert diebold_mariano(np.full(10, -0.3), horizon) == (-np.inf, 0)


def test_diebold_mariano_keeps_its_level_when_forecasts_overlap():
    noise = np.random.default_rng(0).normal(size=(1000, 305))
    overlapping = [np.convolve(row, np.ones(6), "valid") for row in noise]
    assert np.mean([diebold_mariano(row, 6)[1] < 0.05 for row in overlapping]) < 0.075
    assert np.mean([diebold_mariano(row, 1)[1] < 0.05 for row in overlapping]) > 0.3


def test_the_manuals_study_runs_and_verifies(tmp_path):
    blocks = re.findall(
        r"^```\w+\n(.*?)^```", (DOCS / "forecast-studies.md").read_text(), re.M | re.S
    )
    study, method, check = blocks
    assert method == (DOCS / "examples/drift.py").read_text()
    shutil.copy(DOCS / "examples/drift.py", tmp_path)
    (tmp_path / "study.yaml").write_text(study)
    for arguments in (
        ["-c", check],
        ["-m", "fcmlab", "run", "study.yaml", "--workers", "1"],
        ["-m", "fcmlab", "verify", "reports/study"],
    ):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    mase = fcmlab.open_results(tmp_path / "reports/study").runs["mase"]
    assert mase.sizes["horizon"] == 2 and mase.notnull().all()
    tests = pd.read_csv(tmp_path / "reports/study/tables/diebold_mariano.csv")
    drift = tests.query("algorithm == 'drift' and dataset == 'synth10'")
    assert len(tests) == 20 and (drift["statistic"] > 0).all() and (drift["p_holm"] < 0.01).all()


@pytest.mark.parametrize("file", ["learners/regression/least_squares.py", "maps/base.py"])
def test_the_key_of_a_method_covers_the_code_that_learns_and_runs_its_map(
    file, tmp_path, monkeypatch
):
    edited = tmp_path / "fcmlab" / file
    edited.parent.mkdir(parents=True)
    monkeypatch.setattr(plugins, "SOURCE_ROOT", tmp_path)
    monkeypatch.setattr(registry, "reachable_digest", plugins.reachable_digest.__wrapped__)
    keys = {"wavelet_map": set(), "naive": set()}
    for source in ("STEP = 1", "STEP = 2"):
        edited.write_text(source)
        for name, seen in keys.items():
            seen.add(registry.resolve(name, tmp_path)[0].digest)
    assert [len(seen) for seen in keys.values()] == [2, 1]
