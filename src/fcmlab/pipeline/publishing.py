"""Copying a study's outputs to its folder of results, without harming the user's files there."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError
from fcmlab.files import OutputFolder, checksum, files_under, json_bytes
from fcmlab.study.storage.manifest_file import FILE_NAME, read_manifest


def output_folder(path: Path, work: Path) -> OutputFolder:
    """The folder of results at `path`, with the checksums of the files that fcmlab wrote in it.

    The checksums come from the folder's manifest and, after an interrupted copy, from a record in
    the working folder `work`. Raises an InputError if `path` is a file or holds files, and has
    neither a manifest nor a record.
    """
    folder = OutputFolder(path, work / f"{path.name}.checksums")
    manifest = path / FILE_NAME
    if manifest.exists():
        listed = {FILE_NAME: checksum(manifest), **read_manifest(path)["outputs"]}
        return OutputFolder(path, folder.record, listed)
    occupied = bool(files_under(path)) if path.is_dir() else path.exists()
    if occupied and not folder.record.exists():
        raise InputError(f"{path} exists, and fcmlab did not write it; choose another with --out")
    return folder


def has_complete_results(path: Path) -> bool:
    """Whether the folder holds a study in which no run failed."""
    return (path / FILE_NAME).exists() and not read_manifest(path)["runs"]["failed"]


def publish(
    files: Mapping[str, Path], manifest: dict[str, Any], folder: OutputFolder, overwrite: bool
) -> None:
    """Copy `files` to the folder under their keys, and write `manifest` with their checksums.

    Earlier outputs that `files` lacks are deleted unless they were edited. Replacing a file that is
    not as fcmlab left it is an InputError, unless `overwrite` is set.
    """
    outputs = {name: checksum(files[name]) for name in sorted(files)}
    folder.replace({**files, FILE_NAME: json_bytes(manifest | {"outputs": outputs})}, overwrite)
