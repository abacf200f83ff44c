# snakemake --profile workflow/profiles/slurm [--configfile STUDY.yaml]
# The cores prepare the problems on the login node. The runs go where cluster.yaml says.
cores: 2
config:
  cluster: workflow/profiles/slurm/cluster.yaml
