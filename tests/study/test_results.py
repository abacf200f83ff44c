"""Gathering runs into `Results`, and writing and opening `results.nc`."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import fcmlab
from fcmlab.errors import InputError
from fcmlab.kinds.series.kind import SeriesStudy
from fcmlab.problems.control import tank
from fcmlab.study.config.study_file import parse_study
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.provenance.manifest import describe_outcome
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.results import netcdf as layout
from fcmlab.study.storage.results import open_results, results_digest, write_results

STUDIES = {
    "series": {"datasets": ["synth3"], "map_sizes": [3, 4], "dimensionalities": [1, 3]},
    "recovery": {"map_sizes": [3], "priors": ["none", "expert"], "maps": 2, "starts": 10},
    "measured": {"datasets": ["table.csv"]},
    "control": {"datasets": ["tank"]},
}


def saved(results, folder):
    """`results` after being written to `folder` and opened again."""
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


def test_orders_and_biases_are_axes_and_their_maps_come_back_whole(lab):
    given = {"name": "x", "kind": "recovery", "map_sizes": [4], "maps": 1, "starts": 30}
    given |= {"order": [1, 2], "bias": [False, True], "free_run": [1, 3], "algorithms": ["lbfgsb"]}
    plan = prepare(parse_study(given, lab.folder), lab.folder / "problems", 1)
    results = saved(lab.undisturbed(plan), lab.folder)
    assert results.problem_axes[-3:] == ("order", "bias", "free_run")
    assert results.runs["weight_error"].max() < 0.01
    point = {"order": 2, "bias": True, "free_run": 3}
    learned, truth = results.fuzzy_map(**point), results.maps(**point)
    np.testing.assert_allclose(learned.lagged_weights, truth["true_lagged_weights"], atol=0.05)
    np.testing.assert_allclose(learned.bias, truth["true_bias"], atol=0.05)
    plain = results.fuzzy_map(order=1, bias=False, free_run=1)
    assert plain.order == 1 and not plain.bias.any()


def test_edges_are_ranked_by_probabilities_where_a_learner_gives_them(lab):
    (lab.folder / "sure.py").write_text(
        "import numpy as np, fcmlab\n"
        "def sure(objective, rng):\n"
        "    return fcmlab.Estimate(np.eye(3), np.eye(3, k=1))\n"
        "def blind(objective, rng):\n"
        "    return np.eye(3)\n"
    )
    table = np.random.default_rng(0).random((40, 3))
    np.savetxt(lab.folder / "table.csv", table, delimiter=",", header="a,b,c", comments="")
    (lab.folder / "net.csv").write_text("source,target,weight\na,b,1\nb,c,1\n")
    source = {"path": "table.csv", "network": "net.csv", "perturbed": 5}
    given = {"name": "x", "kind": "measured", "datasets": [source], "scaling": "none"}
    study = parse_study(given | {"algorithms": ["sure.py", "sure.py:blind"]}, lab.folder)
    results = lab.undisturbed(prepare(study, lab.folder / "problems", 1))
    assert results.to_frame()["auroc"].tolist() == [1.0, 0.5]
    problem = study.kind.case(dataset="table").problem
    assert np.allclose(problem.train.inputs, table[:27]) and sum(problem.train.perturbed == 0) == 5


def test_a_control_study_keeps_each_maps_own_rule_unless_it_names_one(lab):
    expert, _, ranges = tank()
    expert.using(rule="kosko", steepness=2.0).write(lab.folder / "own.csv")
    start = [0.4, 0.7, 0.6, 0.7, 0.3]
    datasets = ["tank", {"path": "own.csv", "start": start, "ranges": ranges}]
    given = {"name": "x", "kind": "control", "datasets": datasets, "evaluations": 3000}
    results = saved(
        lab.undisturbed(prepare(parse_study(given, lab.folder), lab.folder, 1)), lab.folder
    )
    assert results.fuzzy_map(dataset="tank").inference.rule == "modified"
    tuned, state = results.fuzzy_map(dataset="own"), np.array(start)
    assert tuned.inference == fcmlab.Inference("kosko", "sigmoid", 2.0)
    for _ in range(500):
        state = 1 / (1 + np.exp(-2 * state @ tuned.weights))
    inside = 0.68 - 1e-9 <= state[0] <= 0.74 + 1e-9 and 0.74 - 1e-9 <= state[4] <= 0.8 + 1e-9
    assert results.runs["inside"].sel(dataset="own") == inside
    named = parse_study(given | {"rule": "rescaled"}, lab.folder).kind.case(dataset="own")
    assert named.problem.inference == fcmlab.Inference("rescaled", "sigmoid", 2.0)


def test_a_failed_best_known_search_is_stored_and_counted(lab):
    plan = lab.plan()
    search = next(plan.runs())
    records = [pair for pair in lab.compute_here(plan)[0] if pair[0] != search.key]
    results, platforms = gather(plan, records, {search.key.hex(): "it broke"})
    assert results.runs["best_known_failure"].data.ravel().tolist() == ["it broke", ""]
    assert describe_outcome(plan.provenance, results, platforms)["runs"]["failed"] == 1


def test_the_file_describes_itself_and_gives_a_row_for_each_run(lab):
    results = saved(lab.undisturbed(lab.plan()), lab.folder)
    kind = SeriesStudy(datasets=["synth3"])
    assert kind.measures().items() <= results.measures.items()
    assert kind.facts().items() <= results.facts.items()
    assert results.axes["seed"].repeat and results.axes["dataset"].label == "data set"
    frame = results.to_frame().set_index(["map_size", "algorithm", "seed"])
    run = results.runs.sel(map_size=4, algorithm="wander", seed=1).squeeze()
    assert len(frame) == 8 and "trace" not in frame
    assert frame.loc[(4, "wander", 1), ["test_rmse", "naive_rmse"]].tolist() == [
        run["test_rmse"],
        run["naive_rmse"],
    ]


def test_large_weights_are_gathered_and_written_in_blocks(lab):
    given = {
        "name": "x",
        "kind": "recovery",
        "map_sizes": [100],
        "maps": 1,
        "starts": 2,
        "steps": 1,
    }
    given |= {"priors": ["structure"], "algorithms": ["random"], "seeds": 400, "evaluations": 1}
    plan = prepare(parse_study(given, lab.folder), lab.folder / "problems", 1)
    plan = replace(plan, problems=[replace(plan.problems[0], search=None)])
    records, _ = lab.compute_here(plan)
    gather(plan, records[:1], {})  # so that nothing is imported or compiled below
    tracemalloc.start()
    results, _ = gather(plan, records, {})
    write_results(results, lab.folder / "results.nc")
    digest = results_digest(results)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.5 * 400 * 100 * 100 * 8
    again = open_results(lab.folder)
    assert results_digest(again) == digest
    last = Record.unpack(records[-1][1]).arrays["weights"]
    np.testing.assert_array_equal(again.fuzzy_map(seed=399).weights, last)


def test_runs_from_two_cpu_models_are_told_apart(lab):
    plan = lab.plan()
    seeds = {run.key: run.seed for run in plan.runs()}
    records = [
        (key, Record.unpack(packed)._replace(platform=f"CPU {seeds[key]} #0").pack())
        for key, packed in lab.compute_here(plan)[0]
    ]
    machines = saved(gather(plan, records, {})[0], lab.folder).runs["machine"]
    assert machines.sel(map_size=3, algorithm="de").data.ravel().tolist() == ["CPU 0", "CPU 1"]
