"""Review: the bundle's audit and items, vetoes, and generating again."""

import streamlit as st

from stimuli.audit.contact_sheet import measure_meanings
from stimuli.audit.text import audit_lines, cautions
from stimuli.bundle import Manifest, damaged_clips, damaged_clips_error
from stimuli.dry_run.verdicts import CAVEAT, dry_run_findings
from stimuli.generate import changed_inputs
from study_app.authoring.editing import set_veto
from study_app.design.cautions import design_cautions
from study_app.design.planned_power import dry_run_verdict
from study_app.workbench.bench import Bench, kept, plain
from study_app.workbench.generation import Generation
from study_app.workbench.items import TaskView
from study_app.workbench.pilot import pilot_figures
from study_app.workbench.scored_items import scored_items


def page(bench: Bench) -> None:
    st.header("Review")
    bench.say_if_frozen()
    choosers, manifest = st.sidebar.container(), bench.manifest
    with st.sidebar:
        _generating(bench)
        _vetoes(bench)
    _last_run(bench.generation)
    if manifest is None:
        st.info("There is no bundle yet, or it is damaged. Press Generate.")
        return
    if damaged := damaged_clips(bench.bundle, manifest):
        raise damaged_clips_error(bench.bundle, damaged)
    _audit(bench, manifest)
    sets = {stimuli.id: stimuli for stimuli in manifest.sets}
    tasks = sets[choosers.selectbox("Stimulus set", list(sets), **kept("set"))].tasks
    name = choosers.selectbox("Task", list(tasks), **kept("task"))
    as_stills = choosers.toggle(
        "Stills", help="Each clip's last pause, to scan them at a glance.", **kept("stills")
    )
    pilot = pilot_figures(bench, manifest) if any(scored_items(tasks[name])) else None
    TaskView(bench, manifest, name, tasks[name], pilot, as_stills).show()


def _generating(bench: Bench) -> None:
    generation, manifest, study = bench.generation, bench.manifest, bench.study
    is_running = generation.is_running
    changed = changed_inputs(manifest, study.stimuli, study.folder) if manifest else []
    if changed and not is_running:
        st.warning(plain(f"Changed since this bundle was made: {', '.join(changed)}."))
    st.button(
        "Generate",
        on_click=generation.start,
        args=(bench.study.file.path, bench.database),
        type="primary" if changed or not manifest else "secondary",
        disabled=is_running,
        width="stretch",
    )
    if is_running:
        _progress(generation)


@st.fragment(run_every=0.5)
def _progress(generation: Generation) -> None:
    if not generation.is_running:
        st.rerun()
    label, done, total = generation.progress
    st.progress(done / total, f"{label}: {done} of {total}" if total > 1 else label)


def _vetoes(bench: Bench) -> None:
    """A button to take back each veto, since a replaced item has no card left."""
    if vetoes := dict.fromkeys(bench.study.stimuli.veto):
        st.caption("Vetoed")
    for item in vetoes:
        label, done = f"Take back {item}", f"Took back the veto of {item}."
        bench.edit_button(label, done, set_veto, item, False, key=label, type="tertiary")


def _last_run(generation: Generation) -> None:
    if generation.error:
        st.error("Generating stopped, and the bundle is as it was:")
        st.code(generation.error, language=None, wrap_lines=True)
    elif generation.done:
        st.success(plain(f"{generation.done}."))
    if generation.changes and (lines := list(generation.changes.lines())):
        with st.expander("What changed", expanded=True):
            st.code("\n".join(lines), language=None, wrap_lines=True)


def _audit(bench: Bench, manifest: Manifest) -> None:
    for caution in (*cautions(manifest), *design_cautions(bench.study)):
        st.warning(plain(caution))
    if manifest.dry_run:
        st.code(
            "\n".join(audit_lines(list(dry_run_findings(manifest.dry_run)))),
            language=None,
            wrap_lines=True,
        )
        st.caption(plain(dry_run_verdict(bench.study, manifest) or CAVEAT))
    with st.expander("Audit"):
        st.code("\n".join(audit_lines(manifest.audit)), language=None, wrap_lines=True)
    if meanings := measure_meanings(manifest):
        with st.expander("What the measures mean"):
            for name, meaning in meanings.items():
                st.markdown(f"**{name.replace('_', ' ')}**: {plain(meaning)}")
