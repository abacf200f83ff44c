"""Finding again what a study was made from, and telling what has changed since."""

import os
import platform
from dataclasses import replace
from pathlib import Path
from typing import Any

from fcmlab.audit.findings import Findings
from fcmlab.errors import InputError
from fcmlab.files import checksum
from fcmlab.learners.algorithm import is_foreign
from fcmlab.study.config.study_file import Study, parse_study
from fcmlab.study.provenance import environment
from fcmlab.study.provenance.manifest import with_paths

NAMED = 8  # changed files


def recover_study(
    folder: Path, manifest: dict[str, Any], data: Path | None, foreign: bool
) -> Study:
    """The study of `manifest`, with learners from outside fcmlab only if `foreign` allows them."""
    home = Path(os.path.normpath(folder.resolve() / manifest["study_folder"]))
    usual = [home, Path.cwd(), folder, *map(Path, filter(None, [os.environ.get("FCMLAB_DATA")]))]
    places = [place.absolute() for place in ([data] if data else usual)]

    def find(path: str) -> str:
        for candidate in (place / name for name in (path, Path(path).name) for place in places):
            if candidate.is_file():
                return str(candidate)
        raise InputError(f"cannot find the study's file {path}; name its folder with --data")

    entries = [
        entry for entry in manifest["study"]["algorithms"] if foreign or not is_foreign(entry)
    ]
    given = with_paths(manifest["study"] | {"algorithms": entries or None, "claims": []}, find)
    study = parse_study(given, places[0] if places[0].is_dir() else Path.cwd())
    return study if entries else replace(study, algorithms=[])


def check_data(study: Study, manifest: dict[str, Any], findings: Findings) -> None:
    files = [file for source in study.kind.sources() for file in source.files()]
    listed = [file for source in manifest["data"] for file in source["files"]]
    if len(files) != len(listed):
        findings.mismatches.append("manifest.json does not list the study's data files")
    for file, entry in zip(files, listed, strict=False):
        if checksum(file) != entry["sha256"]:
            findings.add_altered(f"data file {file} differs from its checksum")
    findings.coverage.append(f"the checksums of {len(files)} data files")


def note_changes(study: Study, manifest: dict[str, Any], findings: Findings) -> None:
    then, now = manifest["sources"], environment.sources()
    if edited := sorted(name for name in then | now if then.get(name) != now.get(name)):
        more = f" and {len(edited) - NAMED} more files" if len(edited) > NAMED else ""
        findings.changes.append(f"fcmlab's code, in {', '.join(edited[:NAMED])}{more}")
    then = manifest["packages"] | {"Python": manifest["python"]}
    now = environment.packages() | {"Python": platform.python_version()}
    if moved := [f"{k} {then[k]} to {now[k]}" for k in now if then.get(k, now[k]) != now[k]]:
        findings.changes.append(f"versions: {', '.join(moved)}")
    if learners := [
        algorithm.name
        for algorithm in study.algorithms
        if algorithm.digest != manifest["algorithms"].get(algorithm.name, {}).get("digest")
    ]:
        findings.changes.append(f"the code or libraries behind {', '.join(learners)}")
