"""A world of two squares, with agents and arms of which we know what a learner should make."""

import zlib

import gymnasium as gym
import numpy as np

from osf.simulators.factory import borrowed_simulators
from stimuli.explainers import Explanation, Facts, Panel, Phrase

SIDE = 16


class Squares(gym.Env):
    """Each move, both squares jump. It pays to name the side of the red one, or a hidden coin."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, pays_for, render_mode):
        self.pays_for, self.render_mode = pays_for, render_mode
        self.observation_space = gym.spaces.Box(0, SIDE, (6,), np.int64)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.jump(0), {}

    def jump(self, action):
        self.state = np.array([*self.np_random.integers([SIDE] * 4 + [2]), action])
        return self.state.copy()

    def step(self, action):
        paid = {"side": self.state[0] >= SIDE // 2, "coin": self.state[4], "nothing": None}
        return self.jump(action), float(action == paid[self.pays_for]), False, False, {}

    def render(self):
        picture = np.full((2 * SIDE, SIDE, 3), 235, np.uint8)
        picture[self.state[1], self.state[0]] = (200, 30, 30)
        picture[SIDE + self.state[3], self.state[2]] = (30, 30, 200)
        return picture


def make_env(render_mode=None, pays_for="side"):
    return gym.wrappers.TimeLimit(Squares(pays_for, render_mode), 60)


class BySide:
    """Its rule can be seen."""

    def q_values(self, observations):
        return np.eye(2)[(observations[:, 0] >= SIDE // 2).astype(int)]


class ByChance:
    """Its values are random, and its own for each state."""

    def q_values(self, observations):
        seeds = (zlib.crc32(row.tobytes()) for row in observations)
        return np.array([4 * np.random.default_rng(seed).random(2) for seed in seeds])


class Silent:
    """An explainer that does not say what it shows."""

    def explain(self, query):
        panels = [Panel(Phrase(key="clip.panel_play"), query.original())]
        return Explanation(panels, Phrase(key="none.caption", values={"action": query.action}))


class Telltale(Silent):
    """It plays on to the end of its clip, and tells what the agent decides there."""

    def facts(self, query):
        with borrowed_simulators(query.agent.spec, 1) as [world]:
            last = query.episode.seek(world, query.step + query.follow)
        return Facts(readings={"next": float(query.agent.q_values(last[None]).argmax())})
