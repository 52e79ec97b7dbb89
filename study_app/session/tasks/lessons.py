"""The steps of lessons: clips or pictures to look at, with any questionnaire beside each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from stimuli.bundle import ExplainedItem, Lessons
from study_app.pages.questionnaire import QuestionnaireStep
from study_app.pages.step import Planned, Shown, Step
from study_app.session.tasks.task import TaskSteps


@dataclass(frozen=True)
class Lesson(QuestionnaireStep):
    must_watch = True


class LessonSteps(TaskSteps[Lessons]):
    def own_steps(self, about_the_agent: list[str]) -> Iterator[Planned]:
        def intro() -> Step:
            return self.introduction(self.say("intro_title"), about_the_agent)

        items = self._in_their_order()
        if items:
            yield f"{self.id_start}/intro", intro
        for number, (place, item) in enumerate(items, 1):
            yield f"{self.id_start}/{number}", partial(self._lesson, number, place, item)

    def clips_seen(self) -> list[Shown]:
        clips = [self.course.shown(item, item.caption) for _, item in self._in_their_order()]
        return self.with_numbered_tabs(clips)

    def check_title_key(self) -> str:
        return f"{self.name}.check_title"

    def _in_their_order(self) -> list[tuple[int, ExplainedItem]]:
        """The arm's items, each with its place in the bundle."""
        items = list(enumerate(self.pages.explained(self.arm.name), 1))
        return items if self.pages.keeps_order else self.in_own_order(items, self.name)

    def _lesson(self, number: int, place: int, item: ExplainedItem) -> Step:
        arm, questionnaires = self.arm.name, self.design.session.questionnaires
        beside = [page for page in questionnaires if page.beside == self.name]
        return Lesson(
            self.name,
            self.say("title", number=number, count=len(self.pages.lessons[arm])),
            body=[page.intro for page in beside if page.is_shown_to(arm)],
            asks=[ask for page in beside for ask in page.asks(arm, place)],
            clips=[self.course.shown(item, item.caption)],
            item=item.id,
            help=self.help(),
        )
