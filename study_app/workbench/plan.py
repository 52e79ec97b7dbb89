"""Plan: power against sample size for the study's own design, and what it would cost."""

import pandas as pd
import streamlit as st

from analysis.models import MODELS
from analysis.models.scenario import Scenario
from analysis.power.scenarios import USUAL_ACCURACY, USUAL_SPREAD, Stated
from analysis.power.simulation import SampleSize, sample_size
from analysis.report.terminal import assumption_lines, recruiting_lines
from analysis.stats.hypotheses import levels_of, sum_coded
from study_app.authoring.editing import set_cap
from study_app.design.length import expected_minutes
from study_app.design.planned_power import layout_of, planned_scenario, recruiting_cost, trials_of
from study_app.study import Study
from study_app.workbench.bench import Bench, chart_spec, kept, plain


def page(bench: Bench) -> None:
    st.header("Plan")
    bench.say_if_frozen()
    study = bench.study
    with st.sidebar:
        stated = _assumptions(study)
        target = st.slider("Power to reach, %", 50, 99, 80, **kept("power")) / 100
    scenario = planned_scenario(study, study.analysis, stated)
    design = study.analysis, layout_of(study), list(scenario.arms), scenario.assumption
    size = _sample_size(repr((design, stated)), scenario, target)
    for line in recruiting_lines(size, scenario):
        st.markdown(plain(line))
    _costs(bench, size)
    cap = study.session.max_participants
    with st.container(horizontal=True, vertical_alignment="center"):
        done = f"Wrote max_participants = {size.participants}."
        label = f"Write a cap of {size.participants:,} into the study"
        bench.edit_button(label, done, set_cap, size.participants, key="cap", type="primary")
        st.caption(f"Its cap is {cap:,}." if cap else "It has no cap.")
    st.code("\n".join(assumption_lines(size, scenario)), language=None, wrap_lines=True)


@st.cache_resource(max_entries=100, show_spinner="Simulating studies", show_time=True)
def _sample_size(key: str, _scenario: Scenario, target: float) -> SampleSize:
    return sample_size(_scenario, target)


def _assumptions(study: Study) -> Stated:
    plan, factors = study.analysis, layout_of(study).factors
    adjusts = MODELS[plan.test].adjusts
    effects = sum_coded(factors) if adjusts and len(levels_of(factors)) > 1 else {}
    pairs = plan.pairs([arm.name for arm in study.stimuli.conditions])
    terms = {term.replace(":", " × "): term for term in effects}
    contrasts = {" against ".join(pair): pair for pair in pairs}
    confirmatory_first = [*contrasts, *terms] if plan.contrasts else [*terms, *contrasts]
    sought = st.selectbox("Effect to find", confirmatory_first, **kept("sought")) or ""
    effect = difference = accuracy = spread = correlation = practice = None
    is_accuracy = bool(trials_of(plan.primary, study))
    if is_accuracy and not st.toggle("State it as Cohen's d", **kept("as d")):
        label = "Smallest that matters, in points"
        difference = st.number_input(label, 0.5, 60.0, 8.0, 1.0, **kept("points")) / 100
    else:
        label = "Smallest that matters, as Cohen's d"
        effect = st.number_input(label, 0.05, 3.0, 0.4, 0.05, **kept("d"))
    if is_accuracy:
        accuracy = st.number_input(
            "Accuracy without it, %", 1, 99, round(100 * USUAL_ACCURACY), **kept("accuracy")
        )
        spread = st.number_input(
            "SD of abilities, in log odds", 0.0, 3.0, USUAL_SPREAD, 0.1, **kept("spread")
        )
    if study.session.within:
        label = "Correlation of a person's scores"
        correlation = st.number_input(label, 0.0, 0.95, None, 0.05, **kept("correlation"))
        label = f"Gain with each period, in {'points' if is_accuracy else 'SDs'}"
        most, unit = (20.0, 100) if is_accuracy else (2.0, 1)
        practice = st.number_input(label, -most, most, 0.0, most / 20, **kept("practice")) / unit
    elif plan.covariates and adjusts:
        correlation = st.number_input(
            "Correlation with the covariates", 0.0, 0.95, None, 0.05, **kept("correlation")
        )
    excluded = st.number_input("Drop out or are excluded, %", 0, 90, 10, **kept("excluded")) / 100
    return Stated(
        effect,
        difference,
        accuracy and accuracy / 100,
        excluded,
        contrasts.get(sought),
        spread,
        correlation,
        terms.get(sought),
        practice,
    )


@st.fragment
def _costs(bench: Bench, size: SampleSize) -> None:
    expected, advice = 15.0, "A guess, until there is a bundle to estimate it from."
    if bench.manifest:
        expected = expected_minutes(bench.study, bench.manifest)
        advice = "Estimated from the bundle. A pilot gives the real figure."
    columns = st.columns(4, vertical_alignment="bottom")
    pay = columns[0].number_input("Pay for an hour", 0.0, value=12.0, step=0.5, **kept("pay"))
    # The box stays empty until it is typed in, so that the estimate follows a new bundle.
    typed = columns[1].number_input(
        "Minutes a session",
        0.0,
        value=None,
        step=1.0,
        placeholder=f"{expected:g}, estimated",
        help=advice,
        **kept("minutes"),
    )
    minutes = expected if typed is None else typed
    fee = columns[2].number_input("Platform's fee and tax, %", 0, **kept("fee")) / 100
    cost = recruiting_cost(size.participants, minutes, pay, fee)
    columns[3].metric("Cost, in the pay's currency", f"{cost:,.2f}")
    arms = size.participants // size.participants_per_arm
    sizes = [arms * point.participants_per_arm for point in size.curve]
    curve = {
        "participants": sizes,
        "power": [point.power for point in size.curve],
        "cost": [recruiting_cost(count, minutes, pay, fee) for count in sizes],
        "chosen": [count == size.participants for count in sizes],
    }
    st.vega_lite_chart(pd.DataFrame(curve), chart_spec("power.json"), height=320)
    st.caption("Each point is labelled with its cost, if every recruit is paid in full.")
