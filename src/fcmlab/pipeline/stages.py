"""The stages of the workflow. Each is a process of its own, and imports only what it needs."""

import gc
import logging
import pickle
import shutil
import sys
import time
from pathlib import Path

from filelock import FileLock

from fcmlab.errors import InputError
from fcmlab.files import checksum, files_under, read_json, write_json, write_whole
from fcmlab.pipeline.workspace import PLAN, RECEIPT, REQUEST, Request
from fcmlab.study.execution.logs import start_log
from fcmlab.study.execution.plan import Plan
from fcmlab.study.execution.signals import exit_on_signals, stop_with
from fcmlab.study.provenance import environment, manifest
from fcmlab.study.storage.store import Store, store_folder

log = logging.getLogger(__name__)


def data(work: Path, request: Request, cores: int) -> None:
    from fcmlab.study.execution.preparing import prepare

    study, out = request.load(), Path(str(request.out))
    inputs = manifest.inputs(study) | {"study_folder": manifest.discreet(study.folder, out)}
    shutil.rmtree(work / "problems", ignore_errors=True)
    plan = prepare(study, work / "problems", cores)
    write_json(work / "inputs.json", inputs)
    write_whole(work / "study.yaml", manifest.study_file(study, out))
    write_whole(work / PLAN, pickle.dumps(plan))
    log.info("%s: prepared %s problems", study.design.name, f"{len(plan.problems):,}")


def runs(work: Path, request: Request, cores: int) -> None:
    from fcmlab.study.execution.cluster.profile import load_profile
    from fcmlab.study.execution.running import compute, describe, missing_runs

    plan, store = Plan.load(work / PLAN), Store(store_folder())
    profile = load_profile(request.cluster)
    if request.workers:
        profile = profile.model_copy(update={"jobs": -(-request.workers // profile.cores)})
    missing = missing_runs(plan, store)
    log.info("%s", describe(plan, missing))
    try:
        wanted = request.workers or cores
        tally = compute(plan, missing, profile, wanted, work, store.add, store.flush_if_due)
    finally:
        store.flush()
    write_json(work / "runs.json", vars(tally) | {"cluster": profile.cluster})


def gather(work: Path, request: Request, cores: int) -> None:
    from fcmlab.study.execution import gathering
    from fcmlab.study.storage import results

    plan, tally = Plan.load(work / PLAN), read_json(work / "runs.json")
    failures = tally.pop("failures")
    keys = {run.key for run in plan.runs() if run.key.hex() not in failures}
    gathered, platforms = gathering.gather(plan, Store(store_folder()).read(keys), failures)
    results.write_results(gathered, work / results.FILE_NAME)

    wall = time.time() - request.started
    share = tally["busy_seconds"] / (wall * max(tally["workers"], 1))
    execution = tally | {"wall_seconds": wall, "busy_share": share}
    summary = manifest.outcome(plan, gathered, platforms) | {
        "execution": {k: round(v, 3) if isinstance(v, float) else v for k, v in execution.items()},
    }
    write_json(work / "gathered.json", summary)
    busy = f", with workers busy for {share:.0%} of that" if tally["workers"] else ""
    log.info("computed %s runs; results after %.1f s%s", f"{tally['computed']:,}", wall, busy)


def analysis(work: Path, request: Request, cores: int) -> None:
    from fcmlab.analysis.tables import write_tables
    from fcmlab.study.storage.results import open_results

    write_tables(open_results(work), _emptied(work / "analysis"))
    log.info("wrote the tables")


def report(work: Path, request: Request, cores: int) -> None:
    from fcmlab.report.rendering import write_report
    from fcmlab.study.storage.results import open_results

    provenance = read_json(work / "inputs.json") | read_json(work / "gathered.json")
    provenance["sources"] |= environment.sources_in(environment.PRESENTING_LAYERS)
    provenance["git"] = environment.git_state()
    timeless = {key: value for key, value in provenance.items() if key != "execution"}
    write_report(open_results(work), timeless, _emptied(work / "report"))
    write_json(work / "provenance.json", provenance)
    log.info("drew the report")


def publish(work: Path, request: Request, cores: int) -> None:
    from fcmlab.pipeline import publishing

    provenance = read_json(work / "provenance.json")
    counts = provenance["runs"]
    out = publishing.destination(Path(str(request.out)), failed=bool(counts["failed"]))
    files = files_under(work / "analysis") | files_under(work / "report")
    publishing.publish(
        {name: work / name for name in ("results.nc", "study.yaml")} | files, provenance, out
    )
    if counts["failed"]:
        raise InputError(
            f"{counts['failed']:,} of {counts['total']:,} runs failed. {work}/logs/runs.log has "
            f"the details, and the report lists them: {out / 'index.html'}"
        )
    write_json(work / RECEIPT, checksum(out / manifest.FILE_NAME))
    log.debug("published %s", out)


STAGES = {stage.__name__: stage for stage in (data, runs, gather, analysis, report, publish)}


def run_stage(name: str, work: Path, log_file: Path, cores: int) -> None:
    """Run one stage, telling both the terminal and its log. It stops if the driver is killed."""
    request = Request(**read_json(work / REQUEST))
    exit_on_signals()
    stop_with(request.driver)
    start_log(work / log_file)
    try:
        with FileLock(work / f"stage-{name}.lock"):
            STAGES[name](work, request, cores)
    except (InputError, OSError) as error:
        log.error("error: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("error: the stage %s broke", name)
        sys.exit(1)
    gc.freeze()  # or Python would search all of numba's objects for garbage as it exits


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
