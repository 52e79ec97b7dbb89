"""Agents of RL Baselines3 Zoo, and the OSF states that the paper's Mountain Car figures mark."""

import json
import shutil
from statistics import fmean

import pytest

import osf
from osf.method.play import play
from tests.commands import run

NORMALISED = "ppo-MountainCar-v0/MountainCar-v0.zip"
LANDER = "ppo-LunarLanderContinuous-v2.zip"


@pytest.mark.parametrize(
    ("state", "delta", "flags", "action", "steps", "osf_state"),
    [
        ("-0.15,0.0", 0.1, [], 0, 19, (-0.674, -0.0427)),
        ("-0.13,-0.027", 0.5, [], 2, 3, (-0.2185, -0.0306)),
        ("-0.52,0.013", 0.5, [], 2, 14, (-0.288, 0.0160)),
        ("-0.5,0.013", 0.5, [], 1, 5, (-0.4395, 0.0112)),
        ("-0.5,0.013", 0.5, ["--until-switch"], 1, 9, (-0.402, 0.0083)),
    ],
)
def test_the_papers_osf_states(reference_data, state, delta, flags, action, steps, osf_state):
    agent = ["--agent", reference_data / "agents/dqn-MountainCar-v0.zip", "--env", "MountainCar-v0"]
    result = run("explain", *agent, f"--state={state}", "--delta", delta, *flags, "--json")
    found = json.loads(result.stdout)
    assert (found["action"], found["steps"], found["stopped_by"]) == (action, steps, "gap")
    assert found["osf_observation"] == pytest.approx(osf_state, abs=0.001)


@pytest.mark.parametrize(
    ("file", "env", "games", "expected"),
    [
        ("dqn-MountainCar-v0.zip", "MountainCar-v0", 30, pytest.approx(-101, abs=5)),
        ("qrdqn-CartPole-v1.zip", "CartPole-v1", 3, 500),
        ("ppo-CartPole-v1.zip", "CartPole-v1", 3, 500),
        (NORMALISED, "MountainCar-v0", 20, pytest.approx(-102.9, abs=0.1)),
        ("dqn-LunarLander-v2.zip", "LunarLander-v3", 20, pytest.approx(179.6, abs=0.1)),
        ("ppo-LunarLander-v2.zip", "LunarLander-v3", 20, pytest.approx(245.8, abs=0.1)),
        ("sac-Pendulum-v1.zip", "Pendulum-v1", 20, pytest.approx(-142.6, abs=0.1)),
        (LANDER, "LunarLanderContinuous-v3", 20, pytest.approx(271.7, abs=0.1)),
    ],
)
def test_old_zips_earn_their_published_returns(reference_data, file, env, games, expected):
    agent = osf.load_agent(reference_data / "agents" / file, env)
    assert fmean(game.score for game in play(agent, range(games))) == expected


@pytest.mark.parametrize(
    ("state", "delta", "action", "steps", "osf_state"),
    [
        ([-0.52, 0.013], 0.1, 2, 32, (-0.1628, -0.0029)),
        ([-0.7, -0.01], 0.2, 0, 36, (-0.6596, 0.0104)),
    ],
)
def test_holds_under_the_actor_critic_gap(reference_data, state, delta, action, steps, osf_state):
    agent = osf.load_agent(reference_data / "agents" / NORMALISED, "MountainCar-v0")
    hold = osf.explain(agent, delta, state=state).hold
    assert (hold.action, hold.steps, hold.stopped_by) == (action, steps, "gap")
    assert hold.osf_observation == pytest.approx(osf_state, abs=0.0001)


@pytest.mark.parametrize(("delta", "lengths"), [(5, [6, 3, 12]), (20, [8, 7, 16])])
def test_holds_of_a_continuous_action(reference_data, delta, lengths):
    agent = osf.load_agent(reference_data / "agents/sac-Pendulum-v1.zip", "Pendulum-v1")
    holds = osf.find_holds(agent, osf.record_episode(agent), [5, 25, 60], osf.StoppingRule(delta))
    assert [hold.steps for hold in holds] == lengths
    assert [hold.action[0] for hold in holds] == pytest.approx([-0.935, 0.457, 0.802], abs=0.001)


def test_an_agent_without_its_statistics_is_refused(reference_data, tmp_path):
    with pytest.raises(osf.UserError, match=r"trained with VecNormalize.*vecnormalize\.pkl"):
        osf.load_agent(shutil.copy(reference_data / "agents" / NORMALISED, tmp_path), "MountainCar")


def test_sweep_warns_of_a_return_far_below_the_checkpoints_records(reference_data):
    agent = ["--agent", reference_data / "agents/ppo-LunarLander-v2.zip", "--env", "LunarLander-v3"]
    flags = ["--deltas", "0,2", "--episodes", 5, "--jobs", 1]
    assert "Warning" not in run("sweep", *agent, *flags).stderr
    cut_short = run("sweep", *agent, *flags, "--env-option", "max_episode_steps=20").stderr
    assert "by its own records" in cut_short
