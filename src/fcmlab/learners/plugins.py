"""A user's learner: found by name, and carried to workers with the source of its local modules."""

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

from fcmlab.errors import InputError, unknown
from fcmlab.fingerprints import INSTALLED, digest, imported_modules, source_files

ENTRY_POINTS = "fcmlab.learners"
# All that a learner may compute with. A bare `import fcmlab` reaches any of it.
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
    """The learners that other packages declare, as `module:function` by name."""
    return {point.name: point.value for point in metadata.entry_points(group=group)}


def is_reference(use: str) -> bool:
    """Whether `use` points to a file or a module, rather than being a name."""
    return ":" in use or use.endswith(".py")


@dataclass(frozen=True, eq=False)
class Plugin:
    """A function or class of the user's, with the source of the local modules that it imports."""

    use: str
    module: str
    name: str
    root: Path
    files: dict[str, bytes]

    @classmethod
    def find(cls, use: str, folder: Path) -> "Plugin":
        """Locate a user's code and read its source, without running it.

        `use` is `module:function`, `file.py:function`, `file.py` or an entry point's name.
        """
        place, _, name = (use if is_reference(use) else installed()[use]).partition(":")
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
        """A hash of its source, its libraries' versions, and fcmlab's source if it imports that."""
        imported = {name.partition(".")[0] for name in imported_modules(self.files)}
        owners = {owner for name in imported for owner in _distributions().get(name, ())}
        versions = {owner: metadata.version(owner) for owner in owners - {"fcmlab"}}
        ours = reachable_digest() if "fcmlab" in imported else None
        return digest(self.module, self.name, self.files, versions, ours)

    def local_files(self) -> list[Path]:
        """The paths of its source; none for an installed package, which its version identifies."""
        if _holds_installed_packages(self.root):
            return []
        return [Path(os.path.normpath(self.root / name)) for name in self.files]

    def load(self) -> Callable[..., Any]:
        """Import the source that was carried, whatever has become of the files since."""
        source = digest(self.files)
        if _imported.get(self.module) != source:
            for file in self.files:
                name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                sys.modules.pop(name, None)
            sys.path.insert(0, str(self.root if self._in_place() else self._unpacked()))
            importlib.invalidate_caches()
        try:
            module = importlib.import_module(self.module)
        except Exception as error:
            raise InputError(f"importing {self.module} raised {error!r}; mend it") from error
        _imported[self.module] = source
        functions = [name for name, value in vars(module).items() if callable(value)]
        if self.name not in functions:
            raise unknown(f"function in {self.module}:", self.name, functions)
        return cast(Callable[..., Any], getattr(module, self.name))

    def _in_place(self) -> bool:
        """Whether the files on disk are still those that were carried."""
        paths = {self.root / file: text for file, text in self.files.items()}
        return all(path.is_file() and path.read_bytes() == text for path, text in paths.items())

    def _unpacked(self) -> Path:
        """A temporary folder that holds the carried files."""
        root = Path(mkdtemp(prefix="fcmlab-learner-"))
        atexit.register(rmtree, root, ignore_errors=True)
        for file, text in self.files.items():
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).write_bytes(text)
        return root


@cache
def reachable_digest() -> str:
    """A hash of all of fcmlab's source that a learner or a forecasting method can reach."""
    files = (file for name in REACHABLE for file in (INSTALLED / "fcmlab" / name).rglob("*.py"))
    return digest({file.relative_to(INSTALLED).as_posix(): file.read_bytes() for file in files})


def _holds_installed_packages(folder: Path) -> bool:
    return folder.is_relative_to(sysconfig.get_path("purelib")) or folder.name.endswith("-packages")


def _root_of(package: str, folder: Path) -> Path:
    """The folder that `package` is imported from: the study's own comes first."""
    if (folder / package).is_dir() or (folder / f"{package}.py").is_file():
        return folder.absolute()
    spec = find_spec(package) if package.isidentifier() else None
    if spec is None:
        raise InputError(f"there is no module {package!r}; install it, or put it beside the study")
    return Path(next(iter(spec.submodule_search_locations or [spec.origin or ""]))).parent


_distributions = cache(metadata.packages_distributions)
