PYTHON ?= python3
PORT ?= 8400
MINUTES ?= 60
BIN := .venv/bin
# A conda environment with the programs of `make test-cluster`. It is made if it does not exist.
KUBE_ENV ?= .kube-env
KUBE_PACKAGES := kubernetes-server=1.34 kubernetes-client=1.34 etcd=3 awscli=2 \
	terraform=1 terraform-provider-aws=6 terraform-provider-kubernetes=3 actionlint=1 kubernetes-helm=4
KUBE_CONTENTS := bin/kube-apiserver bin/kube-controller-manager bin/kubectl bin/etcd bin/aws \
	bin/terraform plugins/*/hashicorp/aws plugins/*/hashicorp/kubernetes bin/actionlint bin/helm
KUBE_LACKS = $(strip $(foreach path,$(KUBE_CONTENTS),$(if $(wildcard $(KUBE_ENV)/$(path)),,$(path))))
FROM_CONDA = --yes --quiet --prefix $(abspath $(KUBE_ENV)) --override-channels --channel conda-forge $(KUBE_PACKAGES)
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
# The tests start denyline hundreds of times, and compiling it anew takes a second each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format bench soak test-cluster kube-env test-excerpts test-trino docs constraints

demo: .venv/has-product
	exec $(BIN)/denyline demo --port $(PORT)

test: lint
	$(BIN)/pytest --quiet --numprocesses 3 --dist worksteal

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

soak: .venv/has-test
	$(BIN)/python -m benchmarks.soak --minutes $(MINUTES)

test-cluster: .venv/has-test kube-env
	KUBE_ENV=$(KUBE_ENV) $(BIN)/pytest --quiet tests/cluster

test-excerpts: .venv/has-test
	$(BIN)/pytest --quiet --numprocesses 3 tests/ingest/files/excerpts/every_case.py

test-trino: .venv/has-test
	$(BIN)/python -m benchmarks.trino

docs: .venv/has-product
	$(BIN)/python -m docs.generate

constraints:
	uv pip compile --quiet --universal --no-header --no-annotate --all-extras --python-version 3.11 pyproject.toml -o constraints.txt

kube-env:
ifeq ($(wildcard $(KUBE_ENV)),)
	@command -v micromamba >/dev/null || { echo "make test-cluster needs micromamba on the PATH, to install $(KUBE_PACKAGES). Or name an environment that has them: make test-cluster KUBE_ENV=DIR" >&2; exit 1; }
	micromamba create $(FROM_CONDA)
else ifneq ($(KUBE_LACKS),)
	@echo "$(KUBE_ENV) lacks $(KUBE_LACKS). Remove it to have it made again, or run: micromamba install $(FROM_CONDA)" >&2; exit 1
endif

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "denyline needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@
