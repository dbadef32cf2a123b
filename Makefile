# Any Python from 3.11 on: `make run PYTHON=python3.12`
PYTHON ?= $(shell for p in python3 python3.11 python3.12 python3.13 python3.14; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
PRESET ?=
CORES ?= all
BIN := .venv/bin
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint bench install

run: $(READY)
	$(BIN)/snakemake --cores $(CORES) $(if $(PRESET),--config preset=$(PRESET))

test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: $(READY)
	$(BIN)/python benchmarks/run.py

install: $(READY)

$(READY): pyproject.toml envs/constraints.txt
	@test -n "$(PYTHON)" || { echo "attrveil needs Python 3.11 or newer" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint envs/constraints.txt --editable ".[dev]"
	touch $@
