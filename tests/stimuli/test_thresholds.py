from types import SimpleNamespace

import numpy as np

from stimuli.design import Condition, StimuliDesign
from stimuli.thresholds import deltas_of


class OneEpisode:
    def __init__(self, early_peaks):
        arm = Condition(name="osf", explainer="osf")
        design = StimuliDesign(game="Pong", delta_quantile=0.5, conditions=[arm])
        self.cast = SimpleNamespace(design=design)
        episode = SimpleNamespace(q=np.array([[1.0, -2.0]]))
        self.survey = SimpleNamespace(episode=episode, early_peaks=np.array(early_peaks))

    def calibrating(self, player):
        return [0]

    def __getitem__(self, source):
        return self.survey


def test_gaps_that_are_only_rounding_between_batches_do_not_drag_delta_down():
    episodes = OneEpisode([0.0, -0.3, *[2e-7] * 20, 0.1, 0.2, 0.3])
    assert deltas_of(SimpleNamespace(name="pixels"), episodes).study == 0.2
