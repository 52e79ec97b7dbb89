"""The state dict of CleanRL's DQN."""

import re
from pathlib import Path

from osf.agents.formats import tensors
from osf.agents.formats.tensors import OWN_CLASS
from osf.agents.networks import NetworkAgent
from osf.errors import UserError
from osf.protocols import AgentSpec


def recognises(path: Path) -> bool:
    """A state dict has no mark of its own, so this format is asked last."""
    return True


def read_agent(path: Path, env: str, device: str) -> NetworkAgent:
    with tensors.refusing_damage(path):
        weights = tensors.read_tensors(path.read_bytes())
        names = list(map(str, weights)) if isinstance(weights, dict) else []
        if not names or not all(re.fullmatch(r"network\.\d+\.(weight|bias)", n) for n in names):
            raise UserError(
                f"{path} is neither a Stable-Baselines3 zip nor the Q-network of CleanRL's DQN. A "
                f"policy without a Q-function cannot be explained. If it has one: {OWN_CLASS}"
            )
        *hidden, last = tensors.stored_layers(path, weights, "network.")
        spec = AgentSpec(env, "cleanrl" if weights["network.0.weight"].ndim == 4 else "vector")
        agent = NetworkAgent(spec, tensors.rebuild_torso(path, hidden), tensors.rebuild_layer(last))
    return agent.on(device)
