"""A comparison in words: APA-style sentences for a paper."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from analysis import formats
from analysis.export.outline import Outcome
from analysis.formats import Format, bounded, decimal, p_equals, span
from analysis.models import MODELS, model_named
from analysis.models.checks import Check
from analysis.models.comparisons import Comparison, FactorTest, Group, Pair
from analysis.results import OutcomeResult

SIMULATED = "Simulated participants: these results say nothing about real people."
AnyTest = TypeVar("AnyTest", Pair, Check)


def comparison_sentences(
    label: str, comparison: Comparison, outcome: Outcome | None = None
) -> Iterator[str]:
    if len(comparison.groups) > 2:  # With two, the one contrast is the same test.
        yield from factor_sentences(label, comparison, outcome)
    yield from contrast_sentences(label, comparison, outcome)
    yield from covariate_sentences(comparison)


def contrast_sentences(
    label: str, comparison: Comparison, outcome: Outcome | None
) -> Iterator[str]:
    if omnibus := comparison.omnibus:
        verdict = "differed" if omnibus.p < comparison.alpha else "did not differ significantly"
        w = "" if omnibus.kendalls_w is None else f", Kendall's W = {bounded(omnibus.kendalls_w)}"
        yield (
            f"{label} {verdict} across the {len(comparison.groups)} conditions, {omnibus.name} "
            f"{omnibus.symbol}({omnibus.df}) = {decimal(omnibus.h)}, "
            f"{p_equals(omnibus.p, comparison.alpha)}{w}."
        )
    elif comparison.omnibus_problem:
        name = "Kruskal-Wallis" if MODELS[comparison.test].compares_between else "Friedman"
        yield f"The {name} test was not computed: {comparison.omnibus_problem}."
    style = outcome.show_score if outcome else formats.measure
    for pair in comparison.pairs:
        yield pair_sentence(label, pair, comparison, style)


def factor_sentences(label: str, comparison: Comparison, outcome: Outcome | None) -> Iterator[str]:
    if comparison.terms_problem:
        yield f"{label} was not tested across all conditions: {comparison.terms_problem}."
    for test in comparison.factor_tests:
        yield factor_sentence(label, test, comparison, outcome)


def factor_sentence(
    label: str, test: FactorTest, comparison: Comparison, outcome: Outcome | None
) -> str:
    return f"{label} {_factor_claim(test)}, {factor_statistics(test, comparison, outcome)}."


def _factor_claim(test: FactorTest) -> str:
    if ":" in test.name:
        size = "an" if test.significant else "no significant"
        return f"showed {size} interaction of {formats.crossed(test.name)}"
    return f"{'differed' if test.significant else 'did not differ significantly'} by {test.name}"


def factor_statistics(test: FactorTest, comparison: Comparison, outcome: Outcome | None) -> str:
    is_corrected = len(comparison.factor_tests) > 1 and test in comparison.factor_tests
    holm = " (Holm-adjusted)" if is_corrected else ""
    text = f"F({test.df[0]}, {formats.half(test.df[1])}) = {decimal(test.f)}, "
    text += p_equals(test.p_adjusted, comparison.alpha) + holm
    if test.difference is None or test.difference_interval is None:
        return text
    style, unit = _estimate_format(comparison, outcome)
    what = "the differences differed by"
    if ":" not in test.name:
        what = f"“{test.levels[1]}” less “{test.levels[0]}” was"
    interval = span(test.difference_interval, style)
    return f"{text}; {what} {style(test.difference)}{unit}, 95% CI {interval}"


def _estimate_format(comparison: Comparison, outcome: Outcome | None) -> tuple[Format, str]:
    """The style and the unit of a model's estimates."""
    if unit := model_named(comparison.test).unit:
        return decimal, f" {unit}"
    if outcome:
        return outcome.show_difference, outcome.difference_unit
    return formats.measure, ""


def covariate_sentences(comparison: Comparison) -> Iterator[str]:
    unit = model_named(comparison.test).unit
    unit = f" in {unit}" if unit else ""
    for term in comparison.terms:
        if term.name in comparison.covariates:
            yield (
                f"These tests adjust for {term.name}, whose slope{unit} was "
                f"{formats.measure(term.estimate)}, 95% CI {span(term.interval, formats.measure)}."
            )


def pair_sentence(label: str, pair: Pair, comparison: Comparison, style: Format) -> str:
    if pair.p_adjusted is None:
        return f"{label} was not compared between “{pair.a}” and “{pair.b}”: {pair.problem}."
    a, b = (described(comparison.group(name), style) for name in (pair.a, pair.b))
    if _leaves_some_out(pair, comparison):  # Everyone's means might even point the other way.
        a, b = f"“{pair.a}”", f"“{pair.b}” (mean difference {style(pair.difference or 0)})"
    claim = f"did not differ significantly between {a} and {b}"
    if pair.significant:
        claim = f"was {direction(pair)} in {a} than in {b}"
    return f"{label} {claim}, {pair_statistics(pair, comparison)}."


def _leaves_some_out(pair: Pair, comparison: Comparison) -> bool:
    return pair.n is not None and pair.n < max(comparison.group(n).n for n in (pair.a, pair.b))


def pair_statistics(pair: Pair, comparison: Comparison) -> str:
    assert pair.p_adjusted is not None
    model = model_named(pair.test or comparison.test)
    statistic, effect = model.statistic, model.tested_effect
    df = f"({formats.degrees(pair.df or 0)})" if statistic.has_df else ""
    test = f"{statistic.symbol}{df} = {statistic.style(pair.statistic or 0)}"
    if _leaves_some_out(pair, comparison):
        test = f"over the {pair.n} with complete scores, {test}"
    p = ("exact " if pair.exact else "") + adjusted(pair.p_adjusted, comparison)
    size, interval = effect.of(pair)
    text = f"{test}, {p}, {effect.name} = {effect.style(size or 0)}"
    if not interval:
        return f"{text} (no interval, as the groups do not overlap)"
    return f"{text}, 95% CI {span(interval, effect.style)}"


def described(group: Group, style: Format) -> str:
    values = {"M": group.mean, "SD": group.sd, "Mdn": group.median}
    known = [f"{symbol} = {style(value)}" for symbol, value in values.items() if value is not None]
    return f"“{group.name}” ({', '.join([*known, f'n = {group.n}'])})"


def direction(pair: Pair) -> str:
    return "higher" if (pair.t or pair.effect or 0) > 0 else "lower"


def adjusted(p: float, comparison: Comparison) -> str:
    holm = " (Holm-adjusted)" if len(comparison.pairs) > 1 else ""
    return p_equals(p, comparison.alpha) + holm


def each_contrast(opening: str, tests: Sequence[AnyTest], finding: Callable[[AnyTest], str]) -> str:
    """One sentence with each contrast's finding, or the reason why it has none."""
    parts = (
        f"for “{test.a}” against “{test.b}”, "
        + (f"not computed, as {test.problem}" if test.problem else finding(test))
        for test in tests
    )
    return f"{opening}: {'; '.join(parts)}."


def some_of(found: Sequence[AnyTest], tested: Sequence[AnyTest]) -> str:
    """How many of the contrasts showed something, and which."""
    names = "; ".join(f"“{test.a}” against “{test.b}”" for test in found)
    share = f"{len(found) or 'none'} of the {len(tested)} contrasts"
    return f"{share} ({names})" if 0 < len(found) < len(tested) else share


def difference_of(pair: Pair, outcome: Outcome) -> str:
    style, interval = outcome.show_difference, pair.difference_interval
    estimate = f"{style(pair.difference or 0)}{outcome.difference_unit}"
    return f"{estimate}, 95% CI {span(interval, style)}" if interval else estimate


def margin_words(result: OutcomeResult, margin: float) -> str:
    shown = 100 * margin if result.outcome.block else margin
    return f"within ±{shown:g}{result.outcome.difference_unit}"
