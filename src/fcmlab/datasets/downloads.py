"""How the files of the built-in data sets are found or downloaded."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from fcmlab.errors import InputError
from fcmlab.files import cache_folder, checksum


@dataclass(frozen=True)
class Download:
    """A file at a pinned address. It is looked for in `FCMLAB_DATA`, then in the cache."""

    url: str
    sha256: str

    @classmethod
    def from_name(cls, name: str) -> Self:
        """The download that `downloads.txt` lists under this file name."""
        sha256, url = _pinned_files()[name]
        return cls(url, sha256)

    def locate(self) -> Path:
        """The path of a local copy with the right checksum, which is downloaded if need be.

        A copy in `FCMLAB_DATA` with a wrong checksum is an error; one in the cache is replaced.
        """
        name = self.url.rpartition("/")[2]
        mirror = os.environ.get("FCMLAB_DATA")
        if mirror and (path := Path(mirror, name).expanduser().absolute()).is_file():
            if checksum(path) != self.sha256:
                raise InputError(f"{path} has the wrong checksum; replace it with {self.url}")
            return path
        path = cache_folder("data") / name
        if not (path.is_file() and checksum(path) == self.sha256):
            self._fetch(path, mirror)
        return path

    def _fetch(self, path: Path, mirror: str | None) -> None:
        """Download the file to `path`.

        On failure, the InputError says where to save the file by hand: in `mirror`, the value of
        `FCMLAB_DATA`, if that is set.
        """
        import pooch

        try:
            downloader = pooch.HTTPDownloader(timeout=15)
            pooch.retrieve(self.url, self.sha256, path.name, path.parent, downloader=downloader)
        except (OSError, ValueError) as error:
            cause = "wrong checksum" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"could not download {path.name} ({cause}). Save {self.url} as {path.name} in "
                f"{mirror or path.parent}, or in any folder that FCMLAB_DATA then names"
            ) from None


@dataclass(frozen=True)
class Shipped:
    """A file inside an installed package, found without importing the package."""

    package: str
    path: str

    def locate(self) -> Path:
        """The file's path. It is an error if the package is not installed."""
        spec = find_spec(self.package)
        if spec is None or spec.origin is None:
            raise InputError(f"this data set comes with {self.package}; install that package")
        return Path(spec.origin).parent / self.path


def address_of(sha256: str) -> str | None:
    """The URL of the built-in download with this checksum; None if there is no such download."""
    return next((url for pinned, url in _pinned_files().values() if pinned == sha256), None)


@cache
def _pinned_files() -> dict[str, list[str]]:
    """The SHA-256 and the URL of each file in `downloads.txt`, by the file's name."""
    lines = Path(__file__).with_name("downloads.txt").read_text().splitlines()[1:]
    return {name: pin for name, *pin in map(str.split, lines)}
