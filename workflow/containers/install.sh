#!/bin/sh
# The step that both recipes share: install the checkout, and the locked versions of what it needs.
set -eu
cd "$(dirname "$0")/../.."
python -m pip install --quiet --no-cache-dir uv
python -m uv pip install --quiet --no-cache --python "$(command -v python)" --compile-bytecode \
    --constraint requirements.lock --verify-hashes ".[dashboard,rivals]"
