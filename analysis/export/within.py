"""A within-subjects or mixed design as design.json holds it.

A participant takes the repeated blocks once in each period, each time in another condition.
"""

from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:  # A host has no pandas.
    import pandas as pd

BETWEEN_PERIODS = "|"
"""Stands between the conditions of an order, and between its stimulus sets."""
EVERYONE = "(all)"
"""The one group of a design without a factor between subjects. No condition can have this name."""
USUAL_STABILITY = 0.8
"""How a person's ability is taken to correlate between periods, until it is stated or piloted."""


class WithinRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    factors: list[str]
    """The factors that vary within subjects. Empty if everyone meets every condition."""
    groups: dict[str, list[str]]
    """The conditions that one participant meets, by the levels of the other factors."""
    orders: list[str]
    """Every order in which a group's conditions are met."""
    repeated: list[str]
    """The blocks that are taken in each period."""
    rankings: list[str] = []
    """The blocks in which the conditions are ranked, after the last period."""
    rotates_sets: bool
    """Whether each period takes the next stimulus set. Media are the same in all sets."""

    @property
    def periods(self) -> int:
        return len(next(iter(self.groups.values())))

    @property
    def is_mixed(self) -> bool:
        return len(self.groups) > 1

    def is_by_condition(self, block: str) -> bool:
        """Whether a participant gives the block's answers once for each of their conditions."""
        return block in self.repeated or block in self.rankings

    def group_of(self, order: str) -> str:
        """The group that has this order, or this condition."""
        first = in_turn(order)[0]
        return next(name for name, conditions in self.groups.items() if first in conditions)


def groups_in(within: WithinRecord | None) -> list[list[str]]:
    """The conditions of each group. Empty between subjects."""
    return list(within.groups.values()) if within else []


def in_turn(assigned: str) -> list[str]:
    """The condition, or the stimulus set, of each period."""
    return assigned.split(BETWEEN_PERIODS)


def met_in_turn(people: "pd.DataFrame") -> "pd.DataFrame":
    """Unfolds participants into a row for each `period`, with its condition and stimulus set."""
    columns = ["condition", "stimulus_set"]
    met = people[columns].map(in_turn).explode(columns).astype(str)
    return met.assign(period=met.groupby(level=0).cumcount() + 1)


def arm_label(assigned: str) -> str:
    """An order of conditions as people read it. A single condition stays as it is."""
    return " → ".join(in_turn(assigned))
