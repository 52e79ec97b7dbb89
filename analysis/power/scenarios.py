"""Builds the scenario that `power` simulates, from what a researcher states or has piloted."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.export.reading import Export
from analysis.export.within import groups_in
from analysis.models import MODELS, adjusting_models, model_named
from analysis.models.comparisons import Contrast, present
from analysis.models.scenario import Scenario
from analysis.outcomes.exclusions import participant_flow
from analysis.plan import Plan
from analysis.power.repetition import MOST_CORRELATION, repeated
from analysis.sample import Sample
from analysis.stats import populations
from analysis.stats.basics import is_constant
from analysis.stats.hypotheses import Factors, levels_of, sum_coded
from analysis.stats.populations import Population
from osf.errors import UserError, suggest

USUAL_ACCURACY = 0.55
USUAL_SPREAD = 0.6
"""The SD of people's log odds of a right answer, until a pilot says."""
FEWEST_IN_PILOT = 5
MOST_EXCLUDED = 0.9


@dataclass(frozen=True)
class Stated:
    """What the researcher assumes, as the flags of `power` give it."""

    effect: float | None = None
    difference: float | None = None
    accuracy: float | None = None
    excluded: float | None = None
    contrast: Contrast | None = None
    spread: float | None = None
    correlation: float | None = None
    term: str | None = None
    practice: float | None = None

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
        if self.correlation is not None and not 0 <= self.correlation <= MOST_CORRELATION:
            raise UserError(f"--correlation is a size from 0 to {MOST_CORRELATION}, with no sign.")
        if self.practice is not None and not abs(self.practice) < np.inf:
            raise UserError("--practice must be a number.")
        if self.term and self.contrast:
            raise UserError("Give either --term or --contrast, not both.")
        if self.excluded is not None and not 0 <= self.excluded <= MOST_EXCLUDED:
            raise UserError(f"--excluded is a share from 0 to {MOST_EXCLUDED}: write 0.1 for 10%.")

    def arms(
        self, conditions: Sequence[str], moved: Collection[str], base: Population
    ) -> dict[str, Population]:
        if self.effect is not None:
            changed = base.moved_by_d(self.effect)
        elif self.difference is not None:
            changed = base.moved_by(self.difference)
        else:
            raise UserError(
                "State the smallest effect that matters with --effect (Cohen's d) or --difference, "
                "or give a pilot's export with --pilot."
            )
        return {name: changed if name in moved else base for name in conditions}


@dataclass(frozen=True)
class Layout:
    """What power depends on in a design, beside its conditions and its trials."""

    factors: Factors = field(default_factory=dict)
    pretest_trials: int = 0
    """How many trials its covariates count, where those are accuracies."""
    sets: int = 1
    groups: list[list[str]] = field(default_factory=list)
    """Within subjects, the conditions that one participant meets."""


def from_design(
    plan: Plan,
    conditions: Sequence[str],
    trials: int | None,
    stated: Stated,
    layout: Layout | None = None,
) -> Scenario:
    """A scenario from stated assumptions. `trials` is None unless the outcome is an accuracy."""
    layout, implied = layout or Layout(), 0.0
    scenario, moved = _without_scores(plan, conditions, stated, layout.factors)
    if trials:
        accuracy = stated.accuracy or USUAL_ACCURACY
        spread = USUAL_SPREAD if stated.spread is None else stated.spread
        base = populations.accuracy_scores(trials, accuracy, spread)
        assumption = (
            f"{plan.primary} over {trials} trials, {accuracy:.0%} right without the effect, and "
            f"abilities that differ by an SD of {spread:g} in log odds"
        )
        if layout.pretest_trials:
            pretest = populations.accuracy_scores(layout.pretest_trials, accuracy, spread)
            implied = math.sqrt(
                populations.reliability_of(base) * populations.reliability_of(pretest)
            )
    elif (stated.difference, stated.accuracy, stated.spread) != (None, None, None):
        raise UserError(
            "--difference, --accuracy and --spread need a study whose primary outcome is an "
            "accuracy. Give --effect as Cohen's d, or --difference with --pilot."
        )
    else:
        base, assumption = populations.normal_scores(), "normally distributed scores"
    scenario = replace(scenario, arms=stated.arms(conditions, moved, base), assumption=assumption)
    if layout.groups:
        reliability = populations.reliability_of(base) if trials else None
        scenario = repeated(
            scenario, layout.groups, stated.correlation, stated.practice, reliability
        )
    source = (
        "as the same ability in both gives" if implied else "until --correlation or a pilot says"
    )
    return _adjusted(scenario, plan, stated, implied, source, (trials or 0) * layout.sets)


def from_pilot(
    pilot: Export,
    plan: Plan,
    conditions: Sequence[str],
    stated: Stated,
    layout: Layout | None = None,
) -> Scenario:
    if stated.accuracy is not None or stated.spread is not None:
        raise UserError("A pilot gives the scores, so leave out --accuracy and --spread.")
    layout = layout or Layout(pilot.design.factors, groups=groups_in(pilot.design.within))
    scenario, moved = _without_scores(plan, conditions, stated, layout.factors)
    sample = Sample(pilot, plan)
    for name in (plan.primary, *plan.covariates):
        if name not in (sample.outcomes if name == plan.primary else sample.scores):
            raise UserError(f"The pilot did not measure '{name}'. Leave out --pilot.")
    values = sample.values(plan.primary, sample.analysed)
    samples = {name: present(scores) for name, scores in values.items()}
    pooled = np.concatenate(list(samples.values()))
    people = len(sample.analysed) if pilot.design.within else len(pooled)
    if min(people, len(pooled)) < 2 * FEWEST_IN_PILOT or is_constant(pooled):
        raise UserError(
            f"The pilot has {people} analysed participants, and it takes "
            f"{2 * FEWEST_IN_PILOT} whose scores are not all the same. Recruit more, or leave out "
            "--pilot and state --effect."
        )
    whose = f"{people} {'simulated' if pilot.design.simulated else 'pilot'} participants"
    if stated.effect is None and stated.difference is None:
        for name in conditions:
            if len(samples.get(name, ())) < FEWEST_IN_PILOT:
                raise UserError(
                    f"The pilot has fewer than {FEWEST_IN_PILOT} analysed participants in "
                    f"'{name}', too few to take an effect from. Add --effect or --difference."
                )
        arms = populations.observed_scores({name: samples[name] for name in conditions})
        assumption = (
            f"{plan.primary} and its effect as in {whose}. A pilot's effect is imprecise, so "
            "also try the smallest effect that matters, with --effect or --difference"
        )
    else:
        arms = stated.arms(conditions, moved, populations.observed_scores({"all": pooled})["all"])
        assumption = f"{plan.primary} spread as in {whose}"
    excluded = _share_lost(sample) if stated.excluded is None else stated.excluded
    scenario = replace(scenario, arms=arms, excluded=excluded, assumption=assumption)
    if layout.groups:
        scenario = repeated(
            scenario, layout.groups, stated.correlation, stated.practice, pilot=sample
        )
    items = len(pilot.design.scored_trials(sample.outcomes[plan.primary].block or ""))
    return _adjusted(
        scenario, plan, stated, _correlation_with_covariates(sample), "as in the pilot", items
    )


def _share_lost(pilot: Sample) -> float:
    """Those who were excluded, and within subjects also those who lack one of their scores."""
    loss = participant_flow(pilot.export, pilot.reasons).loss
    lost = sum(loss.lost.values())
    if pilot.export.design.within:
        scores = pilot.scores_of(pilot.analysed, pilot.periods["period"] > 0)[pilot.plan.primary]
        lost += int(scores.isna().groupby("participant").any().sum())
    return min(lost / max(sum(loss.of.values()), 1), MOST_EXCLUDED)


def _without_scores(
    plan: Plan, conditions: Sequence[str], stated: Stated, factors: Factors
) -> tuple[Scenario, list[str]]:
    """A scenario with its hypotheses and no populations yet, and the arms that an effect moves."""
    contrasts = _contrasts(plan, conditions, stated.contrast)
    scenario = Scenario({}, contrasts, plan.test, plan.alpha, stated.excluded or 0.0, "")
    levels = levels_of(factors) if MODELS[plan.test].adjusts else {}
    if stated.term and len(levels) < 2:
        raise UserError(f"--term needs two or more factors and the test {adjusting_models()}.")
    if not stated.term and (len(levels) < 2 or stated.contrast or plan.contrasts):
        return scenario, [contrasts[0][0]]
    effects = list(sum_coded(factors))
    term = stated.term or effects[0]
    if term not in effects:
        raise UserError(f"The design has no effect '{term}'. {suggest(term, effects)}")
    # An interaction of a given size is that effect in one cell and in no other.
    moved = [
        arm for arm in factors if all(factors[arm][f] == levels[f][-1] for f in term.split(":"))
    ]
    unmoved = next(arm for arm in factors if arm not in moved)
    return replace(scenario, contrasts=[(moved[0], unmoved)], factors=factors, term=term), moved


def _adjusted(
    scenario: Scenario,
    plan: Plan,
    stated: Stated,
    correlation: float,
    source: str,
    items: int,
) -> Scenario:
    """The scenario with the covariates' correlation and the model's own assumptions."""
    model, assumption = model_named(plan.test), scenario.assumption
    if not (
        model.listing.compares_within if scenario.repetition else model.listing.compares_between
    ):
        kind = "within" if scenario.repetition else "between"
        advice = f"Give --test {model.listing.counterpart}."
        raise UserError(f"The {model.title} does not suit a study {kind} subjects. {advice}")
    if scenario.repetition:
        assumption += "; no gain from the covariates" if plan.covariates else ""
    elif stated.practice is not None:
        raise UserError("--practice is the gain between periods, and needs session.within.")
    elif plan.covariates and model.listing.adjusts:
        if stated.correlation is not None:
            correlation, source = stated.correlation, "as stated"
        scenario = replace(scenario, correlation=correlation)
        covariates = " and ".join(plan.covariates)
        assumption += f"; a correlation of {correlation:.2f} with {covariates}, {source}"
    elif stated.correlation is not None:
        raise UserError("--correlation is the outcome's with a covariate, and the plan has none.")
    return model.for_power(replace(scenario, assumption=assumption), items)


def _correlation_with_covariates(sample: Sample) -> float:
    """The outcome's multiple correlation with the covariates within arms, corrected for chance."""
    columns = [sample.plan.primary, *sample.plan.covariates]
    scores = sample.scores_of(sample.analysed, sample.periods["period"] == 1)[columns].dropna()
    arms = scores.index.get_level_values("condition")
    within = (scores - scores.groupby(arms).transform("mean")).to_numpy(float)
    outcome, covariates, df = within[:, 0], within[:, 1:], len(scores) - arms.nunique()
    if not sample.plan.covariates or df <= covariates.shape[1] or not outcome.any():
        return 0.0
    residuals = outcome - covariates @ np.linalg.lstsq(covariates, outcome)[0]
    unexplained = residuals @ residuals / (outcome @ outcome) * df / (df - covariates.shape[1])
    return min(math.sqrt(max(0, 1 - unexplained)), MOST_CORRELATION)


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
