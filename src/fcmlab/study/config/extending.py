"""The `extends:` of a study file: adding algorithms to a finished study, called the parent.

The new study takes over the parent's problems, seeds, budget and runs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fcmlab.archives import results_folder
from fcmlab.errors import InputError
from fcmlab.kinds.registry import KINDS, built_in_kind
from fcmlab.study.config.paths import FileFinder, map_paths
from fcmlab.study.storage.manifest_file import read_manifest

NOT_INHERITED = ("name", "description", "algorithms", "claims", "extends", "tune")


def problem_settings(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """The study-file keys and values in a manifest, without those in `NOT_INHERITED`.

    What remains defines the kind, the problems, the seeds, the budget and the time limit. A
    manifest of format version 1 lacks some keys of a built-in kind, so they get the values that it
    implied.
    """
    settings = {key: value for key, value in manifest["study"].items() if key not in NOT_INHERITED}
    kind = built_in_kind(settings["kind"])
    if kind and manifest["format_version"] == 1:
        return kind.version_1_keys | settings
    return settings


@dataclass(frozen=True)
class Parent:
    """The finished study that another extends. None of its code is ever imported."""

    path: Path
    """The folder or the archive that `extends` names."""
    folder: Path
    """Where its results are: `path` itself, or the folder into which the archive was unpacked."""
    manifest: dict[str, Any]

    @classmethod
    def find(cls, path: Any, folder: Path) -> "Parent":
        """Open the study at `path`, which is relative to `folder` or else to the current folder."""
        if not isinstance(path, str):
            raise InputError("give the path of a folder of results, or of an archive")
        places = [start / Path(path).expanduser() for start in (folder, Path.cwd())]
        found = next((place for place in places if place.exists()), places[0]).absolute()
        opened = results_folder(found)
        return cls(found, opened, read_manifest(opened))

    @property
    def algorithms(self) -> list[str]:
        """The names of the parent's algorithms."""
        return list(self.manifest["algorithms"])

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The parent's `problem_settings`, with the paths of its data made absolute.

        `given` is the new study file's keys. If the parent's kind is not built in, `given` must
        have a `kind`, which is used in its place, so that a manifest alone never causes an import.
        """
        settings = problem_settings(self.manifest)
        kind = settings.pop("kind")
        if kind not in KINDS:
            if "kind" not in given:
                remedy = "if you trust that code, name it with `kind:` in this file too"
                raise InputError(f"that study's kind is {kind}, which is not built in; {remedy}")
            kind = given["kind"]
        return {"kind": kind, **map_paths(settings, FileFinder(self.folder, self.manifest))}

    def tuning(self) -> dict[str, Any] | None:
        """The parent's `tune:` without its ranges, for the added algorithms; None if untuned."""
        tune = self.manifest["study"].get("tune")
        if not tune:
            return None
        shared = {key: value for key, value in tune.items() if key != "ranges"}
        return dict(map_paths(shared, FileFinder(self.folder, self.manifest)))
