"""Each participant's outcomes. A score is taken over the answers given; a blank is never a 0."""

from dataclasses import dataclass

import pandas as pd

from analysis.export.reading import Export
from analysis.export.schema import DesignRecord, QuestionRecord

TIE_DECIMALS = 10
"""Equal scores must tie in a rank test, whichever way their sums were rounded."""
_CREDIT = "the mean Q-value of their predictions, from 0 for the worst answer to 1 for the best"


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    meaning: str
    bounds: tuple[float, float] | None
    block: str | None = None
    """For an accuracy: the trials that it counts."""


def outcomes(design: DesignRecord) -> list[Outcome]:
    """The study's outcomes, the primary one first."""
    found = []
    for task in design.tasks:
        if trials := design.scored_trials(task.name):
            label, meaning = f"{task.label} accuracy", "the share of right answers"
            found.append(Outcome(f"{task.name}_accuracy", label, meaning, (0, 1), task.name))
        # With two answers it would repeat the accuracy, and look like a second finding.
        credit, is_graded = f"{task.name}_credit", any(len(each.options) > 2 for each in trials)
        if task.partial_credit and (is_graded or design.plan.primary == credit):
            found.append(Outcome(credit, f"{task.label} partial credit", _CREDIT, (0, 1)))
    if points := design.confidence_points:
        meaning = f"the mean over trials, from {points[0]} to {points[1]}"
        found.append(Outcome("confidence", "Confidence", meaning, points))
    meaning = f"the median seconds to answer a {design.timed_task} trial"
    found.append(Outcome("response_time", "Response time", meaning, None))
    for name, items in design.scales().items():
        ends = [end for item in items for end in item.points or ()]
        meaning = f"the mean over the scale's items, from {min(ends)} to {max(ends)}"
        found.append(Outcome(name, f"Rated {name}", meaning, (min(ends), max(ends))))
    return sorted(found, key=lambda outcome: outcome.name != design.plan.primary)


def score(export: Export) -> pd.DataFrame:
    """A row for each participant and a column for each outcome, NaN where nothing was answered."""
    design, columns = export.design, {}
    trials = export.responses[export.responses["block"].isin(design.trial_blocks)]
    for block in design.trial_blocks:
        answers = trials[trials["block"] == block].groupby("participant")
        columns[f"{block}_accuracy"] = answers["correct"].mean()
        columns[f"{block}_credit"] = answers["credit"].mean()
        if block == design.timed_task:
            columns["response_time"] = answers["response_seconds"].median()
    columns["confidence"] = trials.groupby("participant")["confidence"].mean()
    for name, items in design.scales().items():
        columns[name] = keyed_answers(export, items).mean(axis=1)
    scores = pd.DataFrame(columns, index=export.participants.index, dtype=float)
    return scores[[outcome.name for outcome in outcomes(design)]].round(TIE_DECIMALS)


def answers_to(export: Export, question: QuestionRecord) -> pd.DataFrame:
    rows = export.responses
    asked = (rows["block"] == question.block) & (rows["item"] == question.id)
    return rows[asked]


def keyed_answers(export: Export, items: list[QuestionRecord]) -> pd.DataFrame:
    """Participants by a scale's items, with the reversed ones turned round."""
    columns = {}
    for item in items:
        values = answers_to(export, item).set_index("participant")["value"]
        columns[item.id] = sum(item.points or ()) - values if item.reversed else values
    return pd.DataFrame(columns, index=export.participants.index, dtype=float)


def scored_trials(export: Export, block: str) -> pd.DataFrame:
    """The block's right and wrong answers, each with its participant's condition."""
    rows = export.responses
    scored = (rows["block"] == block) & rows["correct"].notna()
    return with_cells(export, rows.loc[scored, ["participant", "item", "correct"]])


def with_cells(export: Export, rows: pd.DataFrame) -> pd.DataFrame:
    """Responses, each with its participant's condition and stimulus set."""
    # Not a join, which pandas fails on when there are no rows.
    cells = export.participants[["condition", "stimulus_set"]].reindex(rows["participant"])
    return pd.concat([rows, cells.set_axis(rows.index)], axis=1)
