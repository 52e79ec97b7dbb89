"""A task's items as rows of cards, with the arms side by side."""

from functools import partial

import streamlit as st

from stimuli.bundle import (
    Item,
    Manifest,
    TaskPages,
    clip_path,
    still_path,
)
from stimuli.bundle.pages import Row
from stimuli.generate import wording_of
from study_app.authoring.editing import set_veto
from study_app.workbench.bench import Bench, plain
from study_app.workbench.clips import (
    card_width,
    show_cues,
    show_figures,
    show_panel_labels,
    show_words,
)
from study_app.workbench.pilot import show_item_figures
from study_app.workbench.pilot_answers import PilotFigures
from study_app.workbench.replacements import choose_replacement
from study_app.workbench.scored_items import scored_items


class TaskView:
    """One task's rows of cards, as this run of the page draws them."""

    def __init__(
        self,
        bench: Bench,
        manifest: Manifest,
        name: str,
        task: TaskPages,
        pilot: PilotFigures | None,
        as_stills: bool,
    ) -> None:
        self._bench, self._as_stills = bench, as_stills
        self._name, self._task, self._pilot = name, task, pilot
        self._wording = wording_of(manifest, bench.study.stimuli, bench.study.session.text)
        changes = bench.generation.changes
        self._fresh = {*changes.added(), *changes.altered()} if changes else set()

    def show(self) -> None:
        with st.container(horizontal=True):
            for number, row in enumerate(self._task.rows(self._wording.say)):
                with st.container(border=True, width="content"):
                    self._row(row, f"row {number}")

    def _row(self, row: Row, key: str) -> None:
        """A row's cards, with one veto if they all show one item, and else one under each."""
        items = {item.id: item for item in row.cards.values()}
        st.text(row.title)
        with st.container(horizontal=True, width="content"):
            for place, (label, item) in enumerate(row.cards.items()):
                card_key = f"{key} card {place}"
                with st.container(width=card_width(item), gap="xsmall"):
                    self._card(label, item, card_key)
                    if len(items) > 1:
                        owners = [name for name, card in row.cards.items() if card.id == item.id]
                        self._veto_line(item, ", ".join(owners), card_key)
        self._pilot_lines(row)
        if len(items) == 1:
            [item] = items.values()
            self._veto_line(item, "every arm", key)

    def _card(self, label: str, item: Item, key: str) -> None:
        bundle, wording, clip = self._bench.bundle, self._wording, item.clip
        still = still_path(bundle, clip.id)
        st.badge(plain(label), color="gray")
        show_panel_labels(clip, wording)
        if clip.is_picture:
            st.image(clip_path(bundle, clip.id), width="stretch")
        elif self._as_stills and still.exists():
            st.image(still, width="stretch")
            show_cues(clip, wording, key, is_still=True)
        else:
            st.video(clip_path(bundle, clip.id))
            show_cues(clip, wording, key)
        show_figures(clip, wording, partial(clip_path, bundle))
        show_words(item, wording)

    def _pilot_lines(self, row: Row) -> None:
        """The figures of the row's question. They stand under the row, as they are no arm's."""
        for item in scored_items(self._task):
            if self._pilot and item.is_shown_in(row):
                with st.container(width=sum(map(card_width, row.cards.values())), gap="xsmall"):
                    figures = self._pilot.items[self._name][item.id]
                    show_item_figures(figures, self._pilot.is_simulated)

    def _veto_line(self, item: Item, owners: str, key: str) -> None:
        """The button that vetoes an item or keeps it. `owners` names the arms that see it."""
        if not item.agent:  # A file of the researcher's own has no replacement.
            return
        bench, name, key = self._bench, f"{item.id} ({owners})", f"veto {item.id} in {key}"
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            if item.id in bench.study.stimuli.veto:
                done = f"Took back the veto of {item.id}."
                bench.edit_button(f"Keep {name}", done, set_veto, item.id, False, key=key)
                chosen = bench.study.stimuli.replacements.get(item.id)
                st.badge(plain(f"vetoed for {chosen}") if chosen else "vetoed", color="red")
            else:
                done = f"Vetoed {item.id}. Generate to replace it."
                bench.edit_button(f"Veto {name}", done, set_veto, item.id, True, key=key)
                is_busy = bench.is_frozen or bench.generation.is_running
                if st.button("Replace…", key=f"replace {key}", disabled=is_busy):
                    choose_replacement(bench, item.id, self._wording)
            if item.id in self._fresh:
                st.badge("changed", color="blue")
