"""How long the pages around the tasks take, for the estimate of a session's length."""

from stimuli.audit.exposure import WORDS_A_SECOND
from study_app.questions.question import Question
from study_app.study import Study
from study_app.study.question_records import planned_lessons, question_records

OPENING_AND_CHECKS_SECONDS, PICTURE_SECONDS = 204, 10


def seconds_beside_tasks(study: Study) -> dict[str, float]:
    """The seconds that each condition spends on all pages but the tasks' own."""
    session, arms = study.session, [arm.name for arm in study.stimuli.conditions]
    questions = list(question_records(session, arms, planned_lessons(study.stimuli)))
    reading = {
        name: len(page.source.split()) / WORDS_A_SECOND + PICTURE_SECONDS * len(page.pictures)
        for name, page in study.read_pages().items()
    }

    def seconds(arm: str) -> float:
        pages = [page for _, _, page in session.listed_pages() if page.is_shown_to(arm)]
        kinds = [question.kind for question in questions if question.is_asked_in(arm)]
        return (
            OPENING_AND_CHECKS_SECONDS
            + sum(page.seconds() + reading.get(page.name, 0) for page in pages)
            + sum(Question.kinds()[kind].seconds for kind in kinds)
        )

    return {arm: seconds(arm) for arm in arms}
