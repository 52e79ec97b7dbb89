"""The dialog in which a researcher chooses what replaces an item."""

import streamlit as st

from osf.errors import UserError
from stimuli.bundle.wording import Wording
from stimuli.replacements import Offer, offers_for
from stimuli.settings.inputs import read_inputs
from study_app.authoring.editing import set_replacement
from study_app.study import Study
from study_app.workbench.bench import Bench, plain
from study_app.workbench.clips import (
    card_width,
    show_cues,
    show_figures,
    show_panel_labels,
    show_words,
)


@st.dialog("Choose a replacement", width="large")
def choose_replacement(bench: Bench, item: str, wording: Wording) -> None:
    study = bench.study
    try:
        with study.pointing_into_file():
            offers = _offers(read_inputs(study.stimuli, study.folder).key, item, study)
    except UserError as error:
        st.error(plain(str(error)))
        return
    if not offers:
        st.info(plain(f"No other state fits in place of {item}. A veto would leave it out."))
    for offer in offers:
        with st.container(border=True):
            _show(offer, wording)
            if st.button(plain(f"Take {offer.id}")):
                _take(bench, item, offer)


def _take(bench: Bench, item: str, offer: Offer) -> None:
    """Unlike `Bench.edit_button` it shows no toast, which would take the dialog's place."""
    try:
        set_replacement(bench.study, item, offer.id, bench.database)
    except UserError as error:
        st.error(plain(str(error)))
    else:
        st.rerun()


@st.cache_resource(max_entries=20, show_spinner="Drawing replacements", show_time=True)
def _offers(key: str, item: str, _study: Study) -> list[Offer]:
    return offers_for(item, _study.stimuli, _study.folder)


def _show(offer: Offer, wording: Wording) -> None:
    with st.container(horizontal=True):
        for label, card in offer.cards.items():
            with st.container(width=card_width(card), gap="xsmall"):
                st.badge(plain(label), color="gray")
                show_panel_labels(card.clip, wording)
                st.video(offer.files[card.clip.id])
                show_cues(card.clip, wording, f"offer {offer.id} {label}")
                show_figures(card.clip, wording, offer.files.__getitem__)
                show_words(card, wording)
    if offer.concessions:
        st.warning(plain(f"It falls short of its task's rule: {', '.join(offer.concessions)}."))
