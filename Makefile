# Any Python from 3.11 on: `make run PYTHON=python3.12`
PYTHON ?= $(shell for p in python3 python3.11 python3.12 python3.13 python3.14; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
PRESET ?=
CORES ?= all
BIN := .venv/bin
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint docs bench gpu-check install install-apply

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

docs: $(READY)
	$(BIN)/python docs/generate.py

bench: $(READY)
	$(BIN)/python benchmarks/run.py

gpu-check: $(READY)
	$(BIN)/python -m attrveil.pipeline.gpu_check $(if $(SMALL),--small)

install: $(READY)

# A small environment of its own, in which `attrveil apply` runs without torch.
install-apply:
	test -x .venv-apply/bin/pip || $(PYTHON) -m venv .venv-apply
	.venv-apply/bin/pip install --constraint envs/constraints.txt --requirement envs/apply.txt
	.venv-apply/bin/pip install --no-deps --force-reinstall .

$(READY): pyproject.toml envs/constraints.txt
	@test -n "$(PYTHON)" || { echo "attrveil needs Python 3.11 or newer" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint envs/constraints.txt --editable ".[dev]"
	touch $@
