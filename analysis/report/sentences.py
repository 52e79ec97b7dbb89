"""Results in words: APA-style sentences, the plain summary, and what a reader must be warned of."""

import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from analysis.models.checks import Check, distinct_baselines
from analysis.models.comparisons import Comparison, Group, Pair, model_named
from analysis.outcomes.exclusions import Attrition
from analysis.report import formats
from analysis.report.formats import Format, bounded, counted, decimal, p_equals, points, span
from analysis.results import OutcomeResult, Results

SMALL_ARM = 10
POOR_ALPHA = 0.6
SIMULATED = "Simulated participants: these results say nothing about real people."


def comparison_sentences(label: str, comparison: Comparison, style: Format) -> Iterator[str]:
    if omnibus := comparison.omnibus:
        verdict = "differed" if omnibus.p < comparison.alpha else "did not differ significantly"
        yield (
            f"{label} {verdict} across the {len(comparison.groups)} conditions, Kruskal-Wallis "
            f"H({omnibus.df}) = {decimal(omnibus.h)}, {p_equals(omnibus.p, comparison.alpha)}."
        )
    elif comparison.omnibus_problem:
        yield f"The Kruskal-Wallis test was not computed: {comparison.omnibus_problem}."
    for pair in comparison.pairs:
        yield _pair_sentence(label, pair, comparison, style)


def _pair_sentence(label: str, pair: Pair, comparison: Comparison, style: Format) -> str:
    if pair.p_adjusted is None or pair.effect is None:
        return f"{label} was not compared between “{pair.a}” and “{pair.b}”: {pair.problem}."
    a, b = (_described(comparison.group(name), style) for name in (pair.a, pair.b))
    claim = f"did not differ significantly between {a} and {b}"
    if pair.significant:
        claim = f"was {_direction(pair)} in {a} than in {b}"
    return f"{label} {claim}, {_statistics(pair, comparison)}."


def _statistics(pair: Pair, comparison: Comparison) -> str:
    assert pair.p_adjusted is not None and pair.effect is not None
    model = model_named(comparison.test)
    df = f"({decimal(pair.df or 0, 1)})" if model.has_df else ""
    test = f"{model.symbol}{df} = {formats.statistic_format(model)(pair.statistic or 0)}"
    effect_style = formats.effect_format(model)
    p = ("exact " if pair.exact else "") + _adjusted(pair.p_adjusted, comparison)
    effect = f"{model.effect} = {effect_style(pair.effect)}"
    interval = " (no interval, as the groups do not overlap)"
    if pair.effect_interval:
        interval = f", 95% CI {span(pair.effect_interval, effect_style)}"
    return f"{test}, {p}, {effect}{interval}"


def _described(group: Group, style: Format) -> str:
    values = {"M": group.mean, "SD": group.sd, "Mdn": group.median}
    known = [f"{symbol} = {style(value)}" for symbol, value in values.items() if value is not None]
    return f"“{group.name}” ({', '.join(known)}, n = {group.n})"


def _direction(pair: Pair) -> str:
    return "higher" if (pair.effect or 0) > 0 else "lower"


def _adjusted(p: float, comparison: Comparison) -> str:
    holm = " (Holm-adjusted)" if len(comparison.pairs) > 1 else ""
    return p_equals(p, comparison.alpha) + holm


def outcome_sentences(result: OutcomeResult, margin: float | None) -> Iterator[str]:
    outcome, planned = result.outcome, result.planned
    yield from comparison_sentences(outcome.label, planned, formats.score_format(outcome))
    for check in result.equivalence:
        yield _equivalence_sentence(result, check, margin or 0)
    if result.primary:
        if planned.pairs and result.without_exclusions.groups != planned.groups:
            yield _without_exclusions(result.without_exclusions)
        if result.trial_model:
            yield _model_sentence(result)
            yield _bootstrap_sentence(result)
    if result.against_guessing:
        yield _guessing_sentence(result)
    if (scale := result.reliability) and scale.alpha is not None and scale.interval:
        yield (
            f"Over the scale's {scale.items} items, Cronbach's α = {bounded(scale.alpha)}, 95% CI "
            f"{span(scale.interval, bounded)}, n = {scale.n}."
        )
    elif scale:
        yield f"Cronbach's α was not computed: {scale.problem}."


def frozen_sentences(results: Results) -> list[str]:
    if not (result := results.as_frozen):
        return []
    label = f"By the frozen plan, {result.outcome.label.lower()}"
    style = formats.score_format(result.outcome)
    return list(comparison_sentences(label, result.planned, style))


def _listed(opening: str, findings: Iterable[tuple[Pair | Check, str]]) -> str:
    parts = (
        f"for “{test.a}” against “{test.b}”, {text or f'not computed, as {test.problem}'}"
        for test, text in findings
    )
    return f"{opening}: {'; '.join(parts)}."


def _without_exclusions(comparison: Comparison) -> str:
    def finding(pair: Pair) -> str:
        return "" if pair.p_adjusted is None else _statistics(pair, comparison)

    return _listed("Without exclusions", ((pair, finding(pair)) for pair in comparison.pairs))


def _model_sentence(result: OutcomeResult) -> str:
    def finding(check: Check) -> str:
        if check.estimate is None or check.interval is None or check.p_adjusted is None:
            return ""
        return (
            f"OR = {decimal(check.estimate)}, 95% CI {span(check.interval, decimal)}, "
            f"{_adjusted(check.p_adjusted, result.planned)}"
        )

    opening = "The odds of a right answer, by a logistic GEE clustered by participant"
    return _listed(opening, ((check, finding(check)) for check in result.trial_model))


def _bootstrap_sentence(result: OutcomeResult) -> str:
    def finding(check: Check) -> str:
        if check.estimate is None or check.interval is None:
            return ""
        return f"{points(check.estimate)}, 95% CI {span(check.interval, points)}"

    opening = "The difference in percentage points, by a participant-by-item bootstrap"
    return _listed(opening, ((check, finding(check)) for check in result.item_bootstrap))


def _guessing_sentence(result: OutcomeResult) -> str:
    strategy, score = max(distinct_baselines(result.baselines).items(), key=lambda each: each[1])
    alpha = result.planned.alpha

    def finding(check: Check) -> str:
        if check.estimate is None or check.p_adjusted is None:
            return f"not tested in “{check.a}”, as {check.problem}"
        verdict = "not significantly different"
        if check.p_adjusted < alpha:
            verdict = "higher" if check.estimate > 0 else "lower"
        test = f"t({check.df:.0f}) = {decimal(check.t or 0)}, " if check.df else "binomial test, "
        return f"{verdict} in “{check.a}”, {test}Holm-adjusted {p_equals(check.p_adjusted, alpha)}"

    findings = (finding(check) for check in result.against_guessing if check.b == strategy)
    return (
        f"Compared with the highest guessing baseline, {formats.percent(score)} "
        f"({formats.words(strategy)}), accuracy was {'; '.join(findings)}."
    )


def _equivalence_sentence(result: OutcomeResult, check: Check, margin: float) -> str:
    between = f"between “{check.a}” and “{check.b}”"
    if check.p_adjusted is None or not check.interval:
        return f"Equivalence {between} was not tested: {check.problem}."
    style, alpha = formats.difference_format(result.outcome), result.planned.alpha
    return (
        f"Equivalence {between} {_margin(result, margin)} "
        f"was {'shown' if check.p_adjusted < alpha else 'not shown'}, TOST "
        f"t({decimal(check.df or 0, 1)}) = {decimal(check.t or 0)}, "
        f"{_adjusted(check.p_adjusted, result.planned)}, {100 * (1 - 2 * alpha):g}% CI of the "
        f"difference {span(check.interval, style)}."
    )


def attrition_sentence(subject: str, attrition: Attrition, alpha: float) -> str:
    if not (result := attrition.result):
        return f"{subject} was not compared between conditions: {attrition.problem}."
    shares = ", ".join(
        f"{attrition.lost[name]} of {n} in “{name}”" for name, n in attrition.of.items()
    )
    test = {
        "fisher": "Fisher's exact test",
        "fisher-monte-carlo": "Fisher's test by Monte Carlo",
        "chi-squared": f"χ²({result.df}) = {decimal(result.chi_squared or 0)}",
    }[result.test]
    verdict = "differed" if result.p < alpha else "did not differ significantly"
    return (
        f"{subject} {verdict} between conditions ({shares}), {test}, {p_equals(result.p, alpha)}."
    )


def flow_sentences(results: Results) -> list[str]:
    flow, alpha = results.flow, results.design.plan.alpha
    erased = "withdrawn, deleted" if any(arm.deleted for arm in flow.arms) else "withdrawn"
    return [
        attrition_sentence(f"Drop-out ({erased} or unfinished)", flow.dropout, alpha),
        attrition_sentence(f"Total loss ({erased} or excluded)", flow.loss, alpha),
    ]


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
    if len(planned.pairs) > 1:
        yield _headline(primary)
    for pair, tost in zip_longest(planned.pairs, primary.equivalence):
        yield _plain(primary, pair) + _plain_equivalence(results, tost)
    if any(pair.p is not None and not pair.significant for pair in planned.pairs):
        yield "A result that is not significant does not by itself show that conditions are alike."


def _headline(result: OutcomeResult) -> str:
    style, planned = formats.score_format(result.outcome), result.planned
    means = ", ".join(
        f"{'not measured' if group.mean is None else style(group.mean)} in “{group.name}”"
        for group in planned.groups
    )
    found = sum(pair.significant for pair in planned.pairs)
    return (
        f"Mean {result.outcome.label.lower()} was {means}. Of the {len(planned.pairs)} planned "
        f"contrasts, {found} {'was' if found == 1 else 'were'} significant."
    )


def _plain(result: OutcomeResult, pair: Pair) -> str:
    outcome, planned = result.outcome, result.planned
    style = formats.score_format(outcome)
    if pair.p_adjusted is None:
        return _pair_sentence(outcome.label, pair, planned, style)
    a, b = (f"“{name}” (mean {style(planned.group(name).mean or 0)})" for name in (pair.a, pair.b))
    p = _adjusted(pair.p_adjusted, planned)
    text = f"{outcome.label} did not differ significantly between {a} and {b}, {p}."
    if pair.significant:
        text = f"{outcome.label} was {_direction(pair)} in {a} than in {b}, {p}."
    if pair.difference_interval:
        low, high = map(formats.difference_format(outcome), pair.difference_interval)
        text += (
            f" The data fit a difference in means of {low} to {high}"
            f"{formats.difference_unit(outcome)} "
            f"({'unadjusted ' if len(planned.pairs) > 1 else ''}95% CI)."
        )
        agrees = all(end * (pair.effect or 0) > 0 for end in pair.difference_interval)
        if model_named(planned.test).compares_ranks and pair.significant and not agrees:
            text += " The test compares ranks, so it need not agree with the means."
    return text


def _plain_equivalence(results: Results, tost: Check | None) -> str:
    if tost is None or tost.p_adjusted is None:
        return ""
    plan = results.design.plan
    within = _margin(results.outcomes[0], plan.equivalence_margin or 0)
    return f" Equivalence {within} was {'' if tost.p_adjusted < plan.alpha else 'not '}shown."


def _margin(result: OutcomeResult, margin: float) -> str:
    shown = 100 * margin if result.outcome.block else margin
    return f"within ±{shown:g}{formats.difference_unit(result.outcome)}"


def notices(results: Results) -> Iterator[str]:
    design, flow, primary = results.design, results.flow, results.outcomes[0]
    alpha = design.plan.alpha
    if not design.simulated and design.phase == "pilot":
        yield "These are pilot data, and the plan is not frozen. Take every result as exploratory."
    if results.deviations:
        changed = ", ".join(deviation.setting for deviation in results.deviations)
        yield f"The plan has changed since the main phase began ({changed}). Report the deviation."
    if changes := design.wording_changes:
        yield f"The main phase saw {counted(len(changes), 'change')} of wording. See Deviations."
    if results.unknown_ids:
        yield (
            "The plan excludes ids that are not among these participants: "
            f"{', '.join(results.unknown_ids)}. Check them against participants.csv."
        )
    if active := sum(arm.in_progress for arm in flow.arms):
        yield (
            f"Still taking part: {counted(active, 'participant')}. Stopping recruitment because "
            "of an interim result makes false positives likelier than α."
        )
    if small := [f"“{group.name}”" for group in primary.planned.groups if 0 < group.n < SMALL_ARM]:
        yield (
            f"Fewer than {SMALL_ARM} participants were analysed in {', '.join(small)}, so "
            "intervals and all but exact p-values are rough."
        )
    tests = [each.result for each in (flow.dropout, flow.loss) if each.result]
    if any(test.p < alpha for test in tests):
        yield "Conditions lost unequal shares of their participants, which can bias comparisons."
    yield from _fragile_results(primary)
    for result in results.outcomes:
        if (scale := result.reliability) and scale.interval and scale.interval[1] < POOR_ALPHA:
            yield (
                f"The items of “{result.outcome.name}” agree poorly (Cronbach's α = "
                f"{bounded(scale.alpha or 0)}). Check which of them are reversed."
            )


def _fragile_results(primary: OutcomeResult) -> Iterator[str]:
    for pair, everyone in zip(primary.planned.pairs, primary.without_exclusions.pairs, strict=True):
        between = f"The primary result for “{pair.a}” against “{pair.b}”"
        if pair.p is not None and pair.significant != everyone.significant:
            verdict = "significant" if everyone.significant else "not significant"
            yield f"{between} depends on the exclusions: without them it is {verdict}."
    for pair, check in zip(primary.planned.pairs, primary.item_bootstrap, strict=False):
        if pair.significant and check.interval and math.prod(check.interval) <= 0:
            yield (
                f"The primary result for “{pair.a}” against “{pair.b}” may hold only for these "
                "trials: the participant-by-item interval includes zero."
            )
