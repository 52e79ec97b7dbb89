"""The whole analysis of an export, as the numbers that results.json holds."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version
from statistics import fmean

from analysis.deviations import Deviation, deviations
from analysis.export.outline import Outcome
from analysis.export.paths import file_names, with_names
from analysis.export.reading import Export
from analysis.export.schema import DesignRecord
from analysis.models import checks, model_named
from analysis.models.checks import Check, Reliability
from analysis.models.comparisons import Comparison, Term, present
from analysis.outcomes import descriptives, trends
from analysis.outcomes.exclusions import Flow, only, participant_flow
from analysis.outcomes.scores import keyed_answers, outcomes, scored_trials
from analysis.period_checks import PeriodChecks, period_checks
from analysis.plan import Plan
from analysis.sample import Sample

RESULTS_FORMAT = 1
LIBRARIES = ("osf-study", "numpy", "scipy")


@dataclass(frozen=True)
class OutcomeResult:
    outcome: Outcome
    primary: bool
    planned: Comparison
    without_exclusions: Comparison
    terms: list[Term] = field(default_factory=list)
    """The planned model's coefficients, if it has any."""
    by_set: dict[str, Comparison] = field(default_factory=dict)
    equivalence: list[Check] = field(default_factory=list)
    reliability: Reliability | None = None
    unanswered: int = 0
    """Trials or scale items that analysed participants left without an answer."""
    baselines: dict[str, float] = field(default_factory=dict)
    """The scores of the guessing rules that every arm can follow."""
    baselines_by_arm: dict[str, dict[str, float]] = field(default_factory=dict)
    against_guessing: list[Check] = field(default_factory=list)
    trial_model: list[Check] = field(default_factory=list)
    item_bootstrap: list[Check] = field(default_factory=list)
    periods: PeriodChecks | None = None
    role: str = "primary"
    """`primary`, `secondary`, `baseline`, or `exploratory` if the plan names other secondaries."""


@dataclass(frozen=True)
class Results:
    format: int
    versions: dict[str, str]
    simulated: bool
    design: DesignRecord
    """The design without ids, the reasons for listing them, and the folders of files."""
    deviations: list[Deviation]
    as_frozen: OutcomeResult | None
    """The primary test by the frozen plan, where the plan has changed since."""
    unknown_ids: list[str]
    """A stand-in for each id that is listed for exclusion, but not in the export."""
    unmatched_scores: list[str]
    """The rows of the researcher's own table of scores that match nobody, such as `row 7`."""
    flow: Flow
    outcomes: list[OutcomeResult]
    """Every outcome's result, the primary one first."""
    items: list[descriptives.ItemDifficulty]
    ratings: list[descriptives.LikertCounts]
    picks: list[descriptives.Picks]
    engagement: list[descriptives.Engagement]
    other_answers: list[descriptives.Answers]
    flags: list[descriptives.FlagCounts]
    calibration: list[trends.Calibration]
    positions: list[trends.Positions]
    session_minutes: float | None
    """The median length of the analysed participants' sessions."""

    @property
    def named_outcomes(self) -> list[OutcomeResult]:
        """The primary outcome, and the secondary ones that the plan names."""
        named = self.design.plan.secondary
        return [found for found in self.outcomes if found.primary or found.outcome.name in named]


def analyse(sample: Sample) -> Results:
    export, design = sample.export, sample.export.design
    analysed = _published(only(export, sample.analysed.index))
    frozen = design.frozen_plan or design.plan
    changes = deviations(frozen, design.plan)
    libraries = list(LIBRARIES)
    for model in (model_named(design.plan.test), model_named(frozen.test)):
        model.require_libraries()
        libraries += model.libraries
    return Results(
        format=RESULTS_FORMAT,
        versions={name: version(name) for name in libraries},
        simulated=design.simulated,
        design=analysed.design,
        deviations=changes,
        as_frozen=_as_frozen(export, frozen) if changes else None,
        unknown_ids=[f"unknown-{n + 1}" for n in range(len(sample.unknown_ids))],
        unmatched_scores=[f"row {number}" for number in export.unmatched_scores],
        flow=participant_flow(export, sample.reasons),
        outcomes=[_with_checks(sample, analysed, outcome) for outcome in outcomes(design)],
        items=descriptives.item_difficulty(analysed),
        ratings=descriptives.likert_counts(analysed),
        picks=descriptives.agent_picks(analysed),
        engagement=descriptives.engagement(analysed),
        other_answers=descriptives.other_answers(analysed),
        flags=descriptives.flag_counts(only(export, sample.assigned.index), analysed),
        calibration=list(trends.calibration(analysed)),
        positions=list(trends.positions(analysed)),
        session_minutes=descriptives.number(
            analysed.participants["duration_seconds"].dropna().median() / 60
        ),
    )


def _published(export: Export) -> Export:
    """The export without ids and folders in its design, where an agent may go by its path."""
    design, rows = export.design, export.responses
    frozen = design.frozen_plan and design.frozen_plan.published()
    private = {"unclaimed": {}, "plan": design.plan.published(), "frozen_plan": frozen}
    design = design.model_copy(update=private)
    if names := file_names(content := design.model_dump(mode="json")):
        unstored = {"pools_baselines": design.pools_baselines}
        design = DesignRecord.model_validate(with_names(content, names) | unstored)
        rows = rows.assign(answer=rows["answer"].replace(names))
    return replace(export, design=design, responses=rows)


def _main_tests(sample: Sample, outcome: Outcome) -> OutcomeResult:
    planned = sample.compare(outcome.name, sample.analysed)
    return OutcomeResult(
        outcome,
        primary=outcome.name == sample.plan.primary,
        planned=planned,
        terms=planned.terms,
        without_exclusions=sample.compare(outcome.name, sample.assigned),
        role=_role(outcome, sample.plan),
    )


def _role(outcome: Outcome, plan: Plan) -> str:
    if outcome.name == plan.primary:
        return "primary"
    if outcome.is_baseline:
        return "baseline"
    return "secondary" if outcome.name in plan.secondary or not plan.secondary else "exploratory"


def _with_checks(sample: Sample, analysed: Export, outcome: Outcome) -> OutcomeResult:
    design, plan, people = analysed.design, sample.plan, sample.analysed
    result = replace(_main_tests(sample, outcome), periods=period_checks(sample, outcome.name))
    values, contrasts = sample.values(outcome.name, people), sample.contrasts_of(outcome.name)
    samples = {name: present(own) for name, own in values.items()}
    if result.primary and len(design.sets) > 1 and not design.within:
        sets = sample.periods["stimulus_set"]
        by_set = {s.id: sample.compare(outcome.name, people, sets == s.id) for s in design.sets}
        result = replace(result, by_set=by_set)
    if result.primary and (margin := plan.equivalence_margin):
        predictors = sample.predictors(outcome.name, people)
        tests = checks.equivalence(values, contrasts, margin, plan.alpha, predictors)
        result = replace(result, equivalence=tests)
    if items := (design.scales() | design.keyed_scores()).get(outcome.name):
        answers = keyed_answers(analysed, items)
        arms = answers.index.get_level_values("condition")
        blanks = (answers[i.id].isna() & arms.isin(design.outline().asked(i)) for i in items)
        result = replace(result, unanswered=sum(int(blank.sum()) for blank in blanks))
        if outcome.name in design.scales() and not outcome.is_ranking:
            # Within subjects, a person's later answers are no further sample.
            once = answers.dropna().groupby("participant").head(1)
            result = replace(result, reliability=checks.reliability(once))
    if block := outcome.block:
        trials = scored_trials(analysed, block)
        by_arm = _guessing_baselines(design, block)
        first, *others = by_arm.values()
        shared = {rule: first[rule] for rule in first if all(rule in rules for rules in others)}
        asked = {stimuli.id: len(stimuli.scored_trials(block)) for stimuli in design.sets}
        met = analysed.periods.reset_index()
        met = met[met["condition"].isin(outcome.conditions)]
        result = replace(
            result,
            unanswered=sum(asked[name] for name in met["stimulus_set"]) - len(trials),
            baselines=shared,
            baselines_by_arm=by_arm,
            against_guessing=checks.against_guessing(samples, by_arm),
            trial_model=checks.trial_model(trials, contrasts),
            item_bootstrap=checks.item_bootstrap(trials, contrasts),
        )
    return result


def _guessing_baselines(design: DesignRecord, block: str) -> dict[str, dict[str, float]]:
    """The score of each guessing rule that participants could follow, by condition."""
    chance = {"chance": fmean(1 / len(trial.options) for trial in design.scored_trials(block))}
    by_arm, shared = design.arm_baselines.get(block, {}), design.baselines.get(block, {})
    return {arm: chance | by_arm.get(arm, shared) for arm in design.outline().answering(block)}


def _as_frozen(export: Export, plan: Plan) -> OutcomeResult | None:
    for outcome in outcomes(export.design):
        if outcome.name == plan.primary:
            return _main_tests(Sample(export, plan), outcome)
    return None
