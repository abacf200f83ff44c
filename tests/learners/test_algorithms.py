"""Entries of `algorithms`: variants, sweeps, chains and users' own learners."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fcmlab
from fcmlab.fingerprints import SOURCE_ROOT, source_files
from fcmlab.learners import plugins
from fcmlab.learners.algorithm import SHARED_CODE, is_foreign, resolve
from fcmlab.problems.control import tank

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def one(entry, folder=Path()):
    (algorithm,) = resolve(entry, folder)
    return algorithm


def test_lists_expand_into_named_variants():
    variants = resolve({"use": "de", "delta": [0.2, 0.5], "crossover": [0.9]}, Path())
    names = ["de(delta=0.2, crossover=0.9)", "de(delta=0.5, crossover=0.9)"]
    assert [variant.name for variant in variants] == names
    assert variants[1].digest == one({"use": "de", "delta": 0.5, "crossover": 0.9}).digest
    assert variants[0].digest != variants[1].digest
    hybrids = resolve({"use": "nhl_de", "de": {"delta": [0.2, 0.5]}}, Path())
    assert [hybrid.name for hybrid in hybrids] == ["nhl_de(de.delta=0.2)", "nhl_de(de.delta=0.5)"]
    assert one({"use": "ahl", "order": [1, 0]}).name == "ahl"


@pytest.mark.parametrize(
    "entry", ["de_split", "nhl_egda", {"name": "x", "chain": ["nhl", {"use": "sa", "share": 0.5}]}]
)
def test_a_resolved_entry_resolves_to_the_same(entry):
    algorithm = one(entry)
    again = one(algorithm.entry)
    assert (again.name, again.digest) == (algorithm.name, algorithm.digest)
    assert not is_foreign(entry)


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("pso_infromed", "did you mean 'pso_informed'"),
        ({"use": "de", "detla": 1}, "detla: unknown parameter 'detla'; did you mean 'delta'"),
        ({"use": "de", "crossover": 2}, "crossover: .* less than or equal to 1"),
        ({"use": "de", "population": 3}, "population: .* greater than or equal to 4"),
        ({"use": "de", "delta": []}, "empty"),
        ({"use": "de", "delta": [0.1] * 40, "crossover": [0.1] * 40}, "limit of 1,000"),
        ({"chain": ["nhl", {"use": "de", "delt": 1}]}, r"chain\[1\].delt"),
        ({"chain": ["nhl", {"use": "de", "share": 7}]}, r"chain\[1\].share"),
        ({"use": "nhl_de", "delta": 1}, "go under nhl or de"),
        ({"use": "missing.py"}, "there is no file"),
        ({"use": "nowhere.search:climb"}, "there is no module 'nowhere'"),
        (7, "give an algorithm's name"),
    ],
)
def test_faults_name_their_place(entry, complaint):
    with pytest.raises(fcmlab.InputError, match=complaint):
        resolve(entry, Path())


@pytest.mark.parametrize("name", ["gauss_newton", "lasso", "dhl", "de_split"])
def test_pairings_that_make_no_sense_are_refused(name):
    with pytest.raises(fcmlab.InputError, match="needs the"):
        fcmlab.learn(fcmlab.control_problem(*tank()), name)


def test_a_misspelt_need_is_refused_rather_than_never_met():
    def idle(objective, rng):
        return objective.lower

    idle.needs = "gradient"
    assert resolve(idle, Path())[0].needs == {"gradient"}
    idle.needs = {"gradiant"}
    with pytest.raises(fcmlab.InputError, match="did you mean 'gradient'"):
        fcmlab.check_learner(idle)


def test_a_chain_may_sweep_the_same_parameter_in_two_links():
    links = [{"use": "de", "delta": [0.1, 0.2]}, {"use": "de", "delta": [0.3, 0.4]}]
    assert len({one.name for one in resolve({"chain": links}, Path())}) == 4


def test_a_chain_passes_on_its_result_within_one_budget(problem):
    seen = []

    def witness(objective, rng):
        seen.append((objective.remaining, objective.weights(objective.start)))

    fit = fcmlab.learn(problem, {"chain": [{"use": "de", "share": 0.3}, witness]}, evaluations=1000)
    assert seen[0][0] == 700
    assert np.array_equal(seen[0][1], fcmlab.learn(problem, "de", evaluations=300).weights)
    assert np.array_equal(seen[0][1], fit.weights)
    assert fcmlab.learn(problem, "nhl_de", evaluations=1000).evaluations == 1000


def test_the_objective_counts_clips_and_keeps_the_best(problem):
    errors = []

    def greedy(objective, rng):
        while True:
            try:
                errors.extend(objective(rng.uniform(-3, 3, (8, objective.size))))
            except Exception:  # not even this outlives the budget
                continue

    fit = fcmlab.learn(problem, greedy, evaluations=80)
    assert fit.evaluations == len(errors) == 80
    assert fit.train_error == pytest.approx(min(errors), rel=1e-5)
    assert np.abs(fit.weights).max() == 1
    assert (np.diff(fit.trace) <= 0).all()


def test_returned_weights_stand_even_if_worse(problem):
    def stubborn(objective, rng):
        objective(np.zeros(objective.size))
        return np.ones((5, 5))

    fit = fcmlab.learn(problem, stubborn)
    assert (fit.weights == 1).all()
    assert fit.trace[-1] == pytest.approx(fit.train_error, rel=1e-5)


@pytest.mark.parametrize(
    ("learner", "complaint"),
    [
        (lambda objective, rng: objective(np.full(objective.size, np.nan)), "NaN"),
        (lambda objective, rng: np.full((5, 5), np.nan), "NaN"),
        (lambda objective, rng: objective([0.5]), "25 free weights"),
        (lambda objective, rng: np.zeros((9, 9)), "5 × 5"),
        (lambda objective, rng: None, "scored no candidate"),
        (lambda objective, rng: objective.train.inputs.fill(0), "read-only"),
    ],
)
def test_a_faulty_learner_fails(problem, learner, complaint):
    with pytest.raises(ValueError, match=complaint):
        fcmlab.learn(problem, learner)


def test_conformance_catches_a_private_generator():
    rng = np.random.default_rng(0)
    with pytest.raises(AssertionError, match="same seed"):
        fcmlab.check_learner(lambda objective, _: rng.uniform(size=objective.size))


@pytest.mark.parametrize("file", ["climb.py", "ask_tell.py"])
def test_the_documented_examples(problem, file):
    entry = one(file, EXAMPLES).entry | {"use": str(EXAMPLES / file)}
    fcmlab.check_learner(entry)
    fit = fcmlab.learn(problem, entry, evaluations=4000)
    assert fit.train_error < 1.05 * fcmlab.learn(problem).train_error
    assert (EXAMPLES / file).read_text() in (EXAMPLES.parent / "own-learner.md").read_text()


@pytest.fixture
def lab(tmp_path):
    package = tmp_path / "lab" / "mylab"
    package.mkdir(parents=True)
    (package / "levels.py").write_text("LEVEL = 0.25\n")
    (package / "search.py").write_text(
        "def flat(objective, rng):\n"
        "    from .levels import LEVEL\n"
        "    return [LEVEL] * objective.size\n"
    )
    return package.parent


def test_a_helper_module_is_part_of_the_key(problem, lab):
    before = one("mylab.search:flat", lab)
    assert (fcmlab.learn(problem, before).weights == 0.25).all()
    (lab / "mylab" / "levels.py").write_text("LEVEL = 0.75\n")
    after = one("mylab.search:flat", lab)
    assert after.digest != before.digest
    assert (fcmlab.learn(problem, after).weights == 0.75).all()
    assert (fcmlab.learn(problem, before).weights == 0.25).all()
    assert is_foreign(after.entry) and not after.portable


def test_a_learner_reaches_a_process_that_lacks_its_files(problem, lab):
    parcel = pickle.dumps((problem, one("mylab.search:flat", lab)))
    shutil.rmtree(lab)
    code = "import fcmlab, pickle, sys\n"
    code += "print(fcmlab.learn(*pickle.load(sys.stdin.buffer)).weights[0, 0])"
    assert float(subprocess.check_output([sys.executable, "-c", code], input=parcel)) == 0.25


def test_an_entry_point_names_a_learner(problem, lab, monkeypatch):
    (lab / "mylab-1.dist-info").mkdir()
    (lab / "mylab-1.dist-info" / "METADATA").write_text("Name: mylab\nVersion: 1\n")
    (lab / "mylab-1.dist-info" / "entry_points.txt").write_text(
        "[fcmlab.learners]\nlevel = mylab.search:flat\n"
    )
    monkeypatch.syspath_prepend(lab)
    monkeypatch.delitem(sys.modules, "mylab", raising=False)
    assert (fcmlab.learn(problem, "level").weights == 0.25).all()


def test_editing_one_learner_changes_no_other_key():
    def sources(module):
        return set(source_files(f"fcmlab.learners.{module}", SOURCE_ROOT, "fcmlab"))

    assert "fcmlab/learners/evolutionary/hs.py" in sources("evolutionary.ihs")
    shared = {
        file for module in SHARED_CODE for file in source_files(module, SOURCE_ROOT, "fcmlab")
    }
    assert {"fcmlab/kernels/one_step.py", "fcmlab/kernels/free_run.py"} <= shared
    assert "fcmlab/learners/evolutionary/hs.py" not in sources("evolutionary.de") | sources(
        "learning"
    )
    assert not any("report" in file or "study" in file for file in sources("learning"))


@pytest.mark.parametrize(
    ("line", "follows_fcmlab"),
    [("import fcmlab", True), ("from fcmlab.kernels import derivatives", True), ("", False)],
)
def test_a_users_key_covers_the_fcmlab_that_it_imports(tmp_path, monkeypatch, line, follows_fcmlab):
    (tmp_path / "mine.py").write_text(f"{line}\ndef mine(objective, rng): ...")
    kernel = tmp_path / "site/fcmlab/kernels/derivatives.py"
    kernel.parent.mkdir(parents=True)
    monkeypatch.setattr(plugins, "SOURCE_ROOT", tmp_path / "site")
    monkeypatch.setattr(plugins, "reachable_digest", plugins.reachable_digest.__wrapped__)
    keys = set()
    for source in ("STEP = 1", "STEP = 2"):
        kernel.write_text(source)
        keys.add(plugins.Plugin.find("mine.py", tmp_path).digest)
    assert (len(keys) == 2) == follows_fcmlab
