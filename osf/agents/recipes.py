"""What to train with: the settings for an environment, and its input statistics."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from osf.agents.card import Architecture
from osf.errors import UserError
from osf.protocols import AgentSpec
from osf.simulators.factory import make_simulator, random_play
from osf.simulators.families import find_env


@dataclass(frozen=True)
class Recipe:
    spec: AgentSpec
    architecture: Architecture
    steps: int
    environments: int
    dqn: dict[str, Any]
    addresses: list[int] | None
    calibration_steps: int = 5_000
    least_spread: float = 1e-3
    """The least spread that an input is scaled by, so that a constant one is not blown up."""


def recipe_for(env: str, pixels: bool, env_options: dict[str, Any]) -> Recipe:
    family, env = find_env(env)
    fitting = [name for name, sees in family.observations.items() if (sees == "pixels") == pixels]
    if not fitting:
        raise UserError(f"An agent cannot learn {env} from pixels. Leave out --pixels.")
    book = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    game = book["games"].get(env, {})
    kind = book["kinds"][family.observations[fitting[0]]] | game.get("training", {})
    spec = AgentSpec(
        env,
        fitting[0],
        actions=game.get("actions"),
        gamma=kind["dqn"]["gamma"],
        skipped_frames=game.get("skipped_frames", 0),
        random_opening=family.random_opening,
        env_options=env_options,
        obeys_masks=False,
    )
    addresses = None if pixels else game.get("addresses")
    if addresses:
        kind["architecture"] = "ram"
    return Recipe(spec, addresses=addresses, **kind)


def input_statistics(recipe: Recipe, seed: int) -> dict[str, torch.Tensor]:
    """The centre and scale of the network's input, from random play."""
    simulator = make_simulator(recipe.spec)
    seen = [simulator.reset(seed)]
    for action in random_play(simulator, seed, recipe.calibration_steps):
        step = simulator.step(action)
        seen.append(simulator.reset(seed + len(seen)) if step.game_over else step.observation)
    observations = torch.from_numpy(np.stack(seen))
    if recipe.architecture == "vector":
        spread = observations.std(0).clamp(min=recipe.least_spread)
        return {"mean": observations.mean(0), "scale": 3 * spread}
    newest = observations[:, -1].float()
    if recipe.architecture == "pixels":
        # Without the background and ten times as bright, a small ball is learnt far sooner.
        return {"mean": newest.mean(0), "scale": torch.tensor(25.5)}
    varying = newest.std(0).nonzero().flatten()
    addresses = torch.tensor(recipe.addresses) if recipe.addresses else varying
    ram = newest[:, addresses]
    return {"mean": ram.mean(0), "scale": ram.std(0).clamp(min=1), "addresses": addresses}
