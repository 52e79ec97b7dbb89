"""A table of Q-values, saved by numpy.save: an axis for each part of the state, then actions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osf.errors import UserError
from osf.protocols import AgentSpec, Observation, Values


@dataclass(frozen=True, eq=False)
class TableAgent:
    spec: AgentSpec
    table: Values

    def q_values(self, observations: Observation) -> Values:
        sizes = self.table.shape[:-1]
        if observations.shape[1:] != (sum(sizes),) or (observations.sum(1) != len(sizes)).any():
            raise ValueError(
                f"a table of shape {self.table.shape} needs a discrete observation of "
                f"{' × '.join(map(str, sizes))} states"
            )
        one_hot = np.split(observations, np.cumsum(sizes)[:-1], axis=1)
        return np.asarray(self.table[tuple(part.argmax(axis=1) for part in one_hot)])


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
    if table.ndim < 2 or not np.isfinite(table).all():
        raise UserError(f"{path} must hold finite numbers, in the shape (states, actions).")
    return TableAgent(AgentSpec(env), table)
