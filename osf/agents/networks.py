"""The networks that `osf-study train` builds, and the agent that wraps a torch Q-network."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from osf.agents.card import AgentCard, Architecture
from osf.agents.dense import Weights
from osf.agents.loaded import LoadedAgent
from osf.errors import UserError
from osf.protocols import Observation, Values

HIDDEN = 256


@dataclass(frozen=True, eq=False)
class NetworkAgent(LoadedAgent):
    torso: nn.Module
    """The layers from raw observations to the last hidden layer."""
    head: nn.Module
    device: str = "cpu"

    def q_values(self, observations: Observation) -> Values:
        with torch.inference_mode():
            values: Values = self.head(self._hidden(observations)).cpu().numpy()
        return values

    def embed(self, observations: Observation) -> Values:
        with torch.inference_mode():
            return self._hidden(observations).cpu().numpy()

    def on(self, device: str) -> "NetworkAgent":
        """Move the network to a device."""
        device = choose_device(device)
        speed_up_convolutions(self.torso)
        return replace(self, torso=self.torso.to(device), head=self.head.to(device), device=device)

    def _hidden(self, observations: Observation) -> Tensor:
        batch = torch.tensor(observations, device=self.device)
        if batch.ndim == 4:
            batch = batch.contiguous(memory_format=torch.channels_last)
        hidden: Tensor = self.torso(batch.float())
        return hidden


def speed_up_convolutions(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            module.weight.data = module.weight.contiguous(memory_format=torch.channels_last)


def choose_device(device: str) -> str:
    """A torch device that works here. `auto` takes a GPU where there is one."""
    if device == "auto":
        accelerator = torch.accelerator.current_accelerator()
        return str(accelerator) if accelerator and torch.accelerator.is_available() else "cpu"
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"The device '{device}' is not available. Use cpu or auto.") from error
    return device


class Standardise(nn.Module):
    def __init__(self, mean: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.mean, self.scale = nn.Buffer(mean.float()), nn.Buffer(scale.float())

    def forward(self, observations: Tensor) -> Tensor:
        return (observations - self.mean) / self.scale


class RamFeatures(Standardise):
    """Features of the console's RAM: chosen bytes, their last change, and optionally their bits."""

    def __init__(self, mean: Tensor, scale: Tensor, addresses: Tensor, with_bits: bool) -> None:
        super().__init__(mean, scale)
        self.addresses = nn.Buffer(addresses.long())
        bits = (torch.arange(256)[:, None] >> torch.arange(8) & 1) - 0.5
        self.bits = nn.Buffer(bits, persistent=False)
        self.with_bits = with_bits

    def forward(self, observations: Tensor) -> Tensor:
        before, now = observations.index_select(2, self.addresses).unbind(1)
        features = [super().forward(now).clamp(-5, 5), ((now - before) / 6).clamp(-2, 2)]
        if self.with_bits:
            features.append(nn.functional.embedding(now.long(), self.bits).flatten(1))
        return torch.cat(features, dim=1)


def build_torso(architecture: Architecture, inputs: dict[str, Tensor]) -> nn.Sequential:
    """The hidden layers. `inputs` holds `mean` and `scale`, and for RAM the `addresses` to read."""
    mean, scale = inputs["mean"], inputs["scale"]
    if architecture == "pixels":
        return nn.Sequential(
            Standardise(mean, scale),
            *(nn.Conv2d(4, 16, 8, stride=4), nn.ReLU()),
            *(nn.Conv2d(16, 32, 4, stride=2), nn.ReLU()),
            *(nn.Conv2d(32, 32, 3), nn.ReLU()),
            nn.Flatten(),
            *_dense(32 * 7 * 7),
        )
    if architecture == "vector":
        return nn.Sequential(
            Standardise(mean, scale), nn.Flatten(), *_dense(mean.numel()), *_dense(HIDDEN)
        )
    with_bits = architecture == "ram-bits"
    return nn.Sequential(
        RamFeatures(mean, scale, inputs["addresses"], with_bits),
        *_dense(len(mean) * (10 if with_bits else 2)),
        *_dense(HIDDEN),
    )


def trained_network(card: AgentCard, weights: Weights) -> NetworkAgent:
    tensors = {name: torch.from_numpy(values) for name, values in weights.items()}
    inputs = {name.removeprefix("torso.0."): tensor for name, tensor in tensors.items()}
    torso = build_torso(card.architecture, inputs)
    head = nn.Linear(HIDDEN, len(weights["head.bias"]))
    nn.ModuleDict({"torso": torso, "head": head}).load_state_dict(tensors)
    return NetworkAgent(card.spec, torso, head)


def half_precision_weights(torso: nn.Module, head: nn.Module) -> Weights:
    """The weights as a file stores them. Returns are measured after this rounding."""
    weights = nn.ModuleDict({"torso": torso, "head": head}).state_dict()
    return {name: tensor.cpu().half().contiguous().numpy() for name, tensor in weights.items()}


def _dense(inputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, HIDDEN), nn.LayerNorm(HIDDEN), nn.ReLU()]
