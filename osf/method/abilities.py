"""What an agent can tell of itself, and the refusal where something needs more."""

from osf.errors import UserError, without_values
from osf.method.decisions import Decider, decider_for
from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators


def has_values(agent: Agent) -> bool:
    return decider_of(agent).has_values


def require_values(agent: Agent, needing: str, instead: str = "") -> None:
    if not has_values(agent):
        raise UserError(without_values(needing, instead))


def require_ranking(agent: Agent, needing: str) -> None:
    """Refuse an agent that names its action, and has no view of the others."""
    if not decider_of(agent).ranks_choices:
        raise UserError(
            f"{needing} rests on how the agent rates its other actions, and this one names only "
            "its choice. Give it a method probabilities(observations)."
        )


def decider_of(agent: Agent) -> Decider:
    with borrowed_simulators(agent.spec, 1) as [world]:
        return decider_for(agent, world)
