"""design.json: a design as the analysis needs to know it."""

from collections.abc import Iterator
from importlib.metadata import version

from analysis.export import format1, schema
from osf.errors import UserError
from stimuli.bundle import Manifest, StimulusSet, TaskPages
from stimuli.settings import StimuliSettings
from study_app.study import Study
from study_app.study.design import CONFIDENCE_POINTS, Design, current_design
from study_app.study.settings import Session


def export_design(study: Study) -> schema.DesignRecord:
    """The study as its files stand, with no participants. It needs the bundle and no database."""
    return describe(current_design(study))


def check_plan(study: Study, design: Design) -> None:
    """Refuse, before anyone takes part, a plan that asks for what the design does not measure."""
    try:
        describe(design).check_plan()
    except UserError as error:
        key, _, message = str(error).partition(": ")
        if key.startswith("analysis."):
            raise study.error_at(key, message) from error
        raise


def describe(design: Design) -> schema.DesignRecord:
    manifest, session = design.manifest, design.session
    first, stated = manifest.sets[0], StimuliSettings.model_validate(manifest.settings)
    options = ", ".join(f"{key}={value!r}" for key, value in stated.game_options.items())
    described = schema.DesignRecord(
        title=design.say("page.title"),
        phase="pilot",
        simulated=False,
        versions=manifest.versions | {"osf-study": version("osf-study")},
        env=manifest.env + (f" ({options})" if options else ""),
        agent=manifest.agent,
        agents=[schema.AgentRecord(**agent.model_dump()) for agent in manifest.agents],
        bundle_hash=design.bundle_hash,
        conditions=list(_condition_records(manifest, stated)),
        tasks=[_task_record(name, task) for name, task in first.tasks.items() if task.label],
        sets=list(map(_set_record, manifest.sets)),
        baselines=manifest.baselines,
        clip_seconds=next(first.explained()).clip.seconds,
        recruiter=session.recruiter.kind,
        assignment=session.assignment,
        attention_checks=session.attention_checks,
        confidence_points=CONFIDENCE_POINTS if session.confidence else None,
        questions=list(_question_records(session)),
        plan=design.plan,
    )
    return format1.with_tasks(described)


def _condition_records(
    manifest: Manifest, study: StimuliSettings
) -> Iterator[schema.ConditionRecord]:
    for arm, condition in zip(manifest.conditions, study.conditions, strict=True):
        stated = condition.or_else(study)
        is_fitted = manifest.fitted and not stated.delta_quantile
        quantile = None if stated.delta or is_fitted else stated.quantile
        yield schema.ConditionRecord(**arm.model_dump(), delta_quantile=quantile)


def _task_record(name: str, task: TaskPages) -> schema.TaskRecord:
    return schema.TaskRecord(
        name=name,
        label=task.label,
        noun=task.noun,
        layout="lessons" if task.lessons else "trials" if task.trials else "comparisons",
        items=len(task.trials or task.comparisons or next(iter(task.lessons.values()))),
        partial_credit=any(trial.q_values for trial in task.trials),
        shuffled=task.shuffles_options or bool(task.comparisons),
    )


def _set_record(stimuli: StimulusSet) -> schema.SetRecord:
    record, trials, lessons = schema.TrialRecord, [], 0
    for name, task in stimuli.tasks.items():
        lessons += max(map(len, task.lessons.values()), default=0)
        for trial in task.trials:
            trials += [
                record(id=trial.id, block=name, options=[*trial.options], answer=trial.answer)
            ]
        for each in task.comparisons:
            trials += [record(id=each.id, block=name, options=each.agents, answer=each.best)]
    return schema.SetRecord(id=stimuli.id, teaching_items=lessons, trials=trials)


def _question_records(session: Session) -> Iterator[schema.QuestionRecord]:
    for page in session.questionnaires:
        for question in page.questions:
            likert = question.kind == "likert"
            yield schema.QuestionRecord(
                id=f"{page.name}.{question.name}",
                block="rating" if likert else "demographics",
                kind=question.kind,
                text=question.text,
                scale=(question.scale or page.name) if likert else None,
                reversed=question.reversed,
                optional=page.optional if question.optional is None else question.optional,
                points=page.likert_points if likert else None,
                labels=page.labels if likert else list(question.options),
            )
