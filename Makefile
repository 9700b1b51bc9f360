# Needs only python3 (3.11 or later) and make. Without a uv on the PATH, one is installed in .uv.
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin

.PHONY: study test test-slow test-shared lint bench

study: .venv/ready
	$(BIN)/eigenflow run config.yaml

test: .venv/ready
	$(BIN)/pytest -n auto --maxprocesses 4

# The manual's other pages, and more moments at which to kill a run.
test-slow: .venv/ready
	$(BIN)/pytest -n auto --maxprocesses 4 -m slow

# R's values on real data, and the hard cases. They lie in ../shared, or in $EIGENFLOW_SHARED.
test-shared: .venv/ready
	$(BIN)/pytest -n auto --maxprocesses 4 -m shared

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# The peers get an environment of their own.
bench: | $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-bench $(UV) run --frozen --no-dev --group bench benchmarks/run.py

.venv/ready: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen
	$(BIN)/python -m compileall -q workflow
	touch $@

.uv/bin/uv:
	python3 -m venv .uv
	.uv/bin/pip install --quiet uv
