rule analysis:
    """Write the tables: ranks, tests, effect sizes and verdicts on the claims."""
    input:
        f"{WORK}/results.nc",
    output:
        report(
            directory(f"{WORK}/analysis/tables"),
            patterns=["{name}.csv"],
            caption="../report/table.rst",
            category="Tables",
            labels={"table": "{name}"},
        ),
    log:
        f"{WORK}/logs/analysis.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage analysis"


rule report:
    """Draw the figures, and write the pages."""
    input:
        f"{WORK}/results.nc",
        f"{WORK}/inputs.json",
        f"{WORK}/gathered.json",
    output:
        report(
            directory(f"{WORK}/report/figures"),
            patterns=["{name}.svg"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{name}"},
        ),
        f"{WORK}/provenance.json",
    log:
        f"{WORK}/logs/report.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    threads: ALL_CORES
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage report"


rule publish:
    """Copy the finished outputs to the study's folder. With `update`, a failure keeps the old."""
    input:
        f"{WORK}/results.nc",
        f"{WORK}/study.yaml",
        f"{WORK}/analysis/tables",
        f"{WORK}/report/figures",
        f"{WORK}/provenance.json",
    output:
        report(update(f"{OUT}/results.nc"), caption="../report/results.rst", category="Results"),
        report(update(f"{OUT}/index.html"), caption="../report/index.rst", category="Results"),
        update(f"{OUT}/manifest.json"),
    log:
        f"{WORK}/logs/publish.log",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    params:
        command=study.command,
    shell:
        "exec {params.command} --stage publish"


rule published_file:
    """Let other rules ask for a table or a figure, whose names only the study knows."""
    input:
        f"{OUT}/manifest.json",
    output:
        update(f"{OUT}/{{file}}"),
    log:
        f"{WORK}/logs/{{file}}.log",
    wildcard_constraints:
        file=r"(tables|figures)/[^/]+",
    localrule: True
    conda:
        "../envs/fcmlab.yaml"
    shell:
        "ls {output:q} > {log:q}"
