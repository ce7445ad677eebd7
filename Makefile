PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test check bench install uninstall testbed

demo: .venv/.base
	$(BIN)/digitgate demo

test: check
	$(BIN)/pytest --numprocesses 3 --dist loadfile

check: .venv/.all
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.all
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m digitgate_lab.bench $(ONLY)

install uninstall:
	systemd/$@

testbed:
	tests/testbed/prepare

.venv/.base: pyproject.toml constraints.txt | .venv/.made
	$(PIP) --editable .
	touch $@

.venv/.all: pyproject.toml constraints.txt | .venv/.made testbed
	$(PIP) --editable '.[door,lab,fleet,osdp,dev]'
	touch $@ .venv/.base

.venv/.made:
	$(PYTHON) -m venv .venv
	touch $@
