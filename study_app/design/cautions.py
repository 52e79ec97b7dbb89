"""Warnings about designs that are valid, but that their author is unlikely to have meant."""

from collections.abc import Iterator

from stimuli.settings.planning import planned_tasks
from study_app.study import Study
from study_app.study.order import before_the_arms_differ
from study_app.study.settings import Session, names_in


def design_cautions(study: Study) -> Iterator[str]:
    stimuli, session = study.stimuli, study.session
    if len(stimuli.conditions) > 1 and not before_the_arms_differ(stimuli, session)[1]:
        yield (
            "All conditions get the very same session. Add a teaching task, feedback, or media or "
            "a page by condition."
        )
    for page in session.questionnaires if session.within else ():
        is_placed = any(page.name in names_in(entry) for entry in session.order or ())
        if page.gives_a_score and not (page.beside or is_placed):
            yield (
                f"session.order leaves out '{page.name}', so it is asked once at the end, and "
                "cannot compare the conditions that a participant meets. Put it into the repeat."
            )
    is_taught = any(task.teaches for task in planned_tasks(stimuli))
    on_teaching = [page for page in Session().questionnaires[:1] if page in session.questionnaires]
    if on_teaching and not is_taught:
        yield (
            f"The default questionnaire '{on_teaching[0].name}' asks about teaching clips, which "
            "this study lacks. List session.questionnaires of your own, or set them to []."
        )
