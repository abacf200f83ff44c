"""Describing this installation of fcmlab: its source, libraries, commit and processor."""

import json
import math
import platform
import re
import subprocess
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from fcmlab.files import checksum, files_under
from fcmlab.fingerprints import digest

PACKAGE = Path(__file__).parents[2]
CHECKOUT = PACKAGE.parent.parent
COMPUTING_LAYERS = ("kernels", "encoding", "problems", "learners", "forecast", "kinds", "study")
PRESENTING_LAYERS = ("plotting", "analysis", "report", "audit", "pipeline", "cli")
COMPUTING_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "cmaes", "dask", "distributed")


def version() -> str:
    """The installed version of fcmlab."""
    return metadata.version("fcmlab")


@cache
def sources() -> dict[str, str]:
    """The SHA-256 checksum of each of fcmlab's files, by its path within the package.

    `__pycache__` and `pipeline/requirements*` are left out.
    """
    files = files_under(PACKAGE).items()
    outside = re.compile(r"__pycache__|^pipeline/requirements")
    return {name: checksum(path) for name, path in files if not outside.search(name)}


def sources_in(layers: Collection[str]) -> dict[str, str]:
    """The part of `sources()` that lies in these subpackages of fcmlab."""
    return {name: sha for name, sha in sources().items() if name.partition("/")[0] in layers}


@cache
def packages() -> dict[str, str]:
    """The version of each installed library that fcmlab requires or has as an extra, by name."""
    required = (re.split(r"[^\w.-]", line)[0] for line in metadata.requires("fcmlab") or ())
    versions = {}
    for name in sorted({*required, *COMPUTING_LIBRARIES}):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def computing_versions() -> dict[str, str]:
    """The versions that a worker must share with the process that hands out the runs.

    They are those of Python and of the libraries that compute, and a digest of each computing layer
    of fcmlab.
    """
    return {
        "Python": ".".join(platform.python_version_tuple()[:2]),
        **{f"fcmlab.{layer}": digest(sources_in([layer]))[:12] for layer in COMPUTING_LAYERS},
        **{name: metadata.version(name) for name in COMPUTING_LIBRARIES},
    }


def git_state() -> dict[str, Any] | None:
    """fcmlab's `commit`, and whether the checkout is `dirty` outside `reports/`.

    None if fcmlab neither runs from a git checkout nor was installed from a git URL.
    """

    def git(*arguments: str) -> str:
        """Run a git command in the checkout, and return its output."""
        command = ["git", "--no-optional-locks", "-C", str(CHECKOUT), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    if (CHECKOUT / "Snakefile").exists() and (CHECKOUT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            changes = git("status", "--porcelain", "--", ".", ":!reports")
            return {"commit": git("rev-parse", "HEAD"), "dirty": bool(changes)}
    origin = json.loads(metadata.distribution("fcmlab").read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id")
    return {"commit": commit, "dirty": False} if commit else None


def this_platform() -> str:
    """The text "MODEL #DIGEST": this CPU's model, and a digest of how the libraries round here.

    The digest is of sample results of NumPy, its BLAS and the C library.
    """
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    x = np.sin(np.arange(1.0, 4097.0)).reshape(64, 64)
    probe = digest(np.exp(x), np.tanh(x), np.linalg.eigh(x @ x.T)[0], [*map(math.exp, x.flat)])
    return f"{model[1] if model else platform.machine()} #{probe[:8]}"


def cpu_model(platform_text: str) -> str:
    """The CPU's model in a text that `this_platform` gave."""
    return platform_text.partition(" #")[0]
