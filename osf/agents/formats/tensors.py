"""Reads the tensors that torch saved, and rebuilds a Q-network from them. Nothing is unpickled."""

import io
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from osf.agents.networks import Standardise
from osf.errors import UserError

Tensors = dict[str, Tensor]
OWN_CLASS = "Wrap the network in a class with `q_values`, and name that as file.py:Name."


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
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


def read_tensors(content: bytes) -> Any:
    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)


def stored_layers(path: Path, weights: Tensors, prefix: str) -> list[tuple[Tensor, Tensor]]:
    """The weight and bias of each layer under a prefix, in the order of the state dict."""
    tensors = {name: tensor for name, tensor in weights.items() if name.startswith(prefix)}
    stems = [name.removesuffix("weight") for name in tensors if name.endswith(".weight")]
    if 2 * len(stems) != len(tensors) or any(
        tensors[f"{stem}weight"].ndim not in (2, 4) for stem in stems
    ):
        raise UserError(f"{path} has custom layers that cannot be rebuilt. {OWN_CLASS}")
    return [(tensors[f"{stem}weight"].float(), tensors[f"{stem}bias"].float()) for stem in stems]


def scale_bytes() -> nn.Module:
    return Standardise(torch.tensor(0.0), torch.tensor(255.0))


def rebuild_torso(path: Path, layers: list[tuple[Tensor, Tensor]]) -> nn.Sequential:
    convolutions = [layer for layer in layers if layer[0].ndim == 4]
    torso = nn.Sequential()
    if convolutions:
        # A file does not record strides, so only the one known layout is safe to assume.
        if [weight.shape[-1] for weight, _ in convolutions] != [8, 4, 3]:
            raise UserError(f"{path} has a custom CNN, not the Nature CNN. {OWN_CLASS}")
        for layer, stride in zip(convolutions, (4, 2, 1), strict=True):
            torso.extend([rebuild_layer(layer, stride), nn.ReLU()])
    torso.append(nn.Flatten())
    for layer in layers[len(convolutions) :]:
        torso.extend([rebuild_layer(layer), nn.ReLU()])
    return torso


def rebuild_layer(layer: tuple[Tensor, Tensor], stride: int = 1) -> nn.Module:
    weight, bias = layer
    outputs, inputs, *kernel = weight.shape
    module = nn.Conv2d(inputs, outputs, kernel[0], stride) if kernel else nn.Linear(inputs, outputs)
    module.load_state_dict({"weight": weight, "bias": bias})
    return module
