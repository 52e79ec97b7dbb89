"""Rebuilds a zip's policy with its library's own class. Only classes on our lists are made."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from gymnasium import spaces
from stable_baselines3.common import torch_layers
from torch import nn

from osf.agents.formats.stored_spaces import stored_space
from osf.agents.formats.tensors import Tensors
from osf.agents.networks import speed_up_convolutions

POLICIES = {
    "stable_baselines3.dqn.policies": "DQNPolicy",
    "stable_baselines3.common.policies": "ActorCriticPolicy",
    "stable_baselines3.sac.policies": "SACPolicy",
    "stable_baselines3.td3.policies": "TD3Policy",
    "sb3_contrib.qrdqn.policies": "QRDQNPolicy",
    "sb3_contrib.tqc.policies": "TQCPolicy",
    "sb3_contrib.common.maskable.policies": "MaskableActorCriticPolicy",
    "sb3_contrib.common.recurrent.policies": "RecurrentActorCriticPolicy",
}
"""By the module that a zip names. The Cnn and MultiInput variants differ only in a default."""
CLASSES = {
    "activation_fn": ("torch.nn.modules.activation", nn.modules.activation.__all__),
    "features_extractor_class": (
        torch_layers.__name__,
        ("FlattenExtractor", "NatureCNN", "CombinedExtractor"),
    ),
}
"""The options that name a class, with its module and the names that it may have."""
OF_TRAINING_ALONE = re.compile(r":.*:|optimizer_.*|device|sde_net_arch")


class CustomNetworkError(Exception):
    """The zip needs code of its own. The message says which."""


class _NoOptimiser:
    """Stands in for the optimiser, as making a real one takes seconds of imports."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass


def stored_policy(data: Mapping[str, Any], weights: Tensors) -> Any:
    if (module := data["policy_class"].get("__module__")) not in POLICIES:
        raise CustomNetworkError(f"a policy class from {module}")
    observations, actions = (stored_space(data[f"{of}_space"]) for of in ("observation", "action"))
    options = {
        name: _option(name, value)
        for name, value in (data.get("policy_kwargs") or {}).items()
        if not OF_TRAINING_ALONE.fullmatch(name)
    }
    options.setdefault("features_extractor_class", _usual_extractor(observations, weights))
    if "value_net.weight" in weights:
        weights = _as_of_today(weights)
        options |= {"net_arch": _widths(weights), "ortho_init": False}
        options |= {"use_sde": True} if data.get("use_sde") else {}
    try:
        policy = resolve_name(f"{module}:{POLICIES[module]}")(
            observations, actions, lambda _: 0.0, optimizer_class=_NoOptimiser, **options
        )
        policy.load_state_dict(weights)
    except (TypeError, RuntimeError, AssertionError) as error:
        raise CustomNetworkError(" ".join(str(error).split())[:200]) from error
    speed_up_convolutions(policy)
    return policy


def _option(name: str, value: Any) -> Any:
    """A value that JSON could not hold is stored as its text."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, SyntaxError):  # JSON cannot hold NumPy's numbers either.
        return ast.literal_eval(re.sub(r"np\.\w+\(([-\d.e]+)\)", r"\1", value))
    module, known = CLASSES.get(name, ("", ()))
    for member in known:
        if value == f"<class '{module}.{member}'>":
            return resolve_name(f"{module}:{member}")
    raise CustomNetworkError(f"{name} = {value[:100]}")


def _usual_extractor(observations: spaces.Space[Any], weights: Tensors) -> type[nn.Module]:
    if isinstance(observations, spaces.Dict):
        return torch_layers.CombinedExtractor
    has_cnn = any("features_extractor.cnn." in name for name in weights)
    return torch_layers.NatureCNN if has_cnn else torch_layers.FlattenExtractor


def _as_of_today(weights: Tensors) -> Tensors:
    """An actor-critic's weights. Before version 1.8, actor and critic could share layers."""
    shared = sum(name.startswith("mlp_extractor.shared_net.") for name in weights)
    today: Tensors = {}
    for name, tensor in weights.items():
        if found := re.fullmatch(r"mlp_extractor\.(\w+)_net\.(\d+)\.(\w+)", name):
            # A layer has two tensors, and with its activation takes two numbers.
            nets, number = [found[1]], int(found[2]) + shared
            if found[1] == "shared":
                nets, number = ["policy", "value"], int(found[2])
            today |= {f"mlp_extractor.{net}_net.{number}.{found[3]}": tensor for net in nets}
        else:
            today[name] = tensor
        if name.startswith("features_extractor.") and f"pi_{name}" not in weights:
            today |= {f"pi_{name}": tensor, f"vf_{name}": tensor}
    return today


def _widths(weights: Tensors) -> dict[str, list[int]]:
    def of(net: str) -> list[int]:
        biases = (re.fullmatch(rf"mlp_extractor\.{net}_net\.(\d+)\.bias", name) for name in weights)
        layers = sorted((int(found[1]), len(weights[found[0]])) for found in biases if found)
        return [width for _, width in layers]

    return {"pi": of("policy"), "vf": of("value")}
