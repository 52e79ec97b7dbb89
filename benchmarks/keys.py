"""Counts the prediction keys that the game's state bears out: python -m benchmarks.keys STUDY"""

import sys
from functools import cache
from pathlib import Path

import osf
from stimuli.bundle import read_manifest
from stimuli.record.setup import load_setup
from study_app.study import load_study
from tests.stimuli.seen import agrees


def main(folder):
    setup = load_setup(load_study(folder).stimuli, folder)
    agent, manifest = setup.explained.agent, read_manifest(folder / "bundle")
    episode = cache(lambda seed: osf.record_episode(agent, seed, setup.settings.episode_steps))
    tasks = [each.tasks["prediction"] for each in manifest.sets]
    trials = [trial for task in tasks for trial in (task.practice, *task.trials)]
    wrong = [
        trial.id
        for trial in trials
        if not agrees(
            agent.spec, episode(trial.episode), trial.step, setup.pace.moment, trial.answer
        )
    ]
    print(f"{manifest.env}: {len(trials) - len(wrong)} of {len(trials)} keys agree", *wrong)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
