import numpy as np
import pytest
import xarray as xr

import fcmlab
from fcmlab.errors import InputError
from fcmlab.study.config.study_file import parse_study
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.storage.results import netcdf as layout
from fcmlab.study.storage.results import open_results, results_digest, write_results

STUDIES = {
    "series": {"datasets": ["synth3"], "map_sizes": [3, 4], "dimensionalities": [1, 3]},
    "recovery": {"map_sizes": [3], "priors": ["none", "expert"], "maps": 2, "starts": 10},
    "measured": {"datasets": ["table.csv"]},
    "control": {"datasets": ["tank"]},
}


def saved(results, folder):
    write_results(results, folder / "results.nc")
    return open_results(folder)


@pytest.mark.parametrize("kind", STUDIES)
def test_each_kind_survives_its_file(lab, kind):
    table = np.random.default_rng(0).random((40, 3))
    np.savetxt(lab.folder / "table.csv", table, delimiter=",", header="a,b,ż", comments="")
    given = {"name": "x", "kind": kind, "algorithms": ["de"], "seeds": [7, 3], "evaluations": 200}
    plan = prepare(parse_study(given | STUDIES[kind], lab.folder), lab.folder / "problems", 2)
    results = lab.undisturbed(plan)
    again = saved(results, lab.folder)
    assert results_digest(again) == results_digest(results)
    assert again.runs["train_error"].dims == tuple(plan.axes)
    assert ("test_error" in again.runs) == (kind != "control")
    assert (again.runs["gap"] >= 0).all() and np.isfinite(again.runs["gap"]).all()
    first = {axis: labels[0] for axis, labels in plan.axes.items()}
    assert again.fuzzy_map(**first).concepts == plan.problems[0].load_case().problem.concepts


def test_a_study_has_the_bits_of_learn_and_errors_that_the_formula_confirms(lab):
    results = saved(lab.undisturbed(lab.plan()), lab.folder)
    runs = xr.load_dataset(lab.folder / "results.nc")
    problem = fcmlab.series_problem(fcmlab.read_series(lab.folder / "load.csv"), 4, 2)
    run = {"map_size": 4, "algorithm": "de", "seed": 1}
    weights = results.fuzzy_map(**run).weights
    assert np.array_equal(weights, fcmlab.learn(problem, "de", seed=1, evaluations=300).weights)
    for name, part in (("train_error", problem.train), ("test_error", problem.test)):
        plain = np.mean((1 / (1 + np.exp(-5 * part.inputs @ weights)) - part.targets) ** 2)
        assert runs[name].sel(run).item() == pytest.approx(plain, rel=1e-12)


def test_a_failed_run_is_named_and_holds_no_number(lab):
    plan = lab.plan()
    failed = list(plan.runs())[1]
    results = saved(gather(plan, [], {failed.key.hex(): "it broke"})[0], lab.folder)
    assert results.runs["failure"].data.ravel().tolist() == ["it broke"] + [""] * 7
    assert results.runs["test_rmse"].isnull().all()
    with pytest.raises(InputError, match="it broke"):
        results.fuzzy_map(map_size=3, algorithm="de", seed=0)
    with pytest.raises(InputError, match="say which map_size: 3, 4"):
        results.maps()


def test_other_files_are_refused(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(layout, "FORMAT_VERSION", 3)
        write_results(gather(lab.plan(), [], {})[0], lab.folder / "results.nc")
    with pytest.raises(InputError, match="newer fcmlab"):
        open_results(lab.folder)
    with pytest.raises(InputError, match="damaged"):
        open_results(lab.folder / "load.csv")
