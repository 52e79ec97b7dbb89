"""The labelled still that tells an arm how to read its clips. Its words are on the page."""

from typing import NamedTuple

import cv2

from stimuli.bundle import Clip, Cue, Phrase, clip_id_of
from stimuli.explainers import Explanation
from stimuli.render.clips import Drawn

MOST_PANELS = 2
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x111111)
"""Without subsampling, a ball of a few pixels keeps its colour."""


class Introduction(NamedTuple):
    clip: Clip
    picture: bytes
    contrast: float
    """How much its panels differ. A task shows the still in which that is most."""


def introduction_of(drawn: Drawn, explanation: Explanation) -> Introduction:
    """The decision, and beside it the panels at the second pause.

    Where a panel has a decision of its own, it is the decisions that are to be compared.
    """
    clip, panels = drawn.clip, explanation.panels[:MOST_PANELS]
    compares_decisions = any(panel.action for panel in panels) and not panels[-1].cues
    pause = 0 if compares_decisions else -1
    pictures, labels = drawn.pauses[pause][:MOST_PANELS], [panel.label for panel in panels]
    contrast = float(cv2.absdiff(pictures[0], pictures[-1]).mean())
    time = clip.markers[pause].start if clip.markers else 0
    notes = [_line(clip, number, time) for number in range(len(panels))]
    if len(drawn.pauses) > 1 and not compares_decisions:
        notes = [Phrase(key="clip.still_later") for _ in panels]
        if panels[-1].limit is not None:
            notes[-1] = Phrase(key=explanation.limit_note)
        pictures = [drawn.pauses[0][0], *pictures]
        labels = [Phrase(key="clip.still_decision"), *labels]
        notes = [_line(clip, 0, clip.markers[0].start), *notes]
    whole = cv2.hconcat(pictures)
    picture = cv2.imencode(".jpg", whole[..., ::-1], JPEG)[1].tobytes()
    still = Clip(
        id=f"{clip_id_of(picture)}.jpg",
        seconds=0,
        width=whole.shape[1],
        height=whole.shape[0],
        panels=labels,
        cues=[Cue(panel=number, text=note, start=0, end=0) for number, note in enumerate(notes)],
        figures=clip.figures,
    )
    return Introduction(still, picture, contrast)


def _line(clip: Clip, panel: int, time: float) -> Phrase:
    return next(cue.text for cue in clip.cues if cue.panel == panel and cue.start <= time < cue.end)
