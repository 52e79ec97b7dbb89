"""What a reader of the results must be warned of."""

import math
from collections.abc import Iterator

from analysis.formats import bounded, counted, crossed
from analysis.models import MODELS, model_named
from analysis.report.text.audit import seen_sentence
from analysis.results import OutcomeResult, Results

SMALL_ARM = 10
POOR_ALPHA = 0.6
MOST_NAMED = 20


def notices(results: Results) -> Iterator[str]:
    design, flow, primary = results.design, results.flow, results.outcomes[0]
    alpha = design.plan.alpha
    if not design.simulated and design.phase == "pilot":
        yield "These are pilot data, and the plan is not frozen. Take every result as exploratory."
    if results.deviations:
        changed = ", ".join(dict.fromkeys(deviation.setting for deviation in results.deviations))
        yield f"The plan has changed since the main phase began ({changed}). Report the deviation."
    if changes := design.wording_changes:
        yield f"The main phase saw {counted(len(changes), 'change')} of wording. See Deviations."
    if results.unknown_ids:
        yield (
            f"The plan excludes {counted(len(results.unknown_ids), 'id')} that none of these "
            "participants has. `osf-study analyse` prints which; check participants.csv."
        )
    if (audit := design.audit) and audit.seen_states:
        yield seen_sentence(audit)
    if audit and audit.notes:
        yield f"The audit of the stimuli made {counted(len(audit.notes), 'note')}. See the Method."
    yield from _own_scores(results)
    yield from _reconciled(results)
    if active := sum(arm.in_progress for arm in flow.arms):
        yield (
            f"Still taking part: {counted(active, 'participant')}. Stopping recruitment because "
            "of an interim result makes false positives likelier than α."
        )
    for flagged in results.flags:
        if flagged.flag == "automated" and (count := sum(flagged.analysed.values())):
            yield (
                f"The browser of {counted(count, 'analysed participant')} reported that a program "
                "controls it. The plan does not exclude them."
            )
    if small := [f"“{group.name}”" for group in primary.planned.groups if 0 < group.n < SMALL_ARM]:
        yield (
            f"Fewer than {SMALL_ARM} participants were analysed in {', '.join(small)}, so "
            "intervals and all but exact p-values are rough."
        )
    tests = [lost.result for lost in (flow.dropout, flow.loss) if lost.result]
    if any(test.p < alpha for test in tests):
        arms = "The orders" if design.within else "Conditions"
        yield f"{arms} lost unequal shares of their participants, which can bias comparisons."
    if design.tests_factors:
        yield from _fragile_effects(primary)
    else:
        yield from _fragile_results(primary)
    yield from _order_effects(primary)
    for name, items in design.scales().items():
        if len({tuple(item.conditions) for item in items}) > 1:
            yield f"The arms rated different items of “{name}”, so their means may not compare."
    for result in results.outcomes:
        model = model_named(result.planned.test)
        yield from model.warnings(result.outcome.label.lower(), result.planned)
        if (scale := result.reliability) and scale.interval and scale.interval[1] < POOR_ALPHA:
            yield (
                f"The items of “{result.outcome.name}” agree poorly (Cronbach's α = "
                f"{bounded(scale.alpha or 0)}). Check which of them are reversed."
            )


def _reconciled(results: Results) -> Iterator[str]:
    flow = results.flow
    if count := flow.excluded("returned") + flow.unassigned.get("returned", 0):
        yield (
            f"{counted(count, 'participant')} returned the study. Their answers are in no result, "
            "but are still stored: `osf-study reconcile` with --withdraw deletes them."
        )
    doubts = {
        "rejected": "rejected on Prolific",
        "revoked": "approved, though Prolific marks their consent as revoked",
    }
    for finding, count in flow.analysed_despite.items():
        yield (
            f"The analysed sample includes {counted(count, 'participant')} {doubts[finding]}. No "
            "rule of the plan excludes them, so the researcher decides: to leave them out, list "
            "them under analysis.exclusions.ids."
        )


def _own_scores(results: Results) -> Iterator[str]:
    if not (own := results.design.plan.own_scores):
        return
    if rows := results.unmatched_scores:
        named = ", ".join(rows[:MOST_NAMED])
        if len(rows) > MOST_NAMED:
            named += f" and {len(rows) - MOST_NAMED} more, listed in results.json"
        yield (
            f"These rows of {own.file} match nobody, and are left out: {named}. Its ids must be "
            "those of assigned people in participants.csv. Delete the row of anyone who withdrew."
        )
    for result in results.outcomes:
        groups = result.planned.groups
        missing = sum(group.missing for group in groups)
        if result.outcome.name in own.outcomes and missing:
            whom = counted(missing, "analysed participant")
            whom = whom if any(group.n for group in groups) else "anybody yet"
            yield f"{own.file} gives no “{result.outcome.name}” for {whom}."


def _fragile_effects(primary: OutcomeResult) -> Iterator[str]:
    everyone = {test.name: test.significant for test in primary.without_exclusions.factor_tests}
    for test in primary.planned.factor_tests:
        if everyone.get(test.name, test.significant) != test.significant:
            yield (
                f"The primary result for {crossed(test.name)} depends on the exclusions: without "
                f"them it is {'not significant' if test.significant else 'significant'}."
            )


def _order_effects(primary: OutcomeResult) -> Iterator[str]:
    """With unequal orders, practice can pass for an effect. Much of it can also hide one."""
    if not primary.periods or MODELS[primary.planned.test].adjusts:
        return
    for pair, adjusted in zip(primary.planned.pairs, primary.periods.adjusted.pairs, strict=True):
        if None not in (pair.p, adjusted.p) and pair.significant != adjusted.significant:
            yield (
                f"The primary result for “{pair.a}” against “{pair.b}” is "
                f"{'' if adjusted.significant else 'not '}significant in a linear model that "
                "allows for the period and the stimulus set, unlike in the planned test."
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
