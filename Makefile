PYTHON ?= python3
BIN := .venv/bin
MYPY_TREE ?= build/mypy

.PHONY: install demo test sweep lint types bench schema pins

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/clinvar-gkm demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

sweep: install
	CLINVAR_GKM_TEST_SWEEP=1 $(BIN)/pytest --numprocesses 2 \
		tests/faults tests/transform/test_real_records.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow setuptools' package-dir, so it reads a copy laid out as the wheel is.
types: install
	rm -rf $(MYPY_TREE)/clinvar_gkm && mkdir -p $(MYPY_TREE)
	cp -Rp src/clinvar_gkm $(MYPY_TREE)/
	cp -Rp contracts deltas deployments flows tasks $(MYPY_TREE)/clinvar_gkm/
	cd $(MYPY_TREE) && $(CURDIR)/$(BIN)/mypy --config-file $(CURDIR)/pyproject.toml -p clinvar_gkm

bench: install
	$(BIN)/python -m benchmarks $(BENCH)

schema: install
	$(BIN)/python -m clinvar_gkm.contracts.schema

pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --no-header --quiet --output-file constraints.txt
