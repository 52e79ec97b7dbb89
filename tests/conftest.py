import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from osf.workers import use_one_thread
from tests.commands import run
from tests.small import SMALL_PONG


@pytest.fixture(autouse=True)
def _one_thread():
    use_one_thread()


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("OSF_STUDY_REFERENCE_DATA")
    if not folder:
        pytest.skip("OSF_STUDY_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """A real, generated Pong study with the arms `none` and `osf`. Copy it before writing."""
    root = tmp_path_factory.getbasetemp()
    folder = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "small-study"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            folder.mkdir()
            (folder / "study.toml").write_text(SMALL_PONG)
            run("generate", folder, "--jobs", 1)
    return folder


@pytest.fixture
def small_copy(small_study, tmp_path):
    return shutil.copytree(small_study, tmp_path / "study")
