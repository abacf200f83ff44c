"""Users' own code that a study names: finding it, hashing it, and importing it on any worker.

A `Plugin` holds the source of its local modules, so it can be sent to a machine without the files.
"""

import atexit
import importlib
import os
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any, cast

from fcmlab.errors import InputError, unknown_word_error
from fcmlab.fingerprints import SOURCE_ROOT, digest, imported_modules, source_files

ENTRY_POINTS = "fcmlab.learners"
# The packages that a learner may compute with. A bare `import fcmlab` reaches any of them.
REACHABLE = (
    "kernels",
    "tables",
    "datasets",
    "maps",
    "encoding",
    "problems",
    "learners",
    "forecast",
)
_imported: dict[str, str] = {}  # for each module, the digest of the source that it was loaded with


def installed(group: str = ENTRY_POINTS) -> dict[str, str]:
    """The entry points that installed packages declare in `group`, as `module:function` by name."""
    return {point.name: point.value for point in metadata.entry_points(group=group)}


def is_reference(use: str) -> bool:
    """Whether `use` has the form `module:function` or `file.py`, rather than being a name."""
    return ":" in use or use.endswith(".py")


@dataclass(frozen=True, eq=False)
class Plugin:
    """A function or class of the user's, with the source of the local modules that it imports."""

    use: str
    """The text that names it in a study file."""
    module: str
    name: str
    """The name of the function or class within `module`."""
    root: Path
    """The folder that `module` is imported from."""
    files: dict[str, bytes]
    """The source of each local module, by its path relative to `root`."""

    @classmethod
    def find(cls, use: str, folder: Path) -> "Plugin":
        """Locate a user's code and read its source, without running it.

        `use` is `module:function`, `file.py:function` or `file.py`. Paths start from `folder`.
        """
        place, _, name = use.partition(":")
        if place.endswith(".py"):
            file = folder / Path(place).expanduser()
            if not file.is_file():
                raise InputError(f"there is no file {file}; a path starts from the study's folder")
            module, root = file.stem, file.parent.absolute()
            use = f"{os.path.relpath(file, folder)}:{name or module}"
        else:
            module, root = place, _root_of(place.partition(".")[0], folder)
        if module.partition(".")[0] in sys.stdlib_module_names:
            raise InputError(f"{module!r} is also a module of Python's own; rename your file")
        # Among installed libraries, imports are followed only within the plug-in's own package.
        package = module.partition(".")[0] if _holds_installed_packages(root) else ""
        try:
            files = source_files(module, root, package)
        except SyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
        return cls(use, module, name or module, root, files)

    @cached_property
    def digest(self) -> str:
        """A hash of its source, its libraries' versions, and fcmlab's code if that is imported."""
        imported = {name.partition(".")[0] for name in imported_modules(self.files)}
        libraries = {library for name in imported for library in _distributions().get(name, ())}
        versions = {library: metadata.version(library) for library in libraries - {"fcmlab"}}
        ours = reachable_digest() if "fcmlab" in imported else None
        return digest(self.module, self.name, self.files, versions, ours)

    def local_files(self) -> list[Path]:
        """The paths of its source files; empty for an installed package."""
        if _holds_installed_packages(self.root):
            return []
        return [Path(os.path.normpath(self.root / name)) for name in self.files]

    def load(self) -> Callable[..., Any]:
        """Import and return the function or class from the source in `files`, not from the disk.

        This puts a folder on `sys.path`, and drops any other version of its modules from
        `sys.modules`.
        """
        source = digest(self.files)
        if _imported.get(self.module) != source:
            for file in self.files:
                name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                sys.modules.pop(name, None)
            sys.path.insert(
                0, str(self.root if self._is_unchanged_on_disk() else self._write_temporary_copy())
            )
            importlib.invalidate_caches()
        try:
            module = importlib.import_module(self.module)
        except Exception as error:
            raise InputError(f"importing {self.module} raised {error!r}; mend it") from error
        _imported[self.module] = source
        functions = [name for name, value in vars(module).items() if callable(value)]
        if self.name not in functions:
            raise unknown_word_error(f"function in {self.module}:", self.name, functions)
        return cast(Callable[..., Any], getattr(module, self.name))

    def _is_unchanged_on_disk(self) -> bool:
        """Whether the files under `root` still hold the source in `files`."""
        paths = {self.root / file: text for file, text in self.files.items()}
        return all(path.is_file() and path.read_bytes() == text for path, text in paths.items())

    def _write_temporary_copy(self) -> Path:
        """Write `files` to a temporary folder, which is removed at exit, and return the folder."""
        root = Path(mkdtemp(prefix="fcmlab-learner-"))
        atexit.register(rmtree, root, ignore_errors=True)
        for file, text in self.files.items():
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).write_bytes(text)
        return root


@cache
def reachable_digest() -> str:
    """A hash of every source file in the `REACHABLE` packages of fcmlab."""
    files = (file for name in REACHABLE for file in (SOURCE_ROOT / "fcmlab" / name).rglob("*.py"))
    return digest({file.relative_to(SOURCE_ROOT).as_posix(): file.read_bytes() for file in files})


def _holds_installed_packages(folder: Path) -> bool:
    """Whether `folder` is in a site-packages directory, and so is not the user's own."""
    return folder.is_relative_to(sysconfig.get_path("purelib")) or folder.name.endswith("-packages")


def _root_of(package: str, folder: Path) -> Path:
    """The folder that `package` is imported from: `folder` if it is there, else by `sys.path`."""
    if (folder / package).is_dir() or (folder / f"{package}.py").is_file():
        return folder.absolute()
    spec = find_spec(package) if package.isidentifier() else None
    if spec is None:
        raise InputError(f"there is no module {package!r}; install it, or put it beside the study")
    return Path(next(iter(spec.submodule_search_locations or [spec.origin or ""]))).parent


_distributions = cache(metadata.packages_distributions)
