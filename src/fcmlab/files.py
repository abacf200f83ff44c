"""File helpers: atomic writes that spare a user's edits, JSON, checksums and the cache folder."""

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

RECORD = ".fcmlab-checksums"  # the usual name of the `record` of an `OutputFolder`


def write_atomically(path: Path, content: bytes) -> None:
    """Write or replace a file, creating its folders. No crash leaves a part of it at `path`."""
    _write_draft(path, content).replace(path)


def _write_draft(path: Path, content: bytes) -> Path:
    """Write `content` to a new hidden file beside `path`, and return the hidden file's path."""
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
    """Write a file atomically. If it exists already, that is an error unless `overwrite` is set."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or use the option `overwrite`")
    write_atomically(path, content)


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
        """The (name, checksum) pairs in `record` and `also_written`, if inside the folder."""
        lines = self.record.read_text("utf-8").splitlines() if self.record.is_file() else []
        pairs = set(self.also_written.items())
        for line in lines:
            sha, _, name = line.partition("  ")
            pairs.add((name, sha))
        return {(name, sha) for name, sha in pairs if _stays_inside(Path(name))}

    def check(self, names: Iterable[str]) -> None:
        """Raise an `InputError` if any of these files exists and is not as the command wrote it."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; give --out a folder")
        present = {name for name in names if (self.path / name).exists()}
        edited = sorted(present - self._unedited(present))
        if edited:
            others = f" (nor are {len(edited) - 1} more files)" if len(edited) > 1 else ""
            raise InputError(
                f"{self.path / edited[0]} is not as fcmlab left it{others}; "
                "move it, or give another --out or --overwrite"
            )

    def replace(self, contents: Mapping[str, bytes | Path], overwrite: bool = False) -> None:
        """Write the files in `contents`, which maps each name to bytes or to a path to copy.

        Without `overwrite`, `check` must pass first. Files that the command wrote earlier and
        `contents` lacks are deleted, unless they were edited. Nothing is replaced until all new
        files are complete. After an interruption, the same call still works.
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
        """The names among `names` whose files exist and have a checksum that is on record."""
        written = self.written()
        files = (name for name in names if (self.path / name).is_file())
        return {name for name in files if (name, checksum(self.path / name)) in written}

    def _write_record(self, files: set[tuple[str, str]]) -> None:
        """Replace the record with these (name, checksum) pairs."""
        lines = (f"{sha}  {name}\n" for name, sha in sorted(files))
        write_atomically(self.record, "".join(lines).encode())


def _stays_inside(path: Path) -> bool:
    """Whether a path is relative and has no `..`, so that it cannot leave its folder."""
    return not path.is_absolute() and ".." not in path.parts


def json_bytes(value: Any) -> bytes:
    """A value as indented JSON in UTF-8, with a final newline."""
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def write_json(path: Path, value: Any) -> None:
    """Write a value to a JSON file, atomically."""
    write_atomically(path, json_bytes(value))


def read_json(path: Path) -> Any:
    """The value in a JSON file."""
    return json.loads(path.read_bytes())


def checksum(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> dict[str, Path]:
    """The files at any depth whose own name starts with no dot, by their relative POSIX path."""
    found = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}


def cache_folder(name: str) -> Path:
    """The path of `name` in `$FCMLAB_CACHE`, or else in the user's cache. Nothing is created."""
    root = os.environ.get("FCMLAB_CACHE") or user_cache_path("fcmlab")
    return Path(root, name).expanduser().absolute()
