#!/bin/sh
# A whole study inside one allocation, with a worker on each of its nodes:
#   sbatch study.sbatch STUDY.yaml [--out DIR]
# Submit it with fcmlab on the PATH. If the time runs out, submit it again: the study resumes.
#SBATCH --job-name=fcmlab
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=01:00:00

exec fcmlab run --cluster allocation "$@"
