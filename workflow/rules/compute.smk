# Every rule is local: runs reach a cluster through Dask, not through Snakemake's executors.


rule inputs:
    """Find any obstacle before the work begins, and record what the study is made from."""
    input:
        lambda wildcards: study.rerun_if_outdated(rules.inputs.rule),
    output:
        f"{WORK}/inputs.json",
        f"{WORK}/study.yaml",
    log:
        f"{WORK}/logs/inputs.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage inputs"


if study.is_tuned:

    rule tune:
        """Choose each algorithm's parameters, by rounds of runs on the tuning problems."""
        input:
            f"{WORK}/inputs.json",
        output:
            f"{WORK}/tuning.pickle",
        log:
            f"{WORK}/logs/tune.log",
        localrule: True
        conda:
            "../envs/fcmlab.yaml"
        threads: ALL_CORES
        params:
            command=study.command,
        shell:
            "exec {params.command} --stage tune"


rule data:
    """Read the data, and prepare each problem once."""
    input:
        f"{WORK}/inputs.json",
        f"{WORK}/tuning.pickle" if study.is_tuned else [],
    output:
        f"{WORK}/plan.pickle",
    log:
        f"{WORK}/logs/data.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    threads: ALL_CORES
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage data"


rule runs:
    """Compute the runs that the store lacks. The store is undeclared, so nothing deletes it."""
    input:
        f"{WORK}/plan.pickle",
    output:
        f"{WORK}/runs.json",
    log:
        f"{WORK}/logs/runs.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    threads: ALL_CORES
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage runs"


rule gather:
    """Score the runs, and collect them over labelled axes."""
    input:
        f"{WORK}/plan.pickle",
        f"{WORK}/runs.json",
    output:
        f"{WORK}/results.nc",
        f"{WORK}/gathered.json",
    log:
        f"{WORK}/logs/gather.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage gather"
