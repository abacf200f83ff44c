"""`tune:`, by which a study chooses its algorithms' parameters."""

import json
import os
import signal
from statistics import geometric_mean

import numpy as np
import pytest

import fcmlab
from fcmlab.audit.verification import verify
from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json, write_json
from fcmlab.kinds.descriptions import Measure
from fcmlab.study.config.study_file import load_study, parse_study
from fcmlab.study.config.tune import Span
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.trials import Trials, round_sizes
from fcmlab.study.execution.tuning import tune
from fcmlab.study.provenance.manifest import resolved_settings
from fcmlab.study.storage.results import open_results, write_results

LEARNER = """
import os, time
from pathlib import Path
from typing import Annotated
from fcmlab import Range


def climb(objective, rng, step: Annotated[float, Range(0.001, 1, log=True)] = 0.001):
    if marks := os.environ.get("MARKS"):
        Path(marks, f"{time.time_ns()}-{os.getpid()}").touch()
        time.sleep(float(os.environ["PAUSE"]))
    best = rng.uniform(objective.lower, objective.upper)
    lowest = objective(best)
    while True:
        moved = (best + step * rng.normal(size=len(best))).clip(objective.lower, objective.upper)
        if (error := objective(moved)) < lowest:
            best, lowest = moved, error
"""
TUNE = {"problems": {"datasets": ["synth3"], "map_sizes": [3]}, "trials": 6, "seeds": 2}


@pytest.fixture
def lab(lab):
    """The shared `lab`, with a tuned study that includes a user's learner."""
    (lab.folder / "climb.py").write_text(LEARNER)
    lab.write(algorithms=["de", "climb.py", "random"], tune=TUNE, seeds=1)
    return lab


def tuned_here(lab):
    """The results of tuning and running the lab's study in this process."""
    study = load_study(lab.file)
    tuning = tune(study, lab.folder / "trials", 1, lab.compute_here)
    return lab.undisturbed(prepare(study, lab.folder / "problems", 1, tuning))


@pytest.mark.parametrize(
    ("link", "fixed", "free"),
    [
        ({"use": "climb.py", "step": 0.1}, "climb.step", "ga.elite"),
        ({"use": "DE", "delta": 0.4}, "de.delta", "de.crossover"),
        ({"use": "nhl_de", "de": {"delta": 0.4}}, "de.delta", "nhl.rate"),
    ],
)
def test_a_parameter_set_in_a_chain_is_not_tuned_however_its_link_is_named(lab, link, fixed, free):
    lab.write(algorithms=[{"name": "both", "chain": [link, "ga"]}], tune=TUNE)
    spans = load_study(lab.file).design.tune.ranges["both"]
    assert free in spans and fixed not in spans


def test_the_trials_find_a_known_optimum():
    spans = {"x": Span(low=0, high=10), "n": Span(low=1, high=1000, log=True, whole=True)}
    trials = Trials(spans, {"x": 9.0, "n": None}, Measure("error"))
    for number, count in enumerate(round_sizes(40)):
        for setting in trials.propose(number, count):
            distance = (setting["x"] - 3) ** 2 / 10 + np.log10((setting["n"] or 1) / 20) ** 2
            trials.record(np.array([1 + distance]))
    assert trials.settings[0] == {"x": 9.0, "n": None} and len(trials.scores) == 40
    assert all(isinstance(one["n"], int) and 0 <= one["x"] <= 10 for one in trials.settings[1:])
    assert trials.scores[trials.best] < min(1.05, *trials.scores[:20])  # the first round


def test_whole_values_stay_inside_a_range_with_fractional_ends():
    trials = Trials({"x": Span(low=0.2, high=2.9, whole=True)}, {"x": 1}, Measure("error"))
    assert {setting["x"] for setting in trials.propose(0, 20)} == {1, 2}


def test_trials_that_failed_are_not_rerun_by_verify(lab):
    """Under a measure whose worst value is finite, as here, a failed run stores that value."""
    (lab.folder / "picky.py").write_text(
        "from typing import Annotated\nfrom fcmlab import Range\n"
        "def picky(objective, rng, size: Annotated[float, Range(0, 1)] = 0.1):\n"
        "    assert size < 0.5\n"
        "    return rng.uniform(objective.lower, objective.upper)\n"
    )
    tune = {"problems": {"maps": [7]}, "trials": 6, "seeds": 1, "measure": "auroc"}
    study = {"kind": "recovery", "maps": 1, "map_sizes": [5], "algorithms": ["picky.py"]}
    lab.file.write_text(json.dumps(study | {"tune": tune}))
    lab.run("run", "tiny.yaml", "--workers", 1)
    assert (open_results(lab.out).tuning["measured"] == 0).any()
    assert not verify(lab.out, sample=None, foreign=True).mismatches


def test_each_learner_gets_equal_trials_and_runs_with_its_best(lab):
    results = tuned_here(lab)
    assert list(results.algorithms) == ["de", "climb", "random", "de (default)", "climb (default)"]
    trials = results.tuning
    assert trials["score"].shape == (2, 6) and trials["score"].notnull().all()
    best = trials.sel(algorithm="climb").sel(trial=trials["score"].sel(algorithm="climb").idxmin())
    step = best["value"].sel(parameter="step").item()
    assert results.algorithms["climb"]["step"] == step > 0.001
    errors = results.runs["train_error"]
    assert (errors.sel(algorithm="climb") < errors.sel(algorithm="climb (default)")).all()

    problem = (
        load_study(lab.file)
        .for_tuning()
        .kind.case(dataset="synth3", map_size=3, dimensionality=2)
        .problem
    )
    untuned = [fcmlab.learn(problem, "de", seed, 300).train_error for seed in (0, 1)]
    assert trials["score"].sel(algorithm="de", trial=0) == pytest.approx(geometric_mean(untuned))


def test_given_parameters_stay_and_given_ranges_replace_the_declared_ones(lab):
    algorithms = [{"use": "de", "delta": 0.4}, "ga", {"use": "nhl_egda", "nhl": {"rate": 0.1}}]
    ranges = {"ga": {"tournament": [2, 5]}}
    study = load_study(lab.write(algorithms=algorithms, tune=TUNE | {"ranges": ranges}))
    spans = study.design.tune.ranges
    assert "delta" not in spans["de"] and not spans["de"]["crossover"].whole
    assert spans["ga"] == {"tournament": Span(low=2, high=5, whole=True)}
    assert "egda.drain" in spans["nhl_egda"] and "nhl.rate" not in spans["nhl_egda"]
    assert resolved_settings(
        parse_study(resolved_settings(study), lab.folder)
    ) == resolved_settings(study)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"problems": {"map_sizes": [9]}}, "scores the data set 'load' too"),
        ({"problems": {"datasets": [{"path": "copy.csv", "column": "MW"}]}}, "set 'copy' too"),
        ({"problems": {"datasets": ["copy.csv"]}}, "is the study's own dataset=load"),
        ({"problems": {"dataset": ["synth3"]}}, "tune.problems.dataset: .*mean 'datasets'"),
        ({"ranges": {"de": {"detla": [0, 1]}}}, "did you mean 'delta'"),
        ({"ranges": {"de": {"crossover": [0, 2]}}}, "tune.ranges.de.crossover: .*or equal to 1"),
        ({"ranges": {"de": {"delta": [1, 0.1]}}}, "low below high"),
        ({"ranges": {"de": {}}}, "no algorithm has a range"),
        ({"measure": "cpu_seconds"}, "unknown measure to tune by"),
    ],
)
def test_overlap_and_bad_ranges_are_refused(lab, changes, message):
    (lab.folder / "copy.csv").write_bytes((lab.folder / "load.csv").read_bytes())
    lab.write(algorithms=["de"], tune=TUNE | changes)
    with pytest.raises(InputError, match=message):
        tuned_here(lab)


def test_one_random_map_cannot_serve_both_under_other_noise(tmp_path):
    given = {"name": "x", "kind": "recovery", "algorithms": ["de"], "maps": 2}
    with pytest.raises(InputError, match="scores map 1 of 5 concepts"):
        parse_study(given | {"tune": {"problems": {"noises": [0.1], "maps": [1, 2]}}}, tmp_path)


def test_a_killed_study_resumes_to_the_same_bits_and_an_altered_choice_is_caught(lab):
    process = lab.start("run", "tiny.yaml", "--workers", 1, pause=0.4, start_new_session=True)
    lab.wait_until(lambda: len(lab.started_runs()) >= 9 or process.poll() is not None)
    assert process.poll() is None, process.communicate()[0]
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    before = len(lab.started_runs())
    lab.run("run", "tiny.yaml", "--workers", 1)
    assert len(lab.started_runs()) - before < 12 + 4  # all of climb's trials and runs
    assert open_results(lab.out).digest == tuned_here(lab).digest
    assert str(verify(lab.out, sample=6, foreign=True)).endswith("Verified.")
    honest = (lab.out / "results.nc").read_bytes()

    def mismatches_after(change, sample=0):
        (lab.out / "results.nc").write_bytes(honest)
        results = open_results(lab.out)
        change(results)
        write_results(results, lab.out / "results.nc")
        manifest = read_json(lab.out / "manifest.json")
        manifest["outputs"]["results.nc"] = checksum(lab.out / "results.nc")
        write_json(lab.out / "manifest.json", manifest | {"results_digest": results.digest})
        return "\n".join(verify(lab.out, sample).mismatches)

    def other_parameters(results):
        results.algorithms["climb"]["step"] = 0.123
        results.runs.attrs["algorithms"] = json.dumps(list(results.algorithms.values()))

    def other_choice(results):
        results.tuning["chosen"].data[0] = (results.tuning["chosen"].data[0] + 1) % 6

    def other_results(results):  # which lead to the same choices
        results.tuning["measured"].data[0] *= 2
        results.tuning["score"].data[0] *= 2

    assert "climb did not run with the parameters" in mismatches_after(other_parameters)
    assert "`chosen` does not follow" in mismatches_after(other_choice)
    assert "a rerun gives other train_error" in mismatches_after(other_results, sample=1)
