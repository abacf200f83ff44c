"""A study's working folder, which lies hidden beside its folder of results.

Snakemake runs there and declares its outputs there, so nothing that it deletes is ever published.
"""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json, write_json, write_whole
from fcmlab.fingerprints import digest
from fcmlab.pipeline.publishing import owned
from fcmlab.study.provenance import environment, manifest
from fcmlab.study.storage.store import store_folder

if TYPE_CHECKING:
    from fcmlab.study.config.study_file import Study

REQUEST, PLAN, RECEIPT = "request.json", "plan.pickle", "published.json"
LOCK_SECONDS = 15  # for the stages of a killed driver to stop


@dataclass(frozen=True)
class Request:
    """What the user asked for. Stages run in `cwd`, so relative paths keep their meaning."""

    study: str
    out: str | None = None
    cluster: str = "local"
    workers: int | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    cwd: str = field(default_factory=os.getcwd)
    started: float = field(default_factory=time.time)
    driver: int = field(default_factory=os.getpid)

    def load(self) -> "Study":
        from fcmlab.study.config.study_file import load_study

        return load_study(Path(self.study), self.overrides)


class Workspace:
    """Opening one validates the request, takes the folder's lock, and clears what a crash left."""

    def __init__(self, request: Request) -> None:
        from fcmlab.study.execution.cluster.profile import load_profile

        study = request.load()
        load_profile(request.cluster)
        self.out = Path(request.out or Path("reports", study.design.name)).expanduser().resolve()
        owned(self.out)
        self.inputs = digest(manifest.inputs(study), str(store_folder()))
        self.folder = work_folder(self.out)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if self.folder.stat().st_uid != os.getuid():
            raise InputError(f"{self.folder} is another user's; choose another folder with --out")

        self._held = self._lock(self.folder / "driver.lock", 0)
        for lock in self.folder.glob("stage-*.lock"):
            self._lock(lock, LOCK_SECONDS).release()
        for stale in (".snakemake/locks", ".snakemake/incomplete", "keys"):
            shutil.rmtree(self.folder / stale, ignore_errors=True)
        if not self._intact():  # start from the first stage; the store keeps that cheap
            (self.folder / PLAN).unlink(missing_ok=True)
            self.reopen()
        write_json(self.folder / REQUEST, vars(request) | {"out": str(self.out)})
        stage = shlex.join([sys.executable, "-P", "-m", "fcmlab", "stage", str(self.folder)])
        script = f'cd {shlex.quote(request.cwd)} && exec {stage} "$@"\n'
        write_whole(self.folder / "stage.sh", os.fsencode(script))

    @classmethod
    def for_snakemake(cls, workflow: Any, default_study: Path) -> "Workspace":
        """From `--configfile` and `--config`, or as `fcmlab run` has opened it already."""
        given: dict[str, Any] = dict(workflow.config_settings.config or {})
        if isinstance(given.get("workspace"), cls):
            return given["workspace"]  # type: ignore[no-any-return]
        workflow.overwrite_workdir = None  # --directory has had its effect: it is now the cwd
        files = workflow.config_settings.configfiles
        if len(files) > 1:
            raise InputError("give one study file; change single keys with --config")
        place = {key: str(given.pop(key)) for key in ("out", "cluster") if key in given}
        return cls(Request(str(files[0] if files else default_study), overrides=given, **place))  # type: ignore[arg-type]

    def __deepcopy__(self, _: Mapping[int, Any]) -> "Workspace":
        return self  # Snakemake copies its config

    def code(self, *layers: str) -> str:
        """A digest of the source in `layers`, by which a rule notices an edit."""
        return digest(environment.sources_in(layers))

    def reopen(self) -> None:
        """Note that the work is under way, until the last stage says otherwise."""
        (self.folder / RECEIPT).unlink(missing_ok=True)

    def _lock(self, file: Path, seconds: float) -> FileLock:
        lock = FileLock(file, timeout=seconds)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"another command is writing {self.out}; wait for it to end") from None
        return lock

    def _intact(self) -> bool:
        """Whether the last command finished, and its outputs are as it left them."""
        with suppress(OSError, ValueError):
            written = read_json(self.folder / RECEIPT) == checksum(self.out / manifest.FILE_NAME)
            return written and not manifest.altered_outputs(
                self.out, manifest.read_manifest(self.out)
            )
        return False


def work_folder(out: Path) -> Path:
    return out.with_name(f".{out.name}.work")
