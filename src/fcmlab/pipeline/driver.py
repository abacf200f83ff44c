"""`fcmlab run`: the same Snakefile that a checkout has, driven from any folder."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.pipeline.workspace import Request, Workspace
from fcmlab.study.execution.signals import exit_on_signals
from fcmlab.study.provenance.environment import CHECKOUT
from fcmlab.study.storage.store import Store, store_folder

PACKAGED = Path(__file__).with_name("Snakefile")
SNAKEFILE = PACKAGED if PACKAGED.exists() else CHECKOUT / "Snakefile"
LOGIN_NODE_CORES = 4


def run_study(request: Request) -> Path:
    """The path of the report. Exits if a stage fails, which has then said why."""
    exit_on_signals()
    workspace = Workspace(request)

    from snakemake.api import SnakemakeApi
    from snakemake.exceptions import WorkflowError
    from snakemake.scheduling.greedy import SchedulerSettings
    from snakemake.settings import types as settings
    from snakemake.settings.enums import Quietness

    cores = granted_cores()
    cores = min(cores, request.workers or cores if request.cluster == "local" else LOGIN_NODE_CORES)
    quiet = settings.OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)
    with SnakemakeApi(quiet) as snakemake:
        workflow = snakemake.workflow(
            settings.ResourceSettings(cores=cores),
            settings.ConfigSettings(config={"workspace": workspace}),
            snakefile=SNAKEFILE,
        )
        try:
            workflow.dag().execute_workflow(
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=SchedulerSettings(),
            )
        except WorkflowError:
            logs = workspace.folder / "logs"
            raise SystemExit(f"The study did not finish. Its logs are in {logs}") from None
    return workspace.out / "index.html"


def dry_run(request: Request) -> str:
    """How many runs are to do and how many are stored. Only the problems are computed."""
    from fcmlab.study.execution.cluster.profile import load_profile
    from fcmlab.study.execution.preparing import prepare
    from fcmlab.study.execution.running import describe, missing_runs

    study = request.load()
    load_profile(request.cluster)
    with TemporaryDirectory(prefix="fcmlab-") as folder:
        plan = prepare(study, Path(folder), min(granted_cores(), LOGIN_NODE_CORES))
    return describe(plan, missing_runs(plan, Store(store_folder())))
