"""An agent that a researcher's own file gives: an object, a class, or a function that makes one."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from inspect import isfunction
from pathlib import Path
from typing import Any

import numpy as np

from osf.agents.loaded import LoadedAgent
from osf.errors import UserError
from osf.method.decisions import METHODS
from osf.plugins import load_plugin, running_plugin
from osf.protocols import AgentSpec
from osf.simulators.families import canonical_env, find_env

DECIDING = ("q_values", "probabilities", "actions")
_AS_FLOAT32 = ("q_values", "embed")
_PASSED_ON = (*DECIDING, "values", "action_values", "embed", "remember")


@dataclass(frozen=True, eq=False)
class OwnAgent(LoadedAgent):
    """It has the methods that the researcher's object has. Their faults name file and line."""

    inner: Any
    reference: str

    def __getattr__(self, name: str) -> Any:
        if name == "initial_memory":
            return self.inner.initial_memory
        if name in _PASSED_ON and callable(getattr(self.inner, name, None)):
            return partial(self._call, name)
        raise AttributeError(name)

    def _call(self, method: str, *batches: Any) -> Any:
        with running_plugin(self.reference):
            given = getattr(self.inner, method)(*batches)
            given = given.detach().cpu() if hasattr(given, "detach") else given
            return np.asarray(given, np.float32 if method in _AS_FLOAT32 else None)


def own_agent(reference: str, env: str, folder: Path, device: str) -> LoadedAgent:
    """Its spec has no environment, if neither `env` nor the object names one."""
    inner = load_plugin(reference, folder)
    with running_plugin(reference):
        inner = inner() if isfunction(inner) else inner
        if _is_live_model(inner):
            from osf.agents.stable_baselines.live import live_agent

            return live_agent(inner, env, device)
    if not any(callable(getattr(inner, method, None)) for method in DECIDING):
        raise UserError(
            f"{reference} gives a {type(inner).__name__}, which is no Stable-Baselines3 model. "
            f"Any other agent needs these methods: {METHODS}."
        )
    if isinstance(spec := getattr(inner, "spec", None), AgentSpec):
        return OwnAgent(replace(spec, env=canonical_env(spec.env)), inner, reference)
    preprocessing = next(iter(find_env(env)[0].observations)) if env else "vector"
    return OwnAgent(AgentSpec(env, preprocessing), inner, reference)


def _is_live_model(found: Any) -> bool:
    library = sys.modules.get("stable_baselines3.common.base_class")
    return library is not None and isinstance(found, library.BaseAlgorithm)
