"""Agents of RL Baselines3 Zoo, and the OSF states that the paper's Mountain Car figures mark."""

import json
from statistics import fmean

import pytest

import osf
from osf.play import play
from tests.commands import run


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
    ],
)
def test_old_zips_earn_their_published_returns(reference_data, file, env, games, expected):
    agent = osf.load_agent(reference_data / "agents" / file, env)
    assert fmean(game.score for game in play(agent, range(games))) == expected


def test_an_old_ppo_zip_is_refused(reference_data):
    with pytest.raises(osf.UserError, match="no Q-function"):
        osf.load_agent(reference_data / "agents/ppo-CartPole-v1.zip", "CartPole-v1")
