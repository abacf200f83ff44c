"""A study's folder of results, and the hidden working folder beside it in which stages run."""

import math
import os
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, SoftFileLock, Timeout

from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json
from fcmlab.fingerprints import digest
from fcmlab.pipeline.request import Request
from fcmlab.study.provenance import environment
from fcmlab.study.storage import manifest_file
from fcmlab.study.storage.store import store_folder

if TYPE_CHECKING:
    from fcmlab.analysis.tables import Analysis
    from fcmlab.study.config.study_file import Study
    from fcmlab.study.execution.cluster.pool import WorkerPool
    from fcmlab.study.execution.cluster.profile import Profile

STATE = "state.json"  # the fingerprint of the study in hand and, once published, of its manifest
LOGIN_NODE_CORES = 4
LOCK_SECONDS = 5  # for the stages of a killed command to stop


class Workspace(ExitStack):
    """What one command knows of a study: its settings, its folders and its cluster.

    `out` is the folder of results, and `folder` the working folder. Reading a property changes no
    file. Leaving the `with` block releases the lock and stops the workers.
    """

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.out_as_given = Path(request.out or f"reports/{self.study.design.name}").expanduser()
        self.out = self.out_as_given.resolve()
        self.folder = self.out.parent / f".{self.out.name}.work"
        if self.study.parent and self.study.parent.path.resolve() == self.out:
            raise InputError(
                f"the results would replace {self.out_as_given}, which this study extends; "
                "give it another `name`, or another folder with --out"
            )

    @cached_property
    def study(self) -> "Study":
        """The study file, with the command's overrides."""
        from fcmlab.study.config.study_file import load_study

        return load_study(Path(self.request.study), self.request.overrides)

    @cached_property
    def profile(self) -> "Profile":
        """The cluster file's settings, as the command's options change them."""
        from fcmlab.study.execution.cluster.profile import load_profile

        profile = load_profile(self.request.cluster)
        changes: dict[str, int] = {"dashboard": profile.dashboard or self.request.dashboard}
        if self.request.workers:
            changes["jobs"] = math.ceil(self.request.workers / profile.cores)
        return profile.model_copy(update=changes)

    @cached_property
    def cores(self) -> int:
        """How many cores of this machine to use; few if the runs go to a cluster's batch jobs."""
        from fcmlab.kernels.jit.threads import granted_cores

        granted, profile = self.request.cores or granted_cores(), self.profile
        if profile.cluster != "local":
            return granted if profile.cluster == "allocation" else min(granted, LOGIN_NODE_CORES)
        stated = profile.cores if "cores" in profile.model_fields_set else granted
        return min(granted, self.request.workers or stated)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the settings, data, source, libraries and the run store's path.

        If the request carries a fingerprint, as Snakemake's do, that one is used instead.
        """
        if self.request.fingerprint:
            return self.request.fingerprint
        from fcmlab.study.provenance.manifest import describe_inputs

        return digest(describe_inputs(self.study), environment.sources(), str(store_folder()))

    @cached_property
    def analysis(self) -> "Analysis":
        """The statistics of the gathered results, which the tables and the report share."""
        from fcmlab.analysis.tables import Analysis
        from fcmlab.study.storage.results import open_results

        return Analysis(open_results(self.folder), type(self.study.kind))

    def edited_outputs(self) -> list[str]:
        """The names of the published files that have since been changed or deleted."""
        return manifest_file.altered_outputs(self.out, manifest_file.read_manifest(self.out))

    def is_up_to_date(self) -> bool:
        """Whether the folder of results was published with this `fingerprint`, and lacks no file.

        An edited file makes it out of date only if the request has `overwrite`.
        """
        with suppress(OSError, ValueError, KeyError):
            state, manifest = read_json(self.folder / STATE), self.out / manifest_file.FILE_NAME
            if (state["fingerprint"], state["manifest"]) == (self.fingerprint, checksum(manifest)):
                if self.request.overwrite:
                    return not self.edited_outputs()
                return all((self.out / name).exists() for name in read_json(manifest)["outputs"])
        return False

    def lock(self) -> None:
        """Make the working folder, and lock other commands out of it until the `with` block ends.

        Raises an InputError if it is another user's, or is still locked after `LOCK_SECONDS`.
        """
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if self.folder.stat().st_uid != os.getuid():
            raise InputError(f"{self.folder} is another user's; choose another folder with --out")
        busy = f"another command is writing {self.out}; wait for it to end"
        try:
            self.enter_context(FileLock(self.folder / "lock", timeout=LOCK_SECONDS))
        except Timeout:
            raise InputError(busy) from None
        except (OSError, NotImplementedError):  # no flock, as on Cray DVS or NFS without lockd
            try:
                self.enter_context(SoftFileLock(self.folder / "soft.lock", timeout=LOCK_SECONDS))
            except Timeout as held:
                raise InputError(f"{busy}, or if there is none, delete {held.lock_file}") from None

    @cached_property
    def pool(self) -> "WorkerPool":
        """The workers, which tuning and the study's own runs share."""
        from fcmlab.study.execution.cluster.pool import WorkerPool

        runs = math.prod(map(len, self.study.axes.values()))
        cores = self.cores if self.study.design.tune else min(self.cores, runs)
        return self.enter_context(WorkerPool(self.profile, cores, self.folder))
