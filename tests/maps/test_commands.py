import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
import xarray as xr
from typer.testing import CliRunner

from fcmlab import InputError, read_map
from fcmlab.cli.maps import commands
from fcmlab.study.storage.results import Results, write_results

MANUAL = Path(__file__).parents[2] / "docs/maps.md"


@pytest.fixture
def fcmlab(tank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tank.write("tank.csv")
    app = typer.Typer()
    app.add_typer(commands)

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
        ("map convert tank.csv tank.doc", "unknown map format"),
        ("map draw tank.csv tank.doc", "unknown picture format"),
    ],
)
def test_faults_name_their_cause(fcmlab, line, message):
    with pytest.raises(InputError, match=message):
        fcmlab(line)


def test_the_manual_s_examples_run(fcmlab):
    blocks = re.findall(r"```(\w+)\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    files = iter(["tank.csv", "experts.csv"])
    output = ""
    for kind, text in blocks:
        if kind == "csv":
            Path(next(files)).write_text(text, encoding="utf-8")
        elif kind == "sh":
            lines = [line.split("  #")[0].removeprefix("fcmlab") for line in text.splitlines()]
            output = "".join(fcmlab(line) for line in lines if "reports/" not in line)
        elif kind == "text":
            assert text in output
        else:
            exec(text, {})
    assert Path("tank.png").stat().st_size
