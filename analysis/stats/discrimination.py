"""How well an item tells those who do well in the rest of its task from those who do not."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from analysis.stats.basics import Floats, Interval, NotComputableError

Groups = NDArray[np.intp]
TOO_FEW = "too few answers"
LEAST_SPARE_ANSWERS = 3
"""How many more answers than groups it takes. With fewer, Fisher's interval does not exist."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Discrimination:
    r: float
    interval: Interval
    """Fisher's 95% interval, which is approximate for answers that are right or wrong."""


def discrimination(marks: Floats, groups: Groups, item: int) -> Discrimination:
    """The corrected item-total correlation of column `item`, within groups such as arms.

    `marks` has a row for each participant, with 1 for right, 0 for wrong and NaN for no answer.
    The item is left out of the total, and both sides are centred within each group, since an arm
    that did better in everything would otherwise make every item seem to discriminate.
    """
    has_answered = ~np.isnan(marks[:, item])
    marks, groups = marks[has_answered], groups[has_answered]
    _spare_answers(groups)
    if marks[:, item].all():
        raise NotComputableError("everyone gave the same answer")
    if not marks[:, item].any():
        raise NotComputableError("everyone gave a wrong answer")
    others = np.delete(marks, item, axis=1)
    has_others = ~np.isnan(others).all(axis=1)
    if not has_others.any():
        raise NotComputableError("no other item of the task has answers")
    others, groups = others[has_others], groups[has_others]
    spare = _spare_answers(groups)
    # Centring each item first keeps a total from depending on which items someone was asked.
    totals = np.nanmean(np.column_stack([_centred(other, groups) for other in others.T]), axis=1)
    own, rest = _centred(marks[has_others, item], groups), _centred(totals, groups)
    if np.abs(own).max() < _ROUNDING:  # To say that it varies only between arms would unblind.
        raise NotComputableError(TOO_FEW)
    if np.abs(rest).max() < _ROUNDING:
        raise NotComputableError("the other items' total does not vary")
    r = float(np.clip(own @ rest / np.sqrt((own @ own) * (rest @ rest)), -1, 1))
    return Discrimination(r, _fisher_interval(r, spare))


def _spare_answers(groups: Groups) -> int:
    """The answers that are left when each group has spent one on its mean."""
    spare = len(groups) - len(np.unique(groups))
    if spare < LEAST_SPARE_ANSWERS:
        raise NotComputableError(TOO_FEW)
    return spare


def _centred(values: Floats, groups: Groups) -> Floats:
    """Each value less the mean of its group. NaN stays NaN."""
    is_known = ~np.isnan(values)
    sums = np.bincount(groups, np.where(is_known, values, 0))
    counts = np.bincount(groups, is_known)
    return np.asarray(values - (sums / np.maximum(counts, 1))[groups], np.float64)


def _fisher_interval(r: float, spare: int) -> Interval:
    z = np.arctanh(np.clip(r, _ROUNDING - 1, 1 - _ROUNDING))
    margin = stats.norm.ppf(0.975) / np.sqrt(spare - 2)
    return float(np.tanh(z - margin)), float(np.tanh(z + margin))
