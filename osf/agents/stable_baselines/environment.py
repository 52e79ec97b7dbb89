"""Holds what a model records of its environment, beyond the spaces, against the one it is given."""

import json
from typing import Any

import numpy as np

from osf.agents.misfits import OWN_ENV, warn_of_misfit
from osf.agents.stable_baselines.training import Training
from osf.errors import UserError
from osf.protocols import AgentSpec, Simulator
from osf.simulators.factory import random_play

TRIED_STARTS, TRIED_STEPS, LARGEST_JUMP = 16, 100, 6
"""A trained agent moves faster than random play, though hardly so many times as fast."""


def check_environment(training: Training, spec: AgentSpec, world: Simulator) -> None:
    if missing := [name for name in training.wrappers if name not in world.wrappers]:
        raise UserError(f"it was trained through {', '.join(missing)}, which this lacks. {OWN_ENV}")
    others = {
        name: value
        for name, value in training.options.items()
        if name not in world.options or not _is_same(value, world.options[name])
    }
    listed = ", ".join(f"{name}={value!r}" for name, value in others.items())
    if others.keys() - spec.env_options.keys():
        raise UserError(
            f"it was trained with the options {listed}. Give each with --env-option, or under "
            "game_options."
        )
    if others:
        warn_of_misfit(f"The agent was trained with {listed}, and is played with other values.")


def warn_of_lost_statistics(training: Training, world: Simulator) -> None:
    """Without VecNormalize, an off-policy model's last two observations are one step apart."""
    last, before = training.last_step
    if training.moments or not isinstance(last, np.ndarray) or not isinstance(before, np.ndarray):
        return
    if not last.shape[1:] == before.shape[1:] == world.reset(0).shape or last.ndim != 2:
        return
    starts, steps = np.array([world.reset(seed) for seed in range(TRIED_STARTS)]), []
    seen = starts[-1]
    for action in random_play(world, 0, TRIED_STEPS):
        step = world.step(action)
        steps.append(np.abs(step.observation - seen))
        seen = world.reset(0) if step.game_over else step.observation
    is_a_start = (np.abs(last - starts.mean(axis=0)) <= np.ptp(starts, axis=0) + 1e-6).all(axis=1)
    usual = np.max(steps, axis=0)
    has_jumped = ((np.abs(last - before) > LARGEST_JUMP * usual) & (usual > 0)).any(axis=1)
    if (has_jumped & ~is_a_start).all():
        warn_of_misfit(
            "The agent's last observation in training looks normalised. If it was trained with "
            "VecNormalize, it plays otherwise without those statistics: put vecnormalize.pkl "
            "beside the zip, or load a live model with them."
        )


def _is_same(one: Any, other: Any) -> bool:
    """Whether two options are equal as JSON, since a file has lists for tuples and arrays."""

    def plain(option: Any) -> Any:
        return option.tolist() if hasattr(option, "tolist") else type(option).__name__

    first, second = (json.loads(json.dumps(option, default=plain)) for option in (one, other))
    return bool(first == second)
