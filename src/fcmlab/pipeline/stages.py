"""The stages of a study, from checking its inputs to publishing its folder of results.

Each stage is a function named like its Snakemake rule. The stages pass files through the working
folder, so that each can run in a process of its own, and each imports only what it needs.
"""

import logging
import pickle
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from fcmlab.errors import InputError
from fcmlab.files import checksum, files_under, read_json, write_atomically, write_json
from fcmlab.pipeline import publishing
from fcmlab.pipeline.workspace import STATE, Workspace
from fcmlab.study.execution.logs import start_log
from fcmlab.study.execution.plan import Plan
from fcmlab.study.provenance import environment
from fcmlab.study.storage import manifest_file
from fcmlab.study.storage.store import Store, store_folder

if TYPE_CHECKING:
    from fcmlab.study.execution.running import Tally

log = logging.getLogger(__name__)


def inputs(workspace: Workspace) -> None:
    """Check the output folder, the store and the cluster, and record what the study is made from.

    Writes `inputs.json`, `study.yaml` and the state file to the working folder.
    """
    from fcmlab.study.config.paths import public_path
    from fcmlab.study.provenance import manifest

    study = workspace.study
    out = publishing.output_folder(workspace.out, workspace.folder)
    if not workspace.request.overwrite:
        out.check(name for name, _ in out.written())
    Store(store_folder()).check_writable()
    workspace.pool  # noqa: B018 (it refuses a cluster that cannot be used from here)
    state = {"fingerprint": workspace.fingerprint, "started": workspace.request.started}
    write_json(workspace.folder / STATE, state)
    place = {"study_folder": public_path(study.folder, workspace.out)}
    write_json(workspace.folder / "inputs.json", manifest.describe_inputs(study) | place)
    write_atomically(workspace.folder / "study.yaml", manifest.study_yaml(study, workspace.out))


def tune(workspace: Workspace) -> None:
    """Choose each algorithm's parameters by runs on the tuning problems. Writes `tuning.pickle`."""
    from fcmlab.study.execution import tuning

    def compute(plan: Plan) -> tuple[Iterable[tuple[bytes, bytes]], dict[str, str]]:
        """Compute a plan's missing runs. Returns (key, record) pairs and failures by hex key."""
        failures = _compute_missing(plan, workspace).failures
        return _stored_records(plan, failures), failures

    folder = _make_empty_folder(workspace.folder / "tuning")
    chosen = tuning.tune(workspace.study, folder, workspace.cores, compute)
    write_atomically(workspace.folder / "tuning.pickle", pickle.dumps(chosen))


def data(workspace: Workspace) -> None:
    """Read the data, and build each problem once. Writes `problems/` and `plan.pickle`."""
    from fcmlab.study.execution.preparing import prepare

    study, work = workspace.study, workspace.folder
    tuning = pickle.loads((work / "tuning.pickle").read_bytes()) if study.design.tune else None
    plan = prepare(study, _make_empty_folder(work / "problems"), workspace.cores, tuning)
    write_atomically(work / "plan.pickle", pickle.dumps(plan))
    log.info("%s: prepared %s problems", study.design.name, f"{len(plan.problems):,}")


def runs(workspace: Workspace) -> None:
    """Compute the runs that the run store lacks. Writes counts and failures to `runs.json`."""
    plan = Plan.load(workspace.folder / "plan.pickle")
    tally = _compute_missing(plan, workspace)
    workspace.pool.close()
    write_json(workspace.folder / "runs.json", vars(tally) | {"cluster": workspace.profile.cluster})


def gather(workspace: Workspace) -> None:
    """Collect and score the runs. Writes `results.nc`, and `gathered.json` for the manifest."""
    from fcmlab.study.execution import gathering
    from fcmlab.study.provenance.manifest import describe_outcome
    from fcmlab.study.storage.results import write_results

    work = workspace.folder
    plan, tally = Plan.load(work / "plan.pickle"), read_json(work / "runs.json")
    failures = tally.pop("failures")
    records = _stored_records(plan, failures)
    results, platforms = gathering.gather(plan, records, failures, workspace.cores)
    write_results(results, work / "results.nc")

    wall = time.time() - read_json(work / STATE)["started"]
    fraction = tally["busy_seconds"] / (wall * max(tally["workers"], 1))
    execution = tally | {"wall_seconds": wall, "busy_share": fraction}
    rounded = {key: round(n, 3) if isinstance(n, float) else n for key, n in execution.items()}
    write_json(
        work / "gathered.json",
        describe_outcome(plan.provenance, results, platforms) | {"execution": rounded},
    )
    busy = f", with workers busy for {fraction:.0%} of that" if tally["workers"] else ""
    log.info("computed %s runs; results after %.1f s%s", f"{tally['computed']:,}", wall, busy)


def analysis(workspace: Workspace) -> None:
    """Write the tables of ranks, tests, effect sizes and verdicts on the claims to `analysis/`."""
    from fcmlab.analysis.tables import write_tables

    write_tables(workspace.analysis, _make_empty_folder(workspace.folder / "analysis"))
    log.info("wrote the tables")


def report(workspace: Workspace) -> None:
    """Write the figures and pages to `report/`, and the draft manifest to `provenance.json`."""
    from fcmlab.report.rendering import write_report

    work = workspace.folder
    provenance = read_json(work / "inputs.json") | read_json(work / "gathered.json")
    provenance["sources"] |= environment.sources_in(environment.PRESENTING_LAYERS)
    provenance["git"] = environment.git_state()
    without_timings = {key: value for key, value in provenance.items() if key != "execution"}
    folder = _make_empty_folder(work / "report")
    write_report(workspace.analysis, without_timings, folder, workspace.cores)
    write_json(work / "provenance.json", provenance)
    log.info("drew the report")


def publish(workspace: Workspace) -> None:
    """Copy the finished outputs to the folder of results, with their manifest.

    If any run failed, this raises an InputError after copying. Such results go to the folder
    `NAME-incomplete` if they would replace complete ones, or if Snakemake would delete them as the
    outputs of a failed rule.
    """
    work, out = workspace.folder, workspace.out
    provenance = read_json(work / "provenance.json")
    failed, total = provenance["runs"]["failed"], provenance["runs"]["total"]
    if failed and (workspace.request.is_from_snakemake or publishing.has_complete_results(out)):
        out = out.with_name(f"{out.name}-incomplete")
    files = {name: work / name for name in ("results.nc", "study.yaml")}
    files |= files_under(work / "analysis") | files_under(work / "report")
    folder = publishing.output_folder(out, work)
    publishing.publish(files, provenance, folder, workspace.request.overwrite)
    if failed:
        raise InputError(
            f"{failed:,} of {total:,} runs failed. {work}/logs/runs.log has the details, "
            f"and the report lists them: {out / 'index.html'}"
        )
    published = {"manifest": checksum(out / manifest_file.FILE_NAME)}
    write_json(work / STATE, read_json(work / STATE) | published)


STAGES = (inputs, tune, data, runs, gather, analysis, report, publish)


def run_stages(workspace: Workspace, only: str | None = None) -> None:
    """Lock the working folder and run the stage named `only`, or else all that the study needs.

    Each stage has a log of its own. Without `only`, nothing runs if the results are up to date.
    """
    workspace.profile  # noqa: B018 (bad input is refused before any folder is made)
    publishing.output_folder(workspace.out, workspace.folder)
    workspace.lock()
    if only:
        stages = [stage for stage in STAGES if stage.__name__ == only]
        if only != "inputs":
            _refuse_other_study(workspace)
    elif workspace.is_up_to_date():
        stages = []
        if edited := workspace.edited_outputs():
            log.info("nothing to do; --overwrite would undo the edits to %s", ", ".join(edited))
    else:
        stages = [stage for stage in STAGES if stage is not tune or workspace.study.design.tune]
    for stage in stages:
        start_log(workspace.folder / "logs" / f"{stage.__name__}.log")
        stage(workspace)
        if stage is inputs and not only:
            _start_compilers_and_workers(workspace)


def dry_run(workspace: Workspace) -> str:
    """Text that counts the runs to do and those stored, and estimates the time. Computes no run."""
    from fcmlab.study.execution import tuning
    from fcmlab.study.execution.preparing import prepare
    from fcmlab.study.execution.running import describe, missing_runs

    study, cores = workspace.study, workspace.cores
    with TemporaryDirectory(prefix="fcmlab-") as folder:
        lines = [tuning.describe_cost(study, Path(folder), cores)] if study.design.tune else []
        plan = prepare(study, Path(folder), cores)
    return "\n".join([*lines, describe(plan, missing_runs(plan, Store(store_folder())))])


def _refuse_other_study(workspace: Workspace) -> None:
    """Raise an InputError if the working folder's `inputs` stage last ran for another study."""
    if read_json(workspace.folder / STATE)["fingerprint"] != workspace.fingerprint:
        raise InputError(f"another command has begun to write {workspace.out}; wait for it to end")


def _start_compilers_and_workers(workspace: Workspace) -> None:
    """Start compiling the learners and the scoring, and start local workers, in the background."""
    from fcmlab.kernels.jit.ahead import compiling_ahead
    from fcmlab.learners.registry import LEARNERS, compiled_code_of

    learners = []
    for method in workspace.study.algorithms:
        links = method.entry.get("chain", [method.entry])
        learners += [link.get("use") for link in links]
    modules = [compiled_code_of(name) for name in dict.fromkeys(learners) if name in LEARNERS]
    modules += workspace.study.kind.scoring_kernels
    workspace.enter_context(compiling_ahead(["fcmlab.problems.objective", *modules]))
    if workspace.profile.cluster == "local":
        workspace.pool.request(runs=1)


def _compute_missing(plan: Plan, workspace: Workspace) -> "Tally":
    """Compute and store the runs of a plan that the store lacks. Returns counts and failures."""
    from fcmlab.study.execution.running import compute_on, describe, missing_runs

    store = Store(store_folder())
    missing = missing_runs(plan, store)
    log.info("%s", describe(plan, missing))
    try:
        return compute_on(workspace.pool, plan, missing, store.add, store.flush_if_due)
    finally:
        store.flush()


def _stored_records(plan: Plan, failures: dict[str, str]) -> Iterable[tuple[bytes, bytes]]:
    """The key and stored record of each of the plan's runs, except those that failed.

    `failures` has the failed runs' keys, in hexadecimal, as its own keys.
    """
    keys = {run.key for run in plan.runs() if run.key.hex() not in failures}
    return Store(store_folder()).read(keys)


def _make_empty_folder(folder: Path) -> Path:
    """Create `folder`, deleting any that is there, and return its path."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
