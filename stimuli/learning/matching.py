"""Matches trials in part, so that no simple rule solves them and something is left to teach."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from stimuli.learning.cases import Examples
from stimuli.learning.learners import simple_rule
from stimuli.learning.quantities import NEAREST_MOVING

AIM = 0.75
"""The most that a simple rule may score."""
MOST_RULES, MOST_WEIGHT = 8, 1000
UNDER_THE_AIM = 0.03
"""A rule is brought this far under the aim, or its near relatives would each need a round."""
MOST_LEANING = 0.1
"""On matched trials, the cue's area under the ROC curve lies this near to a half."""
RAKINGS = 2
CUE_QUANTILES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
FEWEST_TO_MATCH, MOST_TO_POOL = 8, 48
"""Among fewer trials, some threshold is nearly always right by chance. Among more, none is."""


class Matching:
    """Weights on a pool of examples with two answers, under which no simple rule passes `AIM`.

    The examples that the best rule gets right lose weight, then those of the next best, and so on.
    Matching down to a half would leave little that a few lessons can teach. With `on_the_cue`, it
    is done all the same for the one quantity that tells most, and for how near a moving figure is.
    """

    def __init__(
        self, pool: Examples, on_the_cue: bool, readings: NDArray[np.float64] | None = None
    ) -> None:
        """`readings` has more that a viewer could know, which must not solve trials either."""
        self._quantities = pool.quantities
        if readings is not None and readings.size:
            self._quantities = np.column_stack([pool.quantities, readings])
        self.pool, self._right_by_rule = pool, []
        self._cues: list[int] = []
        if len(set(pool.answers)) < 2:
            return
        if on_the_cue:
            self._cues = [int(np.abs(_leanings(pool)).argmax()), NEAREST_MOVING]
        for cue in self._cues * RAKINGS:
            self.pool = _matched_on(self.pool, cue)
        for _ in range(MOST_RULES):
            given = simple_rule(self.pool)(pool.quantities)
            if self.pool.score(given) <= AIM:
                break
            self._right_by_rule.append(is_right := given == pool.answers)
            if is_right.all():
                break
            self.pool = _discounted(self.pool, given)

    def can_match(self, trials: Sized) -> bool:
        return len(trials) >= FEWEST_TO_MATCH

    def excess(self, rows_by_set: Sequence[list[int]], set_number: int) -> float:
        """How far rules pass their limits on one set's trials, and on all. 0 if they do not."""
        groups, of_all_sets = [rows_by_set[set_number]], list(chain.from_iterable(rows_by_set))
        if len(groups[0]) < len(of_all_sets) <= MOST_TO_POOL:
            groups.append(of_all_sets)
        return sum(self._excess(np.array(rows)) for rows in groups if len(rows) >= FEWEST_TO_MATCH)

    def _excess(self, rows: NDArray[np.int64]) -> float:
        trials = self.pool[rows]
        right = [*(is_right[rows].sum() for is_right in self._right_by_rule)]
        too_many = np.append(self._right_by_thresholds(rows), right) - AIM * len(rows)
        if self._cues and len(set(trials.answers)) > 1:
            leaning = np.abs(_leanings(trials, self._cues))
            too_many = np.append(too_many, 2 * len(rows) * (leaning - MOST_LEANING))
        return float(np.square(too_many.clip(0)).sum())

    def by_best_threshold(self, rows: list[int]) -> float | None:
        """The score of the best threshold on one quantity, fitted on these very trials."""
        if len(rows) < FEWEST_TO_MATCH:
            return None
        return float(self._right_by_thresholds(np.array(rows)).max() / len(rows))

    def _right_by_thresholds(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return right_by_thresholds(replace(self.pool[rows], quantities=self._quantities[rows]))


def _discounted(pool: Examples, given: NDArray[np.str_]) -> Examples:
    """The pool, with less weight on what a rule gets right, until that is under the aim."""
    while pool.score(given) > AIM - UNDER_THE_AIM and pool.weights.max() < MOST_WEIGHT:
        pool = replace(pool, weights=np.where(given == pool.answers, 1, 1.1) * pool.weights)
    return pool


def _leanings(examples: Examples, columns: list[int] | slice = slice(None)) -> NDArray[np.float64]:
    """By quantity, the chance that it is larger for one answer than for the other, less a half."""
    is_first = examples.answers == examples.answers[0]
    ranks = rankdata(examples.quantities[:, columns], axis=0)
    return np.asarray((ranks[is_first].mean(axis=0) - ranks[~is_first].mean(axis=0)) / len(ranks))


def _matched_on(pool: Examples, column: int) -> Examples:
    """The pool, weighted so that both answers have the same spread of this quantity.

    Each answer is weighted by the other's share nearby, so ranges with one answer alone drop out.
    """
    names, counts = np.unique(pool.answers, return_counts=True)
    values, is_rarer = pool.quantities[:, column], pool.answers == names[counts.argmin()]
    bins = np.searchsorted(np.quantile(values[is_rarer], CUE_QUANTILES), values)
    rarer, commoner = (
        np.bincount(bins, pool.weights * rows)[bins] for rows in (is_rarer, ~is_rarer)
    )
    weights = pool.weights * (np.where(is_rarer, commoner, rarer) / (rarer + commoner)).clip(1e-3)
    return replace(pool, weights=weights / weights.max())


def right_by_thresholds(examples: Examples) -> NDArray[np.int64]:
    """For each quantity, how many examples its best threshold gets right, fitted on those alone."""
    order = np.argsort(examples.quantities, axis=0, kind="stable")
    ascending = np.take_along_axis(examples.quantities, order, axis=0)
    is_first = examples.answers == examples.answers[0]
    # Right answers if all up to a row get the first answer, and the rest the other.
    right = np.cumsum(np.where(is_first, 1, -1)[order], axis=0) + (~is_first).sum()
    can_cut = np.diff(ascending, axis=0, append=np.inf) > 0
    return np.asarray((np.maximum(right, len(examples) - right) * can_cut).max(axis=0))
