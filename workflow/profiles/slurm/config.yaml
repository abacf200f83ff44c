# snakemake --profile workflow/profiles/slurm [--configfile STUDY.yaml] [--config KEY=VALUE]
# The cores prepare the problems on the login node. The runs go where cluster.yaml says.
cores: 2
# A resource, because any --config would replace a `config:` here whole.
default-resources:
  fcmlab_cluster: "'workflow/profiles/slurm/cluster.yaml'"
