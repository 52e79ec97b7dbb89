"""Explore: an episode's holds, and the gap curve and clip of one step, for any δ."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from osf.errors import UserError, writing_to
from osf.method.timeline import hold_lengths
from osf.pictures.explanation import save_explanation
from stimuli.bundle import Clip, Phrase
from stimuli.explore import ExploredEpisode, explore_episode
from stimuli.record.setup import Setup, load_setup
from stimuli.settings.inputs import read_inputs
from study_app.authoring.editing import set_delta
from study_app.study import Study
from study_app.workbench.bench import Bench, chart_spec, kept, plain
from study_app.workbench.clips import show_cues, show_panel_labels

MOST_EPISODES = 1000
LEAST_DELTA = 1e-12


def page(bench: Bench) -> None:
    st.header("Explore")
    if not bench.study.stimuli.game:
        st.info("This study shows only your own media, so it has no agent to explore.")
        return
    bench.say_if_frozen()
    setup = _setup_of(bench.study)
    agent = st.sidebar.selectbox("Agent", list(setup.players), **kept("agent"))
    number = st.sidebar.number_input("Episode", 1, MOST_EPISODES, **kept("episode"))
    settings, player = setup.settings, setup.players[agent]
    game = player.key, settings.agents, settings.seed, number, settings.episode_steps
    shown_as = repr((game, settings.reward_aware, setup.pace, setup.game, setup.rollouts))
    explored = replace(_explored(shown_as, setup, agent, number), setup=setup, player=player)
    delta = _chosen_delta(explored, explored.study_delta(bench.manifest))
    step_key = f"step of {game}"
    if step_key not in st.session_state:
        st.session_state[step_key] = explored.telling_step(delta)
    step = st.sidebar.number_input("Step", 0, explored.steps[-1], **kept(step_key))
    # The quickest part is drawn first, and the slowest last.
    top, (left, right), below = st.container(), st.columns(2, gap="large"), st.container()
    with left:
        _gap_curve(explored, step, delta)
    with top:
        _timeline(explored, step, delta, step_key)
    with st.sidebar:
        _delta_button(bench, setup, delta)
        _figure_button(bench, explored, number, step, delta)
    with right if setup.rollouts == 1 else below:
        _side_by_side(bench, explored, step, delta, shown_as)


def _setup_of(study: Study) -> Setup:
    with study.pointing_into_file():
        stimuli = study.stimuli.model_copy(update={"veto": [], "replacements": {}})
        key = read_inputs(stimuli, study.folder).key + stimuli.game_info.model_dump_json()
        return _loaded(key, study)


@st.cache_resource(max_entries=4, show_spinner="Loading the agents")
def _loaded(key: str, _study: Study) -> Setup:
    return load_setup(_study.stimuli, _study.folder)


@st.cache_resource(max_entries=16, show_spinner="Holding the action at every step", show_time=True)
def _explored(key: str, _setup: Setup, agent: str, number: int) -> ExploredEpisode:
    return explore_episode(_setup, agent, number)


@st.cache_resource(max_entries=200, show_spinner="Drawing the clip")
def _clip(
    key: str, _explored: ExploredEpisode, step: int, delta: float
) -> tuple[Clip, Phrase, bytes]:
    explanation, drawn = _explored.clip(step, delta)
    return drawn.clip, explanation.caption, drawn.video


def _chosen_delta(explored: ExploredEpisode, known: float | None) -> float:
    """A box and a slider for δ. It is kept for another episode, but not for another agent."""
    key, own = f"delta of {explored.player.key}", known or explored.estimated_delta()
    st.session_state.setdefault(key, own)
    delta: float = st.sidebar.number_input(
        "δ",
        LEAST_DELTA,
        step=10.0 ** (math.floor(math.log10(own)) - 1),
        format="%g",
        help="How much worse the agent must expect to do for a hold to end, in its own values.",
        **kept(key),
    )
    delta = float(f"{delta:g}")  # What is written into the study is what the page shows.

    def slide() -> None:
        st.session_state[key] = st.session_state["delta slider"]

    st.session_state["delta slider"] = delta
    st.sidebar.select_slider(
        "Round values of δ",
        sorted({own, delta, *explored.deltas_worth_trying(own)}),
        format_func="{:g}".format,
        on_change=slide,
        label_visibility="collapsed",
        **kept("delta slider"),
    )
    about = "" if explored.setup.settings.delta else ", by its quantile,"
    estimate = f"In this episode the study's quantile is {own:g}. Generating settles its δ."
    st.sidebar.caption(f"The study's δ for this agent{about} is {own:g}." if known else estimate)
    return delta


def _timeline(explored: ExploredEpisode, step: int, delta: float, step_key: str) -> None:
    lengths, is_limited = hold_lengths(explored.curves, delta)
    game, steps = explored.setup.game, explored.steps
    is_whole = lengths == explored.curves.shape[1]
    unlimited = np.where(is_whole, "outlasts the clip", "the game stops it")
    holds = {
        "step": steps,
        "steps": lengths,
        "ending": np.where(is_limited, "reaches δ", unlimited),
        "action": [game.label(explored.answer(at)).button for at in steps],
        "chosen": np.equal(steps, step),
    }

    def pick() -> None:
        for point in st.session_state["timeline"].selection["pick"]:
            st.session_state[step_key] = int(point["step"])

    st.caption(
        f"How long each step's action could be held. At this δ, {is_limited.mean():.0%} of the "
        "holds reach it within a clip. Click one to see it."
    )
    spec = chart_spec("timeline.json")
    st.vega_lite_chart(pd.DataFrame(holds), spec, height=240, key="timeline", on_select=pick)


def _gap_curve(explored: ExploredEpisode, step: int, delta: float) -> None:
    curve, pace = explored.curves[step], explored.setup.pace
    [length], [is_limited] = hold_lengths(curve[None], delta)
    gaps = [0, *curve[np.isfinite(curve)]]
    points = pd.DataFrame({"steps": range(len(gaps)), "gap": gaps, "delta": delta})
    points["limit"] = is_limited & (points["steps"] == length)
    doing = explored.setup.game.label(explored.answer(step)).doing
    held = "1 step" if length == 1 else f"{length} steps"
    if not pace.turn_based:
        held += f" ({pace.seconds(int(length)):g} s)"
    ending = "" if is_limited else ", and meets no limit"
    st.markdown(plain(f"Step {step}, δ = {delta:g}: it can keep {doing} for {held}{ending}."))
    st.vega_lite_chart(points, chart_spec("gap.json"), height=300)
    if explored.setup.settings.reward_aware:
        st.caption("This is the reward-aware gap, by which the study places its limits.")


def _side_by_side(
    bench: Bench, explored: ExploredEpisode, step: int, delta: float, key: str
) -> None:
    if not explored.has_clip(step):
        lead_in = explored.setup.pace.lead_in
        st.info(f"A clip takes {lead_in} steps of unbroken play before this one, and one after.")
        return
    clip, caption, video = _clip(key, explored, step, delta)
    wording = explored.wording(bench.study.session.text)
    with st.container(width=clip.width * 4 // 5):
        show_panel_labels(clip, wording)
        st.video(video, muted=True, loop=True)
        show_cues(clip, wording, "explored", autoplay=True)
        st.text(wording.say(caption))


def _delta_button(bench: Bench, setup: Setup, delta: float) -> None:
    done = f"Wrote delta = {delta:g}. Generate again under Review."
    bench.edit_button("Write this δ into the study", done, set_delta, delta, width="stretch")
    if len(setup.players) > 1 and not setup.as_written.delta:
        st.caption("It would hold for all the study's agents, in place of a quantile for each.")


@st.fragment
def _figure_button(
    bench: Bench, explored: ExploredEpisode, number: int, step: int, delta: float
) -> None:
    kind = st.segmented_control(
        "Figure", ["pdf", "png", "svg"], default="pdf", required=True, **kept("figure")
    )
    if st.button("Save the paper's figure", width="stretch"):
        name = f"{explored.player.sha256[:4]}-episode{number}-step{step}-delta{delta:g}.{kind}"
        path = bench.study.folder / "figures" / f"osf-{name}"
        try:
            with st.spinner("Drawing the figure"), writing_to(path):
                save_explanation(explored.semifactual(step, delta), path)
        except UserError as error:
            st.error(plain(str(error)))
        else:
            st.success(plain(f"Saved {path}"))
