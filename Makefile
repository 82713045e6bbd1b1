PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := build/demo

.PHONY: demo serve test test-system test-cluster lint dist bench constraints clean

# The stem names an extra of pyproject.toml.
$(VENV)/.has-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	touch $@

.PRECIOUS: $(VENV)/.has-%

demo: $(VENV)/.has-base
	$(BIN)/uth demo --out $(DEMO)

serve: $(VENV)/.has-base
	$(BIN)/uth report --warehouse $(DEMO)/warehouse --user 1001 --month 2026-07 >/dev/null 2>&1 || $(BIN)/uth demo --out $(DEMO) >/dev/null
	$(BIN)/uth serve --demo --warehouse $(DEMO)/warehouse --config $(DEMO)/uth.toml

test: $(VENV)/.has-test
	$(BIN)/pytest

# Needs PostgreSQL and Chromium.
test-system: $(VENV)/.has-dev
	$(BIN)/pytest -m 'postgres or faults or web or install'

test-cluster: $(VENV)/.has-test
	$(BIN)/pytest -m cluster

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dist: $(VENV)/.has-base
	$(BIN)/python jobs/build_dist.py dist

bench: $(VENV)/.has-bench
	$(BIN)/python -m bench $(ARGS)

constraints:
	rm -rf build/fresh && $(PYTHON) -m venv build/fresh
	build/fresh/bin/pip install --quiet --editable '.[dev]'
	build/fresh/bin/pip freeze --exclude-editable > constraints.txt

clean:
	rm -rf build dist $(VENV)
