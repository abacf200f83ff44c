"""Rebuilding a finished study from its manifest, and noting how data and code differ since."""

import platform
from dataclasses import replace
from typing import Any

from fcmlab.audit.findings import Findings
from fcmlab.errors import InputError
from fcmlab.kinds.task import Method
from fcmlab.study.config.extending import problem_settings
from fcmlab.study.config.paths import FileFinder, map_paths
from fcmlab.study.config.study_file import Study, parse_without_algorithms
from fcmlab.study.config.tune import Tune
from fcmlab.study.provenance import environment
from fcmlab.study.storage.manifest_file import has_checksum
from fcmlab.validation import validated

MOST_NAMED_FILES = 8
TRUST_ADVICE = "if you trust it, add --run-foreign-code"


def recover_study(manifest: dict[str, Any], find: FileFinder) -> Study:
    """The `Study` that a manifest describes, with its `tune:` but with no algorithms."""
    given = map_paths({"name": manifest["name"], **problem_settings(manifest)}, find)
    study = parse_without_algorithms(given, find.home)
    if tune := manifest["study"].get("tune"):
        tune = validated(Tune, tune | {"problems": map_paths(tune["problems"], find)})
    return replace(study, design=study.design.model_copy(update={"tune": tune}))


def recover_algorithms(
    study: Study,
    entries: dict[str, dict[str, Any]],
    manifest: dict[str, Any],
    find: FileFinder,
    foreign: bool,
    findings: Findings,
) -> list[Method]:
    """A `Method` for each algorithm that can be rerun; each other one adds a gap to `findings`.

    `entries` has each algorithm's settings by its name. Code from outside fcmlab is imported only
    if `foreign` is set.
    """
    methods, untrusted, revised = [], [], []
    for name, entry in entries.items():
        stated = manifest["algorithms"][name]
        if study.kind.is_foreign(entry) and not foreign:
            untrusted.append(name)
            continue
        try:
            [method] = study.kind.methods(map_paths(entry, find), study.folder)
        except InputError as error:
            findings.add_gap(f"no rerun of {name}: {error}")
            continue
        if study.kind.revision(method) > stated.get("revision", 1):
            revised.append(name)
        else:
            methods.append(method)
    if untrusted:
        names = ", ".join(untrusted)
        findings.add_gap(f"no rerun of {names}, whose code is from outside fcmlab; {TRUST_ADVICE}")
    if revised:
        findings.add_gap(
            f"no rerun of {', '.join(revised)}, whose results a later release changed on purpose; "
            "to rerun them, use the commit in manifest.json"
        )
    return methods


def check_data(study: Study, manifest: dict[str, Any], findings: Findings) -> None:
    """Add a mismatch to `findings` for each data file that differs from its checksum.

    The data of the tuning problems are checked too.
    """
    files = [file for kind in study.kinds for source in kind.sources() for file in source.files()]
    listed = [file for source in manifest["data"] for file in source["files"]]
    if len(files) != len(listed):
        findings.mismatches.append("manifest.json does not list the study's data files")
    for file, entry in zip(files, listed, strict=False):
        if not has_checksum(file, entry["sha256"]):
            findings.add_altered(f"data file {file} differs from its checksum")
    findings.coverage.append(f"the checksums of {len(files)} data files")


def note_changes(study: Study, manifest: dict[str, Any], findings: Findings) -> None:
    """Add to `findings.changes` how fcmlab, its libraries and the user's code have changed.

    They are compared with the checksums and versions in the manifest.
    """
    then, now = manifest["sources"], environment.sources()
    if edited := sorted(name for name in then | now if then.get(name) != now.get(name)):
        files = ", ".join(edited[:MOST_NAMED_FILES])
        if len(edited) > MOST_NAMED_FILES:
            files += f" and {len(edited) - MOST_NAMED_FILES} more files"
        findings.changes.append(f"fcmlab's code, in {files}")
    then = manifest["packages"] | {"Python": manifest["python"]}
    now = environment.packages() | {"Python": platform.python_version()}
    if moved := [name for name in now if name in then and then[name] != now[name]]:
        versions = ", ".join(f"{name} {then[name]} to {now[name]}" for name in moved)
        findings.changes.append(f"versions: {versions}")
    changed = [
        algorithm.name
        for algorithm in study.algorithms
        if algorithm.digest != manifest["algorithms"][algorithm.name]["digest"]
    ]
    if study.kind_source:
        code = manifest.get("code", {}).items()
        changed += [name for name, sha256 in code if not has_checksum(study.folder / name, sha256)]
    if changed:
        findings.changes.append(f"the code or libraries behind {', '.join(changed)}")
