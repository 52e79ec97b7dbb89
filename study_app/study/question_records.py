"""Every question that a session asks, as the export and the analysis know it."""

from collections.abc import Iterator, Mapping

from analysis.export.questions import QuestionRecord
from stimuli.settings import StimuliSettings
from stimuli.settings.planning import planned_tasks
from study_app.pages.page import Asked
from study_app.study.settings import Session
from study_app.study.within import within_record

Lessons = Mapping[str, Mapping[str, int]]
"""How many items there are to look at, by task and condition."""


def planned_lessons(stimuli: StimuliSettings) -> Lessons:
    return {task.name: task.lesson_counts() for task in planned_tasks(stimuli)}


def question_records(
    stimuli: StimuliSettings, session: Session, lessons: Lessons | None = None
) -> Iterator[QuestionRecord]:
    """`lessons` are a bundle's, which may have fewer than the file asks for."""
    within, arms = within_record(stimuli, session), [arm.name for arm in stimuli.conditions]
    asked = Asked(arms, lessons or planned_lessons(stimuli), within.periods if within else 1)
    for *_, page in session.listed_pages():
        yield from page.question_records(asked)
