"""Digests of values and of source code, the same on every machine."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

INSTALLED = Path(__file__).parent.parent
# Code that shapes no number of a run. Data and parameters enter a run's key by their content.
_INERT = (
    "errors",
    "dtypes",
    "validation",
    "fingerprints",
    "tables",
    "datasets",
    "maps",
    "learners.registry",
)
INERT = tuple(f"fcmlab.{name}" for name in _INERT)


def digest(*parts: Any) -> str:
    """SHA-256 of text, numbers, bytes, arrays, None, and nested lists and dicts of those."""
    sha = hashlib.sha256()

    def feed(part: Any) -> None:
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
    """The `digest` of one array, from its parts in C order."""
    sha = hashlib.sha256(f"[1{dtype.str}{shape}".encode())
    for block in blocks:
        sha.update(np.ascontiguousarray(block).data)
    return sha.hexdigest()


def source_files(module: str, root: Path, package: str = "") -> dict[str, bytes]:
    """The source of `module` and of all that it imports from under `root`, by relative path.

    With a `package`, imports from outside it are left out.
    """
    found: dict[str, bytes] = {}
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        if name in seen or name.startswith(INERT) or package not in ("", name.partition(".")[0]):
            continue
        seen.add(name)
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if name not in ("", "fcmlab") and (root / file).is_file():
                found[file] = (root / file).read_bytes()
                waiting += [name.rpartition(".")[0], *_imports(found[file], file)]
    return dict(sorted(found.items()))


@cache
def source_digest(module: str) -> str:
    """A hash of the source of an fcmlab module, and of all that it imports."""
    return digest(source_files(module, INSTALLED, "fcmlab"))


def imported_modules(files: dict[str, bytes]) -> set[str]:
    """The names of all that these source files import."""
    return {name for file, source in files.items() for name in _imports(source, file)}


@cache
def _imports(source: bytes, file: str) -> list[str]:
    """The modules that one file may import. In `from a import b`, b may be one too."""
    folders = file.split("/")[:-1]
    names = []
    for node in _statements(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = folders[: len(folders) + 1 - node.level] if node.level else []
            home = [*package, node.module] if node.module else package
            names += [".".join([*home, alias.name]) for alias in node.names] + [".".join(home)]
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk` without entering expressions, which hold no imports and most nodes."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)
