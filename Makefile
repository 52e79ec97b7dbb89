PYTHON ?= python3
PORT ?= 8501
BIN := .venv/bin

.PHONY: setup setup-demo demo test test-long lint

setup: .venv/installed

setup-demo: .venv/demo-installed

# macOS's own python3 is too old, and pip would blame a pin.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/demo-installed

.venv/demo-installed: pyproject.toml constraints.txt requirements-demo.txt | $(BIN)/pip
	$(BIN)/pip install --requirement requirements-demo.txt
	$(BIN)/pip install --no-deps --editable .
	touch $@

demo: setup-demo
	$(BIN)/osf-study demo --port $(PORT)

test: setup
	$(BIN)/pytest -n 2 --dist worksteal -m 'not long'

test-long: setup
	$(BIN)/pytest -n 2 --dist worksteal -m long

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
