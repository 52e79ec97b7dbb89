"""The zip of Stable-Baselines3's DQN and QR-DQN."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from osf.agents.formats import tensors
from osf.agents.formats.tensors import OWN_CLASS, Tensors
from osf.agents.networks import NetworkAgent
from osf.errors import UserError
from osf.protocols import AgentSpec

ACTIVATIONS = ("ReLU", "Tanh", "ELU", "LeakyReLU", "GELU", "SiLU", "Sigmoid", "Mish", "SELU")
SB3_POLICIES = ("stable_baselines3.dqn.policies", "sb3_contrib.qrdqn.policies")


class _MeanOfQuantiles(nn.Module):
    def __init__(self, quantiles: int) -> None:
        super().__init__()
        self.quantiles = quantiles

    def forward(self, flat: Tensor) -> Tensor:
        return flat.view(len(flat), self.quantiles, -1).mean(dim=1)


def recognises(path: Path) -> bool:
    """torch.save writes zips too, so the members tell the formats apart."""
    with tensors.refusing_damage(path):
        return zipfile.is_zipfile(path) and zipfile.Path(path, "policy.pth").exists()


def read_agent(path: Path, env: str, device: str) -> NetworkAgent:
    with tensors.refusing_damage(path), zipfile.ZipFile(path) as archive:
        weights = tensors.read_tensors(archive.read("policy.pth"))
        agent = _rebuild(path, env, json.loads(archive.read("data")), weights)
    return agent.on(device)


def _rebuild(path: Path, env: str, data: dict[str, Any], weights: Tensors) -> NetworkAgent:
    net = next((n for n in ("q_net", "quantile_net") if f"{n}.{n}.0.weight" in weights), None)
    if net is None and not any(name.startswith(("q_net", "quantile_net")) for name in weights):
        raise UserError(
            f"{path} has no Q-function over discrete actions (PPO, A2C and SAC agents have none), "
            "and an OSF compares Q-values. Use a DQN or QR-DQN agent."
        )
    options = data.get("policy_kwargs") or {}
    extractor = str(options.get("features_extractor_class", ""))
    activation = str(options.get("activation_fn", "torch.nn.modules.activation.ReLU'"))
    named = re.search(r"torch\.nn\.modules\.activation\.(\w+)'", activation)
    if (
        net is None
        or data["policy_class"].get("__module__") not in SB3_POLICIES
        or (extractor and not re.search(r"torch_layers\.(NatureCNN|FlattenExtractor)'", extractor))
        or "Dict" in data["observation_space"][":type:"]
        or not (named and named[1] in ACTIVATIONS)
    ):
        raise UserError(f"{path} has a custom network that cannot be rebuilt. {OWN_CLASS}")
    features = tensors.stored_layers(path, weights, f"{net}.features_extractor.")
    dense = tensors.stored_layers(path, weights, f"{net}.{net}.")
    if not options.get("normalize_images", True) and features:
        raise UserError(f"{path} was trained on images that are scaled in its own way. {OWN_CLASS}")
    torso = tensors.rebuild_torso(path, features)
    for layer in dense[:-1]:
        torso.extend([tensors.rebuild_layer(layer), getattr(nn, named[1])()])
    head = nn.Sequential(tensors.rebuild_layer(dense[-1]))
    if net == "quantile_net":
        head.append(_MeanOfQuantiles(len(dense[-1][1]) // int(data["action_space"]["n"])))
    spec = AgentSpec(env, "sb3" if features else "vector", gamma=float(data["gamma"]))
    return NetworkAgent(spec, torso, head)
