"""Writing files safely: whole or not at all, and never over a user's edits."""

import hashlib
import json
import os
import uuid
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from fcmlab.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that no crash or full disk leaves only a part of it at `path`."""
    _write_draft(path, content).replace(path)


def _write_draft(path: Path, content: bytes) -> Path:
    """Write `content` to a new hidden file beside `path`, and return that file."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise OSError(0, f"{path.name} is a folder")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except BaseException as error:
        if draft.exists():
            draft.unlink()
        if not isinstance(error, OSError):
            raise
        raise OSError(
            f"cannot write in {path.parent}: {error.strerror}. Nothing stored is harmed; "
            "make room or mend that, then run the same command again"
        ) from None
    return draft


def save(content: bytes, path: Path, overwrite: bool) -> None:
    """Write a single file. One that exists is replaced only on request."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or use the option `overwrite`")
    write_whole(path, content)


@dataclass(frozen=True)
class OutputFolder:
    """A folder whose files a command replaces only if they are as it last left them.

    `record` is the file that lists what was written, in the format of `sha256sum`. `also_written`
    holds checksums by name that are known from elsewhere, such as a study's manifest.
    """

    path: Path
    record: Path
    also_written: Mapping[str, str] = field(default_factory=dict)

    def written(self) -> set[tuple[str, str]]:
        """The name and checksum of each file that the command left here."""
        lines = self.record.read_text("utf-8").splitlines() if self.record.is_file() else []
        recorded = {(name, sha) for sha, _, name in (line.partition("  ") for line in lines)}
        pairs = recorded.union(self.also_written.items())
        return {(name, sha) for name, sha in pairs if _stays_inside(Path(name))}

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on if writing these files would destroy something of the user's."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; give --out a folder")
        present = {name for name in names if (self.path / name).exists()}
        if edited := sorted(present - self._unedited(present)):
            others = f" (nor are {len(edited) - 1} more files)" if edited[1:] else ""
            raise InputError(
                f"{self.path / edited[0]} is not as fcmlab left it{others}; "
                "move it, or give another --out or --overwrite"
            )

    def replace(self, contents: Mapping[str, bytes | Path], overwrite: bool = False) -> None:
        """Write these files, or copies of them, and remove earlier ones that are still unedited.

        Nothing is replaced until all are whole. After an interruption, the same call still works.
        """
        if not overwrite:
            self.check(contents)
        old = self.written()
        outdated = self._unedited({name for name, _ in old}.difference(contents))
        drafts: dict[str, Path] = {}
        try:
            for name, content in contents.items():
                data = content.read_bytes() if isinstance(content, Path) else content
                drafts[name] = _write_draft(self.path / name, data)
            new = {(name, checksum(draft)) for name, draft in drafts.items()}
            self._write_record(old | new)
            for name, draft in drafts.items():
                draft.replace(self.path / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
        for name in outdated:
            (self.path / name).unlink()
        self._write_record(new)

    def _unedited(self, names: Collection[str]) -> set[str]:
        written = self.written()
        files = (name for name in names if (self.path / name).is_file())
        return {name for name in files if (name, checksum(self.path / name)) in written}

    def _write_record(self, files: set[tuple[str, str]]) -> None:
        lines = (f"{sha}  {name}\n" for name, sha in sorted(files))
        write_whole(self.record, "".join(lines).encode())


def _stays_inside(path: Path) -> bool:
    return not path.is_absolute() and ".." not in path.parts


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def write_json(path: Path, value: Any) -> None:
    write_whole(path, json_bytes(value))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def checksum(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> dict[str, Path]:
    """Every file at any depth that is not hidden, by its relative path."""
    found = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}


def cache_folder(name: str) -> Path:
    """The folder `name` under `FCMLAB_CACHE`, which is by default the user's cache."""
    root = os.environ.get("FCMLAB_CACHE") or user_cache_path("fcmlab")
    return Path(root, name).expanduser().absolute()
