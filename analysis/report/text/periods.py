"""The effect of the period, and the first period alone, in words."""

from collections.abc import Iterator

from analysis.formats import listed
from analysis.models import model_named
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
    if result.primary and not model_named(result.planned.test).adjusts:
        opening = "The difference, adjusted for the period and the stimulus set"
        yield sentences.each_contrast(
            opening, linear.pairs, lambda pair: sentences.difference_of(pair, outcome)
        )


def first_period_sentences(result: OutcomeResult) -> Iterator[str]:
    if not (checks := result.periods) or not (first := checks.first_period):
        return
    title = model_named(first.test).title
    yield _between(f"In the first period alone, between subjects ({title})", first, result)
    if with_leavers := checks.first_period_with_leavers:
        yield _between("With those who finished it and left later", with_leavers, result)


def _between(opening: str, comparison: Comparison, result: OutcomeResult) -> str:
    def finding(pair: Pair) -> str:
        sizes = f"n = {comparison.group(pair.a).n} and {comparison.group(pair.b).n}"
        difference = sentences.difference_of(pair, result.outcome)
        return f"{difference}, {sizes}, {sentences.adjusted(pair.p_adjusted or 0, comparison)}"

    return sentences.each_contrast(opening, comparison.pairs, finding)
