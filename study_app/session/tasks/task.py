"""What the steps of lessons, trials and comparisons have in common."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from stimuli.bundle.pages import Layout
from stimuli.bundle.wording import clip_text
from study_app.design import CONFIDENCE_POINTS
from study_app.design.cells import Period
from study_app.pages.answers import StoredAnswer
from study_app.pages.step import Planned, Shown, Step
from study_app.questions.choice import Choice
from study_app.questions.likert import Likert
from study_app.questions.question import Question, Respondent, Sent
from study_app.session.checks import explanation_check
from study_app.session.tasks.course import Course
from study_app.study.shuffling import shuffled

T = TypeVar("T")
Pages = TypeVar("Pages", bound=Layout)
ChoiceFirst = tuple[Choice, *tuple[Question, ...]]


@dataclass(frozen=True)
class ClipStep(Step):
    """A clip that must be watched to its end."""

    must_watch = True


@dataclass(frozen=True, kw_only=True)
class Judgement(Step):
    """A step whose first question counts towards its task's accuracy."""

    asks: ChoiceFirst
    is_shuffled: bool

    def simulated(self, person: Respondent) -> list[Sent]:
        choice, *others = self.asks
        answer = choice.simulated_as(person, self.item, f"{self.block}_accuracy")
        return [answer, *(ask.simulated(person) for ask in others)]

    def cells(self, answer: StoredAnswer) -> dict[str, Any]:
        return {
            "answer": answer.given["answer"],
            "correct": answer.marks.get("answer"),
            "confidence": answer.given.get("confidence"),
            "shown_order": "|".join(answer.offered["answer"]) if self.is_shuffled else None,
        }


class TaskSteps(Generic[Pages]):
    """One task's steps for one participant. A layout gives `own_steps` and `clips_seen`."""

    def __init__(self, course: Course, period: Period, name: str, pages: Pages) -> None:
        self.course, self.period, self.name, self.pages = course, period, name, pages
        self.design, arms = course.design, course.design.manifest.conditions
        self.arm = next(arm for arm in arms if arm.name == period.condition)
        self.id_start = period.marked(course.design.task_steps[name])

    def own_steps(self, about_the_agent: list[str]) -> Iterator[Planned]:
        raise NotImplementedError

    def clips_seen(self) -> list[Shown]:
        """Its clips in the order seen, each with a tab, for a later questionnaire about it."""
        raise NotImplementedError

    def reminder(self) -> Shown | None:
        """A picture or a clip by which to recognise the condition, if this task shows it."""
        if still := self.pages.introductions.get(self.arm.name):
            return Shown(still)
        items = self.pages.explained(self.arm.name)
        return Shown(items[0].clip, items[0].caption) if items else None

    @property
    def knows_the_clips(self) -> bool:
        """Whether they have been told how to read this condition's explanations."""
        return self.arm.name in self.course.clips_known

    def in_own_order(self, things: Iterable[T], purpose: str) -> list[T]:
        """Shuffled for this participant, and anew in each period."""
        return shuffled(things, self.course.seed, self.period.marked(purpose))

    def steps(self) -> Iterator[Planned]:
        """Its own steps. The first task with explanations ends in the check on them."""
        course, design, explainer = self.course, self.design, self.arm.explainer
        is_explained = self.pages.is_explained
        if is_explained and not self.pages.introductions:  # Beside a still, the legend is folded.
            legends = (set(arm.legend) for arm in design.manifest.conditions)
            course.marks_known |= set.intersection(*legends)
        yield from self.own_steps(course.introduce(self.pages.agent))
        if is_explained and not self.knows_the_clips:
            course.clips_known.add(self.arm.name)
            if design.check_answers(explainer) and explainer not in course.explainers_checked:
                course.explainers_checked.add(explainer)
                check = partial(explanation_check, design, course.seed, explainer)
                yield f"{self.id_start}/check", partial(check, self.check_title_key())

    def check_title_key(self) -> str:
        return "teaching.check_title"

    def say(self, key: str, **values: str | float) -> str:
        """This task's wording."""
        return self.design.say(f"{self.name}.{key}", **values)

    def help(self) -> str:
        """How to read the arm's explanations, if this task shows any."""
        if not self.pages.is_explained:
            return ""
        say = self.design.say
        legend = " ".join(map(say, self.arm.legend))
        paragraphs = say(f"{self.arm.explainer}.instructions"), say("clip.expects"), legend
        return "\n\n".join(filter(None, paragraphs))

    def help_step(self) -> Step:
        return self.introduction(self.design.say("teaching.help"), [])

    def introduction(self, title: str, opening: list[str]) -> Step:
        """How to read the arm's clips: a labelled still with few words, if the bundle has one."""
        say, still = self.design.say, self.pages.introductions.get(self.arm.name)
        if still is None:
            return Step("text", title, [*opening, self.help() or self.say("intro")])
        marks = [key for key in self.arm.legend if key in clip_text()]  # The clips explain these.
        own = " ".join(say(key) for key in self.arm.legend if key not in marks)
        body = [*opening, say(f"{self.arm.explainer}.instructions"), own, say("clip.expects")]
        folded = " ".join(map(say, marks))
        return Step("text", title, list(filter(None, body)), clips=[Shown(still)], help=folded)

    def intro_step(self, body: Sequence[str]) -> Step:
        return Step("text", self.say("intro_title"), body)

    def with_numbered_tabs(self, clips: list[Shown]) -> list[Shown]:
        tabs = (self.design.say("about.tab", number=place + 1) for place in range(len(clips)))
        return [replace(shown, tab=tab) for shown, tab in zip(clips, tabs, strict=True)]

    def with_confidence(self, choice: Choice) -> ChoiceFirst:
        if not self.design.session.confidence:
            return (choice,)
        say = self.design.say
        labels = [say("confidence.lowest"), say("confidence.highest")]
        text = say("confidence.question")
        return choice, Likert.of("confidence", text, CONFIDENCE_POINTS, labels)
