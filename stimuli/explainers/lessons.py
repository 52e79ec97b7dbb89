"""What a viewer takes from one explained clip, for the dry run's learner."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Sight(NamedTuple):
    """A state of the agent's own play, with as much of its sequel as the clip shows."""

    glimpse: NDArray[Any]
    answers: list[str]
    """What the agent does from here on, step by step."""
    fails_after: float
    """The steps after which it is seen to fail. Infinite if the clip does not show that."""


@dataclass(frozen=True)
class Lesson:
    sights: list[Sight]
    query: Sight
    as_good_for: int
    is_worse_after: bool
    """Both are as in `Facts`."""
    follow: int
    """The steps that the clip shows after its query."""
