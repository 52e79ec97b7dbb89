"""Matches trials in part, so that no simple rule solves them and something is left to teach."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stimuli.learning.cases import Examples
from stimuli.learning.learners import simple_rule

MOST_RULES = 8
UNDER_THE_AIM = 0.03
"""A rule is brought this far under the aim, or its near relatives would each need a round."""
MOST_BY_A_THRESHOLD = 0.75
FEWEST_TO_MATCH, MOST_TO_POOL = 8, 48
"""Among fewer trials, some threshold is nearly always right by chance. Among more, none is."""


class Matching:
    """Weights on a pool of examples with two answers, under which no simple rule passes `aim`.

    The examples that the best rule gets right lose weight, then those of the next best, and so on.
    """

    def __init__(self, pool: Examples, aim: float) -> None:
        self.pool, self._aim, self._right_by_rule = pool, aim, []
        for _ in range(MOST_RULES if len(set(pool.answers)) > 1 else 0):
            given = simple_rule(self.pool)(pool.quantities)
            if self.pool.score(given) <= aim:
                break
            is_right = given == pool.answers
            self._right_by_rule.append(is_right)
            if is_right.all():
                break
            self.pool = self._discounted(given, is_right)

    def excess(self, rows_by_set: Sequence[list[int]], set_number: int) -> float:
        """How far rules pass their limits on one set's trials, and on all. 0 if they do not."""
        groups, of_all_sets = [rows_by_set[set_number]], list(chain.from_iterable(rows_by_set))
        if len(groups[0]) < len(of_all_sets) <= MOST_TO_POOL:
            groups.append(of_all_sets)
        excess = 0.0
        for rows in (np.array(rows) for rows in groups if len(rows) >= FEWEST_TO_MATCH):
            by_rules = np.array([is_right[rows].sum() for is_right in self._right_by_rule])
            by_thresholds = right_by_thresholds(self.pool[rows])
            excess += np.square((by_rules - int(self._aim * len(rows))).clip(0)).sum()
            excess += np.square((by_thresholds - MOST_BY_A_THRESHOLD * len(rows)).clip(0)).sum()
        return float(excess)

    def by_best_threshold(self, rows: list[int]) -> float | None:
        """The score of the best threshold on one quantity, fitted on these very trials."""
        if len(rows) < FEWEST_TO_MATCH:
            return None
        return float(right_by_thresholds(self.pool[np.array(rows)]).max() / len(rows))

    def _discounted(self, given: NDArray[np.str_], is_right: NDArray[np.bool_]) -> Examples:
        pool = self.pool
        while pool.score(given) > self._aim - UNDER_THE_AIM and pool.weights.min() > 1e-3:
            pool = replace(pool, weights=np.where(is_right, 0.9 * pool.weights, pool.weights))
        return pool


def right_by_thresholds(examples: Examples) -> NDArray[np.int64]:
    """For each quantity, how many examples its best threshold gets right, fitted on those alone."""
    order = np.argsort(examples.quantities, axis=0, kind="stable")
    ascending = np.take_along_axis(examples.quantities, order, axis=0)
    is_first = examples.answers == examples.answers[0]
    # Right answers if all up to a row get the first answer, and the rest the other.
    right = np.cumsum(np.where(is_first, 1, -1)[order], axis=0) + (~is_first).sum()
    can_cut = np.diff(ascending, axis=0, append=np.inf) > 0
    return np.asarray((np.maximum(right, len(examples) - right) * can_cut).max(axis=0))
