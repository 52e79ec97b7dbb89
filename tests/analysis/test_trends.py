"""Calibration of confidence, and accuracy by position."""

from dataclasses import replace

import numpy as np
from pytest import approx

from analysis.outcomes.trends import calibration, positions
from tests.analysis.repeated import RepeatedWorld

EXPORT = RepeatedWorld(people=8, trials=4, dropout=0).export()


def answering(**columns):
    return replace(
        EXPORT, responses=EXPORT.responses.query("block == 'prediction'").assign(**columns)
    )


def test_people_who_know_when_they_are_right_have_resolution():
    export = answering(
        correct=lambda r: r["position"] % 2, confidence=lambda r: 1 + 4 * r["correct"]
    )
    for found in calibration(export):
        assert [(own.at, own.n, own.accuracy) for own in found.by_confidence] == [
            (1, 16, 0),
            (5, 16, 1),
        ]
        assert found.resolution.mean == 4
        # "Just guessing" stands for a third, and those answers were all wrong.
        assert found.overconfidence.mean == approx(1 / 6)


def test_positions_count_a_tasks_trials_through_the_periods():
    export = answering(
        correct=lambda r: 1.0 * ((r["position"] - 1) % 4 >= 2),
        position=lambda r: 7 + 3 * r["position"],
    )
    for found in positions(export):
        assert [own.at for own in found.by_position] == list(range(1, 9))
        assert [own.accuracy for own in found.by_position] == [0, 0, 1, 1] * 2
        assert found.slope.mean == approx(np.polyfit(range(4), [0, 0, 1, 1], 1)[0])
