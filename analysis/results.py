"""The whole analysis of an export, as the numbers that results.json holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

import pandas as pd
from pydantic import JsonValue

from analysis.export.reading import Export
from analysis.export.schema import DesignRecord
from analysis.models import checks
from analysis.models.checks import Check, Reliability
from analysis.models.comparisons import Comparison, compare, present
from analysis.outcomes import descriptives
from analysis.outcomes.exclusions import Flow, exclusion_reasons, only, participant_flow
from analysis.outcomes.scores import Outcome, keyed_answers, outcomes, score, scored_trials
from analysis.plan import Plan
from analysis.stats.basics import Floats

RESULTS_FORMAT = 1
LIBRARIES = ("osf-study", "scipy", "statsmodels")


@dataclass(frozen=True)
class OutcomeResult:
    outcome: Outcome
    primary: bool
    planned: Comparison
    without_exclusions: Comparison
    by_set: dict[str, Comparison] = field(default_factory=dict)
    equivalence: list[Check] = field(default_factory=list)
    reliability: Reliability | None = None
    unanswered: int = 0
    """Trials or scale items that analysed participants left without an answer."""
    baselines: dict[str, float] = field(default_factory=dict)
    against_guessing: list[Check] = field(default_factory=list)
    trial_model: list[Check] = field(default_factory=list)
    item_bootstrap: list[Check] = field(default_factory=list)


@dataclass(frozen=True)
class Deviation:
    setting: str
    frozen: JsonValue
    now: JsonValue


@dataclass(frozen=True)
class Results:
    format: int
    versions: dict[str, str]
    simulated: bool
    design: DesignRecord
    deviations: list[Deviation]
    as_frozen: OutcomeResult | None
    """The primary test by the frozen plan, where the plan has changed since."""
    unknown_ids: list[str]
    """Listed for exclusion, but not in the export."""
    flow: Flow
    outcomes: list[OutcomeResult]
    """The primary one first."""
    items: list[descriptives.ItemDifficulty]
    ratings: list[descriptives.LikertCounts]
    picks: list[descriptives.Picks]
    engagement: list[descriptives.Engagement]
    other_answers: list[descriptives.Answers]


class Sample:
    """An export's scores, and who counts under a plan."""

    def __init__(self, export: Export, plan: Plan) -> None:
        self.export, self.plan = export, plan
        self.scores = score(export)
        self.reasons = exclusion_reasons(export, self.scores, plan.exclusions)
        self.assigned = export.participants.loc[self.reasons.index]
        self.analysed = self.assigned[self.reasons == ""]
        self.contrasts = plan.pairs(export.design.condition_names)

    def values(self, outcome: str, people: pd.DataFrame) -> dict[str, Floats]:
        scores = self.scores.loc[people.index, outcome]
        return {
            name: scores[people["condition"] == name].to_numpy(float)
            for name in self.export.design.condition_names
        }

    def compare(self, outcome: str, people: pd.DataFrame) -> Comparison:
        return compare(
            self.values(outcome, people), self.contrasts, self.plan.test, self.plan.alpha
        )


def analyse(sample: Sample) -> Results:
    export, design = sample.export, sample.export.design
    analysed = only(export, sample.analysed.index)
    frozen = design.frozen_plan or design.plan
    deviations = list(_changes(frozen.model_dump(mode="json"), design.plan.model_dump(mode="json")))
    return Results(
        format=RESULTS_FORMAT,
        versions={name: version(name) for name in LIBRARIES},
        simulated=design.simulated,
        design=design,
        deviations=deviations,
        as_frozen=_as_frozen(export, frozen) if deviations else None,
        unknown_ids=sorted(set(design.plan.exclusions.ids) - set(export.participants.index)),
        flow=participant_flow(export, sample.reasons),
        outcomes=[_with_checks(sample, analysed, each) for each in outcomes(design)],
        items=descriptives.item_difficulty(analysed),
        ratings=descriptives.likert_counts(analysed),
        picks=descriptives.agent_picks(analysed),
        engagement=descriptives.engagement(analysed),
        other_answers=descriptives.other_answers(analysed),
    )


def _main_tests(sample: Sample, outcome: Outcome) -> OutcomeResult:
    return OutcomeResult(
        outcome,
        primary=outcome.name == sample.plan.primary,
        planned=sample.compare(outcome.name, sample.analysed),
        without_exclusions=sample.compare(outcome.name, sample.assigned),
    )


def _with_checks(sample: Sample, analysed: Export, outcome: Outcome) -> OutcomeResult:
    design, plan, people = analysed.design, sample.plan, sample.analysed
    result = _main_tests(sample, outcome)
    samples = {name: present(each) for name, each in sample.values(outcome.name, people).items()}
    if result.primary and len(design.sets) > 1:
        by_set = {
            each.id: sample.compare(outcome.name, people[people["stimulus_set"] == each.id])
            for each in design.sets
        }
        result = replace(result, by_set=by_set)
    if result.primary and (margin := plan.equivalence_margin):
        tests = checks.equivalence(samples, sample.contrasts, margin, plan.alpha)
        result = replace(result, equivalence=tests)
    if items := design.scales().get(outcome.name):
        answers = keyed_answers(analysed, items)
        unanswered = int(answers.isna().to_numpy().sum())
        result = replace(result, reliability=checks.reliability(answers), unanswered=unanswered)
    if block := outcome.block:
        trials = scored_trials(analysed, block)
        baselines = checks.guessing_baselines(design, block)
        asked = {each.id: len(each.scored_trials(block)) for each in design.sets}
        result = replace(
            result,
            unanswered=sum(asked[each] for each in people["stimulus_set"]) - len(trials),
            baselines=baselines,
            against_guessing=checks.against_guessing(samples, baselines),
            trial_model=checks.trial_model(trials, sample.contrasts),
            item_bootstrap=checks.item_bootstrap(trials, sample.contrasts),
        )
    return result


def _as_frozen(export: Export, plan: Plan) -> OutcomeResult | None:
    for outcome in outcomes(export.design):
        if outcome.name == plan.primary:
            return _main_tests(Sample(export, plan), outcome)
    return None


def _changes(frozen: dict[str, Any], now: dict[str, Any], path: str = "") -> Iterator[Deviation]:
    for key in {**frozen, **now}:
        before, after = frozen.get(key), now.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _changes(before, after, f"{path}{key}.")
        elif before != after:
            yield Deviation(path + key, before, after)
