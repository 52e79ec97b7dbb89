import pytest

from stimuli.tasks.choice import holds_give_away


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
def test_hold_lengths_that_mostly_point_one_way_give_choices_away(holds, given_away):
    totals = [{"strong": strong, "weak": weak} for strong, weak in holds]
    assert holds_give_away((each, "strong") for each in totals) is given_away
    assert not holds_give_away((each, None) for each in totals)
