import os
import re
import shlex
import shutil
import tarfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import typer
import xarray as xr
from typer.testing import CliRunner

from fcmlab import InputError, open_results, read_map
from fcmlab.archives import results_folder
from fcmlab.cli import cache
from fcmlab.cli.maps import commands
from fcmlab.study.storage.results import Results, write_results

ROOT = Path(__file__).parents[2]


@pytest.fixture
def fcmlab(tank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tank.write("tank.csv")
    app = typer.Typer()
    app.add_typer(commands)
    app.add_typer(cache.commands)

    def run(line):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_simulate(fcmlab):
    output = fcmlab("simulate tank.csv --start 0.7 --start height=0.4")
    assert "fixed point" in output
    assert re.search(r"height +0.4000 +0.6247\nvalve 1 +0.7000 +0.7077", output)
    assert "no convergence in 2 steps" in fcmlab("simulate tank.csv --steps 2")


def test_a_saved_map_simulates_with_its_own_rule(fcmlab, saved):
    saved("from,to,weight\nA,B,1\nB,A,1\n", "swap.csv")
    fcmlab("map convert swap.csv swap.mmp --rule Kosko --transfer bivalent")
    assert "cycle of period 2" in fcmlab("simulate swap.mmp --start a=1")


def test_a_scenario_is_saved_in_full(fcmlab, tank):
    fcmlab("simulate tank.csv --clamp 'valve 3=0' --out what-if.xlsx")
    change = pd.read_excel("what-if.xlsx")["change"]
    np.testing.assert_array_equal(change, tank.scenario({"valve 3": 0}).change)


def test_many_starts(fcmlab, saved, tank):
    assert "50 starts: fixed point 50; 1 attractor" in fcmlab("simulate tank.csv --starts 50")
    saved("My starts\nGravity;height\n0,5;1\n0;0,25\n", "starts.csv")
    fcmlab("simulate tank.csv --starts starts.csv --steps 1 --out ends.csv")
    starts = np.array([[1, 0, 0, 0, 0.5], [0.25, 0, 0, 0, 0]])
    ends = pd.read_csv("ends.csv")[list(tank.concepts)]
    np.testing.assert_allclose(ends, tank.inference.step(starts, tank.weights))


def test_describe_and_combine(fcmlab, saved, tank):
    assert "5 concepts, 8 edges, density 0.400" in fcmlab("map describe tank.csv")
    saved("from,to,weight\nHeight,gravity,strong\n", "other.csv")
    fcmlab("map combine tank.csv other.csv --credibility other=3 --out both.graphml")
    assert read_map("both.graphml").weights[0, 4] == pytest.approx((0.3 + 3 * 0.7) / 4)


def test_a_run_s_map_comes_out_of_a_study(fcmlab, tank):
    axes = {"noise": [0.1], "algorithm": ["de", "ga"], "seed": [0, 7]}
    rule = {"rule": "kosko", "transfer": "sigmoid", "steepness": 5.0}
    runs = {"problem": ("noise", [0]), "concept_count": ("noise", [5])}
    runs["failure"] = (list(axes), np.full((1, 2, 2), ""))
    weights = np.zeros((1, 2, 2, 5, 5))
    weights[0, 1, 1] = tank.weights
    maps = {"weights": (("problem", "algorithm", "seed", "source", "target"), weights)}
    maps["concepts"] = (("problem", "concept"), [list(tank.concepts)])
    results = Results(
        xr.Dataset(runs, axes, {"problem_axes": "noise", **rule}),
        {5: xr.Dataset(maps, {"problem": [0], "algorithm": ["de", "ga"], "seed": [0, 7]})},
    )
    write_results(results, Path("results.nc"))
    fcmlab("map extract . learned.csv --at noise=0.10 --at algorithm=ga --at seed=7")
    assert read_map("learned.csv") == tank.using(**rule)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate tank.csv --clamp height", "NAME=NUMBER"),
        ("simulate tank.csv --rule kosco", "did you mean 'kosko'"),
        ("simulate tank.csv --starts 5 --start 1", "drop one"),
        ("simulate tank.csv --out tank.csv", "exists"),
        ("map what-if tank.csv", "say what to hold"),
        ("map draw tank.csv tank.png --layout saved", "no saved positions"),
        ("map tune tank.csv tuned.csv --range height=0.7", "CONCEPT=LOW:HIGH"),
        ("map tune tank.csv tuned.csv --range height=0.99:1", "found no map"),
        ("map convert tank.csv tank.doc", "unknown map format"),
        ("map draw tank.csv tank.doc", "unknown picture format"),
    ],
)
def test_faults_name_their_cause(fcmlab, line, message):
    with pytest.raises(InputError, match=message):
        fcmlab(line)


def test_a_measured_study_gives_the_map_that_was_scored(fcmlab):
    with tarfile.open(ROOT / "tests/released/version_1/measured.tar.xz") as archive:
        archive.extractall(filter="data")
    results = open_results("results")
    point = {axis: results.runs[axis].values[0].item() for axis in results.problem_axes}
    arrays = results.maps(**point).isel(algorithm=0, seed=0)
    point |= {axis: arrays[axis].item() for axis in ("algorithm", "seed")}
    at = " ".join(f"--at {axis}={label}" for axis, label in point.items())
    assert "the reported AUROC" in fcmlab(f"map extract results scored.csv {at}")
    assert "training rows" in fcmlab(f"map extract results training.csv --training {at}")
    np.testing.assert_array_equal(read_map("scored.csv").weights, arrays["refit_weights"])
    np.testing.assert_array_equal(read_map("training.csv").weights, arrays["weights"])


def test_pruning_spares_an_archive_that_is_still_in_use(fcmlab, tmp_path, monkeypatch):
    monkeypatch.setenv("FCMLAB_CACHE", str(tmp_path / "cache"))
    copies = {}
    for name in ("used.zip", "unused.zip"):
        with ZipFile(name, "w") as archive:
            archive.writestr("manifest.json", name)
        copies[name] = results_folder(name)
        os.utime(copies[name], (0, 0))
    results_folder("used.zip")
    fcmlab("cache --prune --only archives")
    assert [name for name, folder in copies.items() if folder.exists()] == ["used.zip"]


def test_a_mental_modeler_file_gives_the_changes_that_its_author_saw(fcmlab):
    farm = read_map(ROOT / "tests/maps/formats/cases/farm.mmp")
    farm.scenarios = {"Wet year": {"Rain": 1}, "Spraying": {"Pests": -1}}
    farm.write("farm.mmp")
    wet = r"Pests .* 0.0370\nCrop .* 0.0925\nIncome .* 0.0156"
    assert re.search(wet, fcmlab("simulate farm.mmp --clamp Rain=1"))
    assert re.search(wet, fcmlab("simulate farm.mmp --scenario 'wet year'"))
    fcmlab("map what-if farm.mmp --out all.csv")
    changes = pd.read_csv("all.csv", index_col=["name", "concept"])["change"]
    assert changes["Wet year", "Crop"] == pytest.approx(0.0925, abs=5e-5)
    sprayed = 1 / (1 + np.exp(-(0.8 * 0.5 + 0.6)))
    assert changes["Spraying", "Crop"] == pytest.approx(sprayed - 0.5194, abs=5e-5)


@pytest.mark.parametrize(
    ("page", "picture"), [("maps.md", "tank.png"), ("experts.md", "levers.png")]
)
def test_the_examples_in_the_docs_run(fcmlab, page, picture):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    shutil.copy(ROOT / "docs/examples/fishery.xlsx", ".")
    files, output = iter(["tank.csv", "experts.csv"]), ""
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text.replace("\\\n", ""), re.DOTALL):
        if kind == "csv":
            Path(next(files)).write_text(block, encoding="utf-8")
        elif kind == "sh":
            lines = [line.split("  #")[0].removeprefix("fcmlab") for line in block.splitlines()]
            output = "".join(fcmlab(line) for line in lines if "reports/" not in line)
        elif kind == "text":
            for line in block.splitlines():  # the page may leave out rows, and the last columns
                assert " ".join(line.split()) in " ".join(output.split())
        else:
            exec(block, {})
    assert Path(picture).stat().st_size
