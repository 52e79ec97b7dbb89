"""An environment that cannot be copied, with episodes of the usual length and ten times that.

The work is that of a study's episode: record it, hold from 40 states, and film from 6.
"""

import time

import numpy as np

import osf
from osf.simulators.factory import make_simulator

HOLDS, CLIPS, STEPS = 40, 6, 100


class Idle:
    def __init__(self, length):
        options = {"max_episode_steps": length}
        self.spec = osf.AgentSpec("Endless-v0", env_options=options)

    def q_values(self, observations):
        return np.tile(np.float32([1, 0, 0, 0]), (len(observations), 1))


def endless(**options):
    """A lander whose game only the time limit ends."""
    from gymnasium.envs.box2d import LunarLander

    class Endless(LunarLander):
        def step(self, action):
            observation, reward, _, truncated, info = super().step(action)
            return observation, reward, False, truncated, info

    return Endless(**options)


def seconds_for(length):
    agent = Idle(length)
    world = make_simulator(agent.spec)
    start = time.perf_counter()
    episode = osf.record_episode(agent, 0)
    queries = np.random.default_rng(0).integers(length - STEPS, size=HOLDS).tolist()
    osf.find_holds(agent, episode, queries, osf.StoppingRule(np.inf, STEPS))
    for query in queries[:CLIPS]:
        episode.seek(world, query)
        for _ in range(STEPS):
            world.film(0)
    assert len(episode) == length
    return time.perf_counter() - start


if __name__ == "__main__":
    import gymnasium

    gymnasium.register("Endless-v0", endless)
    usual, long = seconds_for(1000), seconds_for(10_000)
    print(f"1,000 steps: {usual:.1f} s. 10,000 steps: {long:.1f} s, or {long / usual:.1f} times.")
