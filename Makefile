# LiteRT has no build for Python 3.15 yet. Where the preferred version is missing, as on a Pi, the system's own serves.
PYTHONS := python$(file <.python-version) /usr/bin/python3 python3
PYTHON ?= $(firstword $(foreach python,$(PYTHONS),$(shell $(python) -c '' 2>/dev/null && echo $(python))))
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test check bench install uninstall testbed

demo: .venv/.base
	$(BIN)/digitgate demo

test: check testbed
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ONLY)

check: .venv/.all testbed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	shellcheck -x .ci/run $(addprefix systemd/,install uninstall digitgate-credential) $(addprefix tests/testbed/,boot prepare sshd)

bench: .venv/.all testbed
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m digitgate_lab.bench $(ONLY)

install:
	$(SUDO) systemd/install $(if $(RELAY),--relay $(RELAY))

uninstall:
	$(SUDO) systemd/uninstall

testbed:
	PYTHON=$(PYTHON) tests/testbed/prepare

.venv/.base: pyproject.toml constraints.txt | .venv/.made
	$(PIP) --editable .
	touch $@

.venv/.all: pyproject.toml constraints.txt | .venv/.made testbed
	$(PIP) --editable '.[door,lab,fleet,osdp,dev]'
	touch $@ .venv/.base

# Debian keeps the pip for new environments in a package of its own. Unpacking that, unlike installing it, needs no root.
APT := apt-get -qq -o Dir::State::Lists="$$PWD" -o Dir::Cache="$$PWD" -o APT::Sandbox::User="$$(id -un)"
.venv/.made:
	$(PYTHON) -m venv --without-pip .venv
	$(BIN)/python -m ensurepip >/dev/null 2>&1 || { mkdir -p .venv/apt/partial && cd .venv/apt && \
	  $(APT) update && $(APT) download python3-pip-whl && dpkg -x python3-pip-whl_*.deb . && \
	  ../bin/python $$(echo usr/share/python-wheels/pip-*.whl)/pip install -q --no-warn-script-location pip && rm -r ../apt; }
	touch $@
