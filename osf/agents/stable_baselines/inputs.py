"""Turns our observations into a policy's, as the vector wrappers of its training did."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from osf.agents.stable_baselines.training import Moments

Array = NDArray[Any]


@dataclass(frozen=True)
class Part:
    """One entry of a Dict observation, or the whole of another."""

    columns: slice
    """Where it is in our flattened observation."""
    space: spaces.Space[Any]
    """Its space in the environment."""
    transposes: bool = False
    """Whether a picture's channels move to the front."""
    frames: int = 1
    axis: int = -1
    """The axis of a batch along which frames are joined."""
    moments: Moments | None = None
    dtype: Any = np.float32
    """That of the trained space. A stack of whole numbers cuts normalised ones down to such."""

    def stacked(self, frames: list[Array], are_real: list[Array]) -> Array:
        """From flattened batches, oldest first. Those before an episode's start count as 0."""
        parts = []
        for frame, is_real in zip(frames, are_real, strict=True):
            parts.append(part := np.array(self.single(frame)))
            part[is_real == 0] = 0
        return self._normalised(np.concatenate(parts, self.axis).astype(self.dtype))

    def single(self, flattened: Array) -> Array:
        own, space = flattened[:, self.columns], self.space
        if isinstance(space, spaces.Discrete):
            return np.asarray(own.argmax(axis=1) + space.start)
        if isinstance(space, spaces.MultiDiscrete):
            one_hot = np.split(own, np.cumsum(space.nvec)[:-1], axis=1)
            return np.asarray(np.column_stack([o.argmax(axis=1) for o in one_hot]) + space.start)
        own = own.reshape(len(own), *space.shape or ())
        if not self.transposes:
            return self._normalised(own)
        if self.moments and self.moments.mean.shape == space.shape:
            return np.ascontiguousarray(self._normalised(own).transpose(0, 3, 1, 2))
        return self._normalised(np.ascontiguousarray(own.transpose(0, 3, 1, 2)))

    def _normalised(self, batch: Array) -> Array:
        """VecNormalize may lie inside or outside the other wrappers. Its shape tells where."""
        is_here = self.moments and self.moments.mean.shape == batch.shape[1:]
        return self.moments.normalised(batch) if self.moments and is_here else batch


@dataclass(frozen=True)
class Inputs:
    parts: dict[str | None, Part]
    """By key of a Dict observation, or under None for any other."""
    size: int
    """The numbers in one of our observations."""
    frames: int = 1

    @property
    def stack_size(self) -> int:
        """The numbers that a frame stack remembers: each earlier frame, and whether it is real."""
        return (self.frames - 1) * (self.size + 1)

    def batch(self, observations: Array, stacks: Array | None) -> dict[str | None, Array]:
        flattened = observations.reshape(len(observations), -1)
        if self.frames == 1 or stacks is None:
            return {key: part.single(flattened) for key, part in self.parts.items()}
        earlier = np.split(stacks, self.frames - 1, axis=1)
        frames = [*(frame[:, :-1] for frame in earlier), flattened]
        are_real = [*(frame[:, -1] for frame in earlier), np.ones(len(flattened))]
        return {key: part.stacked(frames, are_real) for key, part in self.parts.items()}

    def pushed(self, observations: Array, stacks: Array) -> Array:
        """The stacks after these observations."""
        flattened = observations.reshape(len(observations), -1)
        longer = np.column_stack([stacks, flattened, np.ones(len(stacks), np.float32)])
        return longer[:, self.size + 1 :]
