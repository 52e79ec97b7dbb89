"""The estimate of a session's length."""

from collections import defaultdict
from collections.abc import Iterator

from stimuli.audit.exposure import WORDS_A_SECOND, task_seconds
from stimuli.bundle import Manifest
from study_app.questions.question import Question
from study_app.study import Study
from study_app.study.question_records import question_records
from study_app.study.within import within_record

OPENING_AND_CHECKS_SECONDS, PICTURE_SECONDS = 204, 10
NEW_PERIOD_SECONDS = 60
"""The time for a later period's introduction, its instructions and the check on them."""


def expected_minutes(study: Study, manifest: Manifest) -> float:
    """A session's minutes in the longest arm."""
    by_arm = dict(_block_seconds(study, manifest))
    totals = [sum(blocks.values()) for blocks in by_arm.values()]
    if within := within_record(study.stimuli, study.session):
        totals = [
            sum(by_arm[first].values())
            + sum(by_arm[arm].get(block, 0) for arm in later for block in within.repeated)
            + NEW_PERIOD_SECONDS * len(later)
            for first, *later in within.groups.values()
        ]
    return round((OPENING_AND_CHECKS_SECONDS + max(totals)) / 60, 1)


def _block_seconds(study: Study, manifest: Manifest) -> Iterator[tuple[str, dict[str, float]]]:
    """Each condition, with its seconds by block."""
    questions = list(question_records(study.stimuli, study.session))
    contents = study.read_pages()
    for condition in (arm.name for arm in manifest.conditions):
        seconds = defaultdict[str, float](float)
        for name, task in manifest.sets[0].tasks.items():
            seconds[name] += task_seconds(task, condition)
        for question in questions:
            if question.is_asked_in(condition):
                seconds[question.asked_in] += Question.kinds()[question.kind].seconds
        for *_, page in study.session.listed_pages():
            if page.is_shown_to(condition):
                seconds[page.name] += page.seconds()
                if content := contents.get(page.name):
                    seconds[page.name] += len(content.source.split()) / WORDS_A_SECOND
                    seconds[page.name] += PICTURE_SECONDS * len(content.pictures)
        yield condition, seconds
