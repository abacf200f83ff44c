PYTHON ?= python3
CONFIG ?= config/config.yaml
BIN := .venv/bin
PUBLISHED := $(filter-out config/config.yaml,$(wildcard config/*.yaml))

.PHONY: study publish verify test lint docs bench lock schema

study: .venv/installed
	$(BIN)/fcmlab run "$(CONFIG)" $(OPTIONS)

publish: .venv/installed
	for study in $(PUBLISHED); do $(BIN)/fcmlab run $$study $(OPTIONS) || exit; done

verify: .venv/installed
	for manifest in reports/*/manifest.json; do $(BIN)/fcmlab verify $${manifest%/*} $(OPTIONS) || exit; done

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --dist loadgroup $(PYTEST)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

docs: .venv/installed
	$(BIN)/mkdocs build

schema: .venv/installed
	$(BIN)/python -m fcmlab.study.config.schema > config/schema.json

bench: .venv/peers
	$(BIN)/python -m benchmarks $(BENCH)

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 --no-header \
		pyproject.toml --all-extras --group test --group docs --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --require-hashes -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@

.venv/peers: .venv/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock --group peers
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps fcmpy scikit-fuzzy tqdm
	touch $@
