"""The workflow: the stages that Snakemake drives. A wheel keeps the Snakefile here too."""
