"""Each item's difficulty and discrimination, pooled over the arms.

Items are chosen by these figures, so they hold nothing by arm: whoever kept the items on which the
arms differ would build the effect into the main study.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.outcomes.descriptives import LEAST_ANSWERS_TO_FLAG, difficulty_flag
from analysis.stats.basics import NotComputableError
from analysis.stats.discrimination import Discrimination, discrimination

NEGATIVE = "negative discrimination"


@dataclass(frozen=True)
class PooledItem:
    answers: int
    right: int
    chance: float
    discrimination: Discrimination | None
    problem: str | None
    """Why there is no discrimination."""
    flags: list[str]


def pooled_items(trials: pd.DataFrame, options: Mapping[str, int]) -> dict[str, PooledItem]:
    """The figures of one task's items. `options` has each item's number of options.

    `trials` has the columns of `scored_trials`. Its answers to other items are not used.
    """
    table = trials.pivot(index=["participant", "condition"], columns="item", values="correct")
    marks = table.reindex(columns=list(options)).to_numpy(np.float64)
    arms, _ = pd.factorize(table.index.get_level_values("condition"))
    pooled = {}
    for column, (item, option_count) in enumerate(options.items()):
        answers = int(np.isfinite(marks[:, column]).sum())
        right = int(np.nansum(marks[:, column]))
        found, problem, flags = None, None, []
        try:
            found = discrimination(marks, arms, column)
        except NotComputableError as error:
            problem = str(error)
        if flag := difficulty_flag(right, answers, option_count):
            flags.append(flag)
        if found and answers >= LEAST_ANSWERS_TO_FLAG and round(found.r, 2) < 0:
            flags.append(NEGATIVE)
        pooled[item] = PooledItem(answers, right, 1 / option_count, found, problem, flags)
    return pooled
