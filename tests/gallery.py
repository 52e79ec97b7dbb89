"""Common environments with an agent each, as `osf-study init` takes them."""

import shutil
from pathlib import Path

import gymnasium
import numpy as np

MAZE = "minigrid:MiniGrid-Empty-Random-6x6-v0"
TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))


def value_iteration(env, **options):
    """The Q-table of a world that lists its transitions."""
    moves = gymnasium.make(env, **options).unwrapped.P
    table = np.zeros((len(moves), len(moves[0])))
    for _ in range(400):
        values = table.max(axis=1)
        for state, action in np.ndindex(table.shape):
            table[state, action] = sum(
                chance * (reward + 0.99 * values[after] * (not ends))
                for chance, after, reward, ends in moves[state][action]
            )
    return table


def gallery(data: Path):
    """By name: a function that puts the agent into a folder, and gives the flags of `init`."""

    def zoo(game, file):
        return lambda folder: ["--game", game, "--agent", data / "agents" / file]

    def table(game, **options):
        def write(folder):
            np.save(folder / "q.npy", value_iteration(game, **options))
            flags = [f"--env-option={key}={value}" for key, value in options.items()]
            return ["--game", game, "--agent", folder / "q.npy", *flags]

        return write

    def trained(game, steps):
        def write(folder):
            from stable_baselines3 import PPO

            model = PPO("MlpPolicy", gymnasium.make(game), n_steps=512, seed=0)
            model.learn(steps).save(folder / "ppo.zip")
            return ["--game", game, "--agent", folder / "ppo.zip"]

        return write

    def own(file, game, agent):
        def write(folder):
            path = shutil.copy(file, folder)
            return ["--game", game.format(path), "--agent", f"{path}:{agent}"]

        return write

    here, cases = Path(__file__).parent, data.parent / "cases"
    return {
        "lander-dqn": zoo("LunarLander-v3", "dqn-LunarLander-v2.zip"),
        "lander-ppo": zoo("LunarLander-v3", "ppo-LunarLander-v2.zip"),
        "cartpole-ppo": zoo("CartPole-v1", "ppo-CartPole-v1.zip"),
        "pendulum-sac": zoo("Pendulum-v1", "sac-Pendulum-v1.zip"),
        "lander-throttle": zoo("LunarLanderContinuous-v3", "ppo-LunarLanderContinuous-v2.zip"),
        "car-throttle": own(here / "throttle_agent.py", "MountainCarContinuous-v0", "Throttle"),
        "acrobot": trained("Acrobot-v1", 20_000),
        "highway": own(cases / "highway.py", "highway_env:highway-fast-v0", "Driver"),
        "minigrid": own(here / "maze_agent.py", MAZE, "Planner"),
        "taxi": table(TAXI),
        "cliff": table("CliffWalking-v1"),
        "lake-ice": table("FrozenLake8x8-v1"),
        "lake": table("FrozenLake8x8-v1", is_slippery=False),
        "catch": own(cases / "catch.py", "{}:make_env", "Catcher"),
    }
