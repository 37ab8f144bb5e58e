# Every target sets up what it needs in .venv, from nothing but Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint lock

demo: install
	$(BIN)/whosehand demo

install: .venv/installed

test: .venv/installed-for-tests
	$(BIN)/python -m pytest $(TESTS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The versions in the Docker image. Run it on Linux with Python 3.11, as the image has.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet --no-compile '.[cluster]'
	build/lock/bin/pip freeze --exclude whosehand > deploy/constraints.txt
	rm -r build/lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "whosehand needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[cluster,dev]'
	@touch $@ .venv/installed
