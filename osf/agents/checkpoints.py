"""Rebuilds Stable-Baselines3 and CleanRL Q-networks from their tensors. Nothing is unpickled."""

import io
import json
import pickle
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from osf.agents.networks import NetworkAgent, Standardise
from osf.errors import UserError
from osf.protocols import AgentSpec

Weights = dict[str, Tensor]
ACTIVATIONS = ("ReLU", "Tanh", "ELU", "LeakyReLU", "GELU", "SiLU", "Sigmoid", "Mish", "SELU")
SB3_POLICIES = ("stable_baselines3.dqn.policies", "sb3_contrib.qrdqn.policies")
OWN_CLASS = "Wrap the network in a class with `q_values`, and name that as file.py:Name."


class _MeanOfQuantiles(nn.Module):
    def __init__(self, quantiles: int) -> None:
        super().__init__()
        self.quantiles = quantiles

    def forward(self, flat: Tensor) -> Tensor:
        return flat.view(len(flat), self.quantiles, -1).mean(dim=1)


def read_checkpoint(path: Path, env: str) -> NetworkAgent:
    try:
        # torch.save writes zips too, so the members tell the formats apart.
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if "policy.pth" in archive.namelist():
                    weights = _tensors(archive.read("policy.pth"))
                    return _stable_baselines(path, env, json.loads(archive.read("data")), weights)
        return _cleanrl(path, env, _tensors(path.read_bytes()))
    except pickle.UnpicklingError as error:
        raise UserError(
            f"{path} is not plain tensors: it is damaged, or holds pickled objects, which could "
            "run code and are never loaded. Save the network's state_dict() instead."
        ) from error
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, LookupError, ValueError,
            OSError) as error:  # fmt: skip
        raise UserError(
            f"{path} is truncated, damaged or no checkpoint ({type(error).__name__}). "
            "Download or copy it again."
        ) from error


def _tensors(content: bytes) -> Any:
    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)


def _stable_baselines(path: Path, env: str, data: dict[str, Any], weights: Weights) -> NetworkAgent:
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
    features = _layers(path, weights, f"{net}.features_extractor.")
    dense = _layers(path, weights, f"{net}.{net}.")
    if not options.get("normalize_images", True) and features:
        raise UserError(f"{path} was trained on images that are scaled in its own way. {OWN_CLASS}")
    torso = _torso(path, features)
    for layer in dense[:-1]:
        torso.extend([_module(layer), getattr(nn, named[1])()])
    head = nn.Sequential(_module(dense[-1]))
    if net == "quantile_net":
        head.append(_MeanOfQuantiles(len(dense[-1][1]) // int(data["action_space"]["n"])))
    spec = AgentSpec(env, "sb3" if features else "vector", gamma=float(data["gamma"]))
    return NetworkAgent(spec, torso, head)


def _cleanrl(path: Path, env: str, weights: Any) -> NetworkAgent:
    if not (isinstance(weights, dict) and weights) or not all(
        re.fullmatch(r"network\.\d+\.(weight|bias)", str(name)) for name in weights
    ):
        raise UserError(
            f"{path} is neither a Stable-Baselines3 zip nor the Q-network of CleanRL's DQN. A "
            f"policy without a Q-function cannot be explained. If it has one: {OWN_CLASS}"
        )
    *hidden, last = _layers(path, weights, "network.")
    pixels = weights["network.0.weight"].ndim == 4
    spec = AgentSpec(env, "cleanrl" if pixels else "vector")
    return NetworkAgent(spec, _torso(path, hidden), _module(last))


def _layers(path: Path, weights: Weights, prefix: str) -> list[tuple[Tensor, Tensor]]:
    """The weight and bias of each layer under a prefix, in the order of the state dict."""
    tensors = {name: tensor for name, tensor in weights.items() if name.startswith(prefix)}
    stems = [name.removesuffix("weight") for name in tensors if name.endswith(".weight")]
    if 2 * len(stems) != len(tensors) or any(
        tensors[f"{stem}weight"].ndim not in (2, 4) for stem in stems
    ):
        raise UserError(f"{path} has custom layers that cannot be rebuilt. {OWN_CLASS}")
    return [(tensors[f"{stem}weight"].float(), tensors[f"{stem}bias"].float()) for stem in stems]


def _torso(path: Path, layers: list[tuple[Tensor, Tensor]]) -> nn.Sequential:
    convolutions = [layer for layer in layers if layer[0].ndim == 4]
    torso = nn.Sequential()
    if convolutions:
        # A file does not record strides, so only the one known layout is safe to assume.
        if [weight.shape[-1] for weight, _ in convolutions] != [8, 4, 3]:
            raise UserError(f"{path} has a custom CNN, not the Nature CNN. {OWN_CLASS}")
        torso.append(Standardise(torch.tensor(0.0), torch.tensor(255.0)))
        for layer, stride in zip(convolutions, (4, 2, 1), strict=True):
            torso.extend([_module(layer, stride), nn.ReLU()])
    torso.append(nn.Flatten())
    for layer in layers[len(convolutions) :]:
        torso.extend([_module(layer), nn.ReLU()])
    return torso


def _module(layer: tuple[Tensor, Tensor], stride: int = 1) -> nn.Module:
    weight, bias = layer
    outputs, inputs, *kernel = weight.shape
    module = nn.Conv2d(inputs, outputs, kernel[0], stride) if kernel else nn.Linear(inputs, outputs)
    module.load_state_dict({"weight": weight, "bias": bias})
    return module
