rule analysis:
    """Ranks, tests, effect sizes and verdicts on the claims."""
    input:
        "results.nc",
    output:
        report(
            directory("analysis/tables"),
            patterns=["{name}.csv"],
            caption="../report/table.rst",
            category="Tables",
            labels={"table": "{name}"},
        ),
    log:
        "logs/analysis.log",
    conda:
        "../../environment.yml"
    params:
        code=study.code("analysis"),
    shell:
        "exec sh stage.sh analysis {log} {threads}"


rule report:
    """The figures and the pages. The manifest that they cite lists all of the source."""
    input:
        "results.nc",
        "inputs.json",
        "gathered.json",
    output:
        report("report/index.html", caption="../report/index.rst", category="Results"),
        report(
            directory("report/figures"),
            patterns=["{name}.svg"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{name}"},
        ),
        "provenance.json",
    log:
        "logs/report.log",
    conda:
        "../../environment.yml"
    threads: ALL_CORES  # so that analysis does not hold the results in memory at the same time
    params:
        code=study.code(*PRESENTING_LAYERS),
    shell:
        "exec sh stage.sh report {log} {threads}"


rule publish:
    """Copy the finished outputs to the study's folder, with their manifest."""
    input:
        "plan.pickle",
        "results.nc",
        "analysis/tables",
        "report/index.html",
        "report/figures",
        "provenance.json",
    output:
        "published.json",
    log:
        "logs/publish.log",
    conda:
        "../../environment.yml"
    shell:
        "exec sh stage.sh publish {log} {threads}"
