"""`fcmlab archive`: one zip file with a finished study, and all that is needed to verify it."""

import io
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from ruamel.yaml import YAML

from fcmlab import archives
from fcmlab.audit.archive_metadata import CRATE_FILE, Member, crate_metadata
from fcmlab.datasets.downloads import address_of
from fcmlab.errors import InputError
from fcmlab.files import checksum, json_bytes, save
from fcmlab.kinds.registry import built_in_kind
from fcmlab.learners.plugins import Plugin, is_reference
from fcmlab.study.config.paths import FileFinder, paths_in, public_path
from fcmlab.study.provenance.environment import CHECKOUT, PACKAGE
from fcmlab.study.storage.manifest_file import (
    FILE_NAME,
    altered_outputs,
    has_checksum,
    read_manifest,
)
from fcmlab.tables.limits import check_count

LOCK_FILE = "requirements.lock"
# The roles of an archive's files.
OUTPUT = "results and report"
STUDY_FILE = "study file"
CODE = "your code"
DATA = "your data"


@dataclass
class Contents:
    """An archive's files by path, and notes on what it leaves out. As text, a list for the user."""

    members: dict[str, Member] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        by_role: dict[str, list[str]] = {}
        for name, member in self.members.items():
            folder, slash, _ = name.partition("/")
            shown = folder + slash if member.role == OUTPUT else name
            by_role.setdefault(member.role, []).append(shown)
        lines = [f"  {role}: {', '.join(dict.fromkeys(names))}" for role, names in by_role.items()]
        return "\n".join(["It includes", *lines, *self.notes])


def write_archive(
    folder: Path,
    out: Path,
    include_data: bool = False,
    data: Path | None = None,
    license: str | None = None,
    authors: tuple[str, ...] = (),
    overwrite: bool = False,
) -> Contents:
    """Write the study in `folder` to the zip file `out`, and return what the file holds.

    None of the user's code is run. `include_data` adds the user's own data files. `data` is the
    folder of the study's files if they have moved. `license` is an SPDX identifier or a URL.
    """
    if out.suffix.lower() != ".zip":
        raise InputError(f"an archive is a zip file; name it {out.with_suffix('.zip').name}")
    folder = archives.results_folder(folder)
    manifest = read_manifest(folder)
    if altered := altered_outputs(folder, manifest):
        raise InputError(
            f"{folder / altered[0]} is missing or was changed, so the archive would not verify; "
            "restore it, or run the study again with another --out"
        )
    contents = Contents()
    find = FileFinder(folder, manifest, data)
    for name in manifest["outputs"]:
        contents.members[name] = Member((folder / name).read_bytes(), OUTPUT)
    inputs = _study_file_member(manifest, find) | _code_members(manifest, find)
    inputs |= _data_members(manifest, find, include_data, contents.notes)
    # A path may start with "..", so the study file lies deep enough for each to stay in study/.
    depth = max(posixpath.normpath(path).split("/").count("..") for path in inputs)
    home = "study" + "/inner" * depth
    for path, member in inputs.items():
        contents.members[posixpath.normpath(f"{home}/{path}")] = member
    manifest |= {"study_folder": home}
    contents.members[FILE_NAME] = Member(json_bytes(manifest), OUTPUT)
    contents.members[LOCK_FILE] = Member(
        _read_lock_file(manifest, contents.notes), "locked libraries"
    )
    crate = crate_metadata(manifest, contents.members, license, authors)
    contents.members[CRATE_FILE] = Member(json_bytes(crate), "RO-Crate")
    contents.notes += _notes_on_omissions(manifest, license)
    save(_zip_bytes(contents.members), out, overwrite)
    return contents


def _study_file_member(manifest: dict[str, Any], find: FileFinder) -> dict[str, Member]:
    """The study file as the only item of a dict, under its file name.

    If the original is gone or changed, a `study.yaml` is rebuilt from the manifest.
    """
    if listed := manifest.get("study_file"):
        file = find.home / Path(listed["path"]).name
        if has_checksum(file, listed["sha256"]):
            return {file.name: Member(file.read_bytes(), STUDY_FILE)}
    text = io.BytesIO()
    YAML(pure=True).dump(manifest["study"], text)
    return {"study.yaml": Member(text.getvalue(), STUDY_FILE)}


def _code_members(manifest: dict[str, Any], find: FileFinder) -> dict[str, Member]:
    """The files of the user's learners, kind and helper modules, by path from the study file.

    A file that has changed since the study ran raises an InputError.
    """
    listed = (
        manifest["code"] if "code" in manifest else _code_checksums_of_version_1(manifest, find)
    )
    return {
        path: Member(_read_unchanged(path, sha256, find), CODE) for path, sha256 in listed.items()
    }


def _code_checksums_of_version_1(manifest: dict[str, Any], find: FileFinder) -> dict[str, str]:
    """The present checksum of each file of the user's learners, by path from the study file.

    This stands in for the list of code that a version-1 manifest lacks.
    """
    uses = re.findall(r'"use": "([^"]+)"', json_bytes(manifest["study"]["algorithms"]).decode())
    plugins = [Plugin.find(use, find.home) for use in uses if is_reference(use)]
    files = [file for plugin in plugins for file in plugin.local_files()]
    return {public_path(file, find.home): checksum(file) for file in files}


def _data_members(
    manifest: dict[str, Any], find: FileFinder, include: bool, notes: list[str]
) -> dict[str, Member]:
    """The user's own data files by path if `include` is set, and otherwise an empty dict.

    If files are left out, a line is appended to `notes`; but if the results hold the values of
    those files anyway, an InputError is raised.
    """
    named = paths_in(manifest["study"])
    files = [file for source in manifest["data"] for file in source["files"]]
    own = {file["path"]: file["sha256"] for file in files if file["path"] in named}
    if include or not own:
        return {
            path: Member(_read_unchanged(path, sha256, find), DATA) for path, sha256 in own.items()
        }
    kind = built_in_kind(manifest["study"]["kind"])
    if kind and kind.stores_data:
        raise InputError(
            f"results.nc and the report of this kind of study hold values of {', '.join(own)}; "
            "if you may share those, add --include-data"
        )
    notes.append(
        f"It leaves out your data, but for checksums: {', '.join(own)}. To verify or extend it, "
        "others need those files; --include-data adds them. The results still hold concepts' "
        "names and centres, any expert's map that was tuned, and any stored true network."
    )
    return {}


def _read_unchanged(path: str, sha256: str, find: FileFinder) -> bytes:
    """The content of one of the study's files, which must still match its checksum."""
    if posixpath.isabs(path):
        raise InputError(f"{FILE_NAME} lists the absolute path {path}; run the study again")
    file = Path(find(path))
    if not has_checksum(file, sha256):
        raise InputError(
            f"{file} has changed since the study ran; restore it, name the folder of the earlier "
            "file with --data, or run the study again"
        )
    return file.read_bytes()


def _read_lock_file(manifest: dict[str, Any], notes: list[str]) -> bytes:
    """The content of fcmlab's `requirements.lock`.

    A line is appended to `notes` if the study ran with other versions than the file pins.
    """
    shipped = PACKAGE / "pipeline" / LOCK_FILE
    lock = (shipped if shipped.is_file() else CHECKOUT / LOCK_FILE).read_bytes()
    pins = {*re.findall(r"^([\w.-]+)==([^\s;]+)", lock.decode(), re.M)}
    pinned = {name for name, _ in pins}
    used = manifest["packages"].items()
    if others := [name for name, version in used if name in pinned and (name, version) not in pins]:
        notes.append(
            f"The study ran with other versions of {', '.join(others)} than {LOCK_FILE} pins; "
            f"{FILE_NAME} has those."
        )
    return lock


def _notes_on_omissions(manifest: dict[str, Any], license: str | None) -> list[str]:
    """Sentences on what the archive lacks: downloaded data, a parent study's code, a licence."""
    built_in = [
        source["name"]
        for source in manifest["data"]
        if any(address_of(file["sha256"]) for file in source["files"])
    ]
    inherited = [name for name, one in manifest["algorithms"].items() if "inherited_from" in one]
    notes = []
    if built_in:
        notes.append(f"It cites downloaded data by address and checksum: {', '.join(built_in)}.")
    if inherited:
        notes.append("It holds the runs of the study that this one extends, but not its code.")
    if not license:
        notes.append("It states no licence; to allow reuse, give one such as --license CC-BY-4.0.")
    return notes


def _zip_bytes(members: dict[str, Member]) -> bytes:
    """The bytes of a zip file of `members`, with fixed dates and permissions.

    Raises an InputError if the archive would be too large for fcmlab to unpack.
    """
    size = sum(len(member.content) for member in members.values())
    check_count(size, archives.MAX_BYTES, "bytes", "leave out the data")
    check_count(len(members), archives.MAX_FILES, "files", "leave out the data")
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, member in sorted(members.items()):
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # a plain file that all may read
            archive.writestr(entry, member.content, ZIP_DEFLATED)
    return file.getvalue()
