# A study, from its file to its report:
#   snakemake --cores N [--configfile STUDY.yaml] [--config out=DIR cluster=PLACE]

from pathlib import Path

from fcmlab.pipeline.workspace import Workspace
from fcmlab.study.provenance.environment import PRESENTING_LAYERS
from fcmlab.study.execution.signals import forward_signals

ALL_CORES = 100_000  # Snakemake lowers this to --cores

# This validates the study. A `configfile:` directive would merge the default study into the user's.
study = Workspace.for_snakemake(workflow, Path(workflow.basedir, "config", "config.yaml"))


workdir: study.folder


report: "workflow/report/workflow.rst"


# Runs reach a cluster through Dask, not through Snakemake's executors.
localrules:
    data,
    runs,
    gather,
    analysis,
    report,
    publish,


rule all:
    input:
        "published.json",


include: "workflow/rules/compute.smk"
include: "workflow/rules/present.smk"


onstart:
    study.reopen()
    forward_signals()


onsuccess:
    if Path("published.json").exists():
        logger.info(str(study.out / "index.html"))
