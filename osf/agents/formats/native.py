"""Our own agent files: safetensors weights with a card."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from osf.agents.card import AgentCard, read_card
from osf.agents.dense import DenseAgent, Weights
from osf.agents.loaded import LoadedAgent
from osf.whole_files import write_whole


def build_agent(card: AgentCard, weights: Weights, device: str = "cpu") -> LoadedAgent:
    single = {name: values.astype(np.float32) for name, values in weights.items()}
    if card.architecture != "pixels" and device == "cpu":
        return DenseAgent(card.spec, card.architecture, single)
    from osf.agents.networks import trained_network  # torch takes seconds to import.

    return trained_network(card, single).on(device)


def write_agent(path: Path, card: AgentCard, weights: Weights) -> None:
    write_whole(path, save(weights, {"osf-study": card.model_dump_json()}))


def recognises(path: Path) -> bool:
    return path.suffix == ".safetensors"


def read_agent(path: Path, env: str, device: str) -> LoadedAgent:
    return build_agent(read_card(path), load_file(path), device)
