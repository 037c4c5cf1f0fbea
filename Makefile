PYTHON ?= python3
PORT ?= 8400
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo test lint format bench test-trino docs constraints

demo: .venv/has-product
	exec $(BIN)/denyline demo --port $(PORT)

test: lint
	$(BIN)/pytest --quiet --numprocesses 3

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/has-test
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format --quiet .

bench: .venv/has-bench .venv/has-test
	$(BIN)/python -m benchmarks $(ONLY)

test-trino: .venv/has-test
	$(BIN)/python -m benchmarks.trino

docs: .venv/has-product
	$(BIN)/python -m docs.generate

constraints:
	uv pip compile --quiet --universal --no-header --no-annotate --all-extras --python-version 3.11 pyproject.toml -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "denyline needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@
