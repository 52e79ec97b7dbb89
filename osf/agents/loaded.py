"""The base class of the agents that `load_agent` gives."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from osf.protocols import AgentSpec, Simulator


@dataclass(frozen=True, eq=False)
class LoadedAgent:
    spec: AgentSpec
    is_loaded: ClassVar[bool] = True

    if TYPE_CHECKING:  # Which methods it has depends on what was loaded.

        def __getattr__(self, name: str) -> Any: ...

    def as_variant(self, name: str) -> Self:
        """The agent as `AGENT#name` asks for it: without masks, or with that preprocessing."""
        change: dict[str, Any] = (
            {"obeys_masks": False} if name == "unmasked" else {"preprocessing": name}
        )
        return replace(self, spec=replace(self.spec, **change))

    def fitted_to(self, world: Simulator) -> Self:
        """The agent, set up for this environment's spaces. Raises a `UserError` if it cannot be."""
        return self
