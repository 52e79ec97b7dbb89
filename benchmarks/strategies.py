"""How the highway agents drive: python -m benchmarks.strategies [AGENT...]"""

import sys
from dataclasses import dataclass

import numpy as np

import osf
from osf.simulators.making import make_env

AGENTS = ("highway-keeps-right", "highway-keeps-left", "highway-speeder")
GAMES = 20


@dataclass(frozen=True)
class Driving:
    lanes: list[float]
    """The share of its time in each, from left to right."""
    speed: float
    crashed: float


def driving(name, seeds=range(GAMES)):
    """Read from the environment itself, and not from what the agent observes."""
    agent = osf.load_agent(name)
    env = make_env(agent.spec.env, agent.spec.env_options, "", None)
    lanes, speeds, crashes = [], [], 0
    for seed in seeds:
        (observation, _), over = env.reset(seed=seed), False
        while not over:
            action = int(agent.q_values(observation[None]).argmax())
            observation, _, crashed, timed_out, _ = env.step(action)
            lanes.append(env.unwrapped.vehicle.lane_index[2])
            speeds.append(env.unwrapped.vehicle.speed)
            over = crashed or timed_out
        crashes += crashed
    shares = np.bincount(lanes, minlength=3) / len(lanes)
    return Driving(shares.tolist(), float(np.mean(speeds)), crashes / len(seeds))


if __name__ == "__main__":
    for name in sys.argv[1:] or AGENTS:
        found = driving(name)
        lanes = ", ".join(f"{share:.0%}" for share in found.lanes)
        print(f"{name}: lanes {lanes}; {found.speed:.1f} m/s; crashed in {found.crashed:.0%}")
