# The workflow is in workflow/Snakefile. This file lets `snakemake` find it from here too.


include: "workflow/Snakefile"


rule study:
    input:
        rules.all.input,
