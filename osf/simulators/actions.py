from collections.abc import Sequence

from osf.errors import UserError, suggest
from osf.protocols import AgentSpec


def chosen_actions(spec: AgentSpec, legal: Sequence[str]) -> tuple[str, ...]:
    """The names of the agent's actions, checked against the environment's."""
    for name in spec.actions or ():
        if name not in legal:
            raise UserError(f"{spec.env} has no action '{name}'. {suggest(name, legal)}")
    return spec.actions or tuple(legal)
