"""The base class of the agents that `load_agent` gives."""

from dataclasses import dataclass
from typing import ClassVar, Self

from osf.protocols import AgentSpec, Simulator


@dataclass(frozen=True, eq=False)
class LoadedAgent:
    spec: AgentSpec
    is_loaded: ClassVar[bool] = True

    def fitted_to(self, world: Simulator) -> Self:
        """The agent, set up for this environment's spaces. Raises a `UserError` if it cannot be."""
        return self
