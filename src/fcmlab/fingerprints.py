"""Hashes of values and of source code, for the keys of caches. They are equal on all machines."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

SOURCE_ROOT = Path(__file__).parent.parent
"""The folder that holds the package `fcmlab`."""
# Editing these modules cannot change a run's numbers, so no digest of source covers them.
# Data and parameters enter a run's key by their content.
_UNHASHED_NAMES = (
    "errors",
    "dtypes",
    "validation",
    "fingerprints",
    "tables",
    "datasets",
    "maps",
    "learners.registry",
)
_UNHASHED_MODULES = tuple(f"fcmlab.{name}" for name in _UNHASHED_NAMES)


def digest(*parts: Any) -> str:
    """The hexadecimal SHA-256 of text, numbers, bytes, arrays, None, and lists and dicts of them.

    A tuple hashes as a list does, and the order of a dict's keys does not matter.
    """
    sha = hashlib.sha256()

    def feed(part: Any) -> None:
        """Add one value to the hash, with its shape or length so that nesting is unambiguous."""
        if isinstance(part, np.generic):
            part = part.item()
        if isinstance(part, np.ndarray):
            sha.update(f"{part.dtype.str}{part.shape}".encode())
            sha.update(np.ascontiguousarray(part).data)
        elif isinstance(part, dict):
            feed(sorted(part.items()))
        elif isinstance(part, list | tuple):
            sha.update(f"[{len(part)}".encode())
            for item in part:
                feed(item)
        elif part is None or isinstance(part, str | bytes | int | float):
            sha.update(f"{part!a},".encode())
        else:
            raise TypeError(f"cannot digest a {type(part).__name__}")

    feed(parts)
    return sha.hexdigest()


def digest_of_blocks(
    dtype: np.dtype[Any], shape: tuple[int, ...], blocks: Iterable[ArrayLike]
) -> str:
    """The `digest` of one array, given as consecutive `blocks` in C order to save memory."""
    sha = hashlib.sha256(f"[1{dtype.str}{shape}".encode())
    for block in blocks:
        sha.update(np.ascontiguousarray(block).data)
    return sha.hexdigest()


def source_files(module: str, root: Path, package: str = "") -> dict[str, bytes]:
    """The source of `module` and of all modules under `root` that it imports, even indirectly.

    The keys are paths relative to `root`, and the `__init__.py` of each enclosing package counts as
    imported. Left out are fcmlab's own `__init__.py`, `_UNHASHED_MODULES` with their submodules,
    and any module outside the top-level `package`, if one is given.
    """
    found: dict[str, bytes] = {}
    waiting = [module]
    seen = set()
    while waiting:
        name = waiting.pop()
        if (
            name in seen
            or name.startswith(_UNHASHED_MODULES)
            or package not in ("", name.partition(".")[0])
        ):
            continue
        seen.add(name)
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if name not in ("", "fcmlab") and (root / file).is_file():
                found[file] = (root / file).read_bytes()
                waiting += [name.rpartition(".")[0], *_imported_names(found[file], file)]
    return dict(sorted(found.items()))


@cache
def source_digest(module: str) -> str:
    """A hash of the `source_files` of an fcmlab module."""
    return digest(source_files(module, SOURCE_ROOT, "fcmlab"))


def imported_modules(files: dict[str, bytes]) -> set[str]:
    """The dotted names that the imports in `files`, which maps paths to source, may load."""
    return {name for file, source in files.items() for name in _imported_names(source, file)}


@cache
def _imported_names(source: bytes, file: str) -> list[str]:
    """The absolute names of the modules that the `source` of `file` may import.

    In `from a import b`, both `a` and `a.b` count, since `b` may be a module.
    """
    folders = file.split("/")[:-1]
    names = []
    for node in _walk_statements(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = folders[: len(folders) + 1 - node.level] if node.level else []
            home = [*package, node.module] if node.module else package
            names += [".".join([*home, alias.name]) for alias in node.names] + [".".join(home)]
    return names


def _walk_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every node under `node` that is neither an expression nor inside one.

    Expressions hold no import statements, and skipping them is much faster than `ast.walk`.
    """
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _walk_statements(child)
