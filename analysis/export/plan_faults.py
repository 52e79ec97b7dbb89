"""Checks a plan against what a study measures."""

from collections.abc import Iterator

from analysis.export.outline import Outcome, Outline
from analysis.models import DEFAULT_WITHIN, MODELS, adjusting_models
from analysis.plan import Plan
from osf.errors import Fault, UserError, suggest


def check_plan(plan: Plan, outline: Outline) -> None:
    if problems := [f"{'.'.join(map(str, f.key))}: {f.problem}" for f in faults(plan, outline)]:
        raise UserError("\n".join(problems))


def faults(plan: Plan, outline: Outline) -> Iterator[Fault]:
    """Where a plan names what the study lacks, or cannot be run as it says."""
    for name in dict.fromkeys(name for pair in plan.contrasts for name in pair):
        if name not in outline.conditions:
            problem = f"there is no condition '{name}'. {suggest(name, outline.conditions)}"
            yield Fault(("analysis", "contrasts"), problem, name=name)
    measured: dict[str, Outcome] = {}
    for outcome in (*outline.outcomes(), *outline.numbers()):
        if measured.setdefault(outcome.name, outcome) is not outcome:
            problem = f"The rating scale '{outcome.name}' has an outcome's name. Rename it."
            yield Fault(("session", "questionnaires"), problem)
    taken = [*measured, "participant", "condition", *(["period"] if outline.within else [])]
    for name in plan.own_outcomes:
        if name.casefold() in map(str.casefold, taken):
            yield Fault(("analysis", "own_scores"), f"'{name}' is taken. Rename that column.")
        taken.append(name)
    outcomes = {outcome.name: outcome for outcome in outline.outcomes(plan.own_outcomes)}
    yield from _primary_faults(plan, outline, outcomes)
    for name in plan.secondary:
        if name not in outcomes:
            problem = f"this study does not measure '{name}'. {suggest(name, outcomes)}"
            yield Fault(("analysis", "secondary"), problem, ["analysis.own_scores"], name)
    yield from _test_faults(plan, outline)
    for name in dict.fromkeys(plan.covariates):
        yield from _covariate_faults(name, plan, outline, outcomes | measured)
    if plan.exclusions.min_response_seconds and not outline.timed_task:
        problem = "this study has no trials to time. Use min_minutes."
        yield Fault(("analysis", "exclusions", "min_response_seconds"), problem)


def _test_faults(plan: Plan, outline: Outline) -> Iterator[Fault]:
    model = MODELS[plan.test]
    if plan.covariates and not model.adjusts:
        advice = f"Set test = {adjusting_models()}, or remove them."
        problem = f'the test "{plan.test}" takes none. {advice}'
        yield Fault(("analysis", "covariates"), problem, rests_on=["analysis.test"])
    if outline.within and not model.compares_within:
        problem = "compares different people, and here each meets several conditions"
    elif not outline.within and not model.compares_between:
        problem = "pairs a person's scores, and here each meets one condition"
    else:
        return
    other = model.counterpart or DEFAULT_WITHIN
    yield Fault(("analysis", "test"), f'"{plan.test}" {problem}. Set test = "{other}".')


def _primary_faults(plan: Plan, outline: Outline, outcomes: dict[str, Outcome]) -> Iterator[Fault]:
    key, rests_on = ("analysis", "primary"), ["analysis.primary", "analysis.own_scores"]
    if not outcomes:
        problem = "this study measures nothing. Add trials, ratings or questions with a key."
        yield Fault(key, problem, rests_on)
        return
    if (primary := outcomes.get(plan.primary)) is None:
        # Another task's accuracy has a similar name, and is no correction.
        advice = suggest("" if plan.primary.endswith("_accuracy") else plan.primary, outcomes)
        problem = f"this study does not measure '{plan.primary}'. {advice}"
        yield Fault(key, problem, rests_on, plan.primary)
        return
    if primary.is_baseline:
        problem = (
            f"'{plan.primary}' is measured before the arms begin to differ (with "
            f"'{outline.first_difference}'), so it could show no effect. Put it later through "
            "session.order."
        )
        yield Fault(key, problem, rests_on)
    elif primary.is_outside_periods:
        problem = f"'{plan.primary}' is measured just once, and so in no condition."
        yield Fault(key, f"{problem} Put its block into the repeat of session.order.", rests_on)
    compared = {name for pair in plan.pairs(outline.conditions) for name in pair}
    unasked = [a for a in outline.conditions if a in compared and a not in primary.conditions]
    if unasked and not primary.is_outside_periods:
        problem = (
            f"'{plan.primary}' is not measured in '{unasked[0]}'. Ask it there too, or list "
            "contrasts without that condition."
        )
        yield Fault(key, problem, [*rests_on, "analysis.contrasts"])
    if (margin := plan.equivalence_margin or 0) >= 1 and primary in outline.task_outcomes():
        problem = (
            f"{plan.primary} runs from 0 to 1, so {margin:g} covers every result; write "
            f"{margin / 100:g} for {margin:g} percentage points."
        )
        yield Fault(("analysis", "equivalence_margin"), problem, rests_on)


def _covariate_faults(
    name: str, plan: Plan, outline: Outline, measured: dict[str, Outcome]
) -> Iterator[Fault]:
    key, first = ("analysis", "covariates"), outline.first_difference
    if name not in measured:
        problem = f"this study does not measure '{name}'. {suggest(name, measured)}"
        yield Fault(key, problem, ["analysis.own_scores"], name)
    elif name == plan.primary or plan.covariates.count(name) > 1:
        yield Fault(key, f"'{name}' is in the model twice. Remove it here.", ["analysis.primary"])
    elif outline.within and not measured[name].is_outside_periods:
        problem = (
            f"'{name}' is measured in each period, so an earlier condition may have changed it. "
            "Measure it before the repeat in session.order, or remove it here."
        )
        yield Fault(key, problem)
    elif name in plan.own_outcomes or not (measured[name].is_baseline or outline.never_differs):
        since = f" (with '{first}')" if first else ""
        problem = (
            f"'{name}' is measured after the arms begin to differ{since}, so the condition may "
            "have changed it, and adjusting for it would bias the effect. Measure it earlier "
            "through session.order, or remove it here."
        )
        yield Fault(key, problem)
