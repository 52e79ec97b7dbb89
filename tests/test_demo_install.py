"""The demo's smaller install: what it holds, and what a user is told beyond it."""

import subprocess
import sys
import tomllib
from importlib.metadata import PackageNotFoundError

import pytest
from packaging.requirements import Requirement

from osf.installs import LEFT_OUT_OF_DEMO
from stimuli import cache
from study_app.workbench.faults import message_of
from tests.documents import DOCS
from tests.study_app.studies import write_study

ROOT = DOCS.parent
INSTALL = "-m pip install --constraint constraints.txt --editable ."
WITHOUT_THEM = f"""
import sys

class Absent:
    def find_spec(name, *_):
        if name in {tuple(LEFT_OUT_OF_DEMO)}:
            raise ModuleNotFoundError(f"No module named '{{name}}'", name=name)

sys.meta_path.insert(0, Absent)
from study_app.cli import main
main()
"""


def test_it_holds_every_dependency_that_is_not_listed_as_left_out():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (ROOT / "requirements-demo.txt").read_text("utf-8").splitlines()
    held = {Requirement(line).name for line in lines if line[0] not in "#-"}
    required = {Requirement(line).name for line in project["dependencies"]}
    assert held == required - set(LEFT_OUT_OF_DEMO.values())


@pytest.mark.long
@pytest.mark.parametrize(
    ("library", "command"),
    [
        ("torch", "train --env CartPole-v1"),
        ("torch", "init new --agent pixels-strong"),
        ("torch", "init new --game CartPole-v1 --agent mine.py:Agent"),
        ("huggingface_hub", "init new --agent hf://owner/repo"),
        ("pygame-ce", "explain --agent mountaincar --delta 0.1 --step 9 --out car.mp4"),
        ("psycopg", "export . --database postgresql://127.0.0.1/study"),
    ],
)
def test_a_command_that_needs_more_says_how_to_install_it(tmp_path, library, command):
    write_study(tmp_path)
    (tmp_path / "mine.py").write_text("import torch")
    program = [sys.executable, "-c", WITHOUT_THEM, *command.split()]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"This needs {library}, " in done.stderr and done.stderr.strip().endswith(INSTALL)
    assert "Traceback" not in done.stderr


def test_the_workbench_says_so_too():
    assert message_of(ModuleNotFoundError(name="stable_baselines3")).endswith(INSTALL)


def test_a_bundle_names_only_the_libraries_that_are_installed(monkeypatch):
    def version_without_torch(name):
        if name == "torch":
            raise PackageNotFoundError(name)
        return "1"

    monkeypatch.setattr(cache, "version", version_without_torch)
    assert cache.versions.__wrapped__().keys() == {"generator", *cache.LIBRARIES} - {"torch"}
