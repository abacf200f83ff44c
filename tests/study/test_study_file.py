"""Reading and validating study files, and their JSON schema."""

import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

from fcmlab.errors import InputError
from fcmlab.study.config.paths import public_path
from fcmlab.study.config.study_file import load_study, parse_study
from fcmlab.study.execution.cluster.profile import load_profile
from fcmlab.study.provenance.manifest import resolved_settings

DATA = "datasets: [synth3]\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture
def load(tmp_path):
    """A function that writes text as a study file and loads it."""

    def load(text, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "mine.yaml")

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DATA + "mapsizes: [4]", r"mine.yaml, line 2: .*did you mean 'map_sizes'"),
        (DATA + "seed: 4", r"line 2: .*did you mean 'seeds'"),
        ("datasets:\n - synth3\n - sinth10", r"line 3: datasets\[1\]: .*did you mean 'synth10'"),
        (DATA + "algorithms:\n - de\n - psoo", r"line 4: algorithms\[1\].*did you mean 'pso'"),
        (DATA + "algorithms:\n - use: de\n   detla: 1", r"line 4: .*did you mean 'delta'"),
        (DATA + "kind: serie", r"line 2: .*did you mean 'series'"),
        (DATA + "seeds: 2\nseeds: 3", r"line 3: .*'seeds' is repeated"),
        (DATA + "seeds: [1, 1]", r"line 2: .*seed 1 is repeated"),
        (DATA + "dimensionalities: [2, 2]", r"line 2: .*dimensionality 2 is repeated"),
        (DATA + "algorithms: [de, ga, de]", r"algorithms\[2\]: 'de' is repeated"),
        (DATA + "map_sizes: [4.5]", r"line 2: map_sizes\[0\]: .*integer"),
        (DATA + "order: [1, 0]", r"line 2: order\[1\]: .*greater than or equal to 1"),
        (DATA + "order: 0", "line 2: order: .*greater than or equal to 1"),
        (DATA + "free_run: [1, 5]\nalgorithms: [gauss_newton]", "line 3: .*gauss_newton needs"),
        (DATA + "seeds: 0", "give a count"),
        (DATA + "seeds: 1000000000000", "over the limit"),
        (DATA + "seeds: 1000000", "6,000,000 runs are over the limit"),
        ("kind: recovery\nmaps: 100000", "300,000 problems are over the limit"),
        (DATA + "name: ../up", "names a folder"),
        ("kind: control\ndatasets: [tank]\nalgorithms: [lasso]", "line 3: .*lasso needs"),
        (DATA + "claims: [{says: x, of: {algorithm: ga}, below: 1}]", r"line 2: claims\[0\]"),
        (BOMB, "use fewer aliases"),
        ("a: &a [*a]", "holds itself"),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("a: !!python/object/apply:os.getcwd []", "line 1: not valid YAML"),
        ("datasets:\n\t- synth3", "line 2: .*indent with spaces"),
        ("- synth3", "key: value"),
        ("seeds: 2", "datasets: this key is required"),
        ("#" * 300_000, "over the limit"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_fault_names_its_place_and_remedy(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_defaults(load):
    study = load(DATA)
    assert study.design.name == "mine"
    assert (study.axes["algorithm"], study.axes["seed"]) == (["gauss_newton"], [0])
    assert load("kind: control\ndatasets: [tank]").axes["algorithm"] == ["sqp"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_words_and_numbers_mean_what_they_look_like(load, encoding):
    text = (
        DATA
        + "name: no\r\ndescription: Łódź 12:00:00\r\nevaluations:\xa02e4\r\nseeds: '010'\r\nclaims:"
    )
    design = load(text, encoding).design
    assert (design.name, design.description) == ("no", "Łódź 12:00:00")
    assert (design.evaluations, len(design.seeds)) == (20_000, 10)


def test_whole_numbers_may_be_written_as_floats_and_a_date_stays_text(load):
    study = load(
        DATA + "name: 2026-01-01\nevaluations: 1e4\nmap_sizes: [4.0]\nseeds: 1e1\norder: 2.0\n"
        "algorithms: [{use: de, population: 5e1}]"
    )
    found = study.design.evaluations, study.kind.map_sizes[0], study.kind.order
    assert repr((*found, study.algorithms[0].entry["population"])) == "(10000, 4, 2, 50)"
    assert (study.design.name, len(study.design.seeds)) == ("2026-01-01", 10)


def test_a_resolved_study_resolves_to_itself_and_holds_no_absolute_path(lab):
    sweep = {"use": "de", "delta": [0.1, 0.2]}
    file = lab.write(
        datasets=[str(lab.folder / "load.csv")],
        algorithms=[sweep, "nhl_egda", f"{lab.folder}/mine.py:wander"],
    )
    settings = resolved_settings(load_study(file))
    assert str(lab.folder.parent) not in json.dumps(settings)
    assert resolved_settings(parse_study(settings, lab.folder)) == settings


@pytest.mark.parametrize(
    ("path", "base", "shown"),
    [
        ("/home/alice/lab/data/x.csv", "/home/alice/lab/studies", "../data/x.csv"),
        ("/home/alice/x.csv", "/scratch/study", "x.csv"),
        ("/home/bob/x.csv", "/home/alice/study", "x.csv"),
        ("/scratch/alice/x.csv", "/scratch/study", "x.csv"),
    ],
)
def test_a_published_path_names_no_user(monkeypatch, tmp_path, path, base, shown):
    monkeypatch.setenv("HOME", "/home/alice")
    assert public_path(tmp_path / path, tmp_path / base) == shown


def test_the_schema_is_current_and_accepts_each_shipped_study(checkout):
    schema = json.loads((checkout / "config/schema.json").read_text())
    fresh = subprocess.check_output([sys.executable, "-m", "fcmlab.study.config.schema"])
    assert schema == json.loads(fresh), "run `make schema`"
    assert schema["$defs"]["TableSource"]["anyOf"][1]["properties"]["decimal"]["description"]
    for file in (checkout / "config").glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(file.read_text()), schema)
        assert load_study(file).algorithms
    for wrong in ({"mapsizes": [4]}, {"algorithms": [{"use": "de", "detla": 1}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"datasets": ["synth3"]} | wrong, schema)


def test_a_cluster_is_a_word_an_address_or_a_file(checkout, tmp_path):
    assert load_profile("pbs").cluster == "pbs"
    assert load_profile("tls://127.0.0.1:8786").cluster == "scheduler"
    assert load_profile(str(checkout / "workflow/profiles/slurm/cluster.yaml")).cluster == "slurm"
    (tmp_path / "c.yaml").write_text("cluster: slurm\nwalltime: 12:00:00")
    assert load_profile(str(tmp_path / "c.yaml")).walltime == "12:00:00"
    with pytest.raises(InputError, match="did you mean 'slurm'"):
        load_profile("slrum")
