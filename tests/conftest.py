import os
import shutil
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlsplit

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from osf.errors import UserError
from osf.workers import use_one_thread
from study_app.hosting import client
from tests.commands import run
from tests.documents import DOCS
from tests.small import SMALL_EVERYTHING, SMALL_PONG
from tests.stimuli.studies import edit
from tests.study_app.servers import PATIENCE_SECONDS
from tests.study_app.tools import needed


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("long")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that comes to need a library for which this machine has no wheel."""
    try:
        return (yield)
    except UserError as error:
        cause = error
        while cause := cause.__cause__:
            if isinstance(cause, ModuleNotFoundError) and cause.name in ("Box2D", "gpboost"):
                needed(False, cause.name)
        raise


pytest_runtest_setup = pytest_runtest_call  # A fixture may come to need one too.


def pytest_assertrepr_compare(op, left, right):
    """Name the files in which two folders differ. In CI, pytest would print all their bytes."""
    if op != "==" or not (isinstance(left, dict) and isinstance(right, dict)):
        return None
    if not any(isinstance(content, bytes) for content in left.values()):
        return None
    differing = [str(name) for name in left | right if left.get(name) != right.get(name)]
    return ["the same files", *differing]


@pytest.fixture(autouse=True)
def _one_thread():
    use_one_thread()


@pytest.fixture(autouse=True)
def _no_host_but_loopback(monkeypatch):
    """`deploy` asks the domain that it is given, and the docs' domains are nobody's."""
    opening = client._open

    def on_loopback(request, *handlers):
        if urlsplit(request.full_url).hostname not in ("localhost", "127.0.0.1"):
            raise URLError("tests stay on loopback")
        return opening(request, *handlers)

    monkeypatch.setattr(client, "_open", on_loopback)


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


@pytest.fixture(scope="module")
def browser():
    chromium = needed(shutil.which("chromium"), "chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def everything(tmp_path_factory):
    """The example with every design key, with short clips. Copy it before writing."""
    root = tmp_path_factory.getbasetemp()
    folder = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "everything"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            shutil.copytree(DOCS.parent / "examples/everything", folder)
            edit(folder, "teaching.items = 4\nprediction.items = 12\n", SMALL_EVERYTHING)
            edit(folder, "items = 6\n", "items = 3\n")
            run("generate", folder, "--jobs", 1)
    return folder
