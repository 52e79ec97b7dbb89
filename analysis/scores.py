"""Each participant's outcomes. A score is taken over the answers given; a blank is never a 0."""

from dataclasses import dataclass

import pandas as pd

from analysis.export import Export
from analysis.schema import TRIAL_BLOCKS, Design, QuestionRecord

TIE_DECIMALS = 10
"""Equal scores must tie in a rank test, whichever way their sums were rounded."""


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    meaning: str
    bounds: tuple[float, float] | None
    block: str | None = None
    """For an accuracy: the trials that it counts."""


def outcomes(design: Design) -> list[Outcome]:
    """The study's outcomes, the primary one first."""
    right = "the share of right answers"
    found = [
        Outcome("prediction_accuracy", "Prediction accuracy", right, (0, 1), "prediction"),
        Outcome(
            "prediction_credit",
            "Prediction partial credit",
            "the mean Q-value of their predictions, from 0 for the worst answer to 1 for the best",
            (0, 1),
        ),
    ]
    two_answers = all(len(trial.options) == 2 for trial in design.scored_trials("prediction"))
    if two_answers and design.plan.primary != "prediction_credit":
        del found[1]  # It would repeat the accuracy, and look like a second finding.
    for block, label in (("tolerance", "Tolerance accuracy"), ("choice", "Agent-choice accuracy")):
        if design.scored_trials(block):
            found.append(Outcome(f"{block}_accuracy", label, right, (0, 1), block))
    if points := design.confidence_points:
        meaning = f"the mean over trials, from {points[0]} to {points[1]}"
        found.append(Outcome("confidence", "Confidence", meaning, points))
    meaning = "the median seconds to answer a prediction trial"
    found.append(Outcome("response_time", "Response time", meaning, None))
    for name, items in design.scales().items():
        ends = [end for item in items for end in item.points or ()]
        meaning = f"the mean over the scale's items, from {min(ends)} to {max(ends)}"
        found.append(Outcome(name, f"Rated {name}", meaning, (min(ends), max(ends))))
    return sorted(found, key=lambda outcome: outcome.name != design.plan.primary)


def score(export: Export) -> pd.DataFrame:
    """A row for each participant and a column for each outcome, NaN where nothing was answered."""
    trials = export.responses[export.responses["block"].isin(TRIAL_BLOCKS)]
    blocks = {name: trials[trials["block"] == name].groupby("participant") for name in TRIAL_BLOCKS}
    columns = {f"{name}_accuracy": block["correct"].mean() for name, block in blocks.items()}
    columns["prediction_credit"] = blocks["prediction"]["credit"].mean()
    columns["response_time"] = blocks["prediction"]["response_seconds"].median()
    columns["confidence"] = trials.groupby("participant")["confidence"].mean()
    for name, items in export.design.scales().items():
        columns[name] = keyed_answers(export, items).mean(axis=1)
    scores = pd.DataFrame(columns, index=export.participants.index, dtype=float)
    return scores[[outcome.name for outcome in outcomes(export.design)]].round(TIE_DECIMALS)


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
