import pytest

import osf


@pytest.fixture(scope="session")
def pong():
    return osf.load_agent("pong-strong")


@pytest.fixture(scope="session")
def pong_episode(pong):
    return osf.record_episode(pong, seed=3, max_steps=400)


@pytest.fixture(scope="session")
def car():
    return osf.load_agent("mountain-car-strong")
