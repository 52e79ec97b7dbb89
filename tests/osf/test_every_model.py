"""Each kind of model that we take, as a zip and live, plays as under its own library."""

import shutil
import warnings
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TQC, TRPO, CrossQ, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecExtractDictObs,
    VecFrameStack,
    VecNormalize,
)
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

import osf
from osf import UserError
from osf.agents.misfits import MisfitWarning
from tests.osf import any_spaces
from tests.osf.any_spaces import STEPS, AnySpaces

WORLD = f"{any_spaces.__file__}:AnySpaces"
DISCRETE, CONTINUOUS = ("three", "from-minus-one"), ("torque", "lopsided")
ALGORITHMS = {
    **dict.fromkeys([DQN, QRDQN, MaskablePPO], DISCRETE),
    **dict.fromkeys([PPO, A2C, TRPO, RecurrentPPO], DISCRETE + CONTINUOUS),
    **dict.fromkeys([SAC, TD3, DDPG, TQC], CONTINUOUS),
}
OFF_POLICY = (DQN, QRDQN, SAC, TD3, DDPG, TQC, CrossQ)
LIVE = []
"""The model that `live.py:load` returns."""


class Squares(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 5)
        self.layers = nn.Sequential(nn.Linear(3, 5), nn.BatchNorm1d(5), nn.Dropout())

    def forward(self, observations):
        return self.layers(observations.square())


class Contrary(ActorCriticPolicy):
    def _get_action_dist_from_latent(self, latent):
        return super()._get_action_dist_from_latent(-latent)


class ShieldedQ(DQNPolicy):
    def _predict(self, observations, deterministic=True):
        return torch.where(observations[:, 0] > 0.5, 2, super()._predict(observations))


class ShieldedActor(ActorCriticPolicy):
    def predict(self, observations, *others, **named):
        actions, state = super().predict(observations, *others, **named)
        return np.where(observations[:, 0] > 0.5, (actions + 1) % 3, actions), state


def vec_env(options, layers=()):
    env = DummyVecEnv([partial(AnySpaces, **options)])
    for layer in layers:
        env = VecFrameStack(env, 3) if layer == "stack" else VecNormalize(env, clip_obs=1.2)
    return env


def model_of(algorithm, options, layers=(), policy=None, **settings):
    """A small model with weights so large that its actions vary, and running statistics."""
    lstm = "Lstm" * (algorithm is RecurrentPPO)
    kind = {"mixed": "MultiInput", "boxes": "MultiInput", "screen": "Cnn", "planes": "Cnn"}
    policy = policy or f"{kind.get(options.get('sees'), 'Mlp')}{lstm}Policy"
    settings |= {"buffer_size": 1} if algorithm in OFF_POLICY else {}
    model = algorithm(policy, vec_env(options, layers), seed=0, **settings)
    for weights in model.policy.parameters():
        weights.data += (
            torch.randn_like(weights) / weights[0].numel() ** 0.5 if weights.ndim > 1 else 0
        )
    their_game(model, seed=9)
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
    return model


def their_game(model, seed):
    """The actions of the library's own loop, and the observations that its policy got."""
    env, state, actions, seen = model.get_env(), None, [], []
    env.seed(seed)
    observation = env.reset()
    for _ in range(STEPS):
        masks = {"action_masks": get_action_masks(env)} if isinstance(model, MaskablePPO) else {}
        action, state = model.predict(observation, state, deterministic=True, **masks)
        actions.append(action[0])
        seen.append(model.policy.obs_to_tensor(observation)[0])
        observation = env.step(action)[0]
    return np.array(actions), seen


@torch.no_grad()
def their_values(model, actions, seen):
    policy = model.policy
    if isinstance(model, RecurrentPPO):
        states, values = model._last_lstm_states, []
        for observation in seen:
            _, value, _, states = policy(observation, states, torch.zeros(1))
            values.append(value.item())
        return values
    if isinstance(model, DQN | QRDQN):
        q = policy.q_net if isinstance(model, DQN) else lambda x: policy.quantile_net(x).mean(1)
        return [q(observation).max().item() for observation in seen]
    if not isinstance(model, OFF_POLICY):
        return [policy.predict_values(observation).item() for observation in seen]
    scaled = torch.tensor(policy.scale_action(actions))[:, None]
    rated = [policy.critic(*pair) for pair in zip(seen, scaled, strict=True)]
    return [(q.mean() if isinstance(model, TQC) else min(q)).item() for q in rated]


def saved(model, folder):
    model.save(folder / "agent.zip")
    if normaliser := model.get_vec_normalize_env():
        normaliser.save(folder / "vecnormalize.pkl")
    return folder / "agent.zip"


def live(model, folder):
    LIVE[:] = [model]
    code = f"import sys\ndef load():\n    return sys.modules[{__name__!r}].LIVE[0]\n"
    (folder / "live.py").write_text(code)
    return f"{folder}/live.py:load"


def assert_plays_as_its_own(model, reference, options, has_values=True):
    agent = osf.load_agent(reference, WORLD, env_options=options)
    (actions, seen), episode = their_game(model, seed=3), osf.record_episode(agent, 3)
    np.testing.assert_allclose(episode.actions(0, STEPS), actions, atol=1e-4)
    if has_values:
        values = their_values(model, actions, seen)
        np.testing.assert_allclose(episode.values[:STEPS], values, atol=1e-3, rtol=1e-3)
    return agent


def drawn_case(algorithm, seed):
    """The environment's options, its vector wrappers, and the model's settings."""
    lots = np.random.default_rng([seed, *algorithm.__name__.encode()])

    def one_of(*choices):
        return choices[lots.integers(len(choices))]

    sees, does = one_of(*any_spaces.OBSERVATIONS), one_of(*ALGORITHMS[algorithm])
    if (algorithm, sees) == (RecurrentPPO, "numbers"):  # Its own library fails on those.
        sees = "number"
    options = {"sees": sees, "does": does, "masked": algorithm is MaskablePPO}
    layers = one_of((), ["stack"]) if sees not in ("number", "numbers", "bits", "mixed") else ()
    if sees in ("vector", "matrix", "whole", "boxes", "picture"):
        layers = one_of(layers, [*layers, "normalise"], ["normalise", *layers])
    policy = {
        "net_arch": one_of([], [6], [7, 5]),
        "activation_fn": one_of(nn.ReLU, nn.Tanh, nn.ELU),
    }
    settings = {"policy_kwargs": policy, "gamma": 0.9}
    if sees in ("screen", "planes"):
        policy["features_extractor_kwargs"] = {"features_dim": 9}
    if algorithm not in (DQN, QRDQN):
        policy["share_features_extractor"] = one_of(True, False)
    if does in CONTINUOUS and algorithm not in (TD3, DDPG) and policy["net_arch"]:
        settings["use_sde"] = one_of(True, False)
        policy |= {"squash_output": True} if settings["use_sde"] and algorithm is PPO else {}
    if algorithm is RecurrentPPO:
        shares = policy["share_features_extractor"] and one_of(True, False)
        policy |= {"lstm_hidden_size": 4, "n_lstm_layers": one_of(1, 2), "shared_lstm": shares}
        policy["enable_critic_lstm"] = not shares and one_of(True, False)
    if algorithm in (QRDQN, TQC):
        policy["n_quantiles"] = 3
    return options, layers, settings


@pytest.mark.filterwarnings("error::osf.agents.misfits.MisfitWarning")
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def test_a_model_gives_its_own_librarys_actions_and_values(algorithm, seed, tmp_path):
    options, layers, settings = drawn_case(algorithm, seed)
    model = model_of(algorithm, options, layers, **settings)
    path = saved(model, tmp_path)
    if "stack" in layers and options["sees"] in ("matrix", "whole", "boxes"):
        with pytest.raises(UserError, match="#stack3"):  # Their bounds would fit any stack.
            osf.load_agent(path, WORLD, env_options=options)
        path = f"{path}#stack3"
    for reference in (path, live(model, tmp_path)):
        agent = assert_plays_as_its_own(model, reference, options)
        assert agent.spec.gamma == 0.9
    observations = osf.record_episode(agent, max_steps=2).observations()
    memories = [] if agent.initial_memory is None else [np.stack([agent.initial_memory] * 3)]
    assert len(agent.embed(observations, *memories)) == 3


@pytest.mark.parametrize(
    ("algorithm", "does", "settings", "cause"),
    [
        (DQN, "three", {"policy_kwargs": {"features_extractor_class": Squares}}, "Squares"),
        (SAC, "torque", {"policy_kwargs": {"features_extractor_class": Squares}}, "Squares"),
        (PPO, "three", {"policy_kwargs": {"activation_fn": partial(nn.LeakyReLU, 0.3)}}, "partial"),
        (PPO, "three", {"policy": Contrary}, "a policy class from"),
        (CrossQ, "lopsided", {"policy_kwargs": {"net_arch": [8]}}, "crossq"),
        (ARS, "torque", {}, "ars"),
    ],
)
def test_a_zip_that_needs_code_points_to_the_live_model(algorithm, does, settings, cause, tmp_path):
    model = model_of(algorithm, options := {"does": does}, **settings)
    with pytest.raises(UserError, match=rf"custom network.*{cause}.*file\.py:load"):
        osf.load_agent(saved(model, tmp_path), WORLD, env_options=options)
    assert_plays_as_its_own(model, live(model, tmp_path), options, algorithm is not ARS)


@pytest.mark.parametrize(
    ("algorithm", "trained", "given", "cause"),
    [
        (DQN, {"sees": "number"}, {"sees": "bits"}, r"observations Discrete\(7\)"),
        (DQN, {"sees": "matrix"}, {"sees": "vector"}, "observations Box"),
        (DQN, {"sees": "boxes"}, {"sees": "mixed"}, "observations Box"),
        (DQN, {"sees": "mixed"}, {"sees": "vector"}, "observations Dict"),
        (DQN, {"does": "three"}, {"does": "from-minus-one"}, r"actions Discrete\(3\)"),
        (SAC, {"does": "torque"}, {"does": "lopsided"}, "actions Box"),
        (PPO, {"does": "torque"}, {"does": "three"}, "actions Box"),
        (PPO, {"does": "several"}, {"does": "several"}, "only Discrete and Box"),
        (PPO, {"does": "torque"}, {"does": "endless"}, "has no bounds"),
    ],
)
def test_other_spaces_are_refused_with_both(algorithm, trained, given, cause, tmp_path):
    model = model_of(algorithm, trained)
    for reference in (saved(model, tmp_path), live(model, tmp_path)):
        with pytest.raises(UserError, match=cause):
            osf.load_agent(reference, WORLD, env_options=given)


@pytest.mark.parametrize(
    "wrap",
    [
        gymnasium.wrappers.NormalizeObservation,
        partial(gymnasium.wrappers.FrameStackObservation, stack_size=2),
        lambda env: gymnasium.wrappers.FlattenObservation(
            gymnasium.wrappers.FrameStackObservation(env, 2)
        ),
        partial(gymnasium.wrappers.RescaleAction, min_action=-1, max_action=1),
    ],
)
def test_a_wrapper_that_is_missing_here_is_refused(wrap, tmp_path):
    model = PPO("MlpPolicy", wrap(gymnasium.make("Pendulum-v1")))
    for reference in (saved(model, tmp_path), live(model, tmp_path)):
        with pytest.raises(UserError, match=r"was trained.*file\.py:make_env"):
            osf.load_agent(reference, "Pendulum-v1")


def test_a_live_model_without_its_statistics_or_with_an_unknown_wrapper_is_refused(tmp_path):
    PPO("MlpPolicy", vec_env({}, ["normalise"]), n_steps=64).learn(64).save(tmp_path / "a.zip")
    with pytest.raises(UserError, match=r"VecNormalize\.load"):
        osf.load_agent(live(PPO.load(tmp_path / "a.zip"), tmp_path), WORLD)
    model = PPO("MlpPolicy", VecExtractDictObs(vec_env({"sees": "boxes"}), "a"))
    with pytest.raises(UserError, match="wrapper VecExtractDictObs"):
        osf.load_agent(live(model, tmp_path), WORLD)


def test_only_a_model_that_learnt_with_masks_obeys_them(tmp_path):
    plain = PPO("MlpPolicy", "Taxi-v4", seed=0)
    assert osf.record_episode(osf.load_agent(saved(plain, tmp_path), "Taxi-v4")).allowed.all()
    masked = saved(MaskablePPO("MlpPolicy", "Taxi-v4", seed=0), tmp_path)
    assert not osf.record_episode(osf.load_agent(masked, "Taxi-v4")).allowed.all()
    with pytest.warns(MisfitWarning, match="gives no action mask"):
        osf.load_agent(saved(MaskablePPO("MlpPolicy", "CartPole-v1"), tmp_path), "CartPole-v1")


@pytest.mark.parametrize(("algorithm", "policy"), [(DQN, ShieldedQ), (PPO, ShieldedActor)])
def test_a_policys_own_predict_is_obeyed_and_a_models_is_refused(algorithm, policy, tmp_path):
    model = model_of(algorithm, {}, policy=policy)
    assert_plays_as_its_own(model, live(model, tmp_path), {}, has_values=algorithm is PPO)
    model.predict = lambda *given, **named: 0
    with pytest.raises(UserError, match="predict of its own"):
        osf.load_agent(live(model, tmp_path), WORLD)


def test_a_live_models_options_are_held_against_the_games(tmp_path):
    model = live(PPO("MlpPolicy", make_vec_env("Pendulum-v1", env_kwargs={"g": 3})), tmp_path)
    with pytest.raises(UserError, match="options g=3"):
        osf.load_agent(model, "Pendulum-v1")
    with pytest.warns(MisfitWarning, match="g=3, and is played with other values"):
        osf.load_agent(model, "Pendulum-v1", env_options={"g": 10})
    with warnings.catch_warnings(action="error", category=MisfitWarning):
        osf.load_agent(model, "Pendulum-v1", env_options={"g": 3.0})


@pytest.mark.long
@pytest.mark.parametrize(
    ("game", "wrapping", "expected"),
    [
        ("ALE/Breakout-v5", {}, ("sb3-v5", 0.25, True)),
        ("BreakoutNoFrameskip-v4", {"terminal_on_life_loss": False}, ("sb3", 0, False)),
        ("BreakoutNoFrameskip-v4", {"action_repeat_probability": 0.1}, ("sb3", 0.1, True)),
        ("BreakoutNoFrameskip-v4", {"frame_skip": 2}, None),
    ],
)
def test_a_live_atari_model_is_played_as_its_own_environment_is(game, wrapping, expected, tmp_path):
    env = VecFrameStack(make_atari_env(f"ale_py:{game}", wrapper_kwargs=wrapping), 4)
    model = live(DQN("MlpPolicy", env, buffer_size=1, policy_kwargs={"net_arch": []}), tmp_path)
    if expected is None:
        with pytest.raises(UserError, match="skipping of frames"):
            osf.load_agent(model, "Breakout")
    else:
        spec = osf.load_agent(model, "Breakout").spec
        assert (spec.preprocessing, spec.sticky, spec.life_loss_ends_episode) == expected


@pytest.mark.parametrize("algorithm", [DQN, PPO])
def test_widths_may_be_numpys_numbers(algorithm, tmp_path):
    model = model_of(algorithm, {}, policy_kwargs={"net_arch": [np.int64(5), np.int64(4)]})
    assert_plays_as_its_own(model, saved(model, tmp_path), {})


@pytest.mark.parametrize("seed", range(6))
def test_lost_statistics_are_noticed_and_none_are_missed_that_never_were(seed, tmp_path):
    plain = partial(make_vec_env, "CartPole-v1", seed=seed)
    with warnings.catch_warnings(action="error", category=MisfitWarning):
        DQN("MlpPolicy", plain(), buffer_size=99, seed=seed).learn(40).save(tmp_path / "a.zip")
        osf.load_agent(tmp_path / "a.zip", "CartPole-v1")
        model = DQN("MlpPolicy", VecNormalize(plain()), buffer_size=99, seed=seed)
        model.learn(40).save(tmp_path / "a.zip")
        with pytest.raises((UserError, MisfitWarning), match="VecNormalize"):
            osf.load_agent(tmp_path / "a.zip", "CartPole-v1")


def zoo_folder(model, folder, **config):
    """As the zoo lays a run out."""
    (folder / "World").mkdir()
    Path(saved(model, folder)).rename(folder / "World.zip")
    for statistics in folder.glob("*.pkl"):
        shutil.move(statistics, folder / "World")
    pairs = "\n  ".join(f"- - {key}\n    - {value}" for key, value in config.items())
    text = f"!!python/object/apply:collections.OrderedDict\n- {pairs}\n"
    (folder / "World/config.yml").write_text(text)
    return folder / "World.zip"


@pytest.mark.parametrize(
    ("normalize", "scales_rewards"),
    [("true", True), ("dict(norm_obs=True, norm_reward=False)", False), ("{norm_obs: true}", True)],
)
def test_a_zoo_run_plays_as_its_config_says(normalize, scales_rewards, tmp_path):
    model = model_of(SAC, options := {"does": "torque"}, ["normalise", "stack"])
    normaliser = model.get_vec_normalize_env()
    scale, normaliser.norm_reward = normaliser.normalize_reward(np.ones(1))[0], False
    path = zoo_folder(model, tmp_path, normalize=normalize, frame_stack=3)
    agent = assert_plays_as_its_own(model, path, options)
    assert scale != 1 and agent.spec.reward_scale == pytest.approx(scale if scales_rewards else 1)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"normalize": "true"}, "trained with VecNormalize"),
        ({"env_wrapper": "rl_zoo3.wrappers.ActionSmoothingWrapper"}, "ActionSmoothingWrapper"),
        ({"env_wrapper": "[{rl_zoo3.wrappers.FrameSkip: {skip: 2}}]"}, "through FrameSkip"),
        ({"env_kwargs": "{wind: 3}"}, "options wind=3"),
        ({"frame_stack": 2}, "trained on the observations"),
        ({"policy": "[unclosed"}, r"config\.yml is damaged"),
    ],
)
def test_a_zoo_run_that_cannot_be_played_as_trained_is_refused(config, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        osf.load_agent(zoo_folder(model_of(DQN, {}), tmp_path, **config), WORLD)
