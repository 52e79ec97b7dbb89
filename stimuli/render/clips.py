"""Lays panels out in time. Every explanation gets the same length, pauses and mask here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from osf.games import Sign
from osf.pictures.footage import as_shown
from osf.pictures.sprites import find_sprite
from osf.pictures.video import FPS, Border, encode, enlarged, framed
from osf.protocols import Frame
from stimuli.bundle import Clip, Cue, Marker, Phrase, clip_id_of
from stimuli.explainers import FAILED, Explanation, Panel, Query
from stimuli.explainers.charts import leading_panel
from stimuli.render.marks import fitted_into, with_decision, with_trails

TRIAL_FREEZE_SECONDS = 0.4
FAILURE_SECONDS = 1.5
TRAIL_COPIES = 4


class View(NamedTuple):
    """What one panel shows during one video frame."""

    frame: int
    border: Border
    cue: Phrase
    is_paused: bool = False
    sign: Sign | None = None


class Drawn(NamedTuple):
    clip: Clip
    video: bytes
    still: bytes
    """A JPEG of its last pause, or failing that of its start."""
    pauses: list[list[Frame]]
    """The panels in each of its pauses, or in a clip without any, at its start."""


class Ending(NamedTuple):
    """The frozen picture on which a trial's clip stops."""

    picture: Frame
    cue: Phrase


def explanation_clip(query: Query, explanation: Explanation, ending: Ending | None = None) -> Drawn:
    """The lead-in, a pause at the query, and what follows with a second pause in it.

    In a trial, the first panel then shows the `ending`.
    """
    own_play, *others = explanation.panels
    own_play = replace(own_play, cues=own_play.cues or _own_failure(query))
    panels, settings = [own_play, *others], query.pace.clips
    start, end = query.frame_index(0), query.frame_index(query.follow)
    limits = [panel.limit for panel in panels if panel.limit is not None]
    second = max(limits, default=(start + end) // 2)
    following = _spread(start, end, settings.follow)
    before = [frame for frame in following if frame <= second]
    pause = round(settings.pause * FPS)

    def views(panel: Panel) -> list[View]:
        # A panel that reaches its limit early waits there for the others.
        limit = second if panel.limit is None else panel.limit
        last = min(limit, len(panel.frames) - 1)
        paused = View(last, "plain", Phrase(key="clip.cue_paused"), is_paused=True)
        if panel.limit is not None:
            paused = View(limit, "limit", Phrase(key=explanation.limit_cue), is_paused=True)
        return [
            *_lead_in(query),
            *[_decision(query, panel.action or query.action)] * pause,
            *(_playing(panel, frame, query) if frame <= limit else paused for frame in before),
            *[paused] * pause,
            *(_playing(panel, f - second + limit, query) for f in following[len(before) :]),
        ]

    first_pause = len(_lead_in(query))
    markers = [
        _marker("clip.marker_query", first_pause, pause),
        _marker(
            explanation.limit_label if limits else "clip.marker_later",
            first_pause + pause + len(before),
            pause,
        ),
    ]
    drawn = _compose(
        panels, [views(panel) for panel in panels], markers if pause else [], query, ending
    )
    beside = {
        "figures": [figure.stored for figure in explanation.figures] or None,
        "text": explanation.text.strip() or None,
    }
    return drawn._replace(clip=drawn.clip.model_copy(update=beside))


def trial_clip(query: Query, name_action: bool) -> Drawn:
    """A trial's clip: the lead-in alone. Nothing after its state is even filmed."""
    panel = Panel(Phrase(key="clip.panel_play"), query.film([]))
    return _compose([panel], [_lead_in(query)], [], query, _ending(panel, query, name_action))


def trial_ending(query: Query, name_action: bool) -> Ending:
    """How a trial's clip stops. It is filmed afresh, and so is true whatever an explainer drew."""
    return _ending(Panel(Phrase(key="clip.panel_play"), query.film([])), query, name_action)


def _ending(panel: Panel, query: Query, name_action: bool) -> Ending:
    end = View(query.frame_index(0), "query", Phrase(key="clip.cue_trial_end"), is_paused=True)
    if name_action:
        end = _decision(query, query.action)
    return Ending(_draw(panel, end, query), end.cue)


def legend_of(query: Query, explanation: Explanation) -> list[str]:
    """The keys of the sentences that explain what `explanation_clip` adds to the panels."""
    game = query.game
    is_shown = {
        "clip.legend_trail": any(p.trails and p.is_game is not False for p in explanation.panels),
        "clip.legend_outline": game.player_sprite is not None,
        "clip.legend_sign": not game.signs.keys().isdisjoint(query.answers),
        "clip.legend_bar": True,
        "clip.legend_slow": query.slowed,
    }
    if not query.pace.clips.pause:
        is_shown = {"clip.legend_slow": query.slowed}
    return [*explanation.legend, *(key for key in is_shown if is_shown[key])]


def _own_failure(query: Query) -> dict[int, Phrase]:
    """The cue for a failure in the agent's own play, which the hidden score would have told."""
    cues, counted = {}, np.flatnonzero(query.episode.failures).tolist()
    seen = counted if query.failures_seen is None else query.failures_seen
    for seen_at, counted_at in zip(seen, counted, strict=False):
        if query.step <= seen_at < query.step + query.follow:
            cues[query.frame_index(seen_at - query.step)] = Phrase(key=FAILED)
            over = counted_at + query.pace.steps(FAILURE_SECONDS)
            cues[query.frame_index(over - query.step)] = _usual_cue(query)
    return cues


def _usual_cue(query: Query) -> Phrase:
    return Phrase(key="clip.cue_slow" if query.slowed else "clip.cue_play")


def _decision(query: Query, answer: str) -> View:
    cue = Phrase(key="clip.cue_query", values={"action": answer})
    return View(query.frame_index(0), "query", cue, True, query.game.signs.get(answer))


def _spread(start: int, end: int, seconds: float) -> list[int]:
    """The game's frame to show in each video frame of a stretch: after `start`, up to `end`."""
    count = round(seconds * FPS)
    return [start - (-(end - start) * (number + 1) // count) for number in range(count)]


def _lead_in(query: Query) -> list[View]:
    frames = _spread(0, query.frame_index(0), query.pace.clips.lead_in)
    if query.pace.turn_based:  # The last move then arrives with the pause, so even one is seen.
        frames = [frame - 1 for frame in frames]
    return [View(frame, "plain", Phrase(key="clip.cue_lead_in")) for frame in frames]


def _playing(panel: Panel, frame: int, query: Query) -> View:
    if frame >= len(panel.frames):
        has_failed = Phrase(key=FAILED) in panel.cues.values()
        last = Phrase(key=FAILED if has_failed else "clip.cue_over")
        return View(len(panel.frames) - 1, "plain", last)
    begun = [start for start in panel.cues if start < frame]
    return View(frame, "plain", panel.cues[max(begun)] if begun else _usual_cue(query))


def _marker(key: str, start: int, frames: int) -> Marker:
    return Marker(label=Phrase(key=key), start=_time(start), end=_time(start + frames))


def _time(frames: int) -> float:
    return round(frames / FPS, 3)


def _draw(panel: Panel, view: View, query: Query) -> Frame:
    game, pace = query.game, query.pace
    plain = picture = as_shown(panel.frames[view.frame], game)
    if view.is_paused and panel.trails:
        first = max(0, view.frame - pace.moment * pace.pictures_per_step)
        earlier = range(first, view.frame, max(1, (view.frame - first) // TRAIL_COPIES))
        picture = with_trails([*(as_shown(panel.frames[frame], game) for frame in earlier), plain])
    picture = enlarged(picture, game.enlarge)
    if view.border == "query":
        picture = with_decision(picture, game, find_sprite(plain, game.player_sprite), view.sign)
    return framed(picture, 1, view.border)


def _draw_chart(panel: Panel, view: View, size: tuple[int, ...], query: Query) -> Frame:
    """As it was made, at the size of the other panels."""
    picture, times = panel.frames[view.frame], query.game.enlarge
    if picture.shape == size:
        return framed(picture, times, view.border)
    return framed(fitted_into(picture, times * size[1], times * size[0]), 1, view.border)


def _compose(
    panels: list[Panel],
    views: Sequence[list[View]],
    markers: list[Marker],
    query: Query,
    ending: Ending | None,
) -> Drawn:
    stills: list[list[Frame]] = []
    frozen = round(TRIAL_FREEZE_SECONDS * FPS) if ending else 0

    size = leading_panel(panels).frames[0].shape

    def draw(panel: Panel, view: View) -> Frame:
        is_chart = panel.is_game is False
        return _draw_chart(panel, view, size, query) if is_chart else _draw(panel, view, query)

    def shots() -> Iterator[tuple[list[Frame], int]]:
        for same, repeats in groupby(zip(*views, strict=True)):
            drawn = list(map(draw, panels, same))
            if not stills or all(view.is_paused for view in same):
                stills.append(drawn)
            yield drawn, len(list(repeats))
        if ending:
            last[:] = [ending.picture, *drawn[1:]]
            yield last, frozen

    last: list[Frame] = []
    lines = [[view.cue for view in panel_views] for panel_views in views]
    if ending:
        for number, own in enumerate(lines):
            own += [Phrase(key="clip.cue_over") if number else ending.cue] * frozen
    video = encode(shots())
    still = cv2.hconcat(last or stills[-1])
    height, width = still.shape[:2]
    clip = Clip(
        id=clip_id_of(video),
        seconds=_time(len(lines[0])),
        width=width,
        height=height,
        panels=[panel.label for panel in panels],
        markers=markers,
        cues=[cue for number, own in enumerate(lines) for cue in _cues(number, own)],
    )
    jpeg = cv2.imencode(".jpg", still[..., ::-1])[1].tobytes()
    return Drawn(clip, video, jpeg, stills[1:] or stills)


def _cues(panel: int, line_by_frame: list[Phrase]) -> Iterator[Cue]:
    start = 0
    for text, repeats in groupby(line_by_frame):
        end = start + len(list(repeats))
        yield Cue(panel=panel, text=text, start=_time(start), end=_time(end))
        start = end
