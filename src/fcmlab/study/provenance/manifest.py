"""`manifest.json`: what a study was made from, in words that are safe to publish."""

import os
import platform
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json
from fcmlab.study.provenance import environment

if TYPE_CHECKING:
    from fcmlab.study.config.study_file import Study

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"
PATH_KEYS = ("path", "network")


def resolved(study: "Study") -> dict[str, Any]:
    """The study file with every default spelled out, and with no absolute path."""
    design = study.design.model_dump(exclude={"claims"}, exclude_none=True)
    settings = {
        "name": design.pop("name"),
        **study.kind.model_dump(exclude_none=True),
        **design,
        "algorithms": [algorithm.entry for algorithm in study.algorithms],
        "claims": [claim.model_dump(exclude_unset=True) for claim in study.design.claims],
    }
    plain = to_jsonable_python(settings, inf_nan_mode="strings")
    return dict(with_paths(plain, lambda path: discreet(Path(path), study.folder)))


def with_paths(settings: Any, change: Callable[[str], str]) -> Any:
    """`settings` with `change` applied to each path of a data file or of a learner's file."""
    if isinstance(settings, list):
        return [with_paths(item, change) for item in settings]
    if not isinstance(settings, dict):
        return settings
    changed = {key: with_paths(value, change) for key, value in settings.items()}
    for key, value in settings.items():
        if key in PATH_KEYS and isinstance(value, str) and "use" not in settings:
            changed[key] = change(value)
        elif key == "use" and isinstance(value, str) and value.partition(":")[0].endswith(".py"):
            file, colon, function = value.partition(":")
            changed[key] = change(file) + colon + function
    return changed


def discreet(path: Path, base: Path) -> str:
    """`path` from `base`; a file's name alone if the way there would tell of a home or a user."""
    target = Path(os.path.normpath(base / path.expanduser()))
    shared = Path(os.path.commonpath([target, os.path.normpath(base)]))
    way, home = Path(os.path.relpath(target, base)), Path.home()
    if (shared != home and home.is_relative_to(shared)) or home.name in way.parts:
        return "." if target.is_dir() else target.name
    return way.as_posix()


def data_files(study: "Study") -> list[dict[str, Any]]:
    """Each source's credit and checksums. A built-in file is known by its name alone."""
    own: dict[str, str] = {}
    settings = study.kind.model_dump(mode="json")
    with_paths(settings, lambda path: own.setdefault(path, discreet(Path(path), study.folder)))

    def listed(file: Path) -> dict[str, str]:
        return {"path": own.get(str(file), file.name), "sha256": checksum(file)}

    return [
        {"name": source.name, "credit": source.credit, "files": [*map(listed, source.files())]}
        for source in study.kind.sources()
    ]


def inputs(study: "Study") -> dict[str, Any]:
    """The part of the manifest that is known before any run, and decides every number."""
    return {
        "format_version": FORMAT_VERSION,
        "name": study.design.name,
        "fcmlab": environment.version(),
        "study": resolved(study),
        "data": data_files(study),
        "algorithms": {
            algorithm.name: {
                "digest": algorithm.digest,
                "portable": algorithm.portable,
                "summary": re.sub(r"\S*/(?=[^/\s]+\.py)", "", algorithm.summary),
            }
            for algorithm in study.algorithms
        },
        "python": platform.python_version(),
        "packages": environment.packages(),
        "sources": {
            name: sha
            for name, sha in environment.sources().items()
            if name.partition("/")[0] not in environment.PRESENTING_LAYERS
        },
    }


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / FILE_NAME
    try:
        manifest = dict(read_json(path))
        version, _, _ = int(manifest["format_version"]), manifest["fcmlab"], manifest["outputs"]
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; give a folder that `fcmlab run` wrote") from None
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{path} is damaged, or is not fcmlab's manifest") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a newer fcmlab; upgrade to read it")
    for name in manifest["outputs"]:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{path} lists {name!r}, which is outside its folder")
    return manifest


def altered_outputs(folder: Path, manifest: dict[str, Any]) -> list[str]:
    """The outputs that are missing, or that differ from their checksums."""
    return [
        name
        for name, sha in manifest["outputs"].items()
        if not (folder / name).is_file() or checksum(folder / name) != sha
    ]
