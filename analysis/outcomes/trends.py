"""How accuracy goes with stated confidence, and with a trial's position in the session."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.export.reading import Export
from analysis.models.comparisons import Group, describe
from analysis.outcomes.scores import PERIOD
from analysis.stats.basics import Interval, NotComputableError
from analysis.stats.trials import clustered_accuracy


@dataclass(frozen=True)
class AccuracyAt:
    """The answers at one level of confidence, or at one position."""

    at: int
    n: int
    accuracy: float
    interval: Interval | None
    """Its 95% interval, clustered by participant."""


@dataclass(frozen=True)
class Calibration:
    block: str
    condition: str
    by_confidence: list[AccuracyAt]
    overconfidence: Group
    """Each person's confidence, read as a chance from guessing to 1, less their accuracy."""
    resolution: Group
    """By how many points each person was surer of their right answers than of their wrong ones."""


@dataclass(frozen=True)
class Positions:
    block: str
    condition: str
    by_position: list[AccuracyAt]
    """Positions count the task's trials from 1, and run on through the periods."""
    slope: Group
    """Each person's gain in accuracy from one trial to the next, by least squares."""


def calibration(export: Export) -> Iterator[Calibration]:
    if not (ends := export.design.confidence_points):
        return
    for block, condition, trials in _trials_by_condition(export, "confidence"):
        options = {trial.id: len(trial.options) for trial in export.design.scored_trials(block)}
        guess, sureness = 1 / trials["item"].map(options), trials["confidence"] - ends[0]
        excess = guess + (1 - guess) * sureness / (ends[1] - ends[0]) - trials["correct"]
        means = trials.groupby(["participant", "correct"])["confidence"].mean().unstack()
        wrong, right = means.reindex(columns=[0, 1]).to_numpy(float).T
        yield Calibration(
            block,
            condition,
            _accuracy_by(trials, "confidence"),
            describe(condition, excess.groupby(trials["participant"]).mean().to_numpy(float)),
            describe(condition, right - wrong),
        )


def positions(export: Export) -> Iterator[Positions]:
    rows = export.responses
    if "position" not in rows:
        return
    rows = rows[rows["block"].isin(export.design.trial_blocks)]
    numbered = rows.assign(position=rows.groupby(["participant", "block"])["position"].rank())
    for block, condition, trials in _trials_by_condition(export, "position", numbered):
        people = trials["participant"]
        centred = trials["position"] - trials["position"].groupby(people).transform("mean")
        spread = (centred**2).groupby(people).sum().replace(0, np.nan)
        slopes = (centred * trials["correct"]).groupby(people).sum() / spread
        by_position = _accuracy_by(trials, "position")
        yield Positions(block, condition, by_position, describe(condition, slopes.to_numpy(float)))


def _trials_by_condition(
    export: Export, needed: str, rows: pd.DataFrame | None = None
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each task's right and wrong answers in each condition, where they have the column."""
    rows = export.responses if rows is None else rows
    rows = rows[[*PERIOD, "block", "item", "correct", needed]].dropna()
    for block in export.design.trial_blocks:
        in_block = rows[rows["block"] == block]
        for condition in export.design.outline().answering(block):
            if len(trials := in_block[in_block["condition"] == condition]):
                yield block, condition, trials


def _accuracy_by(trials: pd.DataFrame, column: str) -> list[AccuracyAt]:
    found = []
    for _, own in trials.groupby(column):
        interval = None
        with suppress(NotComputableError):
            low, high = clustered_accuracy(own).interval()
            interval = (max(low, 0), min(high, 1)) if low < high else None
        at, accuracy = int(own[column].iloc[0]), float(own["correct"].mean())
        found.append(AccuracyAt(at, len(own), accuracy, interval))
    return found
