"""Our RAM and vector networks in NumPy. They are so small that torch's overhead would dominate.

`networks.py` defines them for training, and a test holds the two equal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osf.agents.card import Architecture
from osf.agents.loaded import LoadedAgent
from osf.protocols import Observation, Values

Weights = dict[str, NDArray[Any]]
LAYER_NORM_EPSILON = 1e-5


@dataclass(frozen=True, eq=False)
class DenseAgent(LoadedAgent):
    architecture: Architecture
    weights: Weights
    """The float32 weights, by torch's names."""

    def q_values(self, observations: Observation) -> Values:
        return self._linear("head", self.embed(observations))

    def embed(self, observations: Observation) -> Values:
        hidden = self._features(observations)
        for layer in (2, 5) if self.architecture == "vector" else (1, 4):
            hidden = self._linear(f"torso.{layer}", hidden)
            hidden -= _row_means(hidden)
            hidden /= np.sqrt(_row_means(hidden * hidden) + LAYER_NORM_EPSILON)
            gain, bias = (self.weights[f"torso.{layer + 1}.{part}"] for part in ("weight", "bias"))
            hidden = np.maximum(hidden * gain + bias, 0)
        return hidden

    def _features(self, observations: Observation) -> Values:
        mean, scale = self.weights["torso.0.mean"], self.weights["torso.0.scale"]
        if self.architecture == "vector":
            standard = (observations.astype(np.float32) - mean) / scale
            return np.asarray(standard, np.float32).reshape(len(observations), -1)
        read = observations[:, :, self.weights["torso.0.addresses"].astype(int)]
        before, now = read.astype(np.float32).swapaxes(0, 1)
        features = [((now - mean) / scale).clip(-5, 5), ((now - before) / 6).clip(-2, 2)]
        if self.architecture == "ram-bits":
            features.append(np.unpackbits(read[:, 1], axis=1, bitorder="little") - np.float32(0.5))
        return np.concatenate(features, axis=1)

    def _linear(self, name: str, inputs: Values) -> Values:
        # Unlike BLAS, einsum gives the same bits whatever the batch and the number of threads.
        rows = np.ascontiguousarray(inputs)
        product: Values = np.einsum("bi,oi->bo", rows, self.weights[f"{name}.weight"])
        return product + self.weights[f"{name}.bias"]


def _row_means(rows: Values) -> Values:
    """The mean of each row. At this size, `np.mean` spends most of its time on checks."""
    means: Values = np.add.reduce(rows, axis=1, keepdims=True) / rows.shape[1]
    return means
