"""A live model, which a researcher's own function has loaded. Its network can be anything."""

from typing import Any

import gymnasium
from stable_baselines3.common import vec_env
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from osf.agents.stable_baselines.agents import PolicyAgent, agent_around
from osf.agents.stable_baselines.training import Training, normalisation, was_normalised
from osf.errors import UserError
from osf.simulators.making import layers_of

FOLLOWED = (vec_env.VecNormalize, vec_env.VecFrameStack, vec_env.VecTransposeImage)
HARMLESS = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)
CHANGING = (
    gymnasium.ObservationWrapper,
    gymnasium.ActionWrapper,
    gymnasium.wrappers.FrameStackObservation,
)
"""The wrappers without which the policy would be another."""


def live_agent(model: Any, env: str, device: str) -> PolicyAgent:
    known = _from_environment(model.get_env())
    is_on_policy = isinstance(model, OnPolicyAlgorithm)
    observed = model.observation_space, model._last_obs, model._last_original_obs
    if "moments" not in known and was_normalised(*observed, is_on_policy):
        raise UserError(
            "It was trained with VecNormalize, and plays otherwise without its statistics. Load "
            "it with env=VecNormalize.load(path, vec_env)."
        )
    returns = [float(game["r"]) for game in model.ep_info_buffer or ()]
    training = Training(float(getattr(model, "gamma", 1)), returns=returns, **known)
    return agent_around(model.policy, training, env, device)


def _from_environment(layer: Any) -> dict[str, Any]:
    """The fields of `Training` that the model's own environment gives, if it has one."""
    known: dict[str, Any] = {} if layer is None else {"frames": 1}
    while isinstance(layer, vec_env.VecEnvWrapper):
        if type(layer) not in (*FOLLOWED, *HARMLESS):
            raise UserError(
                f"Its environment has the wrapper {type(layer).__name__}, whose effect is unknown. "
                "Do the same in a Gymnasium wrapper, name that environment as file.py:make_env, "
                "and load the model without the vector wrapper."
            )
        if isinstance(layer, vec_env.VecNormalize):
            known |= normalisation(vars(layer))
        if isinstance(layer, vec_env.VecFrameStack):
            known["frames"] *= layer.stacked_obs.n_stack
        layer = layer.venv
    if isinstance(layer, vec_env.DummyVecEnv):
        changing = [part for part in layers_of(layer.envs[0]) if isinstance(part, CHANGING)]
        known["wrappers"] = [type(wrapper).__name__ for wrapper in changing]
    return known
