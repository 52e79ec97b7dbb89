from types import SimpleNamespace

import pytest

from stimuli.lineup import _holds_give_away
from stimuli.thresholds import Deltas


@pytest.mark.parametrize(
    ("holds", "given_away"),
    [
        ([(8, 11), (6, 7), (6, 8), (9, 13)], True),
        ([(11, 8), (7, 6), (8, 6), (9, 9)], True),
        ([(11, 8), (7, 6), (8, 6), (9, 13)], False),
        ([(8, 11), (7, 6)], False),
        ([(8, 11)], False),
    ],
)
def test_hold_lengths_that_mostly_point_one_way_give_choices_away(holds, given_away, monkeypatch):
    monkeypatch.setattr("stimuli.lineup.hold_steps", lambda moment, delta: moment)
    agents = dict.fromkeys(["strong", "weak"], Deltas(1, {}))
    shown = [
        {name: [SimpleNamespace(moment=steps)] for name, steps in zip(agents, pair, strict=True)}
        for pair in holds
    ]
    sets = [SimpleNamespace(choices=[{"informative": each}]) for each in shown]
    assert _holds_give_away(sets, agents, ["strong"]) is given_away
    assert not _holds_give_away(sets, agents, [None])
