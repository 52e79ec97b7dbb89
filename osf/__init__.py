"""Outcome-based semifactuals for RL agents. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from osf.agents.loading import load_agent
    from osf.agents.training import train
    from osf.errors import UserError
    from osf.method.episode import record_episode
    from osf.method.explanation import Semifactual, explain
    from osf.method.search import Hold, StoppingRule, find_holds
    from osf.pictures.explanation import save_explanation
    from osf.protocols import Agent, AgentSpec
    from osf.sweeps import Sweep, sweep, time_explanations
    from osf.sweeps.report import save_sweeps

__all__ = [
    "Agent",
    "AgentSpec",
    "Hold",
    "Semifactual",
    "StoppingRule",
    "Sweep",
    "UserError",
    "explain",
    "find_holds",
    "load_agent",
    "record_episode",
    "save_explanation",
    "save_sweeps",
    "sweep",
    "time_explanations",
    "train",
]

# Imported on first use: serving and analysing import osf.errors, and must not load torch.
_MODULES = {
    "agents.loading": ["load_agent"],
    "agents.training": ["train"],
    "method.episode": ["record_episode"],
    "errors": ["UserError"],
    "method.explanation": ["Semifactual", "explain"],
    "pictures.explanation": ["save_explanation"],
    "protocols": ["Agent", "AgentSpec"],
    "method.search": ["Hold", "StoppingRule", "find_holds"],
    "sweeps.report": ["save_sweeps"],
    "sweeps": ["Sweep", "sweep", "time_explanations"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"osf.{module}"), name)
    raise AttributeError(f"module 'osf' has no attribute '{name}'")
