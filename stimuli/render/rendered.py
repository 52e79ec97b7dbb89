"""What rendering gives for each clip. Tasks make their pages from it."""

from typing import NamedTuple

from pydantic import BaseModel

from stimuli.bundle import Clip, Phrase
from stimuli.select.slots import Slot


class Rendered(BaseModel):
    clip: Clip
    caption: Phrase | None = None
    measures: dict[str, float] = {}
    legend: list[str] = []
    introduction: Clip | None = None
    """A labelled still of an explanation."""
    contrast: float = 0
    filmed: list[int]
    """The fingerprints of the states in the clip."""


class Place(NamedTuple):
    """Where a clip is shown."""

    slot: Slot
    condition: str | None = None
    """None for a trial's plain clip."""
    leads_up: bool = False
    """Whether it explains the moments before a trial's state, and not that state."""


RenderedClips = dict[Place, Rendered]
