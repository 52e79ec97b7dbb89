"""A pilot's figures in Review: whose answers they are, and each item's beside its clip."""

import streamlit as st

from analysis.formats import bounded, counted, span
from analysis.outcomes.pooled_items import PooledItem
from osf.errors import UserError
from stimuli.bundle import Manifest
from study_app.hosting.home import refresh
from study_app.hosting.snapshots import age_of
from study_app.store.address import host_of
from study_app.study.deployment import snapshots_of
from study_app.workbench.bench import Bench, plain
from study_app.workbench.pilot_answers import Pilot, PilotFigures, reading_pilot

_HOST_FAULT = "host's fault"
"""The session's key for what went wrong in the last fetch. It is absent before the first."""


def pilot_figures(bench: Bench, manifest: Manifest) -> PilotFigures | None:
    """The pilot's figures, if it has any, under a line that says whose answers they are."""
    if host_of(bench.study, bench.database) and not _has_snapshot(bench):
        return None
    try:
        with reading_pilot(bench.study, bench.database) as pilot:
            if pilot is None:
                return None
            figures = _figures(pilot.fingerprint() + manifest.sha256, pilot, manifest)
    except UserError as error:
        st.warning(plain(f"The pilot's answers cannot be read. {error}"))
        return None
    who = "simulated participant" if figures.is_simulated else "pilot participant"
    source = (
        f"The items' figures come from the {figures.analysed:,} of "
        f"{counted(figures.assigned, who)} who pass the plan's exclusions. They are pooled over "
        "the arms, so that no item is picked for its effect."
    )
    if figures.is_simulated:
        source += " There is no real pilot yet, and simulated answers say nothing about the items."
    st.info(plain(source))
    return figures


def show_item_figures(item: PooledItem, is_simulated: bool) -> None:
    source = "Simulated" if is_simulated else "Pilot"
    if not item.answers:
        st.text(f"{source}: no answers to this question")
        return
    found = item.discrimination
    correlation = f"{bounded(found.r)} {span(found.interval, bounded)}" if found else item.problem
    st.text(
        f"{source}: {counted(item.answers, 'answer')} to this question\n"
        f"Right: {item.right / item.answers:.0%} (chance {item.chance:.0%})\n"
        f"Discrimination: {correlation}"
    )
    for flag in item.flags:
        st.badge(flag, color="orange")


@st.cache_resource(max_entries=4, show_spinner="Reading the pilot's answers")
def _figures(key: str, _pilot: Pilot, _manifest: Manifest) -> PilotFigures:
    return _pilot.figures(_manifest)


def _has_snapshot(bench: Bench) -> bool:
    """Fetch a deployed study's answers, once for each visit and on request, and say their age."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Fetch the host's answers") or _HOST_FAULT not in st.session_state:
            with st.spinner("Asking the host"):
                st.session_state[_HOST_FAULT] = _fetch(bench)
        snapshots = snapshots_of(bench.study.folder)
        if snapshots:
            st.caption(plain(f"The answers are those of the snapshot of {age_of(snapshots[-1])}."))
    if fault := st.session_state[_HOST_FAULT]:
        st.warning(plain(fault))
    return bool(snapshots)


def _fetch(bench: Bench) -> str:
    """Bring the snapshot up to date as any command does. Gives what went wrong, if anything."""
    try:
        is_fresh = refresh(bench.study, bench.database)
    except UserError as error:
        return str(error)
    return "" if is_fresh else "The host is out of reach, so newer answers may be missing."
