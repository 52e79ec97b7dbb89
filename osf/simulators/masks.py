"""Reads an environment's action mask: sb3-contrib's `action_masks()`, or Gymnasium's in `info`."""

from typing import Any, Literal

import gymnasium
import numpy as np

from osf.errors import UserError
from osf.protocols import Allowed
from osf.simulators.making import Env, layers_of

MaskSource = Literal["method", "info"] | None


def mask_source(env: Env) -> MaskSource:
    """Where to look. A mask from beneath an ActionWrapper is about other actions than ours."""
    may_mend_info = False
    for layer in layers_of(env):
        if "action_masks" in dir(layer):
            return "method"
        may_mend_info |= not type(layer).step.__module__.startswith("gymnasium.")
        if isinstance(layer, gymnasium.ActionWrapper):
            return "info" if may_mend_info else None
    return "info"


def read_mask(env: Env, source: MaskSource, info: Any) -> Allowed:
    if source == "method":
        mask = env.get_wrapper_attr("action_masks")()
    elif source is None or (mask := (info or {}).get("action_mask")) is None:
        return None
    allowed = np.array(mask, bool).ravel()
    if len(allowed) != (count := gymnasium.spaces.flatdim(env.action_space)):
        raise UserError(
            f"The environment has {count} actions, but its action mask has {len(allowed)}. Mend "
            "the mask in the wrapper that changes the actions, or name the agent as AGENT#unmasked."
        )
    return allowed
