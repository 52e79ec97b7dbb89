"""Actor-critics, VecNormalize and Q-tables, against what their own libraries compute."""

import pickle

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import osf
from osf.agents.misfits import MisfitWarning
from osf.method.play import play
from tests.commands import run
from tests.gallery import value_iteration
from tests.osf.test_checkpoints import LeavesAMark, observations
from tests.osf.test_preprocessing import sb3_stack

WORLDS = """
import gymnasium as gym
import numpy as np
from minigrid.wrappers import ImgObsWrapper

def picture(render_mode=None):
    return ImgObsWrapper(gym.make("MiniGrid-Empty-5x5-v0", render_mode=render_mode))

def parts(render_mode=None):
    halves = gym.spaces.Dict({key: gym.spaces.Box(-9, 9, (2,)) for key in ("cart", "a-pole")})
    split = lambda state: {"cart": state[:2], "a-pole": state[2:]}
    pole = gym.make("CartPole-v1", render_mode=render_mode)
    return gym.wrappers.TransformObservation(pole, split, halves)
"""


def assert_equals_stable_baselines(agent, model, ours, theirs):
    with torch.no_grad():
        tensor = model.policy.obs_to_tensor(theirs)[0]
        chances = model.policy.get_distribution(tensor).distribution.probs
        values = model.policy.predict_values(tensor)[:, 0]
    actions = model.predict(theirs, deterministic=True)[0]
    assert np.array_equal(agent.q_values(ours).argmax(axis=1), actions)
    np.testing.assert_allclose(agent.probabilities(ours), chances, atol=1e-6)
    np.testing.assert_allclose(agent.values(ours), values, atol=1e-5)


@pytest.mark.parametrize("algorithm", [PPO, A2C])
@pytest.mark.parametrize(
    ("env", "policy", "options"),
    [
        ("CartPole-v1", "MlpPolicy", {}),
        ("Acrobot-v1", "MlpPolicy", {"net_arch": {"pi": [8], "vf": []}, "activation_fn": nn.ELU}),
        ("FrozenLake-v1", "MlpPolicy", {}),
        ("Pong", "CnnPolicy", {}),
        ("Pong", "CnnPolicy", {"share_features_extractor": False}),
        ("Pong", "MlpPolicy", {"net_arch": [4]}),
    ],
)
def test_an_actor_critic_equals_stable_baselines_own(algorithm, env, policy, options, tmp_path):
    their_env = sb3_stack(env) if env == "Pong" else env
    model = algorithm(policy, their_env, n_steps=64, policy_kwargs=options, seed=0)
    model.save(tmp_path / "agent.zip")
    agent = osf.load_agent(tmp_path / "agent.zip", env)
    batch = observations(agent, 60)
    theirs = batch.argmax(axis=1) if env == "FrozenLake-v1" else batch
    assert_equals_stable_baselines(agent, model, batch, theirs)


@pytest.mark.parametrize(
    ("name", "policy"), [("picture", "MlpPolicy"), ("parts", "MultiInputPolicy")]
)
def test_pictures_and_dicts_of_ones_own_environment_are_read_as_trained(name, policy, tmp_path):
    (tmp_path / "worlds.py").write_text(WORLDS)
    exec(WORLDS, worlds := {})
    env = make_vec_env(worlds[name], seed=0)
    env = VecNormalize(env, norm_obs_keys=["cart"], clip_obs=0.1) if name == "parts" else env
    model = PPO(policy, env, n_steps=64, seed=0).learn(64)
    model.save(tmp_path / "agent.zip")
    if name == "parts":
        env.save(tmp_path / "agent_vecnormalize.pkl")
    agent = osf.load_agent("agent.zip", f"worlds.py:{name}", folder=tmp_path)
    batch = observations(agent, 40)
    theirs = batch.astype(np.uint8)
    if name == "parts":
        theirs = env.normalize_obs({"a-pole": batch[:, :2], "cart": batch[:, 2:]})
    assert_equals_stable_baselines(agent, model, batch, theirs)


@pytest.fixture
def normalised(tmp_path):
    env = VecNormalize(make_vec_env("CartPole-v1", seed=0), clip_obs=1.5)
    model = PPO("MlpPolicy", env, n_steps=256, seed=0).learn(256)
    model.save(tmp_path / "agent.zip")
    env.save(tmp_path / "vec_normalize.pkl")
    return model, env


def test_statistics_beside_a_checkpoint_are_used_for_it_alone(normalised, tmp_path):
    (model, env), agent = normalised, osf.load_agent(tmp_path / "agent.zip", "CartPole")
    batch = observations(agent, 200)
    assert_equals_stable_baselines(agent, model, batch, env.normalize_obs(batch))
    assert agent.spec.learned_reward(1) == pytest.approx(env.normalize_reward(np.ones(1))[0])
    plain = PPO("MlpPolicy", "CartPole-v1", n_steps=64, seed=0).learn(64)
    plain.save(tmp_path / "plain.zip")
    other = osf.load_agent(tmp_path / "plain.zip", "CartPole")
    assert_equals_stable_baselines(other, plain, batch, batch)
    DQN("MlpPolicy", "CartPole-v1", buffer_size=1).save(tmp_path / "dqn.zip")
    with pytest.warns(MisfitWarning, match="another agent's"):
        osf.load_agent(tmp_path / "dqn.zip", "CartPole")


def test_the_statistics_file_runs_no_code(normalised, tmp_path):
    for content in (pickle.dumps(LeavesAMark(tmp_path / "mark")), b"", b"half a fi"):
        (tmp_path / "vec_normalize.pkl").write_bytes(content)
        with pytest.raises(osf.UserError, match=r"vec_normalize\.pkl is damaged"):
            osf.load_agent(tmp_path / "agent.zip", "CartPole")
    assert not (tmp_path / "mark").exists()


def test_the_actor_critic_gap_is_a_difference_of_values(normalised, tmp_path):
    agent = osf.load_agent(tmp_path / "agent.zip", "CartPole")
    episode = osf.record_episode(agent, 0)
    [hold] = osf.find_holds(agent, episode, [0], osf.StoppingRule(np.inf, cap=6))
    own, held = (gymnasium.make("CartPole-v1") for _ in range(2))
    own.reset(seed=0), held.reset(seed=0)
    for step, gap in enumerate(hold.gaps):
        states = np.stack([own.step(episode.action(step))[0], held.step(hold.action)[0]])
        assert gap == pytest.approx(np.subtract(*agent.values(states)), abs=1e-5)
    assert any(hold.gaps)


def test_an_agent_that_was_trained_otherwise_is_refused_or_warned_of(tmp_path):
    rescaled = gymnasium.wrappers.RescaleObservation(gymnasium.make("MountainCar-v0"), -1, 1)
    DQN("MlpPolicy", rescaled, buffer_size=1).save(tmp_path / "rescaled.zip")
    with pytest.raises(osf.UserError, match=r"observations Box\(-1.0, 1.0.*file.py:make_env"):
        osf.load_agent(tmp_path / "rescaled.zip", "MountainCar")
    wider = gymnasium.wrappers.RescaleObservation(gymnasium.make("MountainCar-v0"), -2, 1)
    DQN("MlpPolicy", wider, buffer_size=1).save(tmp_path / "wider.zip")
    with pytest.warns(MisfitWarning, match="other bounds"):
        osf.load_agent(tmp_path / "wider.zip", "MountainCar")
    DQN("CnnPolicy", sb3_stack("Pong"), buffer_size=1).save(tmp_path / "pong.zip")
    with pytest.warns(MisfitWarning, match="#sb3-v5"):
        osf.load_agent(tmp_path / "pong.zip", "ALE/Pong-v5")
    assert osf.load_agent(f"{tmp_path}/pong.zip#sb3-v5", "Pong").spec.preprocessing == "sb3-v5"


def test_a_q_table_plays_with_the_options_that_it_was_made_for(tmp_path):
    np.save(path := tmp_path / "q.npy", value_iteration("FrozenLake-v1", is_slippery=False))
    agent = osf.load_agent(path, "FrozenLake-v1", env_options={"is_slippery": False})
    assert {game[:2] for game in play(agent, range(5))} == {(1, 6)}
    flags = ["--agent", path, "--env", "FrozenLake-v1"]
    for spelling in ("false", "False"):
        option = f"--env-option=is_slippery={spelling}"
        assert (
            "stopped by gap" in run("explain", *flags, option, "--step", 0, "--delta", 0.5).stdout
        )
    printed = run("sweep", *flags, "--deltas", 0, "--episodes", 70, "--jobs", 1).stdout
    mean = np.mean([game.score for game in play(osf.load_agent(path, "FrozenLake-v1"), range(70))])
    assert 0 < mean < 0.1 and f" {mean:.3g} " in printed


def test_a_table_has_an_axis_for_each_part_of_the_state(tmp_path):
    np.save(tmp_path / "q.npy", table := np.random.default_rng(0).random((32, 11, 2, 2)))
    episode = osf.record_episode(osf.load_agent(tmp_path / "q.npy", "Blackjack-v1"), 3)
    state = gymnasium.make("Blackjack-v1").reset(seed=3)[0]
    assert episode.q[0] == pytest.approx(table[state])


def test_a_table_that_does_not_fit_is_refused_with_the_cause(tmp_path):
    (tmp_path / "indexed.py").write_text(
        "import numpy as np\nclass Table:\n"
        "    def q_values(self, states): return np.ones((16, 4))[states.astype(int).ravel()]"
    )
    with pytest.raises(osf.UserError, match="one-hot"):
        osf.load_agent("indexed.py:Table", "FrozenLake-v1", folder=tmp_path)
    for content, cause in [
        (np.zeros((64, 4)), "of 64 states"),
        (np.zeros((16, 3)), "has 4 actions"),
        (np.full((16, 4), np.nan), "finite"),
        ({"a": LeavesAMark(tmp_path / "mark")}, "never unpickled"),
    ]:
        np.save(tmp_path / "q.npy", content)
        with pytest.raises(osf.UserError, match=cause):
            osf.load_agent(tmp_path / "q.npy", "FrozenLake-v1")
    assert not (tmp_path / "mark").exists()
