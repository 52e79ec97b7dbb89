"""The smallest effect that a study's cap can detect, as a sentence with its assumptions."""

from bisect import bisect_left
from collections.abc import Sequence

from analysis.models import model_named
from analysis.plan import Plan
from analysis.power.scenarios import Layout, Stated, from_design
from analysis.power.simulation import power

USUAL_POWER = 0.8
DIFFERENCES = [step / 1000 for step in range(1, 440)]
EFFECTS = [step / 100 for step in range(1, 301)]


def sensitivity(
    plan: Plan,
    conditions: Sequence[str],
    trials: int | None,
    cap: int | None,
    layout: Layout | None = None,
) -> str:
    """The sentence on power. `trials` is None unless the primary outcome is an accuracy."""
    if len(conditions) < 2:
        return "Power: the study has one condition, so nothing is compared."
    if not cap:
        return (
            "Power: the study has no cap, so the effect that it can detect is not known. "
            "`osf-study power` finds a number for session.max_participants."
        )
    groups = layout.groups if layout else []
    an_arm = cap // len(groups or conditions)
    shared = f"who each meet {len(groups[0])} conditions" if groups else f"{an_arm} an arm"
    tried = [Stated(difference=d) for d in DIFFERENCES] if trials else list(map(Stated, EFFECTS))

    def power_for(stated: Stated) -> float:
        return power(from_design(plan, conditions, trials, stated, layout), an_arm)

    found = bisect_left(tried, USUAL_POWER, key=power_for)
    scenario = from_design(plan, conditions, trials, tried[min(found, len(tried) - 1)], layout)
    first, second = scenario.sides
    effect = f"d = {first.cohens_d(second):.2f}"
    if trials:
        effect = f"{100 * (first.mean - second.mean):.1f} points of accuracy ({effect})"
    claim = f"the smallest effect that is found with {USUAL_POWER:.0%} power is {effect}"
    if found == len(tried):
        claim = f"not even {effect} is found with {USUAL_POWER:.0%} power"
    where, family = scenario.words()
    claim += f", {where}" if scenario.term else ""
    holm = f", with Holm's correction over {family}" if family else ""
    return (
        f"Power: at the cap of {cap} participants, {shared}, {claim}. That assumes "
        f"{scenario.assumption}; a two-sided {model_named(scenario.test).title} at α = "
        f"{plan.alpha:g}{holm}; and that nobody is excluded."
    )
