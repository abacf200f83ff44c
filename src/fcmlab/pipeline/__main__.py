"""The process that runs a study's stages: all of them for `fcmlab run`, or one for Snakemake."""

import argparse
import atexit
import gc
import json
import logging
import os
import sys

from fcmlab.errors import InputError
from fcmlab.pipeline.request import Request
from fcmlab.study.execution.logs import start_log
from fcmlab.study.execution.signals import exit_on_signals, stop_with_parent

log = logging.getLogger("fcmlab.pipeline")


def main() -> None:
    """Run the stages that the command line asks for, and end the process with status 0 or 1.

    With `--answer`, the folder of results, or the message of an InputError or OSError, is written
    to that file descriptor as JSON. Any other exception is only logged.
    """
    parser = argparse.ArgumentParser()
    parser.add_argument("request", type=json.loads)
    parser.add_argument("--stage")
    parser.add_argument("--parent", type=int, default=os.getppid())
    parser.add_argument("--answer", type=int, help="a descriptor for the folder or the error")
    given = parser.parse_args()
    exit_on_signals()
    stop_with_parent(given.parent)
    start_log()
    gc.set_threshold(50_000)  # or Python spends a fifth of the imports searching for garbage

    from fcmlab.pipeline.stages import run_stages
    from fcmlab.pipeline.workspace import Workspace

    try:
        with Workspace(Request(**given.request)) as workspace:
            run_stages(workspace, only=given.stage)
        outcome = {"out": str(workspace.out)}
    except (InputError, OSError) as error:
        log.log(logging.DEBUG if given.answer else logging.ERROR, "error: %s", error)
        outcome = {"error": str(error)}
    except Exception:
        log.exception("error: a stage broke")
        sys.exit(1)
    if given.answer:
        os.write(given.answer, json.dumps(outcome).encode())
    sys.stdout.flush()
    atexit._run_exitfuncs()
    # Leave at once: Python would spend a second freeing numba's objects one by one.
    os._exit(1 if "error" in outcome else 0)


if __name__ == "__main__":
    main()
