"""`fcmlab run` and `run_study`: running all the stages of a study in one child process.

A child keeps Dask's threads and signal handlers out of the caller's process. If the caller is
killed outright, the child lives on just long enough to cancel its cluster jobs.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from fcmlab.errors import InputError, whole_number
from fcmlab.pipeline.request import Request

if TYPE_CHECKING:
    from fcmlab.study.storage.results import Results


def run_study(
    study: Path | str,
    out: Path | str | None = None,
    *,
    workers: int | None = None,
    cluster: Path | str = "local",
    overwrite: bool = False,
) -> "Results":
    """Run a study, or resume it, as `fcmlab run` does, and open its results.

    Parameters
    ----------
    study : path
        The study file.
    out : path, optional
        The folder for the results and the report. By default, `reports/<name>`.
    workers : int, optional
        How many runs to compute at a time. By default, one for each granted core.
    cluster : str or path, default "local"
        Where to compute: a cluster's name such as `"slurm"`, a cluster file, or a Dask scheduler's
        address.
    overwrite : bool, default False
        Whether to replace files in `out` that were edited after fcmlab wrote them.

    Returns
    -------
    Results
        The results in `out`. Their `to_frame()` gives a row for each run.

    Raises
    ------
    InputError
        If the study is invalid or any run fails. The message says where the details are.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import fcmlab
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     study = pathlib.Path(folder, "study.yaml")
    ...     _ = study.write_text("{datasets: [synth3], map_sizes: [3], dimensionalities: [2]}")
    ...     len(fcmlab.run_study(study, out=f"{folder}/out").to_frame())
    1
    """
    from fcmlab.study.storage.results import open_results

    if workers is not None:
        workers = whole_number("workers", workers)
        if workers < 1:
            raise InputError(f"workers must be at least 1; got {workers}")
    folder = None if out is None else str(out)
    request = Request(
        str(study), folder, cluster=str(cluster), workers=workers, overwrite=overwrite
    )
    return open_results(run(request))


def run(request: Request) -> Path:
    """Run or resume the study of `request` in a child process, and return its folder of results."""
    require_posix()
    with TemporaryFile() as answer:
        command = [sys.executable, "-P", "-m", "fcmlab.pipeline", request.to_json()]
        command += [f"--answer={answer.fileno()}", f"--parent={os.getpid()}"]
        with subprocess.Popen(command, pass_fds=[answer.fileno()]) as child:
            try:
                child.wait()
            finally:
                child.terminate()
                child.wait()
        answer.seek(0)
        outcome = json.loads(answer.read() or "{}")
    if "out" not in outcome:
        stopped = f"the study stopped with status {child.returncode}; the same command resumes it"
        raise InputError(outcome.get("error", stopped))
    return Path(outcome["out"])


def require_posix() -> None:
    """Raise an `InputError` on Windows, where a study cannot run."""
    if sys.platform == "win32":
        raise InputError(
            "running a study needs a POSIX system, such as Linux or macOS; on Windows, use WSL"
        )
