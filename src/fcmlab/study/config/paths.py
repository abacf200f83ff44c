"""The paths in a study's settings: making them safe to publish, and finding their files again."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fcmlab.archives import is_unpacked
from fcmlab.errors import InputError

PATH_KEYS = ("path", "network", "extends")
CODE_KEYS = ("use", "kind")  # whose value may be `file.py:name`


def map_paths(settings: Any, change: Callable[[str], str]) -> Any:
    """A copy of nested `settings`, with each path of data or code replaced by `change(path)`."""
    if isinstance(settings, list):
        return [map_paths(item, change) for item in settings]
    if not isinstance(settings, dict):
        return settings
    changed = {key: map_paths(value, change) for key, value in settings.items()}
    for key, value in settings.items():
        if not isinstance(value, str):
            continue
        file, colon, name = value.partition(":")
        if key in PATH_KEYS and "use" not in settings:  # a learner's parameter is no path
            changed[key] = change(value)
        elif key in CODE_KEYS and file.endswith(".py"):
            changed[key] = change(file) + colon + name
    return changed


def paths_in(settings: Any) -> set[str]:
    """The paths of data files and of a user's code in nested `settings`."""
    found: dict[str, str] = {}
    map_paths(settings, lambda path: found.setdefault(path, path))
    return set(found)


def public_path(path: Path, base: Path) -> str:
    """`path` relative to `base`, as text that is fit to publish.

    If that could reveal a home folder, it is just the file's name, or "." for a folder.
    """
    target = Path(os.path.normpath(base / path.expanduser()))
    shared = Path(os.path.commonpath([target, os.path.normpath(base)]))
    relative = Path(os.path.relpath(target, base))
    home = Path.home()
    climbs_above_home = shared != home and home.is_relative_to(shared)
    if climbs_above_home or home.name in relative.parts:
        return "." if target.is_dir() else target.name
    return relative.as_posix()


class FileFinder:
    """Finds the data and code files that the manifest of the results in `folder` names.

    It looks in the study file's folder, the current folder, `folder` and `FCMLAB_DATA`, in that
    order. If the folder `data` is given, it looks only in `data` and then in the study file's
    folder. The attribute `home` is the first of these folders that exists. A path in an archive's
    manifest may not lead out of these folders and `folder`.
    """

    def __init__(self, folder: Path, manifest: dict[str, Any], data: Path | None = None) -> None:
        self._confined = is_unpacked(folder)
        folder = folder.resolve()
        home = Path(os.path.normpath(folder / manifest["study_folder"]))
        if self._confined and not home.is_relative_to(folder):
            home = folder
        usual = [home, Path.cwd(), folder]
        if shared := os.environ.get("FCMLAB_DATA"):
            usual.append(Path(shared))
        self._places = [data.absolute(), home] if data else [place.absolute() for place in usual]
        self._bounds = [folder, *self._places]
        self.home = next((place for place in self._places if place.is_dir()), Path.cwd())

    def __call__(self, path: str) -> str:
        """The absolute path of the file that the manifest calls `path`.

        Failing that, the file's bare name is tried in each folder, and then it is an InputError.
        """
        for name in (path, Path(path).name):
            for place in self._places:
                file = Path(os.path.normpath(place / name))
                allowed = not self._confined or any(map(file.is_relative_to, self._bounds))
                if allowed and file.is_file():
                    return str(file)
        remedy = "name its folder with --data or FCMLAB_DATA"
        raise InputError(f"cannot find the study's file {path}; {remedy}")
