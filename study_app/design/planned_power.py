"""What `power` needs to know of a study, what its cap can detect, and what it will cost."""

from analysis.export.reading import Export
from analysis.export.within import groups_in
from analysis.models.scenario import Scenario
from analysis.plan import Plan
from analysis.power.scenarios import Layout, Stated, from_design, from_pilot
from analysis.power.sensitivity import sensitivity
from stimuli.bundle import Manifest
from stimuli.dry_run.verdicts import primary_verdict
from stimuli.generate import manifest_if_any
from stimuli.settings.planning import planned_tasks
from study_app.design.outline import check_against, planned_outline
from study_app.study import Study
from study_app.study.order import before_the_arms_differ
from study_app.study.within import within_record


def trials_of(outcome: str, study: Study, manifest: Manifest | None = None) -> int | None:
    """How many trials an outcome counts, or None if it is not an accuracy.

    A bundle may have fewer than the file asks for.
    """
    name, _, kind = outcome.rpartition("_")
    if kind != "accuracy":
        return None
    if manifest:
        task = manifest.sets[0].tasks.get(name)
        return task.scored_items if task else None
    return next((t.scored_items for t in planned_tasks(study.stimuli) if t.name == name), None)


def layout_of(study: Study, manifest: Manifest | None = None) -> Layout:
    return Layout(
        {arm.name: arm.factors for arm in study.stimuli.conditions if arm.factors},
        sum(trials_of(name, study, manifest) or 0 for name in study.analysis.covariates),
        study.stimuli.sets,
        groups_in(within_record(study.stimuli, study.session)),
    )


def planned_scenario(
    study: Study, plan: Plan, stated: Stated, pilot: Export | None = None
) -> Scenario:
    check_against(study, planned_outline(study))
    conditions, manifest = [arm.name for arm in study.stimuli.conditions], _current_bundle(study)
    layout = layout_of(study, manifest)
    if pilot:
        return from_pilot(pilot, plan, conditions, stated, layout)
    return from_design(plan, conditions, trials_of(plan.primary, study, manifest), stated, layout)


def _current_bundle(study: Study) -> Manifest | None:
    """The study's bundle if it is up to date. It may have fewer trials than the file asks for."""
    manifest = manifest_if_any(study.folder / "bundle")
    is_current = manifest and not study.stimuli.changed_since(manifest.settings, manifest.stated)
    return manifest if is_current else None


def recruiting_cost(participants: int, minutes: float, hourly_pay: float, fee: float) -> float:
    """The cost if every recruit is paid in full. `fee` is the share that the platform adds."""
    return participants * minutes / 60 * hourly_pay * (1 + fee)


def power_statement(study: Study, manifest: Manifest | None) -> str:
    plan, conditions = study.analysis, [condition.name for condition in study.stimuli.conditions]
    if unknown := {name for pair in plan.pairs(conditions) for name in pair} - {*conditions}:
        return f"Power: not known, as analysis.contrasts names no condition '{min(unknown)}'."
    trials, cap = trials_of(plan.primary, study, manifest), study.session.max_participants
    statement = sensitivity(plan, conditions, trials, cap, layout_of(study, manifest))
    return f"{statement} {dry_run_verdict(study, manifest) if manifest else ''}".strip()


def dry_run_verdict(study: Study, manifest: Manifest) -> str:
    """Whether the dry run found the arms to differ on the primary outcome. Empty for one arm."""
    plan, conditions = study.analysis, [arm.name for arm in manifest.conditions]
    scores = ("accuracy", "credit", "dprime", "hits", "false_alarms")
    task = next((t for t in manifest.dry_run for s in scores if plan.primary == f"{t}_{s}"), "")
    # The dry run teaches every lesson first, but no lesson comes before a pretest.
    pretests, _ = before_the_arms_differ(study.stimuli, study.session)
    later = {name: run for name, run in manifest.dry_run.items() if name not in pretests}
    manifest = manifest.model_copy(update={"dry_run": later})
    return primary_verdict(manifest, task, plan.pairs(conditions)) if conditions[1:] else ""
