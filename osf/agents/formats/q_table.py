"""A table of Q-values, saved by numpy.save: an axis for each part of the state, then actions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from osf.agents.loaded import LoadedAgent
from osf.errors import UserError
from osf.protocols import AgentSpec, Observation, Simulator, Values


class _Axis(NamedTuple):
    size: int
    lowest: int | None = None
    """The number that its first row stands for. None if it is observed one-hot."""


@dataclass(frozen=True, eq=False)
class TableAgent(LoadedAgent):
    table: Values
    axes: tuple[_Axis, ...] = ()

    def fitted_to(self, world: Simulator) -> Self:
        axes, sizes = tuple(_axes(world.observation_space)), self.table.shape[:-1]
        # Coordinates that start above 0 may also index the table as they are.
        from_zero = tuple(_Axis(size + low, 0) if low else _Axis(size, low) for size, low in axes)
        for tried in (axes, from_zero):
            if sizes == tuple(axis.size for axis in tried):
                return replace(self, axes=tried)
        raise UserError(
            f"a table of shape {self.table.shape} needs a discrete observation of "
            f"{' × '.join(map(str, sizes))} states, and this one is {world.observation_space}."
        )

    def q_values(self, observations: Observation) -> Values:
        flat, column, rows = observations.reshape(len(observations), -1), 0, []
        for size, lowest in self.axes:
            if lowest is None:
                rows.append(flat[:, column : column + size].argmax(axis=1))
            else:
                rows.append(flat[:, column].astype(int) - lowest)
            column += size if lowest is None else 1
        return np.asarray(self.table[tuple(rows)])


def _axes(space: spaces.Space[Any]) -> Iterator[_Axis]:
    """The parts of a state, in the order in which Gymnasium flattens them."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        yield from (axis for part in parts for axis in _axes(part))
    elif isinstance(space, spaces.Discrete):
        yield _Axis(int(space.n))
    elif isinstance(space, spaces.MultiDiscrete):
        yield from map(_Axis, space.nvec.ravel().tolist())
    elif isinstance(box := spaces.flatten_space(space), spaces.Box) and box.low.dtype.kind in "iu":
        for low, high in zip(box.low.tolist(), box.high.tolist(), strict=True):
            yield _Axis(high - low + 1, low)
    else:
        raise UserError(f"a table needs an observation of whole numbers, and this one is {space}.")


def recognises(path: Path) -> bool:
    return path.suffix == ".npy"


def read_agent(path: Path, env: str, device: str) -> TableAgent:
    try:
        table = np.load(path, allow_pickle=False).astype(np.float32)
    except (ValueError, EOFError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path} is damaged, or is no plain array of numbers. A dict is never "
            "unpickled: save an array of shape (states, actions) with numpy.save."
        ) from error
    if table.ndim < 2 or not (table < np.inf).all():
        raise UserError(
            f"{path} must hold finite numbers, or -inf for a forbidden action, in the shape "
            "(states, actions)."
        )
    return TableAgent(AgentSpec(env), table)
