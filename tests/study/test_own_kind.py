"""A kind from one file of the user's, as docs/adding-a-kind.md gives it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fcmlab.audit.origins import recover_study
from fcmlab.errors import InputError
from fcmlab.files import read_json
from fcmlab.fingerprints import SOURCE_ROOT, source_files
from fcmlab.kinds.registry import KINDS
from fcmlab.study.config.paths import FileFinder
from fcmlab.study.config.study_file import load_study, parse_study
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.provenance.manifest import resolved_settings
from fcmlab.study.storage.results import open_results

PAGE = (Path(__file__).parents[2] / "docs/adding-a-kind.md").read_text()
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S))
COINS = """
from dataclasses import dataclass
import numpy as np
import fcmlab


@dataclass
class Coin:
    name: str
    summary, portable = "a coin", True
    entry = property(lambda self: {"name": self.name})
    digest = property(lambda self: self.name)


@dataclass
class Tosses(fcmlab.Task):
    count: int
    digest = property(lambda self: str(self.count))

    def outputs(self, evaluations):
        return {"heads": {"toss": self.count}, "twice": {"toss": self.count, "skipped": 2}}

    def run(self, coin, seed, evaluations):
        chance = 0.5 if coin.name == "fair" else 1
        heads = np.random.default_rng(seed).random(self.count) < chance
        return {"heads": heads, "twice": np.column_stack([heads, heads])}

    def uses_seed(self, coin):
        return coin.name == "fair"


class Coins(fcmlab.Kind):
    def axes(self):
        return {"count": [4, 6]}

    def run_axes(self, evaluations):
        return {"skipped": [0, 2]}

    def case(self, count):
        return fcmlab.Case(task=Tosses(count))

    def methods(self, entry, folder):
        return [Coin(entry if isinstance(entry, str) else entry["name"])]

    def measures(self):
        return {"total": fcmlab.Measure("heads", axes=("skipped",))}

    def score(self, case, run):
        return {"total": [run["heads"].sum(), run["heads"][2:].sum()]}
"""


def test_the_example_gets_a_report_that_verifies_and_a_new_measure_repeats_no_search(lab):
    (lab.folder / "ring.py").write_text(BLOCKS["python"])
    (lab.folder / "ring.yaml").write_text(BLOCKS["yaml"])
    run, verify = (shlex.split(line)[1:] for line in BLOCKS["sh"].splitlines())
    out = lab.folder / "reports/ring"
    lab.run(*run)
    assert lab.run(*verify).endswith("Verified.\n")
    assert "Verified in part" in lab.run(*verify[:-1])
    assert "The weakest false edges are" in (out / "index.html").read_text()
    assert list(out.glob("figures/*false-edges*"))
    before = open_results(out).runs
    assert before["false_edge"].sel(algorithm="gauss_newton").max() < 0.1

    edited = BLOCKS["python"].replace("0]).max()}", '0]).max() * 2, "total": run["weights"].sum()}')
    edited = edited.replace(": false_edge}", ': false_edge, "total": fcmlab.Measure("total")}')
    (lab.folder / "ring.py").write_text(edited)
    lab.run(*run)
    after = open_results(out)
    assert read_json(out / "manifest.json")["execution"]["computed"] == 0
    np.testing.assert_array_equal(after.runs["false_edge"], 2 * before["false_edge"])
    weights = after.maps(size=3)["weights"]
    np.testing.assert_allclose(after.runs["total"].sel(size=3), weights.sum(["source", "target"]))


def test_a_kind_needs_no_maps_and_a_method_without_chance_runs_once(lab):
    (lab.folder / "coins.py").write_text(COINS)
    given = {"name": "x", "kind": "coins.py:Coins", "algorithms": ["fair", "rigged"], "seeds": 3}
    plan = prepare(parse_study(given, lab.folder), lab.folder / "problems", 1)
    assert len({run.key for run in plan.runs()}) == 2 * (3 + 1)
    results = lab.undisturbed(plan)
    rigged = results.to_frame().query("algorithm == 'rigged'")
    assert rigged["total_skipped_2"].tolist() == [2, 2, 2, 4, 4, 4]
    assert results.arrays(count=4)["heads"].isnull().sum("toss").values.max() == 2  # padding
    assert results.arrays(count=6)["twice"].sel(algorithm="rigged", skipped=2).sum() == 3 * 6

    (lab.folder / "coins.py").unlink()  # as on a worker that does not share the study's folder
    load = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')))"
    shown = subprocess.check_output([sys.executable, "-c", load, plan.problems[0].file], text=True)
    assert shown == "Tosses(count=4)\n"


def test_a_kind_needs_no_default_method(tmp_path):
    (tmp_path / "coins.py").write_text(COINS)
    given = {"name": "x", "kind": "coins.py:Coins"}
    with pytest.raises(InputError, match="algorithms: this kind has no default"):
        parse_study(given, tmp_path)
    stored = resolved_settings(parse_study(given | {"algorithms": ["fair"]}, tmp_path))
    manifest = {"name": "x", "format_version": 2, "study": stored, "study_folder": "."}
    audited = recover_study(manifest, FileFinder(tmp_path, manifest))
    assert audited.kind.axes() == {"count": [4, 6]}


def test_no_run_of_a_map_is_keyed_by_the_source_of_any_kind_or_measure():
    modules = "fcmlab.study.execution.performing", "fcmlab.kinds.map_task"
    keyed = {file for module in modules for file in source_files(module, SOURCE_ROOT, "fcmlab")}
    in_kinds = {file.removeprefix("fcmlab/kinds/") for file in keyed if "/kinds/" in file}
    assert in_kinds == {"__init__.py", "task.py", "map_task.py"}


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("mine.py:wander", "line 1: kind: .*not a kind of study"),
        ("absent.py:Kind", "there is no file"),
        ("ring", ", ".join(KINDS)),
    ],
)
def test_a_wrong_kind_is_named(lab, kind, message):
    lab.file.write_text(f"kind: {kind}")
    with pytest.raises(InputError, match=message):
        load_study(lab.file)
