"""The two learners: a random forest, and the best rule on one or two quantities.

Their settings are fixed, and the same for every game, task and arm.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from stimuli.learning.cases import Examples

TREES, FOLDS = 50, 3
Answers = NDArray[np.str_]
Guesser = Callable[[NDArray[np.float64]], Answers]
"""Answers each row of quantities."""
Learner = Callable[[Examples], Guesser]


def forest(examples: Examples) -> Guesser:
    # Otherwise it would take the generator's workers, and start them anew for a few small trees.
    model = RandomForestClassifier(TREES, random_state=0, n_jobs=1)
    with _unchecked():
        model.fit(examples.quantities, examples.answers, examples.balanced_weights)

    def guesser(quantities: NDArray[np.float64]) -> Answers:
        with _unchecked():
            return np.asarray(model.predict(quantities))

    return guesser


def _unchecked() -> AbstractContextManager[None]:
    """On tables this small, scikit-learn's checks take as long as its trees."""
    context: AbstractContextManager[None] = config_context(
        skip_parameter_validation=True, assume_finite=True
    )
    return context


@dataclass(frozen=True)
class _Rule:
    """At most two questions in a row, each on whether one of `columns` lies under a threshold."""

    columns: list[int]
    tree: DecisionTreeClassifier
    names: Answers

    def __call__(self, quantities: NDArray[np.float64]) -> Answers:
        return np.asarray(self.names[self.tree.predict(quantities[:, self.columns])])


def simple_rule(examples: Examples) -> Guesser:
    """The best rule on one quantity, and then the best that adds a second."""
    names, answers = np.unique(examples.answers, return_inverse=True)
    weights, quantities = examples.balanced_weights, examples.quantities.astype(np.float32)
    varying = np.flatnonzero(np.ptp(quantities, axis=0)).tolist() or [0]

    def fitted(columns: list[int]) -> tuple[float, _Rule]:
        tree, own = DecisionTreeClassifier(max_depth=2, random_state=0), quantities[:, columns]
        tree.fit(own, answers, weights, check_input=False)
        score = weights @ (tree.predict(own, check_input=False) == answers)
        return round(score, 9), _Rule(columns, tree, names)

    def best(tried: list[list[int]]) -> _Rule:
        return max(map(fitted, tried), key=lambda pair: pair[0])[1]

    with _unchecked():
        [first] = best([[column] for column in varying]).columns
        return best([[first], *([first, column] for column in varying if column != first)])


def held_out_score(learner: Learner, examples: Examples, episodes: NDArray[np.int64]) -> float:
    """The learner's score on each third of the episodes, after it has learnt from the others."""
    folds = np.unique(episodes, return_inverse=True)[1] % FOLDS
    given, tested = np.empty_like(examples.answers), [folds == fold for fold in np.unique(folds)]
    for rows in tested:
        given[rows] = learner(examples[~rows])(examples.quantities[rows])
    # An answer that is common in one fold is rare in the others, which would score below chance.
    if all(set(examples.answers[rows]) == set(examples.answers) for rows in tested):
        return fmean(examples[rows].score(given[rows]) for rows in tested)
    return examples.score(given)
