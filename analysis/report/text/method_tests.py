"""The Method's sentences on the tests that were run."""

from collections.abc import Iterator

from analysis.export.schema import DesignRecord
from analysis.formats import listed
from analysis.models import model_named
from analysis.models.model import PlannedTests, Tested
from analysis.results import OutcomeResult, Results


def planned_tests(design: DesignRecord) -> PlannedTests:
    return PlannedTests(
        design.plan.alpha,
        design.condition_names,
        design.factors,
        design.plan.covariates,
        design.tests_factors,
        asks_some_arms_only=any(question.conditions for question in design.questions),
        is_within=design.within is not None,
        is_mixed=design.within is not None and design.within.is_mixed,
    )


def tests_that_ran(results: Results) -> Iterator[str]:
    plan, primary = results.design.plan, results.outcomes[0]
    tested, untested = [], []
    for result in results.outcomes:
        if result.outcome.is_outside_periods:
            continue
        if any(pair.p is not None for pair in result.planned.pairs):
            tested.append((result.outcome.label.lower(), result.planned))
        else:
            untested.append(result.outcome.label.lower())
    if not tested:
        why = "there were too few data" if primary.planned.pairs else "the study has only one"
        yield f"No conditions were compared, as {why}."
    else:
        planned = planned_tests(results.design)
        yield from model_named(plan.test).method(planned, Tested(tested, primary.planned))
        if untested:
            yield f"No test could be run on {listed(untested)}."
    kind = "paired t" if results.design.within else "Welch"
    if any(check.p is not None for check in primary.equivalence):
        yield (
            f"We tested equivalence on the primary outcome by two one-sided {kind} tests, with a "
            f"margin of ±{plan.equivalence_margin:g}."
        )
    unadjusted = ", without covariates" if plan.covariates else ""
    if _has_estimates([primary], "item_bootstrap"):
        yield f"We checked the primary result by a participant-by-item bootstrap{unadjusted}."
    if primary.periods and primary.periods.adjusted.period_test:
        yield "The period's effect is from a linear model with a jackknife over participants."


def further_tests(results: Results) -> Iterator[str]:
    """The appendix's Method."""
    beside = {
        "by a trial-level logistic GEE clustered by participant": "trial_model",
        "by a participant-by-item bootstrap": "item_bootstrap",
    }
    done = [words for words, key in beside.items() if _has_estimates(results.outcomes, key)]
    if done:
        unadjusted = ", without covariates" if results.design.plan.covariates else ""
        yield f"We also analysed accuracy {listed(done)}{unadjusted}."
    if _has_estimates(results.outcomes, "against_guessing"):
        yield (
            "We tested each condition's accuracy against chance and the simple guessing strategies "
            "open to it, with Holm's correction over all such tests of an outcome."
        )


def _has_estimates(outcomes: list[OutcomeResult], checks: str) -> bool:
    return any(check.estimate is not None for found in outcomes for check in getattr(found, checks))
