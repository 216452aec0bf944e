# Every target sets up what it needs, in environments inside this folder.
PYTHON ?= python3
SOURCES := pyproject.toml CMakeLists.txt $(wildcard csrc/*)
RUN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test lint test-all train-env peers-env clean

demo: .venv/installed
	$(RUN)/edgesport $(if $(VIDEO),highlights -- "$$VIDEO",demo)

test: .venv/installed-test
	$(RUN)/pytest

lint: .venv/installed-test
	$(RUN)/ruff check .
	$(RUN)/ruff format --check .
	$(RUN)/mypy
	$(RUN)/lint-imports
	$(RUN)/clang-format --dry-run --Werror csrc/*

test-all: lint test train-env
	$(RUN)/pytest -m slow
	.venv-train/bin/pytest -m train

train-env: .venv-train/installed
peers-env: .venv-peers/installed .venv/installed-test

.venv/pyvenv.cfg .venv-train/pyvenv.cfg .venv-peers/pyvenv.cfg:
	$(PYTHON) -m venv $(@D)

.venv/installed: $(SOURCES) | .venv/pyvenv.cfg
	$(RUN)/pip install --quiet --editable .
	touch $@

.venv/installed-test: $(SOURCES) | .venv/pyvenv.cfg
	$(RUN)/pip install --quiet --editable '.[test]'
	touch $@ .venv/installed

.venv-train/installed: $(SOURCES) | .venv-train/pyvenv.cfg
	.venv-train/bin/pip install --quiet --editable '.[test,train]'
	touch $@

.venv-peers/installed: tools/bench/peers.txt | .venv-peers/pyvenv.cfg
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

clean:
	rm -rf .venv .venv-train .venv-peers build
