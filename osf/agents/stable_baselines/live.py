"""A live model, which a researcher's own function has loaded. Its network can be anything."""

from dataclasses import replace
from typing import Any

import gymnasium
from stable_baselines3.common import vec_env
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from osf.agents.loaded import with_spec
from osf.agents.stable_baselines.agents import PolicyAgent, agent_around, is_overridden
from osf.agents.stable_baselines.training import Training, normalisation, was_normalised
from osf.errors import UserError
from osf.simulators.making import Env, layers_of, options_of

FOLLOWED = (vec_env.VecNormalize, vec_env.VecFrameStack, vec_env.VecTransposeImage)
HARMLESS = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)
CHANGING = (
    gymnasium.ObservationWrapper,
    gymnasium.ActionWrapper,
    gymnasium.wrappers.FrameStackObservation,
)
"""The wrappers without which the policy would be another."""


def live_agent(model: Any, env: str, device: str) -> PolicyAgent:
    if is_overridden(model, "predict"):
        raise UserError(
            "Its model has a predict of its own, and only the policy is called. Move that code "
            "into the policy's _predict, or give a class with the methods actions and values."
        )
    known, own_env = _from_vector_wrappers(model.get_env())
    is_on_policy = isinstance(model, OnPolicyAlgorithm)
    observed = model.observation_space, model._last_obs, model._last_original_obs
    if "moments" not in known and was_normalised(*observed, is_on_policy):
        raise UserError(
            "It was trained with VecNormalize, and plays otherwise without its statistics. Load "
            "it with env=VecNormalize.load(path, vec_env)."
        )
    if own_env:
        changing = [layer for layer in layers_of(own_env) if isinstance(layer, CHANGING)]
        known["wrappers"] = [type(wrapper).__name__ for wrapper in changing]
        known["options"] = options_of(own_env)
    returns = [float(game["r"]) for game in model.ep_info_buffer or ()]
    gamma = float(getattr(model, "gamma", 1))
    training = Training(gamma, returns=returns, last_step=observed[1:], **known)
    agent = agent_around(model.policy, training, env, device)
    if own_env and agent.spec.observation == "pixels":
        agent = with_spec(agent, **_atari_settings(own_env))
        return replace(agent, training=replace(agent.training, options={}))
    return agent


def _atari_settings(env: Env) -> dict[str, Any]:
    """The fields of a spec by which our emulator plays as this stack of wrappers does."""
    layers: dict[str, Any] = {type(layer).__name__: layer for layer in layers_of(env)}
    options = options_of(env)
    frames = options.get("frameskip"), getattr(layers.get("MaxAndSkipEnv"), "_skip", 1)
    sticky = options.get("repeat_action_probability") or getattr(
        layers.get("StickyActionEnv"), "action_repeat_probability", 0.0
    )
    is_usual_game = not (options.get("mode") or options.get("difficulty"))
    if not is_usual_game or not (frames == (1, 4) or (frames == (4, 4) and sticky)):
        raise UserError(
            "Its Atari game has another mode, difficulty or skipping of frames than the usual. "
            "Build that environment in a function, and name it as file.py:make_env."
        )
    return {
        "preprocessing": "sb3" if frames == (1, 4) else "sb3-v5",
        "sticky": sticky,
        "life_loss_ends_episode": "EpisodicLifeEnv" in layers,
    }


def _from_vector_wrappers(layer: Any) -> tuple[dict[str, Any], Env | None]:
    """The fields of `Training` that they give, and the environment in them if it is at hand."""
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
    return known, layer.envs[0] if isinstance(layer, vec_env.DummyVecEnv) else None
