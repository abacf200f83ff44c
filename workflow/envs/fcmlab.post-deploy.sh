#!/bin/sh
# Snakemake builds an environment from a copy of its file, so the Snakefile says where the project is.
set -eu
cd "$FCMLAB_CHECKOUT"
uv pip install --quiet --python "$CONDA_PREFIX/bin/python" --compile-bytecode \
    --constraint requirements.lock --editable .
