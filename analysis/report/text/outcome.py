"""An outcome's sentences: those that a report leads with, and those of its appendix."""

import math
from collections.abc import Iterator

from analysis import formats
from analysis.export.schema import DesignRecord
from analysis.formats import Format, bounded, decimal, p_equals, points, span
from analysis.models.checks import Check, distinct_baselines
from analysis.report.text import periods, sentences
from analysis.report.text.sentences import adjusted, each_contrast, margin_words, pair_statistics
from analysis.results import OutcomeResult, Results


def lead_sentences(result: OutcomeResult, design: DesignRecord) -> Iterator[str]:
    """The planned test. The primary outcome also gets one check on items, and those on periods."""
    outcome, planned = result.outcome, result.planned
    if _leads_with_factors(result, design):
        yield from sentences.factor_sentences(outcome.label, planned, outcome)
        yield from sentences.covariate_sentences(planned)
    else:
        yield from sentences.comparison_sentences(outcome.label, planned, outcome)
    for group in planned.groups if not planned.pairs else ():
        described = sentences.described(group, outcome.show_score)
        yield f"{outcome.label} has no planned contrast in {described}."
    for check in result.equivalence:
        yield _equivalence_sentence(result, check, design.plan.equivalence_margin or 0)
    if result.primary and len(planned.pairs) == 1:
        yield from _item_check(result)
        yield from periods.period_sentences(result)
        yield from periods.contrast_checks(result)
    elif result.primary and planned.pairs:  # Tables have each contrast's figures.
        yield from _item_check_in_short(result)
        yield from periods.period_sentences(result)
        yield from periods.first_period_in_short(result)


def further_sentences(result: OutcomeResult, design: DesignRecord) -> Iterator[str]:
    outcome, planned, everyone = result.outcome, result.planned, result.without_exclusions
    if _leads_with_factors(result, design):
        yield from sentences.contrast_sentences(outcome.label, planned, outcome)
    if not result.primary:
        yield from periods.period_sentences(result)
    elif len(planned.pairs) > 1:
        yield from _item_check(result)
        yield from periods.contrast_checks(result)
    if result.primary and planned.pairs and everyone.groups != planned.groups:
        opening = "Without exclusions"
        yield each_contrast(opening, everyone.pairs, lambda pair: pair_statistics(pair, everyone))
        if len(everyone.factor_tests) > 1:
            label = f"{opening}, {outcome.label.lower()}"
            yield from sentences.factor_sentences(label, everyone, outcome)
    if result.primary and result.trial_model:
        yield _odds_sentence(result)
    if result.against_guessing:
        yield " ".join(_guessing_sentences(result))
    if (scale := result.reliability) and scale.alpha is not None and scale.interval:
        first = " in each person's first period" if result.periods else ""
        yield (
            f"Over the scale's {scale.items} items{first}, Cronbach's α = {bounded(scale.alpha)}, "
            f"95% CI {span(scale.interval, bounded)}, n = {scale.n}."
        )
    elif scale:
        yield f"Cronbach's α was not computed: {scale.problem}."


def frozen_sentences(results: Results) -> list[str]:
    if not (result := results.as_frozen):
        return []
    label = f"By the frozen plan, {result.outcome.label.lower()}"
    return list(sentences.comparison_sentences(label, result.planned, result.outcome))


def _leads_with_factors(result: OutcomeResult, design: DesignRecord) -> bool:
    return design.tests_factors and len(result.planned.factor_tests) > 1


def _item_check(result: OutcomeResult) -> Iterator[str]:
    """Whether the result would hold for other items: by the bootstrap, or else set by set."""
    if result.item_bootstrap:
        opening = "The difference in percentage points, by a participant-by-item bootstrap"
        yield each_contrast(opening, result.item_bootstrap, lambda c: _with_interval(c, points))
        return
    for name, comparison in result.by_set.items():
        yield each_contrast(
            f"The difference in the stimulus set “{name}” alone",
            comparison.pairs,
            lambda pair: sentences.difference_of(pair, result.outcome),
        )


def _item_check_in_short(result: OutcomeResult) -> Iterator[str]:
    if checks := [check for check in result.item_bootstrap if check.interval]:
        clear = [check for check in checks if math.prod(check.interval or ()) > 0]
        found = sentences.some_of(clear, checks)
        yield f"By a participant-by-item bootstrap, the 95% CI excluded zero for {found}."


def _odds_sentence(result: OutcomeResult) -> str:
    def odds(check: Check) -> str:
        p = adjusted(check.p_adjusted or 0, result.planned)
        return f"OR = {_with_interval(check, decimal)}, {p}"

    opening = "The odds of a right answer, by a logistic GEE clustered by participant"
    return each_contrast(opening, result.trial_model, odds)


def _with_interval(check: Check, style: Format) -> str:
    assert check.estimate is not None and check.interval
    return f"{style(check.estimate)}, 95% CI {span(check.interval, style)}"


def _guessing_sentences(result: OutcomeResult) -> Iterator[str]:
    """Sentences on each arm's accuracy against the best guessing rule that is open to it."""
    alpha, by_rule = result.planned.alpha, dict[tuple[str, float], list[Check]]()
    for check in result.against_guessing:
        rules = distinct_baselines(result.baselines_by_arm[check.a])
        if check.b == max(rules, key=rules.__getitem__):
            by_rule.setdefault((check.b, rules[check.b]), []).append(check)

    def finding(check: Check) -> str:
        if check.estimate is None or check.p_adjusted is None:
            return f"not tested in “{check.a}”, as {check.problem}"
        verdict = "not significantly different"
        if check.p_adjusted < alpha:
            verdict = "higher" if check.estimate > 0 else "lower"
        test = f"t({check.df:.0f}) = {decimal(check.t or 0)}, " if check.df else "binomial test, "
        return f"{verdict} in “{check.a}”, {test}Holm-adjusted {p_equals(check.p_adjusted, alpha)}"

    whose = " open to them" if len(by_rule) > 1 else ""
    for (rule, score), checks in by_rule.items():
        yield (
            f"Compared with the highest guessing baseline{whose}, {formats.percent(score)} "
            f"({formats.words(rule)}), accuracy was {'; '.join(map(finding, checks))}."
        )
    if any(check.p is not None for check in result.against_guessing):
        yield (
            f"Holm's correction there is over this outcome's {len(result.against_guessing)} tests "
            "of a condition against a guessing rule."
        )


def _equivalence_sentence(result: OutcomeResult, check: Check, margin: float) -> str:
    between = f"between “{check.a}” and “{check.b}”"
    if check.p_adjusted is None or not check.interval:
        return f"Equivalence {between} was not tested: {check.problem}."
    style, alpha = result.outcome.show_difference, result.planned.alpha
    return (
        f"Equivalence {between} {margin_words(result, margin)} "
        f"was {'shown' if check.p_adjusted < alpha else 'not shown'}, TOST "
        f"t({decimal(check.df or 0, 1)}) = {decimal(check.t or 0)}, "
        f"{adjusted(check.p_adjusted, result.planned)}, {100 * (1 - 2 * alpha):g}% CI of the "
        f"difference {span(check.interval, style)}."
    )
