"""What a study will measure, from study.toml alone, so that a plan is checked before generating."""

from collections.abc import Iterator
from dataclasses import replace

from analysis.export.outline import AnsweredTask, Outline
from analysis.export.plan_faults import faults
from analysis.export.within import groups_in
from osf.errors import Fault
from stimuli.settings.planning import ARM_NAMES, TASK_KEYS, planned_tasks
from study_app.design import CONFIDENCE_POINTS
from study_app.study import Study
from study_app.study.order import before_the_arms_differ
from study_app.study.question_records import question_records
from study_app.study.references import BLOCK_NAMES, with_known_items
from study_app.study.within import within_record

_NAMING_KEYS = [
    *(ARM_NAMES, *BLOCK_NAMES),
    *(f"session.questionnaires.*.{key}" for key in ("about", "each", "questions.*.right_by_item")),
]
_PLACING_KEYS = [
    *(ARM_NAMES, *BLOCK_NAMES, *TASK_KEYS),
    *("session.within", "session.order", "session.*.*.conditions", "session.questionnaires"),
]


def planned_outline(study: Study) -> Outline:
    stimuli, session = study.stimuli, with_known_items(study.stimuli, study.session)
    tasks, arms = planned_tasks(stimuli), [arm.name for arm in stimuli.conditions]
    before_arms, first_difference = before_the_arms_differ(stimuli, session)
    answered = [
        AnsweredTask(
            task.name,
            task.naming["label"],
            task.has_trials,
            bool(task.scored_items),
            task.gives_partial_credit,
            task.signal,
        )
        for task in tasks
        if not task.lesson_counts()
    ]
    return Outline(
        arms,
        answered,
        CONFIDENCE_POINTS if session.confidence else None,
        list(question_records(stimuli, session)),
        before_arms,
        first_difference,
        within=within_record(stimuli, session),
    )


def plan_faults(study: Study, outline: Outline) -> Iterator[Fault]:
    """The plan's faults, each also resting on the keys from which the outline is made."""
    found = list(faults(study.analysis, outline))
    if not found and outline.within and outline.within.is_mixed:
        # A block that only sets the groups apart shows nothing of a period's own condition.
        before, first = before_the_arms_differ(
            study.stimuli, study.session, groups_in(outline.within)
        )
        in_a_group = replace(outline, before_arms=before, first_difference=first)
        found = list(faults(study.analysis, in_a_group))
    for fault in found:
        made_from = _NAMING_KEYS if fault.name else _PLACING_KEYS
        yield fault._replace(rests_on=[*fault.rests_on, *made_from])


def check_against(study: Study, outline: Outline) -> None:
    study.refuse(plan_faults(study, outline))
