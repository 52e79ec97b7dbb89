"""Scores: one for each outcome, participant and condition. A blank answer is never a 0."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.export.outline import Outcome
from analysis.export.questions import QuestionRecord
from analysis.export.reading import Export
from analysis.export.schema import DesignRecord
from analysis.stats.detection import d_prime
from analysis.stats.ties import TIE_DECIMALS, with_exact_ties

PERIOD = ["participant", "condition"]
"""The columns of responses.csv that say whose score an answer counts towards."""


def outcomes(design: DesignRecord) -> list[Outcome]:
    """The outcomes to report, the primary one first, and then those that the plan names."""
    plans = [design.plan, design.frozen_plan or design.plan]
    own = dict.fromkeys(name for plan in plans for name in plan.own_outcomes)
    # With two answers, partial credit repeats the accuracy and would look like a second finding.
    repeats = {
        f"{task}_credit"
        for task in design.credited_tasks
        if all(len(trial.options) <= 2 for trial in design.scored_trials(task))
    } - {name for plan in plans for name in (plan.primary, *plan.secondary)}
    found = (outcome for outcome in design.outline().outcomes(own) if outcome.name not in repeats)
    named = [design.plan.primary, *design.plan.secondary]
    return sorted(found, key=lambda outcome: [*named, outcome.name].index(outcome.name))


def with_groups(export: Export) -> Export:
    """The export with each answer from outside the periods under its participant's group."""
    if not export.design.within:
        return export
    rows, within = export.responses, export.design.within
    orders = rows["participant"].map(export.participants["condition"])
    groups = orders.map({order: within.group_of(order) for order in within.orders}).fillna("")
    conditions = rows["condition"].where(rows["condition"] != "", groups.astype(str))
    return replace(export, responses=rows.assign(condition=conditions))


def joined(rows: pd.DataFrame, by_period: pd.DataFrame) -> pd.DataFrame:
    """Those responses whose participant and condition are in a table, with its columns."""
    # DataFrame.join fails on an empty column of text.
    whose = pd.MultiIndex.from_frame(rows[PERIOD])
    columns = by_period.reindex(whose).set_axis(rows.index)
    return pd.concat([rows, columns], axis=1)[whose.isin(by_period.index)]


def score(export: Export, covariates: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each of `periods` and a column for each outcome. NaN where nothing is answered."""
    design, index, columns = export.design, export.periods.index, {}
    trials = export.responses[export.responses["block"].isin(design.trial_blocks)]
    for block in design.trial_blocks:
        answers = trials[trials["block"] == block].groupby(PERIOD)
        columns[f"{block}_accuracy"] = answers["correct"].mean()
        columns[f"{block}_credit"] = answers["credit"].mean()
        if block == design.timed_task:
            columns["response_time"] = answers["response_seconds"].median()
    for task in (task for task in design.tasks if task.signal):
        detection = _detection(trials[trials["block"] == task.name], str(task.signal))
        columns |= {f"{task.name}_{name}": column for name, column in detection.items()}
    rated = trials[trials["block"].isin(design.outline().scored_blocks(design.trial_blocks))]
    columns["confidence"] = rated.groupby(PERIOD)["confidence"].mean()
    for name, items in design.scales().items():
        columns[name] = keyed_answers(export, items).mean(axis=1)
    for name, items in design.keyed_scores().items():
        # A sum over fewer questions would count each blank as 0.
        columns[name] = keyed_answers(export, items).sum(axis=1, skipna=False)
    for question in design.questions:
        if question.is_plain_number:
            columns[question.id] = keyed_answers(export, [question])[question.id]
    for name, own in export.own_scores.items():
        whose = index if design.within else index.get_level_values("participant")
        columns[name] = own.reindex(whose).set_axis(index)
    scores = pd.DataFrame(columns, index=index, dtype=float)
    wanted = [outcome.name for outcome in outcomes(design)]
    wanted += [name for name in covariates if name in columns]
    scores = scores.reindex(columns=list(dict.fromkeys(wanted)))
    for name in scores.columns:
        tied = with_exact_ties(scores[name].to_numpy())
        scores[name] = tied if name in export.own_scores else tied.round(TIE_DECIMALS)
    outline = design.outline()
    for outcome in (*outline.outcomes(), *outline.numbers()):
        if outcome.is_outside_periods and outcome.name in scores:  # It holds in all their periods.
            scores[outcome.name] = scores[outcome.name].groupby("participant").transform("first")
    return scores


def _detection(trials: pd.DataFrame, signal: str) -> dict[str, "pd.Series[float]"]:
    """Hits, false alarms and d′. Each is missing without a trial of the kind that it needs."""
    trials = trials[trials["correct"].notna()]
    said = trials["answer"] == signal
    is_signal = said == (trials["correct"] == 1)
    tallies = {"hits": said & is_signal, "signals": is_signal}
    tallies |= {"false_alarms": said & ~is_signal, "others": ~is_signal}
    counts = trials[PERIOD].assign(**tallies).groupby(PERIOD).sum().astype(float)
    has_both = counts[(counts["signals"] > 0) & (counts["others"] > 0)]
    sensitivities = [d_prime(*row) for row in has_both[list(tallies)].to_numpy()]
    return {
        "hits": counts["hits"] / counts["signals"],
        "false_alarms": counts["false_alarms"] / counts["others"],
        "dprime": pd.Series(sensitivities, has_both.index, dtype=float),
    }


def answers_to(export: Export, question: QuestionRecord) -> pd.DataFrame:
    rows = export.responses
    asked = (rows["block"] == question.block) & (rows["item"] == question.id)
    return rows[asked]


def keyed_answers(export: Export, items: list[QuestionRecord]) -> pd.DataFrame:
    """Each period's answers to the items of a scale or a score, with reversed ones turned round."""
    columns = {}
    for item in items:
        values = answers_to(export, item).set_index(PERIOD)["value"]
        columns[item.id] = sum(item.ends) - values if item.reversed else values
    return pd.DataFrame(columns, index=export.periods.index, dtype=float)


def scored_trials(export: Export, block: str) -> pd.DataFrame:
    """The block's right and wrong answers, each with the condition that was shown."""
    rows = export.responses
    scored = (rows["block"] == block) & rows["correct"].notna()
    return rows.loc[scored, [*PERIOD, "item", "correct"]]
