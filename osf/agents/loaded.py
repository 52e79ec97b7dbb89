"""The base class of the agents that `load_agent` gives."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from osf.protocols import AgentSpec, Simulator


@dataclass(frozen=True, eq=False)
class LoadedAgent:
    spec: AgentSpec
    is_loaded: ClassVar[bool] = True

    if TYPE_CHECKING:  # Which methods it has depends on what was loaded.

        def __getattr__(self, name: str) -> Any: ...

    def as_variant(self, name: str) -> Self:
        """The agent as `AGENT#name` asks for it: without masks, or with that preprocessing."""
        if name == "unmasked":
            return with_spec(self, obeys_masks=False)
        return with_spec(self, preprocessing=name)

    def fitted_to(self, world: Simulator) -> Self:
        """The agent, set up for this environment's spaces. Raises a `UserError` if it cannot be."""
        return self


Loaded = TypeVar("Loaded", bound=LoadedAgent)


def with_spec(agent: Loaded, **changes: Any) -> Loaded:
    """A copy of a loaded agent with these fields of its spec changed."""
    return replace(agent, spec=replace(agent.spec, **changes))
