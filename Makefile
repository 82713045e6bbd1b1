PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := build/demo
ENGINE ?= spark
PORT ?= 8000
COUNTING_RULES := tests/jobs/test_post_labels.py tests/jobs/test_account_labels.py
# `make test` runs these with the parts, so that its two jobs take about as long.
NIGHTLY := tests/cli/test_late_input.py tests/cli/test_refresh.py

# Many images set this, and each of the checks' processes would then compile the whole source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve test test-commands test-parts test-system test-services test-installed test-on-spark test-runs-on-spark test-cluster test-models lint translations dist bench constraints clean

# The stem names an extra of pyproject.toml.
$(VENV)/.has-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	touch $@

.PRECIOUS: $(VENV)/.has-%

demo serve: export UTH_ENGINE := $(ENGINE)
demo serve: $(VENV)/.has-$(if $(filter sail,$(ENGINE)),sail,base)

demo:
	$(BIN)/uth demo --out $(DEMO)

serve:
	$(BIN)/uth report --warehouse $(DEMO)/warehouse --user 1001 --month 2026-07 >/dev/null 2>&1 || $(BIN)/uth demo --out $(DEMO) >/dev/null
	$(BIN)/uth serve --demo --port $(PORT) --warehouse $(DEMO)/warehouse --config $(DEMO)/uth.toml

test: $(VENV)/.has-test
	$(MAKE) --jobs=2 test-commands test-parts

test-commands: $(VENV)/.has-test
	UTH_ENGINE=sail $(BIN)/pytest tests/cli $(NIGHTLY:%=--ignore=%)

# Everything takes ten times as long on Spark, so all but the counting rules are left to test-system there.
test-parts: $(VENV)/.has-test
	UTH_ENGINE=sail $(BIN)/pytest --ignore=tests/cli
	UTH_ENGINE=sail $(BIN)/pytest $(NIGHTLY)
	UTH_ENGINE=spark $(BIN)/pytest $(COUNTING_RULES)

test-system: test-services test-installed test-on-spark test-runs-on-spark

# Needs PostgreSQL, PgBouncer, promtool, Chromium, Firefox, Node.js 20, Redis, systemd and iproute2.
test-services: $(VENV)/.has-dev
	UTH_ENGINE=sail $(BIN)/pytest -m 'postgres or faults or web or bluesky or released or systemd'

test-installed: $(VENV)/.has-dev
	UTH_ENGINE=sail $(BIN)/pytest -m install

test-on-spark: $(VENV)/.has-dev
	UTH_ENGINE=spark $(BIN)/pytest tests/jobs $(COUNTING_RULES:%=--ignore=%)

test-runs-on-spark: $(VENV)/.has-dev
	UTH_ENGINE=spark $(BIN)/pytest -m on_spark

# Each of these needs a Spark session of another kind, and so a process of its own.
test-cluster: $(VENV)/.has-dev dist
	UTH_ENGINE=sail $(BIN)/pytest -m 'cluster or connect'
	UTH_ENGINE=spark $(BIN)/pytest -m remote_storage

# Not in .ci/run: installing PyTorch and weighing the real claims would take it past its time.
test-models: $(VENV)/.has-test $(VENV)/.has-factcheck-local
	$(BIN)/pytest -m models

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

translations: $(VENV)/.has-base
	$(BIN)/python reporting/update_translations.py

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
