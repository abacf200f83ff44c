"""What users stored with format version 1 (commit a8551d1) opens whole. Never remake the files."""

import subprocess
import sys
import tarfile
from pathlib import Path

import msgpack
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import fcmlab
from fcmlab.study.storage.records import Record
from fcmlab.study.storage.store import Store

STORED = Path(__file__).with_name("version_1")
KINDS = ["series", "recovery", "measured", "control"]


def unpack(name, folder):
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_results_open_whole(kind, tmp_path):
    folder = unpack(kind, tmp_path) / "results"
    runs = fcmlab.open_results(folder).runs
    with xr.open_dataset(folder / "results.nc") as stored:
        assert {"train_error", "trace"} <= set(stored)
        for name, values in stored.items():
            np.testing.assert_array_equal(runs[name], values)


@pytest.mark.parametrize("kind", KINDS)
def test_results_verify_and_rerun_to_the_same_bits(kind, tmp_path):
    unpack(kind, tmp_path)
    command = [sys.executable, "-m", "fcmlab", "verify", "results"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Verified" in done.stdout


def test_the_run_store_opens(tmp_path):
    folder = unpack("store", tmp_path) / "runs"
    keys = []
    for shard in folder.glob("*.shard"):
        with shard.open("rb") as file:
            _, shard_keys, _ = msgpack.Unpacker(file)
        keys += shard_keys
    records = [Record.unpack(packed) for _, packed in Store(folder).read(keys)]
    assert sum("weights" in record.arrays for record in records) == 20


@pytest.mark.parametrize("name", ["level", "farm"])
def test_a_saved_model_forecasts_as_it_did(name):
    model = fcmlab.Forecaster.load(STORED / f"{name}-model.json")
    expected = pd.read_csv(STORED / f"{name}-forecast.csv")["forecast"]
    np.testing.assert_allclose(np.asarray(model.predict(5)).T.ravel(), expected, rtol=1e-9)


@pytest.mark.parametrize("path", sorted(STORED.glob("maps/*")), ids=lambda path: path.name)
def test_a_map_file_keeps_its_weights_and_rule(path):
    found = fcmlab.read_map(path)
    assert found.concepts == ("Rain", "Crop", "Price €")
    assert found.weights.tolist() == [[0, 0.8, 0], [0, 0, -0.7], [0.4, 0, 0]]
    inference = found.inference
    assert (inference.rule, inference.transfer, inference.steepness) == ("rescaled", "tanh", 2)
