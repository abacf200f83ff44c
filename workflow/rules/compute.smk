rule data:
    """Read the data, and prepare each problem once."""
    output:
        "plan.pickle",
        "inputs.json",
    log:
        "logs/data.log",
    conda:
        "../../environment.yml"
    threads: ALL_CORES
    params:
        inputs=study.inputs,
    shell:
        "exec sh stage.sh data {log} {threads}"


rule runs:
    """Compute the runs that the store lacks. The store is undeclared, so nothing deletes it."""
    input:
        "plan.pickle",
    output:
        "runs.json",
    log:
        "logs/runs.log",
    conda:
        "../../environment.yml"
    threads: ALL_CORES
    shell:
        "exec sh stage.sh runs {log} {threads}"


rule gather:
    """Collect the runs over labelled axes."""
    input:
        "plan.pickle",
        "runs.json",
    output:
        report("results.nc", caption="../report/results.rst", category="Results"),
        "gathered.json",
    log:
        "logs/gather.log",
    conda:
        "../../environment.yml"
    shell:
        "exec sh stage.sh gather {log} {threads}"
