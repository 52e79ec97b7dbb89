"""Refuses what an explainer returns if it would damage the bundle or mislead a participant."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from osf.errors import UserError, suggest
from osf.pictures.footage import as_shown
from osf.pictures.likeness import visibly_differ
from stimuli.explainers import Explanation, Facts, Figure, Panel, Query

MAX_PANELS, MAX_FIGURES, LONGEST_TEXT = 6, 4, 2000
HOLD_MEASURES = {"temporal_distance", "original_return", "handback_return"}


def check_explanation(explanation: Explanation, query: Query) -> None:
    if not isinstance(explanation, Explanation):
        raise UserError("explain(query) must return an Explanation.")
    _check_panels(explanation.panels, query)
    _check_figures_and_text(explanation)
    _check_finite("The measure", explanation.measures)
    if "temporal_distance" in explanation.measures and HOLD_MEASURES - set(explanation.measures):
        raise UserError(
            "The audit takes a measure named 'temporal_distance' for the length of an OSF's hold. "
            "Give yours another name."
        )
    phrases = [explanation.caption]
    for panel in explanation.panels:
        phrases += [panel.label, *panel.cues.values()]
        if panel.action:
            _check_action(panel.action, query)
    for phrase in phrases:
        _check_finite(f"In {phrase.key}, the value", phrase.values)
        if "action" in phrase.values:
            _check_action(str(phrase.values["action"]), query)


def check_facts(facts: Facts) -> None:
    if not isinstance(facts, Facts):
        raise UserError("facts(query) must return Facts.")
    _check_finite("The reading", facts.readings)


def panels_differ(explanation: Explanation, query: Query) -> bool:
    """Whether some panel visibly differs from the first at the second pause, and at the end."""
    first, *others = explanation.panels
    if explanation.figures or explanation.text or False in (p.is_game for p in explanation.panels):
        return True
    start, end = query.frame_index(0), query.frame_index(query.follow)

    def differ(other: Panel, frame: int) -> bool:
        shown = (panel.frames[min(frame, len(panel.frames) - 1)] for panel in (first, other))
        return visibly_differ(*(as_shown(picture, query.game) for picture in shown))

    return not others or any(
        differ(other, other.limit or (start + end) // 2) and differ(other, end) for other in others
    )


def _check_figures_and_text(explanation: Explanation) -> None:
    figures, text = explanation.figures, explanation.text
    if not isinstance(figures, Sequence) or not all(isinstance(f, Figure) for f in figures):
        raise UserError("figures must be a list of stimuli.explainers.Figure(picture, alt).")
    if len(figures) > MAX_FIGURES:
        raise UserError(f"An explanation has up to {MAX_FIGURES} figures, not {len(figures)}.")
    if not isinstance(text, str) or len(text) > LONGEST_TEXT:
        raise UserError(f"An explanation's text must be a string of up to {LONGEST_TEXT} letters.")


def _check_finite(subject: str, values: Mapping[str, str | float]) -> None:
    for name, value in values.items():
        if not isinstance(value, str) and not math.isfinite(value):
            raise UserError(f"{subject} '{name}' is {value}. Give a finite number, or omit it.")


def _check_action(action: str, query: Query) -> None:
    known = [*query.answers, *query.game.labels]
    if action not in known:
        raise UserError(
            f"The action '{action}' is not in query.answers, and has no label under "
            f"[stimuli.game_info]. {suggest(action, known)}"
        )


def _check_panels(panels: Sequence[Panel], query: Query) -> None:
    if not 1 <= len(panels) <= MAX_PANELS:
        raise UserError(f"An explanation has 1 to {MAX_PANELS} panels, not {len(panels)}.")
    start = query.frame_index(0)
    for panel in panels:
        if len(panel.frames) <= start:
            raise UserError(
                f"A panel has {len(panel.frames)} frames, but the query is frame {start}. Start "
                "from query.original() or query.film(), which include the lead-in."
            )
        last = min(len(panel.frames) - 1, query.frame_index(query.follow))
        if panel.limit is not None and not start <= panel.limit <= last:
            raise UserError(f"A panel's limit must be a frame from {start} to {last}.")
        kinds = {(np.shape(frame), getattr(frame, "dtype", None)) for frame in panel.frames}
        shape, dtype = next(iter(kinds))
        if len(kinds) > 1 or shape[2:] != (3,) or dtype != np.uint8:
            raise UserError("All frames of a panel must be uint8 RGB arrays of one size.")
