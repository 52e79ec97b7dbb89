"""The effect of the period, and the first period alone, in words."""

from collections.abc import Iterator

from analysis.formats import listed
from analysis.models import MODELS, model_named
from analysis.models.comparisons import Comparison, Pair
from analysis.report.text import sentences
from analysis.results import OutcomeResult


def period_sentences(result: OutcomeResult) -> Iterator[str]:
    if not (checks := result.periods):
        return
    outcome, linear = result.outcome, checks.adjusted
    if not (test := linear.period_test):
        problem = linear.terms_problem or "the scores do not vary enough"
        yield f"The period's effect was not computed: {problem}."
        return
    verdict = "differed" if test.significant else "did not differ significantly"
    means = listed([outcome.show_score(period.mean or 0) for period in checks.means])
    statistics = sentences.factor_statistics(test, linear, outcome)
    yield (
        f"Allowing for the condition, {outcome.label.lower()} {verdict} by period (unadjusted "
        f"M = {means}), {statistics}."
    )


def contrast_checks(result: OutcomeResult) -> Iterator[str]:
    """Each contrast with the period allowed for, and in the first period alone."""
    if not (checks := result.periods):
        return
    if not MODELS[result.planned.test].adjusts:
        yield sentences.each_contrast(
            "The difference, adjusted for the period and the stimulus set",
            checks.adjusted.pairs,
            lambda pair: sentences.difference_of(pair, result.outcome),
        )
    if first := checks.first_period:
        yield _between(_first_period_alone(first), first, result)
    if with_leavers := checks.first_period_with_leavers:
        yield _between("With those who finished it and left later", with_leavers, result)


def first_period_in_short(result: OutcomeResult) -> Iterator[str]:
    first = result.periods and result.periods.first_period
    if first and (tested := [pair for pair in first.pairs if pair.p is not None]):
        found = sentences.some_of([pair for pair in tested if pair.significant], tested)
        yield f"{_first_period_alone(first)}, the difference was significant for {found}."


def _first_period_alone(comparison: Comparison) -> str:
    return f"In the first period alone, between subjects ({model_named(comparison.test).title})"


def _between(opening: str, comparison: Comparison, result: OutcomeResult) -> str:
    def finding(pair: Pair) -> str:
        sizes = f"n = {comparison.group(pair.a).n} and {comparison.group(pair.b).n}"
        difference = sentences.difference_of(pair, result.outcome)
        return f"{difference}, {sizes}, {sentences.adjusted(pair.p_adjusted or 0, comparison)}"

    return sentences.each_contrast(opening, comparison.pairs, finding)
