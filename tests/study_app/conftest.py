import os
from pathlib import Path

import pytest

from study_app.store.address import DATABASE_VARIABLE
from tests.study_app.servers import PATIENCE_SECONDS
from tests.study_app.tabs import Tab
from tests.study_app.tools import needed, new_database


@pytest.fixture(autouse=True, scope="session")
def _never_a_real_database():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(DATABASE_VARIABLE, raising=False)
        yield


@pytest.fixture
def postgres_url():
    with new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/answers.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def new_tab(browser):
    """Each call is a new person's browser, by default in a 1366x768 laptop's window."""
    tabs = []

    def new(width=1366, height=641, **options):
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        tabs.append(Tab(context))
        return tabs[-1]

    yield new
    for tab in tabs:
        tab.page.context.close()
    errors = [error for tab in tabs for error in tab.errors]
    # Streamlit's own video element says so if a rerun replaces it as it starts.
    assert [error for error in errors if "removed from the document" not in error] == []


@pytest.fixture(scope="session")
def axe():
    path = needed(
        os.environ.get("OSF_STUDY_AXE"), "OSF_STUDY_AXE, the path of axe-core's axe.min.js"
    )
    return Path(path).read_text()
