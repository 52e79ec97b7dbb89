"""The state dict of CleanRL's DQN."""

import re
from pathlib import Path

from osf.agents.formats import tensors
from osf.agents.formats.tensors import OWN_CLASS
from osf.agents.networks import NetworkAgent
from osf.errors import UserError
from osf.protocols import AgentSpec


def recognises(path: Path) -> bool:
    """Accepts any file, as a state dict has no signature. So this format is tried last."""
    return True


def read_agent(path: Path, env: str, device: str) -> NetworkAgent:
    content = path.read_bytes()
    if content[1:8] == b"\xa6params":  # A MessagePack map, as Flax writes it.
        raise UserError(
            f"{path} holds the Flax weights of a JAX network, and only PyTorch's are read. "
            f"{OWN_CLASS}"
        )
    with tensors.refusing_damage(path):
        weights = tensors.read_tensors(content)
        names = list(map(str, weights)) if isinstance(weights, dict) else []
        if not names or not all(re.fullmatch(r"network\.\d+\.(weight|bias)", n) for n in names):
            raise UserError(
                f"{path} is neither a Stable-Baselines3 zip nor the Q-network of CleanRL's DQN. "
                f"{OWN_CLASS}"
            )
        *hidden, last = tensors.stored_layers(path, weights, "network.")
        torso, sees_pixels = (
            tensors.rebuild_torso(path, hidden),
            weights["network.0.weight"].ndim == 4,
        )
        if sees_pixels:
            torso.insert(0, tensors.scale_bytes())
        spec = AgentSpec(
            env, "cleanrl" if sees_pixels else "vector", obeys_masks=False, actions_from_zero=True
        )
        agent = NetworkAgent(spec, torso, tensors.rebuild_layer(last))
    return agent.on(device)
