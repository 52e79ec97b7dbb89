"""Loads the agent that a user names, and checks that it fits its environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from osf.agents.formats import format_of
from osf.agents.loaded import LoadedAgent, with_spec
from osf.agents.misfits import warn_of_misfit
from osf.agents.own import own_agent
from osf.agents.sources import agent_file, split_variant
from osf.errors import UserError
from osf.method.abilities import has_values
from osf.method.decisions import Situation, decider_for
from osf.method.repeatable import play_twice
from osf.plugins import is_plugin
from osf.simulators.factory import borrowed_simulators
from osf.simulators.families import canonical_env, find_env


def load_agent(
    reference: str | Path,
    env: str | None = None,
    *,
    sticky: float = 0.0,
    device: str = "cpu",
    folder: Path = Path(),
    env_options: Mapping[str, Any] | None = None,
) -> LoadedAgent:
    """A shipped agent's name, a checkpoint, `hf://OWNER/REPO[/FILE]` or `file.py:Name`.

    `env` is needed where the file does not name its environment. Relative paths start at `folder`.
    """
    reference = str(reference)
    typed_env, env = env or "", canonical_env(env) if env else None
    agent = _named_agent(reference, env, folder, device)
    if not agent.spec.env:
        raise UserError(f"{reference} does not name its environment. Give it with --env.")
    # The same file of an environment has another path from each folder.
    if env and Path(agent.spec.env).name != Path(env).name:
        raise UserError(f"The agent {reference} does not fit {env}: it plays {agent.spec.env}.")
    env, options = env or agent.spec.env, _overlaid(agent.spec.env_options, env_options or {})
    home = str(folder.resolve()) if ":" in env else ""
    source = find_env(env)[0].source_of(env, options, home)
    agent = with_spec(agent, env=env, env_options=options, folder=home, env_source=source)
    if (
        typed_env.endswith("-v5")
        and reference.endswith(".zip")
        and agent.spec.observation == "pixels"
    ):
        warn_of_misfit(
            f"{typed_env} names only the game, which is played as a NoFrameskip id is. If the "
            f"agent was trained on that very id, name it as {reference}#sb3-v5; if not, add #sb3."
        )
    if sticky:
        agent = with_spec(agent, sticky=sticky)
    agent = _fitted(agent, reference)
    if is_plugin(reference):
        play_twice(agent)
    # Without values there is nothing to count rewards against, so no gap opens.
    return agent if has_values(agent) else with_spec(agent, reward_scale=0.0)


def _overlaid(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merges options key by key, also inside a table such as highway-env's `config`."""
    merged = dict(options)
    for key, value in changes.items():
        are_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _overlaid(merged[key], value) if are_tables else value
    return merged


def _named_agent(reference: str, env: str | None, folder: Path, device: str) -> LoadedAgent:
    name, variant = split_variant(reference)
    if is_plugin(name):
        agent = own_agent(name, env or "", folder, device)
    else:
        path = agent_file(name, env, folder)
        agent = format_of(path).read_agent(path, env or "", device)
    return agent.as_variant(variant) if variant else agent


def _fitted(agent: LoadedAgent, reference: str) -> LoadedAgent:
    misfit = f"The agent {reference} does not fit {agent.spec.env}"
    with borrowed_simulators(agent.spec, 1) as [world]:
        situation = Situation(world.reset(0), world.allowed)
        try:
            agent = agent.fitted_to(world)
            decider_for(agent, world)([situation] * 2)
        except UserError as error:
            raise UserError(f"{misfit}: {error}") from error
        except (RuntimeError, IndexError, ValueError) as error:
            shape = situation.observation.shape
            raise UserError(
                f"{misfit}: it cannot take observations of shape {shape} ({error})."
            ) from error
    return agent
