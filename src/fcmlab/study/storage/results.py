"""`results.nc`: every run over labelled axes, and the learned maps in one group per map size."""

import io
import json
import math
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from fcmlab.errors import InputError, unknown
from fcmlab.fingerprints import digest
from fcmlab.kernels.inference import Inference
from fcmlab.maps.fuzzy_map import FuzzyMap

FORMAT_VERSION = 1
CHUNK_VALUES = 2**18
FILE_NAME = "results.nc"
TIMINGS = ("cpu_seconds", "trace_seconds")  # outside every claim of equality


class Results:
    """A study's results: `runs` is the root of the file, and `groups` its maps by concept count."""

    def __init__(self, runs: xr.Dataset, groups: Mapping[int, xr.Dataset]) -> None:
        self.runs, self.groups = runs, groups
        self.problem_axes: tuple[str, ...] = tuple(runs.attrs["problem_axes"].split())

    @cached_property
    def study(self) -> dict[str, Any]:
        """The study file, with every default filled in."""
        return dict(json.loads(self.runs.attrs["study"]))

    @property
    def inference(self) -> Inference:
        given = self.runs.attrs
        return Inference(given["rule"], given["transfer"], float(given["steepness"]))

    def maps(self, **point: Any) -> xr.Dataset:
        """The weights and other arrays of one problem. An axis with one label may be left out."""
        chosen = self.runs[["problem", "concept_count"]].sel(self._labels(point, self.problem_axes))
        return self.groups[int(chosen["concept_count"])].sel(problem=int(chosen["problem"]))

    def fuzzy_map(self, **point: Any) -> FuzzyMap:
        """The map that one run learned: name its problem, its `algorithm` and its `seed`."""
        run = self._labels(point, (*self.problem_axes, "algorithm", "seed"))
        if failure := self.runs["failure"].sel(run).item():
            raise InputError(f"that run failed, so it has no map: {failure}")
        maps = self.maps(**{axis: run.pop(axis) for axis in self.problem_axes})
        concepts = [str(concept) for concept in maps["concepts"].to_numpy()]
        return FuzzyMap(maps["weights"].sel(run).to_numpy(), concepts, self.inference)

    def _labels(self, point: Mapping[str, Any], axes: tuple[str, ...]) -> dict[str, Any]:
        for axis in point.keys() - axes:
            raise unknown("axis", axis, axes)
        chosen = {}
        for axis in axes:
            labels = self.runs[axis].to_numpy().tolist()
            if axis not in point and len(labels) > 1:
                raise InputError(f"say which {axis}: {', '.join(map(str, labels))}")
            chosen[axis] = point.get(axis, labels[0])
            if chosen[axis] not in labels:
                raise unknown(axis, chosen[axis], map(str, labels))
        return chosen


def encode_results(results: Results) -> bytes:
    """The bytes of `results.nc`. They are made in memory, since HDF5 copes badly with full disks
    and with the locks of network file systems."""
    file = io.BytesIO()
    parts = {None: results.runs.assign_attrs(format_version=FORMAT_VERSION)}
    groups = {f"maps/{count}": maps for count, maps in sorted(results.groups.items())}
    for group, part in (parts | groups).items():
        floats = {name: array for name, array in part.items() if array.dtype.kind == "f"}
        encoding = {name: _packing(array.shape) for name, array in floats.items()}
        part.to_netcdf(
            file, "a" if group else "w", group=group, engine="h5netcdf", encoding=encoding
        )
    return file.getvalue()


def _packing(shape: tuple[int, ...]) -> dict[str, Any]:
    """Chunks of whole maps or traces, which compress better than HDF5's own cubes."""
    chunks: list[int] = []
    for length in reversed(shape):
        chunks.insert(0, min(length, CHUNK_VALUES // math.prod(chunks)))
    return {"zlib": True, "complevel": 4, "shuffle": True, "chunksizes": tuple(chunks)}


def open_results(path: str | PathLike[str]) -> Results:
    """The results in a study's folder, or in the file `path`. Maps are decoded when first used."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise InputError(f"{file} does not exist; give the folder that `fcmlab run` wrote")
    try:
        groups = xr.open_groups(io.BytesIO(file.read_bytes()), engine="h5netcdf")
        runs = groups["/"].load()
        version = int(runs.attrs["format_version"])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{file} is damaged, or is not fcmlab's results: {error}") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{file} has format {version}, from a newer fcmlab; upgrade to read it")
    prefix = "/maps/"
    return Results(
        runs,
        {int(name[len(prefix) :]): part for name, part in groups.items() if prefix in name},
    )


def results_digest(results: Results) -> str:
    """Of every label and number but the timings: equal for two runs of one study."""

    def content(array: NDArray[Any]) -> Any:
        if array.dtype.kind == "f":  # a NaN's sign depends on the CPU
            return digest(np.where(np.isnan(array), np.nan, array))
        return digest(array.shape, array.ravel().tolist())

    return digest(
        [
            {
                str(name): content(v.to_numpy())
                for name, v in part.variables.items()
                if name not in TIMINGS
            }
            for part in (results.runs, *(results.groups[size] for size in sorted(results.groups)))
        ]
    )
