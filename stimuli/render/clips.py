"""Lays panels out in time. Every explanation gets the same length, pauses and mask here."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from osf.games import Game
from osf.pictures.footage import masked
from osf.pictures.video import FPS, Border, encode, framed
from osf.protocols import Frame
from stimuli.bundle import Clip, Cue, Marker, Phrase, clip_id_of
from stimuli.explainers import Explanation, Panel, Query

TRIAL_FREEZE_SECONDS = 0.4


class View(NamedTuple):
    """What one panel shows during one video frame."""

    frame: int
    border: Border
    cue: Phrase


def explanation_clip(query: Query, explanation: Explanation) -> tuple[Clip, bytes]:
    """The lead-in, a pause at the query, and what follows with a second pause in it."""
    panels, settings = explanation.panels, query.pace.clips
    start, end = query.frame_index(0), query.frame_index(query.follow)
    limits = [panel.limit for panel in panels if panel.limit is not None]
    second = max(limits, default=(start + end) // 2)
    following = _spread(start, end, settings.follow)
    before = [frame for frame in following if frame <= second]
    pause = round(settings.pause * FPS)

    def views(panel: Panel) -> list[View]:
        action = Phrase(key="clip.cue_query", values={"action": panel.action or query.action})
        # A panel that reaches its limit early waits there for the others.
        limit = second if panel.limit is None else panel.limit
        paused = View(min(limit, len(panel.frames) - 1), "plain", Phrase(key="clip.cue_paused"))
        if panel.limit is not None:
            paused = View(limit, "limit", Phrase(key="osf.cue_limit"))
        return [
            *_lead_in(query),
            *[View(start, "query", action)] * pause,
            *(_playing(panel, frame, query) if frame <= limit else paused for frame in before),
            *[paused] * pause,
            *(_playing(panel, f - second + limit, query) for f in following[len(before) :]),
        ]

    first_pause = len(_lead_in(query))
    markers = [
        _marker("clip.marker_query", first_pause, pause),
        _marker(
            "osf.marker_limit" if limits else "clip.marker_later",
            first_pause + pause + len(before),
            pause,
        ),
    ]
    return _compose(panels, [views(panel) for panel in panels], markers, query.game)


def trial_clip(query: Query, name_action: bool) -> tuple[Clip, bytes]:
    """The lead-in alone. Nothing after the query state is even filmed."""
    cue = Phrase(key="clip.cue_trial_end")
    if name_action:
        cue = Phrase(key="clip.cue_query", values={"action": query.action})
    frozen = [View(query.frame_index(0), "query", cue)] * round(TRIAL_FREEZE_SECONDS * FPS)
    panel = Panel(Phrase(key="clip.panel_play"), query.film([]))
    return _compose([panel], [_lead_in(query) + frozen], [], query.game)


def _spread(start: int, end: int, seconds: float) -> list[int]:
    """For each video frame of a stretch, the game's frame to show: after `start`, up to `end`."""
    count = round(seconds * FPS)
    return [start - (-(end - start) * (number + 1) // count) for number in range(count)]


def _lead_in(query: Query) -> list[View]:
    frames = _spread(0, query.frame_index(0), query.pace.clips.lead_in)
    if query.pace.turn_based:  # The last move then arrives with the pause, so even one is seen.
        frames = [frame - 1 for frame in frames]
    return [View(frame, "plain", Phrase(key="clip.cue_lead_in")) for frame in frames]


def _playing(panel: Panel, frame: int, query: Query) -> View:
    if frame >= len(panel.frames):
        return View(len(panel.frames) - 1, "plain", Phrase(key="clip.cue_over"))
    begun = [start for start in panel.cues if start < frame]
    usual = Phrase(key="clip.cue_slow" if query.slowed else "clip.cue_play")
    return View(frame, "plain", panel.cues[max(begun)] if begun else usual)


def _marker(key: str, start: int, frames: int) -> Marker:
    return Marker(label=Phrase(key=key), start=_time(start), end=_time(start + frames))


def _time(frames: int) -> float:
    return round(frames / FPS, 3)


def _compose(
    panels: Sequence[Panel], views: Sequence[list[View]], markers: list[Marker], game: Game
) -> tuple[Clip, bytes]:
    def draw(panel: Panel, frame: int, border: Border) -> Frame:
        return framed(masked(panel.frames[frame], game), game.enlarge, border)

    def shots() -> Iterator[tuple[list[Frame], int]]:
        for same, repeats in groupby(zip(*views, strict=True)):
            drawn = [draw(p, v.frame, v.border) for p, v in zip(panels, same, strict=True)]
            yield drawn, len(list(repeats))

    cues = []
    for number, panel_views in enumerate(views):
        start = 0
        for text, repeats in groupby(view.cue for view in panel_views):
            end = start + len(list(repeats))
            cues.append(Cue(panel=number, text=text, start=_time(start), end=_time(end)))
            start = end
    video = encode(shots())
    height, width = draw(panels[0], 0, "plain").shape[:2]
    clip = Clip(
        id=clip_id_of(video),
        seconds=_time(len(views[0])),
        width=width * len(panels),
        height=height,
        panels=[panel.label for panel in panels],
        markers=markers,
        cues=cues,
    )
    return clip, video
