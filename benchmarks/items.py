"""Checks a Pong bundle's items against the emulator, with none of the code that picked them.

python -m benchmarks.items STUDY...
"""

import sys
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

import osf
from osf.simulators.factory import borrowed_simulators
from stimuli.bundle import read_manifest

ANSWERS, MOMENT, FOLLOW, STEPS_A_SECOND = ["stay", "up", "down"], 4, 30, 7.5
BALL_X, BALL_Y, PADDLE_Y = 49, 54, 51  # Addresses in the console's memory.


@cache
def played(agent_name, seed):
    agent = osf.load_agent(agent_name, "Pong")
    return agent, osf.record_episode(agent, seed, 1000)


def after(item, actions):
    """The rewards of these actions from an item's state, and the observation that they lead to."""
    agent, episode = played(item.agent, item.episode)
    with borrowed_simulators(agent.spec, 1) as [world]:
        observation, rewards = episode.seek(world, item.step), []
        for action in actions:
            observation, reward, *_ = world.step(action)
            rewards.append(reward)
    return rewards, observation


def own_actions(item, steps):
    return played(item.agent, item.episode)[1].actions(item.step, item.step + steps)


def least_cost(trial):
    """What the cheapest other answer costs the agent, if it is held through the moment."""
    agent, _ = played(trial.agent, trial.episode)

    def worth(actions):
        rewards, observation = after(trial, actions)
        value = agent.q_values(observation[None]).max()
        return np.polyval([*rewards, value][::-1], agent.spec.gamma)

    others = [action for action, answer in enumerate(ANSWERS) if answer != trial.answer]
    return worth(own_actions(trial, MOMENT)) - max(worth([action] * MOMENT) for action in others)


def places(item, steps=0):
    return after(item, own_actions(item, steps))[1][-1, [BALL_X, BALL_Y, PADDLE_Y]].astype(int)


def by_the_coming_ball(trials):
    """The score of "worse if the ball will be near the paddle", at its best threshold."""
    ends = np.array([places(t, round(t.seconds * STEPS_A_SECOND))[0] for t in trials])
    are_worse = np.array([trial.answer == "worse" for trial in trials])
    return max(((ends >= threshold) == are_worse).mean() for threshold in ends)


def hold_fails(lesson):
    is_slowed = any(cue.text.key == "clip.cue_slow" for cue in lesson.clip.cues)
    return min(after(lesson, own_actions(lesson, 1) * (FOLLOW // (1 + is_slowed)))[0]) < 0


def figures(folder):
    manifest = read_manifest(folder / "bundle")
    delta, sets = manifest.conditions[0].delta, manifest.sets
    predictions = [trial for own in sets for trial in own.tasks["prediction"].trials]
    holds = [trial for own in sets for trial in own.tasks["tolerance"].trials]
    lessons = [item for own in sets for item in own.tasks["teaching"].lessons["osf"]]
    scenes = {item.id: places(item) for item in manifest.items()}
    twins = sum(np.abs(a - b).max() <= 8 for a, b in combinations(scenes.values(), 2))
    return {
        "predictions": len(predictions),
        "matter": np.mean([least_cost(trial) >= delta / 2 for trial in predictions]),
        "by the coming ball": by_the_coming_ball(holds),
        "lessons that show the loss": np.mean([hold_fails(lesson) for lesson in lessons]),
        "twins": twins,
    }


def main(folders):
    are_sound = True
    for folder in folders:
        found = figures(folder)
        print(folder.name, *(f"{name} {value:.3g}" for name, value in found.items()), sep=", ")
        is_between = found["by the coming ball"] <= 0.75
        are_sound &= found["matter"] >= 0.8 and is_between and not found["twins"]
    return not are_sound


if __name__ == "__main__":
    sys.exit(main(list(map(Path, sys.argv[1:]))))
