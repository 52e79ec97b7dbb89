"""One episode, explored at any step and δ."""

import numpy as np
import pytest

from osf.method.timeline import hold_lengths
from stimuli.explore import explore_episode
from stimuli.record.setup import load_setup
from study_app.study import load_study

STUDY = """
[stimuli]
game = "MountainCar"
episode_steps = {steps}
conditions = [{{ name = "osf", explainer = "osf" }}]
"""


def explored(folder, steps):
    (folder / "study.toml").write_text(STUDY.format(steps=steps))
    setup = load_setup(load_study(folder).stimuli, folder)
    return explore_episode(setup, next(iter(setup.players)), 1)


@pytest.mark.parametrize("own", [1e-6, 0.6, 1e4])
def test_the_deltas_on_offer_reach_well_to_both_sides_of_the_studys(tmp_path, own):
    deltas = explored(tmp_path, 200).deltas_worth_trying(own)
    assert min(deltas) < own / 5 < 5 * own < max(deltas)
    assert np.max(np.divide(deltas[1:], deltas[:-1])) < 1.5


@pytest.mark.parametrize("delta", [0.5, 1000])
def test_a_hold_at_the_recordings_end_is_as_long_as_in_the_figure_and_the_clip(tmp_path, delta):
    episode = explored(tmp_path, 100)
    assert len(episode.steps) == 100
    lengths, _ = hold_lengths(episode.curves, delta)
    last = episode.steps[-1]
    explanation, _ = episode.clip(last, delta)
    assert lengths[last] == episode.semifactual(last, delta).hold.steps > 1
    assert lengths[last] == explanation.measures["temporal_distance"]
