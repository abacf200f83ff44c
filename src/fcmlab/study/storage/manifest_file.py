"""Reading `manifest.json`, and checking files against its checksums."""

import hashlib
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json

FORMAT_VERSION = 2
FILE_NAME = "manifest.json"


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a folder of results, as written; an older format is not converted.

    Raises an InputError if it is missing, damaged or newer, or lists an output outside `folder`.
    """
    path = folder / FILE_NAME
    try:
        manifest = dict(read_json(path))
        version, outputs = int(manifest["format_version"]), manifest["outputs"]
        if "fcmlab" not in manifest:
            raise KeyError("fcmlab")
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; give a folder that `fcmlab run` wrote") from None
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{path} is damaged, or is not fcmlab's manifest") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a newer fcmlab; upgrade to read it")
    for name in outputs:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{path} lists {name!r}, which is outside its folder")
    return manifest


def has_checksum(path: Path, sha256: str) -> bool:
    """Whether a file exists and has this SHA-256 checksum.

    A text file also passes if it would match with LF or CRLF line endings, since git converts them.
    """
    if not path.is_file():
        return False
    if checksum(path) == sha256:
        return True
    content = path.read_bytes()
    if b"\0" in content:
        return False
    unix = content.replace(b"\r\n", b"\n")
    forms = unix, unix.replace(b"\n", b"\r\n")
    return any(hashlib.sha256(form).hexdigest() == sha256 for form in forms)


def altered_outputs(folder: Path, manifest: dict[str, Any]) -> list[str]:
    """The names of the manifest's outputs that are missing, or differ from their checksums."""
    outputs = manifest["outputs"].items()
    return [name for name, sha256 in outputs if not has_checksum(folder / name, sha256)]
