"""The place of one item in a stimulus set, and the kind of state that it needs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from stimuli.record.pools import Pool, Recording
from stimuli.select.states import State
from stimuli.settings import SettingError

FEWEST_ITEMS = 4
"""A task takes repeats and other last resorts only to have this many items in a set."""
Group = tuple[Pool, str | None]


@dataclass(frozen=True, eq=False)
class Need:
    """The kind of state that a slot needs."""

    candidates: Callable[[list[Recording]], Iterable[State]]
    """The fitting states of one batch of episodes, best first."""
    shortage: Callable[[], SettingError]
    too_alike: Callable[[State, State], bool] = lambda one, other: False
    """Whether two states of one task are too alike, though they are no near-twins."""
    fallback: Need | None = None
    """The need to settle for, if the episodes have too few such states."""
    concession: str = ""
    """What a fallback's states have in place of what was wanted, for the audit's note."""
    is_last_resort: bool = False
    """Whether a task has fewer items rather than this fallback, as long as it has a few."""
    passes: Callable[[State], bool] = lambda state: True
    """A slow test, which only a state that is about to be taken must pass."""

    @staticmethod
    def in_turn(needs: Sequence[Need]) -> Need:
        """The first of these needs, with each of the others as the fallback of the one before."""
        first, *others = needs
        return replace(first, fallback=Need.in_turn(others)) if others else first

    def and_fallbacks(self) -> Iterator[Need]:
        yield self
        yield from self.fallback.and_fallbacks() if self.fallback else ()


@dataclass(eq=False)
class Slot:
    """The place of one item in a stimulus set, which picking fills with a state."""

    pool: Pool
    need: Need
    selection: str | None = None
    """The selection whose arms see it, or None for a trial, which all see."""
    names_action: bool = False
    """Whether a trial's clip ends by saying what the agent does."""
    is_explained: bool = False
    """Whether a trial's clip is each arm's explanation of the moments before its state."""
    has_feedback: bool = False
    """Whether a trial's state is also drawn by every arm's explainer."""
    is_practice: bool = False
    part: int = 0
    """Which of its task's questions it belongs to, where one has several clips."""
    wanted: Hashable = None
    """Which kind of its task's items it is, such as its right answer. Sets get equally many."""
    misfit: Callable[[State], float] | None = None
    """How badly a state would go with the other slots' states. It takes the one with the least."""
    state: State = field(init=False)
    is_filled: bool = False
    concessions: list[str] = field(default_factory=list)
    vetoed: list[str] = field(default_factory=list)
    """The ids of the states that it had before."""

    @property
    def group(self) -> Group:
        return self.pool, self.selection
