"""From what a researcher states or has piloted to the scenario that `power` simulates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.export.reading import Export
from analysis.models.comparisons import Contrast, present
from analysis.outcomes.exclusions import participant_flow
from analysis.plan import Plan
from analysis.power.populations import (
    Population,
    accuracy_scores,
    normal_scores,
    observed_scores,
)
from analysis.power.simulation import Scenario
from analysis.results import Sample
from analysis.stats.basics import is_constant
from osf.errors import UserError, suggest

USUAL_ACCURACY = 0.55
USUAL_SPREAD = 0.6
"""The SD of people's log odds of a right answer, until a pilot says."""
FEWEST_IN_PILOT = 5
MOST_EXCLUDED = 0.9


@dataclass(frozen=True)
class Stated:
    effect: float | None = None
    difference: float | None = None
    accuracy: float | None = None
    excluded: float | None = None
    contrast: Contrast | None = None
    spread: float | None = None

    def __post_init__(self) -> None:
        if self.effect is not None and self.difference is not None:
            raise UserError("Give either --effect or --difference, not both.")
        if self.effect is not None and not 0 < abs(self.effect) <= 3:
            raise UserError("--effect is Cohen's d: give a number up to 3 in size, and not 0.")
        if self.difference is not None and not 0 < abs(self.difference) < np.inf:
            raise UserError("--difference must be a number other than 0.")
        if self.accuracy is not None and not 0.01 <= self.accuracy <= 0.99:
            raise UserError("--accuracy is a share from 0.01 to 0.99: write 0.6 for 60%.")
        if self.spread is not None and not 0 <= self.spread <= 3:
            raise UserError("--spread is an SD in log odds, from 0 to 3.")
        if self.excluded is not None and not 0 <= self.excluded <= MOST_EXCLUDED:
            raise UserError(f"--excluded is a share from 0 to {MOST_EXCLUDED}: write 0.1 for 10%.")

    def arms(
        self, conditions: Sequence[str], moved: str, base: Population
    ) -> dict[str, Population]:
        if self.effect is not None:
            return dict.fromkeys(conditions, base) | {moved: base.moved_by_d(self.effect)}
        if self.difference is not None:
            return dict.fromkeys(conditions, base) | {moved: base.moved_by(self.difference)}
        raise UserError(
            "State the smallest effect that matters with --effect (Cohen's d) or --difference, "
            "or give a pilot's export with --pilot."
        )


def from_design(
    plan: Plan, conditions: Sequence[str], trials: int | None, stated: Stated
) -> Scenario:
    """`trials` is how many the primary outcome counts, or None if it is not an accuracy."""
    contrasts = _contrasts(plan, conditions, stated.contrast)
    if trials:
        accuracy = stated.accuracy or USUAL_ACCURACY
        spread = USUAL_SPREAD if stated.spread is None else stated.spread
        base = accuracy_scores(trials, accuracy, spread)
        assumption = (
            f"{plan.primary} over {trials} trials, {accuracy:.0%} right without the effect, and "
            f"abilities that differ by an SD of {spread:g} in log odds"
        )
    elif (stated.difference, stated.accuracy, stated.spread) != (None, None, None):
        raise UserError(
            "--difference, --accuracy and --spread need a study whose primary outcome is an "
            "accuracy. Give --effect as Cohen's d, or --difference with --pilot."
        )
    else:
        base, assumption = normal_scores(), "normally distributed scores"
    arms = stated.arms(conditions, contrasts[0][0], base)
    return Scenario(arms, contrasts, plan.test, plan.alpha, stated.excluded or 0.0, assumption)


def from_pilot(pilot: Export, plan: Plan, conditions: Sequence[str], stated: Stated) -> Scenario:
    if stated.accuracy is not None or stated.spread is not None:
        raise UserError("A pilot gives the scores, so leave out --accuracy and --spread.")
    contrasts = _contrasts(plan, conditions, stated.contrast)
    sample = Sample(pilot, plan)
    if plan.primary not in sample.scores:
        raise UserError(f"The pilot did not measure '{plan.primary}'. Leave out --pilot.")
    values = sample.values(plan.primary, sample.analysed)
    samples = {name: present(each) for name, each in values.items()}
    pooled = np.concatenate(list(samples.values()))
    if len(pooled) < 2 * FEWEST_IN_PILOT or is_constant(pooled):
        raise UserError(
            f"The pilot has {len(pooled)} analysed participants, and it takes "
            f"{2 * FEWEST_IN_PILOT} whose scores are not all the same. Recruit more, or leave out "
            "--pilot and state --effect."
        )
    whose = f"{len(pooled)} {'simulated' if pilot.design.simulated else 'pilot'} participants"
    if stated.effect is None and stated.difference is None:
        for name in conditions:
            if len(samples.get(name, ())) < FEWEST_IN_PILOT:
                raise UserError(
                    f"The pilot has fewer than {FEWEST_IN_PILOT} analysed participants in "
                    f"'{name}', too few to take an effect from. Add --effect or --difference."
                )
        arms = observed_scores({name: samples[name] for name in conditions})
        assumption = (
            f"{plan.primary} and its effect as in {whose}. A pilot's effect is imprecise, so "
            "also try the smallest effect that matters, with --effect or --difference"
        )
    else:
        arms = stated.arms(conditions, contrasts[0][0], observed_scores({"all": pooled})["all"])
        assumption = f"{plan.primary} spread as in {whose}"
    loss = participant_flow(pilot, sample.reasons).loss
    lost = min(sum(loss.lost.values()) / max(sum(loss.of.values()), 1), MOST_EXCLUDED)
    excluded = lost if stated.excluded is None else stated.excluded
    return Scenario(arms, contrasts, plan.test, plan.alpha, excluded, assumption)


def _contrasts(plan: Plan, conditions: Sequence[str], wanted: Contrast | None) -> list[Contrast]:
    """The planned contrasts, with the one to find first."""
    planned = plan.pairs(conditions)
    if not planned:
        raise UserError("The study has one condition, so nothing is compared. Add another.")
    if wanted is None:
        return planned
    others = [pair for pair in planned if set(pair) != set(wanted)]
    if len(others) == len(planned):
        typed = ",".join(wanted)
        advice = suggest(typed, [",".join(pair) for pair in planned])
        raise UserError(f"The plan has no contrast '{typed}'. {advice}")
    return [wanted, *others]
