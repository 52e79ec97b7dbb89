from types import SimpleNamespace

import numpy as np

from stimuli.record.thresholds import deltas_of
from stimuli.settings import Condition, StimuliSettings


def test_gaps_that_are_only_rounding_between_batches_do_not_drag_delta_down():
    arm = Condition(name="osf", explainer="osf")
    settings = StimuliSettings(game="Pong", delta_quantile=0.5, conditions=[arm])
    probe = SimpleNamespace(
        episode=SimpleNamespace(q=np.array([[1.0, -2.0]])),
        early_peaks=np.array([0.0, -0.3, *[2e-7] * 20, 0.1, 0.2, 0.3]),
    )
    assert deltas_of("pixels", [probe], settings).study == 0.2
