"""Writing `results.nc`, and opening it in this or any older version of its format."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
import xarray as xr

from fcmlab.archives import results_folder
from fcmlab.errors import InputError
from fcmlab.kinds.registry import built_in_kind
from fcmlab.study.storage.blocks import BLOCK_VALUES, block_shape, blocks
from fcmlab.study.storage.results.describing import add_descriptions
from fcmlab.study.storage.results.labelled import Results

FORMAT_VERSION = 2
FILE_NAME = "results.nc"
TUNING = "tuning"  # the group of the trials
COMPRESSION: dict[str, Any] = {"compression": "gzip", "compression_opts": 4, "shuffle": True}


def write_results(results: Results, path: Path) -> None:
    """Write `results` as a NetCDF file, whole or not at all, with no large array ever in memory.

    HDF5 is given an open Python file, so that it takes no locks, which network file systems may
    lack.
    """
    parts = {"": results.runs.assign_attrs(format_version=FORMAT_VERSION), **results.groups}
    if results.tuning is not None:
        parts[TUNING] = results.tuning
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w+b") as file:
            for group, part in parts.items():
                _write_group(part, file, str(group) or None)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_group(part: xr.Dataset, file: io.IOBase, group: str | None) -> None:
    """Write a dataset as the named group of `file`, or as its root if `group` is None.

    Large arrays are written block by block. Chunks hold whole maps or traces, which compress better
    than the chunks that HDF5 would choose.
    """
    floats = {name: array for name, array in part.items() if array.dtype.kind == "f" and array.ndim}
    large = {name: array for name, array in floats.items() if array.size > 4 * BLOCK_VALUES}
    encoding = {
        name: COMPRESSION | {"chunksizes": block_shape(array.shape)}
        for name, array in floats.items()
        if name not in large
    }
    small = part.drop_vars(large)
    small.to_netcdf(file, "a" if group else "w", group=group, engine="h5netcdf", encoding=encoding)
    if not large:
        return
    with h5netcdf.File(file, "a") as root:
        target = root[group] if group else root
        for dimension, length in part.sizes.items():
            if dimension not in small.dims:
                target.dimensions[dimension] = length
        for name, array in large.items():
            chunks = block_shape(array.shape)
            stored = target.create_variable(
                name, array.dims, array.dtype, fillvalue=np.nan, chunks=chunks, **COMPRESSION
            )
            stored.attrs.update(array.attrs)
            for block in blocks(array.shape):
                stored[block] = array.variable[block].to_numpy()


def open_results(path: str | PathLike[str]) -> Results:
    """Open the results of a study. Maps are decoded when they are first used.

    Parameters
    ----------
    path : path
        The study's folder, its archive, or the file `results.nc`.

    Returns
    -------
    Results

    Examples
    --------
    >>> import fcmlab
    >>> _ = Path("tank.yaml").write_text("{kind: control, datasets: [tank], algorithms: [de]}")
    >>> _ = fcmlab.run_study("tank.yaml")
    >>> open_results("reports/tank").to_frame()[["dataset", "algorithm", "inside"]]
      dataset algorithm  inside
    0    tank        de     1.0
    """
    file = Path(path).expanduser()
    if file.is_dir() or file.suffix.lower() == ".zip":
        file = results_folder(file) / FILE_NAME
    if not file.is_file():
        raise InputError(f"{file} does not exist; give the folder that `fcmlab run` wrote")
    try:
        parts = xr.open_groups(io.BytesIO(file.read_bytes()), engine="h5netcdf")
        runs = parts.pop("/").load()
        version = int(runs.attrs["format_version"])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{file} is damaged, or is not fcmlab's results: {error}") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{file} has format {version}, from a newer fcmlab; upgrade to read it")
    if version == 1:
        _fill_in_version_1(runs)
    tuning = parts.pop(f"/{TUNING}", None)
    groups = {name.removeprefix("/"): part for name, part in parts.items() if "problem" in part}
    return Results(runs, groups, None if tuning is None else tuning.load())


def _fill_in_version_1(runs: xr.Dataset) -> None:
    """Add to `runs`, in place, what format 1 lacks: `origin`, `machine` and the descriptions."""
    for name, text in {"origin": "", "machine": "the CPU"}.items():
        runs[name] = "algorithm", np.full(runs.sizes["algorithm"], text, object)
    if kind := built_in_kind(runs.attrs["kind"]):
        settings = kind.version_1_keys | {"loss": runs.attrs["loss"]}
        add_descriptions(runs, kind.model_construct(**settings))
