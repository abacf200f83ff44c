"""Putting a study's outputs in its folder, without harming anything that was there."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json, write_json, write_whole
from fcmlab.study.provenance.manifest import FILE_NAME, read_manifest

INCOMING = ".incoming"  # a folder in which new outputs wait until all of them are whole
MOVING = "moving.json"  # in it: the files that are fcmlab's while outputs are being moved
LITTER = {".DS_Store", ".gitkeep", ".keep"}


def owned(folder: Path) -> set[str]:
    """The files in `folder` that fcmlab wrote. Refuses a folder that is someone else's."""
    if not folder.exists():
        return set()
    if folder.is_dir():
        moving = folder / INCOMING / MOVING
        if moving.exists():
            return set(read_json(moving))
        if {path.name for path in folder.iterdir()} <= {INCOMING, *LITTER}:
            return set()
        if (folder / FILE_NAME).exists():
            return {FILE_NAME, *read_manifest(folder)["outputs"]}
    raise InputError(f"{folder} exists, and fcmlab did not write it; choose another with --out")


def destination(folder: Path, failed: bool) -> Path:
    """A study with failed runs never replaces one that had none; it goes beside it."""
    if failed and (folder / FILE_NAME).exists() and not read_manifest(folder)["runs"]["failed"]:
        return folder.with_name(f"{folder.name}-incomplete")
    return folder


def publish(files: Mapping[str, Path], manifest: dict[str, Any], folder: Path) -> None:
    """Copy `files` to `folder` under their names, with a manifest that lists their checksums.

    Files of the user's stay. An interruption leaves the old outputs, or a state that a rerun mends.
    """
    old, new = owned(folder), [*files, FILE_NAME]
    for name in new:
        if name not in old and (folder / name).exists():
            raise InputError(f"{folder / name} is in the way, and fcmlab did not write it; move it")
    incoming = folder / INCOMING
    try:
        for name, source in files.items():
            write_whole(incoming / name, source.read_bytes())
            shutil.copystat(source, incoming / name)
        outputs = {name: checksum(incoming / name) for name in sorted(files)}
        write_json(incoming / FILE_NAME, manifest | {"outputs": outputs})
        write_json(incoming / MOVING, sorted(old.union(new)))
    finally:
        if not (incoming / MOVING).exists():
            shutil.rmtree(incoming, ignore_errors=True)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (incoming / name).replace(folder / name)
    for name in old.difference(new):
        with suppress(FileNotFoundError):
            (folder / name).unlink()
    shutil.rmtree(incoming)
