"""design.json: a design as the analysis needs to know it."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from analysis import schema
from osf.errors import UserError
from stimuli.bundle import Manifest, StimulusSet
from stimuli.design import Threshold
from study_app.design import CONFIDENCE_POINTS, Design, current_design
from study_app.settings import Session
from study_app.study import Study


def export_design(study: Study) -> schema.Design:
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


def describe(design: Design) -> schema.Design:
    manifest, session = design.manifest, design.session
    return schema.Design(
        title=design.say("page.title"),
        phase="pilot",
        simulated=False,
        versions=manifest.versions | {"osf-study": version("osf-study")},
        env=manifest.env,
        agent=manifest.agent,
        agents=[schema.AgentRecord(**agent.model_dump()) for agent in manifest.agents],
        bundle_hash=design.bundle_hash,
        conditions=list(_condition_records(manifest)),
        sets=[_set_record(manifest, each) for each in manifest.sets],
        baselines=manifest.baselines,
        clip_seconds=manifest.sets[0].teaching[manifest.conditions[0].name][0].clip.seconds,
        recruiter=session.recruiter.kind,
        assignment=session.assignment,
        attention_checks=session.attention_checks,
        confidence_points=CONFIDENCE_POINTS if session.confidence else None,
        questions=list(_question_records(session)),
        plan=design.plan,
    )


def _condition_records(manifest: Manifest) -> Iterator[schema.ConditionRecord]:
    def threshold(settings: dict[str, Any]) -> Threshold:
        return Threshold(**{key: settings[key] for key in Threshold.model_fields})

    study: dict[str, Any] = manifest.settings
    for arm, own in zip(manifest.conditions, study["conditions"], strict=True):
        quantile = threshold(own).or_else(threshold(study)).quantile
        yield schema.ConditionRecord(**arm.model_dump(), delta_quantile=quantile)


def _set_record(manifest: Manifest, stimuli: StimulusSet) -> schema.SetRecord:
    record = schema.TrialRecord
    trials = [
        *(
            record(id=each.id, block="prediction", options=manifest.answers, answer=each.answer)
            for each in stimuli.prediction
        ),
        *(
            record(id=each.id, block="tolerance", options=["same", "worse"], answer=each.answer)
            for each in stimuli.tolerance
        ),
        *(
            record(id=each.id, block="choice", options=each.agents, answer=each.best)
            for each in stimuli.choices
        ),
    ]
    teaching = stimuli.teaching[manifest.conditions[0].name]
    return schema.SetRecord(id=stimuli.id, teaching_items=len(teaching), trials=trials)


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
