"""The layer over numba: structs, and the cache of compiled code."""

import gc
import os
import pickle
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numba
import numpy as np
import pytest

import fcmlab
from fcmlab.kernels.jit.compiling import Compiled, Indices, Matrix32, Vector
from fcmlab.kernels.jit.structs import Struct
from fcmlab.learners.registry import compiled_code_of


class Inner(Struct):
    values: Vector


class Outer(Struct):
    count: int
    scale: float
    flag: bool
    table: Matrix32
    indices: Indices
    inner: Inner
    note: str  # Python's alone

    @property
    def cells(self):
        return self.table.size

    def add(self, amount):
        self.inner.values[0] += amount * self.scale


def outer(**changes):
    """An `Outer` with a value in every field, of which `changes` replaces some."""
    fields = {
        "count": -(2**40),
        "scale": -0.25,
        "flag": True,
        "table": np.arange(6, dtype=np.float32).reshape(2, 3),
        "indices": np.array([7], np.uint32),
        "inner": Inner.of(values=np.ones(1)),
        "note": "",
    }
    return Outer.of(**fields | changes)


def test_compiled_code_reads_every_kind_of_field():
    def read(s):
        return s.count, s.scale, s.flag, s.table.shape, s.table[1, 2], s.indices[0], s.cells

    struct = outer()
    gc.collect()
    assert numba.njit(read)(struct) == read(struct) == (-(2**40), -0.25, True, (2, 3), 5, 7, 6)


def test_read_only_and_empty_arrays_can_be_fields():
    table = np.full((2, 3), 4, np.float32)
    table.flags.writeable = False
    struct = outer(table=table, indices=np.empty(0, np.uint32), flag=np.False_, scale=2)
    read = numba.njit(lambda s: (s.table[1, 2], len(s.indices), s.flag, s.scale))
    assert read(struct) == (4, 0, False, 2.0)


def test_both_sides_run_a_method_on_the_same_arrays():
    struct = outer()
    struct.add(2.0)
    numba.njit(lambda s: s.add(4.0))(struct)
    assert struct.inner.values[0] == -0.5


@pytest.mark.parametrize(
    "table", [np.zeros((2, 3)), np.zeros(6, np.float32), np.zeros((3, 2), np.float32).T]
)
def test_an_array_of_another_layout_is_refused(table):
    with pytest.raises(TypeError, match="expected array"):
        outer(table=table)


def test_a_struct_keeps_its_arrays_and_its_process():
    struct = outer()
    with pytest.raises(AttributeError, match="cannot be replaced"):
        struct.table = struct.table.copy()
    with pytest.raises(TypeError, match="one process"):
        pickle.dumps(struct)


DRAW = "from fcmlab.kernels.arithmetic.random import Random; print(Random.seeded(0).uniform())"


def start(code, cache, **variables):
    """Start Python on `code`, with `cache` as numba's cache and its use logged to stdout."""
    variables |= {"NUMBA_CACHE_DIR": str(cache), "NUMBA_DEBUG_CACHE": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)


def test_processes_and_checkouts_compile_a_function_once(tmp_path):
    shutil.copytree(Path(fcmlab.__file__).parent, tmp_path / "other" / "fcmlab")
    places = [{}, {}, {"PYTHONPATH": str(tmp_path / "other")}]
    processes = [start(DRAW, tmp_path / "cache", **place) for place in places]
    outputs = [process.communicate()[0] for process in processes]
    assert sorted("data saved" in output for output in outputs) == [False, False, True]
    assert len({float(output.split()[-1]) for output in outputs}) == 1


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    processes = start(DRAW, tmp_path / "file" / "cache"), start(full + DRAW, tmp_path / "cache")
    for process in processes:
        assert 0 <= float(process.communicate()[0].split()[-1]) < 1


def test_a_helper_fills_the_cache(tmp_path):
    module = "fcmlab.problems.tracker"
    helper = "from fcmlab.kernels.jit.ahead import compile_named; "
    helper += f"compile_named('{module}:Tracker.add_evaluations')"
    assert "data saved" in start(helper, tmp_path).communicate()[0]
    use = f"from {module} import Tracker; Tracker.start(1, 5).add_evaluations(1)"
    output = start(use, tmp_path).communicate()[0]
    assert "data loaded" in output
    assert "data saved" not in output


def test_what_gauss_newton_compiles_ahead_exists():
    module, _, name = compiled_code_of("gauss_newton").partition(":")
    import_module(module)
    assert name in [function.function.__qualname__ for function in Compiled.by_module[module]]
