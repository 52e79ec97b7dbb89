"""What a bundle is made from, as hashes. Quick, so that an unchanged study costs nothing."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osf.agents.sources import agent_bytes, agent_file
from osf.errors import UserError
from osf.method.decisions import Situation, decider_for
from osf.plugins import is_plugin, split_plugin
from osf.simulators.factory import borrowed_simulators
from osf.simulators.families import find_env
from stimuli.cache import key_of
from stimuli.settings import SettingError, StimuliSettings
from stimuli.settings.own_files import MOST_VIDEO_MEGABYTES, read_own_file
from stimuli.settings.planning import agent_keys, media_keys
from stimuli.settings.public_names import paths_in_options, public_names


@dataclass(frozen=True)
class Inputs:
    """The hashes of what a bundle is made from, under the files' public names."""

    env: str
    agents: dict[str, str]
    """Each agent's SHA-256."""
    plugins: dict[str, str]
    """The SHA-256 of each plug-in's file."""
    files: str
    """A hash of all the files, which unlike `key` outlasts an upgrade."""
    key: str


@contextmanager
def blame(*key: str | int) -> Iterator[None]:
    """Attribute a mistake to a key of [stimuli]."""
    try:
        yield
    except SettingError:
        raise
    except UserError as error:
        raise SettingError(key, str(error)) from error


def read_inputs(settings: StimuliSettings, folder: Path) -> Inputs:
    names, env, env_source = public_names(settings), "", None
    if settings.game:
        with blame("game"):
            family, env = find_env(settings.game)
            env_source = family.source_of(env, settings.game_options, str(folder.resolve()))
    agents, plugins = {}, {}
    for name, place in agent_keys(settings).items():
        with blame(*place):
            agents[name] = hashlib.sha256(_agent_content(name, settings, env, folder)).hexdigest()
    for number, arm in enumerate(settings.conditions):
        for key, reference in (("explainer", arm.explainer), ("selection", arm.selection)):
            if is_plugin(reference):
                with blame("conditions", number, key):
                    source = split_plugin(reference, folder)[0].read_bytes()
                plugins[reference] = hashlib.sha256(source).hexdigest()
    media = {}
    for path, place in media_keys(settings).items():
        with blame(*place):
            content = read_own_file(folder, path, MOST_VIDEO_MEGABYTES)
        media[path] = hashlib.sha256(content).hexdigest()
    agents, plugins, media = (
        {names.get(given, given): sha256 for given, sha256 in hashes.items()}
        for hashes in (agents, plugins, media)
    )
    files = env_source, agents, plugins, media, *paths_in_options(settings)
    key = key_of(settings.without_wording(), settings.stated(), *files)
    of_files = hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()[:32]
    return Inputs(names.get(env, env), agents, plugins, of_files, key)


def _agent_content(name: str, settings: StimuliSettings, env: str, folder: Path) -> bytes:
    if not is_plugin(name):
        return agent_bytes(agent_file(name, env, folder))
    from osf.agents.loading import load_agent  # Slow to load, and a file needs none of it.

    # A class may read its weights from anywhere, so its answers stand in for them.
    agent = load_agent(name, env, folder=folder, env_options=settings.game_options)
    with borrowed_simulators(agent.spec, 1) as [world]:
        decisions = decider_for(agent, world)([Situation(world.reset(seed)) for seed in range(8)])
    answers = [d.q for d in decisions] + [np.array(d.action) for d in decisions if world.ranges]
    return split_plugin(name, folder)[0].read_bytes() + b"".join(map(np.ndarray.tobytes, answers))
