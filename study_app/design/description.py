"""Describes a design for the analysis, as an export's design.json."""

from collections.abc import Iterator
from importlib.metadata import version
from itertools import chain
from typing import Any

from analysis.export import schema
from analysis.export.audit import AuditRecord, AuditRow
from analysis.plan import FLAG_RULES
from stimuli.audit.exposure import SESSION_LENGTH
from stimuli.audit.text import cautions, row_text
from stimuli.audit.words import with_word_counts
from stimuli.bundle import Manifest, StimulusSet
from stimuli.settings import StimuliSettings
from study_app.design import CONFIDENCE_POINTS, Design
from study_app.design.outline import check_against
from study_app.study import Study
from study_app.study.order import TASK, before_the_arms_differ, flattened
from study_app.study.question_records import question_records


def check_plan(study: Study, design: Design) -> None:
    """Refuse, before anyone takes part, a plan that asks for what the design does not measure."""
    check_against(study, describe(design).outline())
    for key in study.analysis.exclusions.flag_limits().keys() - {"reloads"}:
        if not design.records_flags:
            raise study.error_at(
                ["analysis", "exclusions", FLAG_RULES[key]],
                "this is recorded only if the consent page says so. Give session.text a "
                "consent.flags, or remove the rule.",
            )


def describe(design: Design) -> schema.DesignRecord:
    manifest, session = design.manifest, design.session
    first, stated = manifest.sets[0], StimuliSettings.model_validate(manifest.settings)
    # Not through the model: a game with short episodes is fitted below what a file may state.
    as_used: Any = manifest.fitted or stated.model_dump()
    options = ", ".join(f"{key}={value!r}" for key, value in stated.game_options.items())
    lessons = {name: task.lesson_counts() for name, task in first.tasks.items()}
    before_arms, first_difference = before_the_arms_differ(stated, session)
    return schema.DesignRecord(
        title=design.say("page.title"),
        phase="pilot",
        simulated=False,
        versions=manifest.versions | {"osf-study": version("osf-study")},
        env=manifest.env + (f" ({options})" if options else ""),
        agent=manifest.agent,
        agents=[schema.AgentRecord(**agent.model_dump()) for agent in manifest.agents],
        bundle_hash=design.bundle_hash,
        conditions=list(_condition_records(manifest, stated)),
        tasks=[_task_record(name, design) for name in first.tasks],
        pages=[record for *_, page in session.listed_pages() if (record := page.record())],
        order=list(_order_record(design)),
        within=design.within,
        before_arms=before_arms,
        first_difference=first_difference,
        sets=list(map(_set_record, manifest.sets)),
        baselines=manifest.baselines,
        arm_baselines=manifest.arm_baselines,
        clip_seconds=next((item.clip.seconds for item in first.explained() if item.agent), 0),
        playback_speed=as_used["clips"]["speed"] if manifest.env else None,
        turn_based=manifest.turn_based,
        masked=bool(design.game.mask) if manifest.masked is None else manifest.masked,
        audit=_audit_record(with_word_counts(manifest, design.wording), stated),
        recruiter=session.recruiter.kind,
        assignment=session.assignment,
        attention_checks=session.attention_checks,
        confidence_points=CONFIDENCE_POINTS if session.confidence else None,
        questions=list(question_records(stated, session, lessons)),
        plan=design.plan,
    )


def _audit_record(manifest: Manifest, stated: StimuliSettings) -> AuditRecord:
    # The session's length depends on pages that may have changed since.
    findings = [finding for finding in manifest.audit if finding.check != SESSION_LENGTH]
    overlap = next((finding.figures for finding in findings if finding.check == "overlap"), {})
    trials = sum(len(stimuli.trials()) for stimuli in manifest.sets)
    cues = (cue for item in manifest.items() for cue in item.clip.cues)
    slow = "clip.legend_slow" in {key for arm in manifest.conditions for key in arm.legend}
    return AuditRecord(
        rows=[
            AuditRow(check=row.check, figures=row.figures, text=row_text(row)) for row in findings
        ],
        notes=cautions(manifest),
        # A bundle says only in words what was relaxed, so any note of its own leaves a doubt.
        picks_are_as_asked=not manifest.notes,
        vetoed=len(set(stated.veto)),
        slowed=slow or any(cue.text.key == "clip.cue_slow" for cue in cues),
        trials=trials,
        trial_states=int(overlap.get("test_states", trials)),
        seen_states=int(overlap.get("seen", 0)),
    )


def _order_record(design: Design) -> Iterator[str | list[list[str]]]:
    # A closing questionnaire may have a built-in task's name, and would be taken for it.
    pages = (block for block in flattened(design.order) if block.kind != TASK)
    namesakes = {block for block in pages if block.name in design.task_steps}
    for groups in design.order:
        names = [[b.name for b in group if b not in namesakes] for group in groups if group]
        yield from [names] if len(names) > 1 else chain.from_iterable(names)


def _condition_records(
    manifest: Manifest, study: StimuliSettings
) -> Iterator[schema.ConditionRecord]:
    for arm, condition in zip(manifest.conditions, study.conditions, strict=True):
        stated = condition.or_else(study)
        is_fitted = manifest.fitted and not stated.delta_quantile
        quantile = None if stated.delta or is_fitted else stated.quantile
        yield schema.ConditionRecord(
            **arm.model_dump(), delta_quantile=quantile, factors=condition.factors
        )


def _task_record(name: str, design: Design) -> dict[str, Any]:
    by_set = [stimuli.tasks[name] for stimuli in design.manifest.sets]
    task, agents = by_set[0], list(dict.fromkeys(own.agent for own in by_set))
    trials = [trial for own in by_set for trial in own.all_trials()[bool(own.practice_clip) :]]
    options = (pair for trial in trials for pair in design.wording.options(trial).items())
    return {
        **task.model_dump(include={"label", "noun", "layout"}),
        **task.summary(),
        "name": name,
        "agent": task.agent,
        "agents": agents if len(agents) > 1 else [],
        "is_media": task.is_media,
        "options": dict(options),
        "horizons": sorted({trial.horizon for trial in trials if trial.horizon}),
    }


def _set_record(stimuli: StimulusSet) -> schema.SetRecord:
    lessons = sum(max(task.lesson_counts().values(), default=0) for task in stimuli.tasks.values())
    trials = [
        schema.TrialRecord(block=name, **question._asdict())
        for name, task in stimuli.tasks.items()
        for question in task.questions()
    ]
    return schema.SetRecord(id=stimuli.id, teaching_items=lessons, trials=trials)
