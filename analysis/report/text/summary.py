"""The primary outcome in plain words."""

from collections.abc import Iterator
from itertools import zip_longest

from analysis.models import model_named
from analysis.models.checks import Check
from analysis.models.comparisons import Pair
from analysis.report.text import sentences
from analysis.results import OutcomeResult, Results


def summary(results: Results) -> Iterator[str]:
    """The primary outcome, for a reader who skips the statistics."""
    primary = results.outcomes[0]
    if not results.flow.analysed:
        yield (
            "Nothing could be computed, as there is nobody to analyse yet. Participants who "
            f"arrived: {results.flow.arrived}; left after the plan's exclusions: 0."
        )
        return
    planned = primary.planned
    if not planned.pairs:
        yield "The study has one condition, so there is nothing to compare it with."
    if results.design.tests_factors:
        yield _means(primary)
        yield from sentences.factor_sentences(primary.outcome.label, planned, primary.outcome)
        has_null = not all(test.significant for test in planned.factor_tests)
    else:
        if len(planned.pairs) > 1:
            yield f"{_means(primary)} {_tally(planned.pairs)}"
        for pair, tost in zip_longest(planned.pairs, primary.equivalence):
            yield _plain(primary, pair) + _plain_equivalence(results, tost)
        if results.design.within and results.design.within.is_mixed:
            crossed = [test for test in planned.factor_tests if ":" in test.name]
            yield from (
                sentences.factor_sentence(primary.outcome.label, test, planned, primary.outcome)
                for test in crossed
            )
        has_null = any(pair.p is not None and not pair.significant for pair in planned.pairs)
    if has_null:
        yield "A result that is not significant does not by itself show that conditions are alike."


def _means(result: OutcomeResult) -> str:
    style, planned = result.outcome.show_score, result.planned
    means = ", ".join(
        f"{'unknown' if group.mean is None else style(group.mean)} in “{group.name}”"
        for group in planned.groups
    )
    return f"Mean {result.outcome.label.lower()} was {means}."


def _tally(pairs: list[Pair]) -> str:
    tested, found = sum(p.p is not None for p in pairs), sum(p.significant for p in pairs)
    if not tested:
        return f"Of the {len(pairs)} planned contrasts, none could be tested."
    verdict = f"{found} {'was' if found == 1 else 'were'} significant"
    if tested < len(pairs):
        verdict = f"{tested} could be tested, and {verdict}"
    return f"Of the {len(pairs)} planned contrasts, {verdict}."


def _plain(result: OutcomeResult, pair: Pair) -> str:
    outcome, planned = result.outcome, result.planned
    style = outcome.show_score
    if pair.p_adjusted is None:
        return sentences.pair_sentence(outcome.label, pair, planned, style)
    a, b = (f"“{name}” (mean {style(planned.group(name).mean or 0)})" for name in (pair.a, pair.b))
    p = sentences.adjusted(pair.p_adjusted, planned)
    text = f"{outcome.label} did not differ significantly between {a} and {b}, {p}."
    if pair.significant:
        text = f"{outcome.label} was {sentences.direction(pair)} in {a} than in {b}, {p}."
    if pair.difference_interval:
        figures = (pair.difference or 0, *pair.difference_interval)
        estimate, low, high = map(outcome.show_difference, figures)
        model = model_named(pair.test or planned.test)
        given = f", adjusted for {' and '.join(planned.covariates)}," * bool(planned.covariates)
        text += (
            f" The difference in means{given} was {estimate}{outcome.difference_unit}, "
            f"and the data fit {low} to {high} ({model.interval_name} 95% CI"
            f"{', not corrected for several contrasts' * (len(planned.pairs) > 1)})."
        )
        agrees = all(end * (pair.effect or 0) > 0 for end in pair.difference_interval)
        if model.if_means_disagree and pair.significant and not agrees:
            text += f" {model.if_means_disagree}"
    return text


def _plain_equivalence(results: Results, tost: Check | None) -> str:
    if tost is None or tost.p_adjusted is None:
        return ""
    plan = results.design.plan
    within = sentences.margin_words(results.outcomes[0], plan.equivalence_margin or 0)
    return f" Equivalence {within} was {'' if tost.p_adjusted < plan.alpha else 'not '}shown."
