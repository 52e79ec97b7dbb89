"""Joins the dry runs of a task's agents into one."""

import math
from collections.abc import Sequence
from statistics import fmean

from stimuli.bundle.manifest import UNKNOWN, DryRun, Score


def mean_of(runs: Sequence[DryRun]) -> DryRun:
    """The mean over the agents. They have equally many trials, and so equal weights."""
    return DryRun(
        matters=_mean([run.matters for run in runs]),
        simple_rule=_mean([run.simple_rule for run in runs]),
        ceiling=_mean([run.ceiling for run in runs]),
        taught={arm: _mean([run.taught[arm] for run in runs]) for arm in runs[0].taught},
        chance=round(fmean(run.chance for run in runs), 3),
        states=sum(run.states for run in runs),
        # Each agent has its own episodes, so their errors are independent.
        noise=round(math.hypot(*(run.noise for run in runs)) / len(runs), 3),
    )


def _mean(scores: Sequence[Score]) -> Score:
    """Unknown if any agent's score is, since the others' mean would pass for that of all."""
    known = [score for score in scores if not isinstance(score, str)]
    return round(fmean(known), 3) if len(known) == len(scores) else UNKNOWN
