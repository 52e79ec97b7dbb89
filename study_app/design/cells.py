"""What a participant is assigned to: a condition and a stimulus set for each period."""

from collections.abc import Sequence
from typing import NamedTuple

from analysis.export.within import BETWEEN_PERIODS, WithinRecord, in_turn


class Period(NamedTuple):
    number: int
    """From 1. It is 0 for the blocks outside a repeat, which between subjects are all."""
    condition: str
    stimulus_set: str

    def marked(self, name: str) -> str:
        """A name that differs from period to period, as the start of a step's id must."""
        return f"{name}-{self.number}" if self.number else name


class Cell(NamedTuple):
    """Within subjects, each field lists the periods' names in order, between `|`."""

    condition: str
    stimulus_set: str

    @property
    def periods(self) -> list[Period]:
        pairs = zip(in_turn(self.condition), in_turn(self.stimulus_set), strict=True)
        return [Period(number, *pair) for number, pair in enumerate(pairs, 1)]

    @property
    def outside(self) -> Period:
        """The blocks outside a repeat are the same in all its periods, and take the first's set."""
        return self.periods[0]._replace(number=0)


def crossed_cells(
    conditions: Sequence[str], sets: Sequence[str], within: WithinRecord | None
) -> list[Cell]:
    """Every condition, or every order of conditions, with every set to start from."""
    if not within:
        return [Cell(condition, stimuli) for condition in conditions for stimuli in sets]
    steps = range(within.periods) if within.rotates_sets else [0] * within.periods
    rotations = [
        BETWEEN_PERIODS.join(sets[(start + step) % len(sets)] for step in steps)
        for start in range(len(sets))
    ]
    return [Cell(order, rotation) for order in within.orders for rotation in rotations]
