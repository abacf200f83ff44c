"""Unpack a study's zip archive safely, since it may come from anyone.

`fcmlab.audit.archiving` writes archives. An archive holds the files of a results folder, so code
that reads such a folder can read an archive too, by calling `results_folder`.
"""

import os
import shutil
import stat
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from fcmlab.errors import InputError
from fcmlab.files import cache_folder, checksum

MAX_FILES = 10_000
MAX_BYTES = 4_000_000_000
"""The limit on the total size of an archive's files, once unpacked."""
_MANIFEST = "manifest.json"


def results_folder(path: Path | str) -> Path:
    """The folder to read results from: `path` itself or, for an archive, its unpacked copy.

    An archive is unpacked into the cache on first use. The copy is only for reading.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        return path
    folder = cache_folder("archives") / checksum(path)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.parent) as draft:
            unpacked = _unpack(path, Path(draft, "contents"))
            try:
                unpacked.rename(folder)
            except OSError:
                if not folder.is_dir():  # if it is, another process was faster
                    raise
    with suppress(OSError):  # the cache may be read-only
        os.utime(folder)  # `fcmlab cache` prunes by the last use
    return folder


def is_unpacked(folder: Path) -> bool:
    """Whether `folder` is the copy of an archive that `results_folder` made."""
    return folder.parent == cache_folder("archives")


def _unpack(path: Path, folder: Path) -> Path:
    """Unpack the archive at `path` under `folder`, and return the folder of its manifest."""
    try:
        with ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_members(members, path)
            top = _manifest_folder(members, path)
            for member in members:
                target = folder / member.filename
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("xb") as copy:
                    shutil.copyfileobj(source, copy)  # zipfile gives no more than is declared
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{path} holds two files under one name; get it again") from None
    except OSError as error:
        raise InputError(f"{path} cannot be unpacked into the cache: {error.strerror}") from None
    except (BadZipFile, EOFError, zlib.error, NotImplementedError, UnicodeError) as error:
        raise InputError(
            f"{path} is neither a results folder nor a whole archive ({error}); "
            "give a folder that `fcmlab run` wrote, or a file that `fcmlab archive` wrote"
        ) from None
    return folder / top


def _check_members(members: list[ZipInfo], path: Path) -> None:
    """Refuse the archive at `path` if it is too large, or if a member is unsafe to unpack."""
    if len(members) > MAX_FILES:
        raise InputError(f"{path} holds {len(members):,} files, over the limit of {MAX_FILES:,}")
    size = sum(member.file_size for member in members)
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to {size:,} bytes, over the limit of {MAX_BYTES:,}")
    for member in members:
        name = PurePosixPath(member.filename)
        if name.is_absolute() or ".." in name.parts or "\\" in str(name) or not name.parts:
            fault = "whose path leaves its folder"
        elif stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            fault = "which is a link or a device"
        elif member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            fault = "which is encrypted, or compressed by another method than deflate"
        else:
            continue
        raise InputError(f"{path} holds {member.filename!r}, {fault}; nothing was unpacked")


def _manifest_folder(members: list[ZipInfo], path: Path) -> PurePosixPath:
    """The folder in the archive that holds the manifest: the top, or else one level down.

    The second arises when an unpacked archive is zipped again. `path` is for the error message.
    """
    names = [PurePosixPath(member.filename) for member in members]
    folders = [name.parent for name in names if name.name == _MANIFEST and len(name.parts) <= 2]
    if PurePosixPath() in folders or len(folders) == 1:
        return min(folders)
    raise InputError(f"{path} holds no single {_MANIFEST}; give a file that `fcmlab archive` wrote")
