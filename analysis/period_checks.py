"""What the order of conditions did to an outcome in a within-subjects study."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.models import OF_SCORES
from analysis.models.comparisons import Comparison, Group, describe
from analysis.outcomes.exclusions import exclusion_reasons
from analysis.sample import Sample


@dataclass(frozen=True)
class PeriodChecks:
    means: list[Group]
    """The scores of each period, over all conditions."""
    adjusted: Comparison
    """The linear model, whose `period_test` is the period's effect and whose pairs allow for it."""
    first_period: Comparison | None = None
    """The first period alone, which nothing can have carried over into."""
    first_period_with_leavers: Comparison | None = None
    """The same, with those who finished it and left later. None if nobody did."""


def period_checks(sample: Sample, outcome: str) -> PeriodChecks | None:
    within, people = sample.export.design.within, sample.analysed
    if not within or sample.outcomes[outcome].is_outside_periods:
        return None
    period = sample.periods["period"]
    means = [
        describe(f"period {n}", sample.scores_of(people, period == n)[outcome].to_numpy(float))
        for n in range(1, within.periods + 1)
    ]
    checks = PeriodChecks(means, sample.compare(outcome, people, test=OF_SCORES))
    if outcome != sample.plan.primary or sample.outcomes[outcome].is_ranking:
        return checks
    checks = replace(checks, first_period=sample.compare(outcome, people, period == 1))
    if len(leavers := _later_leavers(sample)):
        with_leavers = sample.compare(outcome, pd.concat([people, leavers]), period == 1)
        checks = replace(checks, first_period_with_leavers=with_leavers)
    return checks


def _later_leavers(sample: Sample) -> pd.DataFrame:
    """Those who finished the first period, and are excluded only for not finishing the session."""
    other_rules = sample.plan.exclusions.model_copy(update={"unfinished": False})
    other_reasons = exclusion_reasons(sample.export, sample.scores, other_rules)
    left = sample.reasons.index[(sample.reasons == "unfinished") & (other_reasons == "")]
    people = sample.export.participants.loc[left]
    return people[people["periods_completed"] >= 1]
