"""Files that are either whole or absent, their checksums, and the folder that caches them."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from fcmlab.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """No crash or full disk leaves a part of `content` at `path`."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(
            f"cannot write in {path.parent}: {error.strerror}. Nothing stored is harmed; "
            "make room or mend that, then run the same command again"
        ) from None
    finally:
        if draft.exists():
            draft.unlink()


def save(content: bytes, path: Path, overwrite: bool) -> None:
    """People edit files by hand, so even one that fcmlab wrote is replaced only on request."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or use the option `overwrite`")
    write_whole(path, content)


def write_json(path: Path, value: Any) -> None:
    write_whole(path, (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> dict[str, Path]:
    """Every file at any depth that is not hidden, by its relative path."""
    found = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}


def cache_folder(name: str) -> Path:
    root = os.environ.get("FCMLAB_CACHE") or user_cache_path("fcmlab")
    return Path(root, name).expanduser().absolute()
