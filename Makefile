PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
# The oldest client that a release must open in; the tests try it.
OLDEST_DUCKDB := 1.4.5

.PHONY: demo test lint wheel bench

demo: .venv/.package
	$(BIN)/prodromal demo demo

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/sqlfluff lint prodromal

wheel: .venv/.package
	.ci/check-wheel

bench: .venv/.bench
	$(BIN)/python -m benchmarks

.venv/.package: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --constraint constraints.txt --editable '.[deep]'
	touch $@

.venv/.dev: .venv/.package
	$(PIP) --constraint constraints.txt --editable '.[cluster,dev]'
	$(PIP) --no-warn-conflicts --upgrade --target .venv/oldest-duckdb duckdb==$(OLDEST_DUCKDB)
	touch $@

.venv/.bench: .venv/.package
	$(PIP) --constraint constraints.txt --editable '.[bench]'
	touch $@
