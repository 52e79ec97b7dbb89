# The README's commands for a machine without make, on each system. `.ci/run` is the whole check.
name: Systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  demo:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, ubuntu-latest, ubuntu-24.04-arm]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    env:
      BIN: ${{ startsWith(matrix.system, 'windows') && '.venv/Scripts' || '.venv/bin' }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install what the demo needs
        run: |
          python -m venv .venv
          "$BIN/python" -m pip install --requirement requirements-demo.txt
          "$BIN/python" -m pip install --no-deps --editable .
      - name: Take the demo's path
        run: |
          "$BIN/python" tests/demo_path.py "Mon étude"
      - name: Install the rest
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
        run: |
          "$BIN/python" -m pip install --constraint constraints.txt --editable ".[dev]"
      - name: Install OpenMP for gpboost
        if: runner.os == 'macOS'
        run: brew install libomp
      - name: Run the quick tests
        env:
          CI: "" # A test that lacks a program, such as PostgreSQL, then skips.
        run: |
          "$BIN/python" -X utf8 -m pytest -n 2 --dist worksteal -m "not long"
