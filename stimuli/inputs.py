"""What a bundle is made from, as hashes. Quick, so that an unchanged study costs nothing."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osf.agents.loading import load_agent
from osf.agents.sources import agent_file
from osf.errors import UserError
from osf.plugins import is_plugin, split_plugin
from osf.simulators.factory import borrowed_simulators
from osf.simulators.families import canonical_env
from stimuli.cache import key_of
from stimuli.settings import SettingError, StimuliSettings


@dataclass(frozen=True)
class Inputs:
    env: str
    agents: dict[str, str]
    """Each agent's SHA-256, by the name that the study gives it."""
    plugins: dict[str, str]
    """The SHA-256 of each plug-in explainer's file."""
    key: str


@contextmanager
def blame(*key: str | int) -> Iterator[None]:
    """Attribute a mistake to a key of [stimuli]."""
    try:
        yield
    except UserError as error:
        raise SettingError(key, str(error)) from error


def read_inputs(settings: StimuliSettings, folder: Path) -> Inputs:
    with blame("game"):
        env = canonical_env(settings.game)
    agents, plugins = {}, {}
    for name, key in settings.agent_keys().items():
        with blame(*key):
            agents[name] = hashlib.sha256(_agent_content(name, env, folder)).hexdigest()
    for number, condition in enumerate(settings.conditions):
        if is_plugin(condition.explainer):
            with blame("conditions", number, "explainer"):
                source = split_plugin(condition.explainer, folder)[0].read_bytes()
            plugins[condition.explainer] = hashlib.sha256(source).hexdigest()
    return Inputs(env, agents, plugins, key_of(settings.without_wording(), agents, plugins))


def _agent_content(name: str, env: str, folder: Path) -> bytes:
    if not is_plugin(name):
        return agent_file(name, env, folder).read_bytes()
    # A class may read its weights from anywhere, so its answers stand in for them.
    agent = load_agent(name, env, folder=folder)
    with borrowed_simulators(agent.spec, 1) as [world]:
        observations = np.stack([world.reset(seed) for seed in range(8)])
    return split_plugin(name, folder)[0].read_bytes() + agent.q_values(observations).tobytes()
