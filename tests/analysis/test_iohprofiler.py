import iohinspector
import numpy as np
import pytest

from fcmlab.analysis.iohprofiler import UNSCORED, export
from fcmlab.errors import InputError


def test_iohinspector_loads_every_run(invent, fail, tmp_path):
    results = invent(["a", "../β <b>"], 2, dataset=["x"])
    runs = results.runs
    runs["trace"].loc[{"algorithm": "a", "checkpoint": [1, 2, 3]}] = np.nan
    runs["evaluations"].loc[{"algorithm": "a", "seed": 1}] = 500
    fail(results, algorithm="../β <b>", seed=0, map_size=4)
    export(results, tmp_path / "out")

    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path / "out"))
    rows = manager.load(monotonic=False, include_meta_data=True).to_dict(as_series=False)
    traces = {}
    keys = zip(
        rows["function_name"],
        rows["dimension"],
        rows["algorithm_name"],
        rows["instance"],
        strict=True,
    )
    for key, count, error in zip(keys, rows["evaluations"], rows["raw_y"], strict=True):
        traces.setdefault(key, {})[count] = error

    assert len(traces) == runs["train_error"].size
    for (function, size, algorithm, seed), trace in traces.items():
        run = runs.sel(
            dimensionality=int(function[-1]), map_size=size, algorithm=algorithm, seed=seed
        )
        if run["failure"].item():
            assert trace == {1: UNSCORED}
        else:
            assert min(trace) == 1
            assert max(trace.items()) == (run["evaluations"].item(), run["train_error"].item())


def test_a_folder_with_files_is_left_alone(invent, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        export(invent(), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
