"""Our own agent files: safetensors weights with a card."""

from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor, nn

from osf.agents.card import AgentCard, read_card
from osf.agents.networks import HIDDEN, NetworkAgent, build_torso


def half_precision_weights(torso: nn.Module, head: nn.Module) -> dict[str, Tensor]:
    """What a file stores. Returns are measured after this rounding, so they are the file's own."""
    weights = nn.ModuleDict({"torso": torso, "head": head}).state_dict()
    return {name: tensor.cpu().half().contiguous() for name, tensor in weights.items()}


def build_agent(card: AgentCard, weights: dict[str, Tensor]) -> NetworkAgent:
    inputs = {name.removeprefix("torso.0."): tensor for name, tensor in weights.items()}
    torso = build_torso(card.architecture, inputs)
    head = nn.Linear(HIDDEN, len(weights["head.bias"]))
    nn.ModuleDict({"torso": torso, "head": head}).load_state_dict(weights)
    return NetworkAgent(card.spec, torso, head)


def write_agent(path: Path, card: AgentCard, weights: dict[str, Tensor]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(save(weights, {"osf-study": card.model_dump_json()}))
    partial.replace(path)


def read_agent(path: Path) -> NetworkAgent:
    return build_agent(read_card(path), load_file(path))
