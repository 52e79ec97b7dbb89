"""Two groups compared trial by trial. A group is a frame of `participant`, `item`, `correct`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.basics import Floats, NotComputableError, row_order
from analysis.stats.means import TTest, satterthwaite

LEAST_PEOPLE = 5
LEAST_ITEMS = 4
DRAWS = 2000
DRAWS_AT_ONCE = 100
NEGLIGIBLE_VARIANCE = 1e-20


def _require_people(*groups: pd.DataFrame) -> None:
    if min(group["participant"].nunique() for group in groups) < LEAST_PEOPLE:
        raise NotComputableError(f"it takes at least {LEAST_PEOPLE} participants in each condition")


def log_odds_ratio(a: pd.DataFrame, b: pd.DataFrame) -> TTest:
    """The log odds ratio of a right answer, by a logistic GEE clustered by participant.

    With condition as the only predictor and an independence working correlation, each condition's
    fit has a closed form. The standard error is Mancl and DeRouen's, since the plain sandwich is
    too small for few participants.
    """
    _require_people(a, b)
    pulls = [_pulls_on_log_odds(group) for group in (a, b)]
    estimate = float(special.logit(a["correct"].mean()) - special.logit(b["correct"].mean()))
    if _share_people(a, b):
        pulls = [pulls[0].sub(pulls[1], fill_value=0)]
    return _test_of(estimate, [(float((np.sort(own) ** 2).sum()), len(own) - 1) for own in pulls])


def _pulls_on_log_odds(trials: pd.DataFrame) -> "pd.Series[float]":
    """By how much each participant moves their group's log odds."""
    accuracy, by_person = trials["correct"].mean(), trials.groupby("participant")["correct"]
    if accuracy in (0, 1):
        raise NotComputableError(
            "the model does not converge when a condition's answers are all right or all wrong"
        )
    residuals = by_person.sum() - accuracy * by_person.size()
    information = len(trials) * accuracy * (1 - accuracy)
    leverages = by_person.size() / len(trials)
    return pd.Series(residuals / (1 - leverages) / information, dtype=float)


def _share_people(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    return bool(a["participant"].isin(b["participant"].unique()).any())


def clustered_accuracy(trials: pd.DataFrame) -> TTest:
    """The share of right answers, with a standard error that takes participants as the sample."""
    _require_people(trials)
    accuracy, by_person = float(trials["correct"].mean()), trials.groupby("participant")["correct"]
    residuals = np.sort(by_person.sum() - accuracy * by_person.size())
    error = np.sqrt(residuals.var(ddof=1) * len(residuals)) / len(trials)
    return TTest(accuracy, float(error), len(residuals) - 1)


def crossed_bootstrap(a: pd.DataFrame, b: pd.DataFrame) -> TTest:
    """The difference in accuracy, with participants and items both taken as samples.

    This is Owen's pigeonhole bootstrap, which counts the trial-by-trial noise three times. So
    each draw is also scored with only its participants and only its items resampled, and the
    noise, which is what those two leave unexplained, is taken out of the items' share. The
    participants' share has a closed form, which keeps the draws' luck from narrowing the interval.
    """
    _require_people(a, b)
    items = pd.Index(np.union1d(a["item"].unique(), b["item"].unique()))
    if len(items) < LEAST_ITEMS:
        raise NotComputableError(f"it takes at least {LEAST_ITEMS} items")
    samples = [[(1, a), (-1, b)]] if _share_people(a, b) else [[(1, a)], [(-1, b)]]
    grids = [_Grid(groups, items) for groups in samples]
    rng = np.random.default_rng(0)
    batches = []
    for _ in range(DRAWS // DRAWS_AT_ONCE):
        item_weights = _weights(len(items), rng)
        batches.append(np.sum([grid.resampled(item_weights, rng) for grid in grids], axis=0))
    draws = np.concatenate(batches, axis=1)
    by_people, by_items, by_both = draws[:, np.isfinite(draws).all(axis=0)]
    noise = np.var(by_both - by_people - by_items)
    item_variance = max(float(by_items.var() - noise), 0.0)
    parts = [
        *((grid.people_variance(), grid.people - 1) for grid in grids),
        (item_variance, len(items) - 1),
    ]
    return _test_of(float(a["correct"].mean() - b["correct"].mean()), parts)


def _test_of(estimate: float, parts: Sequence[tuple[float, float]]) -> TTest:
    if sum(part for part, _ in parts) < NEGLIGIBLE_VARIANCE:
        raise NotComputableError("within each condition, everyone has the same score")
    return satterthwaite(estimate, parts)


def _weights(count: int, rng: np.random.Generator) -> Floats:
    """Bootstrap counts of each unit. Drawing one fewer than `count` makes the variance unbiased."""
    # Counting is several times as fast as rng.multinomial over thousands of participants.
    drawn = rng.integers(count, size=(DRAWS_AT_ONCE, count - 1))
    drawn += count * np.arange(DRAWS_AT_ONCE)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=DRAWS_AT_ONCE * count)
    return counts.reshape(DRAWS_AT_ONCE, count).astype(float)


class _Grid:
    """One sample of people's answers, by group, participant and item.

    Each group has a sign, and the grid's score is the signed sum of their accuracies.
    """

    def __init__(self, groups: Sequence[tuple[int, pd.DataFrame]], items: pd.Index) -> None:
        people = pd.Index(pd.concat(trials["participant"] for _, trials in groups).unique())
        self.people, self.signs = len(people), [sign for sign, _ in groups]
        self.right, self.answered = np.zeros((2, len(groups), len(people), len(items)))
        for place, (_, trials) in enumerate(groups):
            rows = people.get_indexer(pd.Index(trials["participant"]))
            cells = rows, items.get_indexer(pd.Index(trials["item"]))
            np.add.at(self.right[place], cells, trials["correct"].to_numpy(float))
            np.add.at(self.answered[place], cells, 1)
        order = row_order(*self.right, *self.answered)
        self.right, self.answered = self.right[:, order], self.answered[:, order]

    def people_variance(self) -> float:
        """The variance of the score over other participants on the same items."""
        right, answered = self.right.sum(axis=2), self.answered.sum(axis=2)
        totals = answered.sum(axis=1, keepdims=True)
        pulls = (right - answered * right.sum(axis=1, keepdims=True) / totals) / totals
        return float((self.signs @ pulls).var(ddof=1) * self.people)

    def resampled(self, item_weights: Floats, rng: np.random.Generator) -> Floats:
        """The score with participants, items, and both resampled; NaN if a draw has no answers."""
        people_weights = _weights(self.people, rng)

        def totals(grid: Floats) -> Floats:
            by_item = people_weights @ grid
            both = (by_item * item_weights).sum(axis=1)
            return np.array([by_item.sum(axis=1), item_weights @ grid.sum(axis=0), both])

        groups = zip(self.signs, self.right, self.answered, strict=True)
        with np.errstate(invalid="ignore"):
            signed = [sign * totals(right) / totals(answered) for sign, right, answered in groups]
        return np.asarray(np.sum(signed, axis=0))
