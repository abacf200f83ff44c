# fcmlab run STUDY.yaml --cluster cluster.yaml
# docs/clusters.md lists every key.
cluster: slurm
jobs: 4
cores: 8
memory: 8GB
walltime: "01:00:00"
# queue: short
# interface: ib0          # if compute nodes cannot reach this node by its host name
# options:
#   account: my-project
#   job_script_prologue: [module load python]
