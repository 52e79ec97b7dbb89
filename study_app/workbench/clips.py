"""The words around a clip: labels above its panels, cues under them, and its caption or key."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from stimuli.audit.contact_sheet import measure_lines
from stimuli.audit.text import q_values_text
from stimuli.bundle import Clip, ExplainedItem, Item, Trial
from stimuli.bundle.wording import Wording
from study_app.workbench.bench import plain

PANEL_WIDTH = 230


def show_panel_labels(clip: Clip, wording: Wording) -> None:
    if not clip.panels:
        return
    columns = st.columns(len(clip.panels), gap="xxsmall", vertical_alignment="bottom")
    for column, label in zip(columns, clip.panels, strict=True):
        column.text(wording.say(label), width="stretch", text_alignment="center")


def show_cues(
    clip: Clip, wording: Wording, key: str, is_still: bool = False, autoplay: bool = False
) -> None:
    """A line under each panel. It follows the video in its container, or suits the clip's still."""
    if not clip.cues:
        return
    panels = [
        [
            {"start": cue.start, "text": wording.say(cue.text)}
            for cue in clip.cues
            if cue.panel == panel
        ]
        for panel in range(len(clip.panels))
    ]
    last_pause = clip.markers[-1].start if clip.markers else clip.seconds
    data = {"panels": panels, "stillAt": last_pause if is_still else None, "autoplay": autoplay}
    _cue_lines()(data=data, key=f"cues of {key}")


@cache
def _cue_lines() -> ComponentRenderer:
    """The component, which can only be made once the server runs. `st.video` tells no time."""
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    styles = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    return st.components.v2.component("cue_lines", js=script, css=styles)


def show_figures(clip: Clip, wording: Wording, content_of: Callable[[str], bytes | Path]) -> None:
    for figure in clip.figures or ():
        st.image(content_of(figure.id), width=figure.width, caption=plain(wording.alt(figure)))


def show_words(item: Item, wording: Wording) -> None:
    """An explanation's caption and measures, or a trial's question and key."""
    if isinstance(item, ExplainedItem):
        st.text(wording.say(item.caption))
        if item.clip.text:
            st.text(item.clip.text)
        st.caption(plain(", ".join(measure_lines(item.measures))))
    if isinstance(item, Trial):
        st.text(wording.say(item.prompt))
        st.text(f"Key: {wording.options(item)[item.answer]}")
        if item.q_values:
            st.caption(plain(f"Q, in value units: {q_values_text(item.q_values)}"))


def card_width(item: Item) -> int:
    clip = item.clip
    is_wide = clip.width > 2 * clip.height or not clip.panels or clip.figures
    return PANEL_WIDTH * max(len(clip.panels), 2 if is_wide else 1)
