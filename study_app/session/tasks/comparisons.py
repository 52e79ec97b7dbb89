"""The steps of comparisons: each agent's clips under a letter, and then a choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from analysis.export.schema import FREE_TEXT_FILE
from stimuli.bundle import AgentComparison, Comparisons, ExplainedItem
from study_app.pages.answers import StoredAnswer
from study_app.pages.step import Planned, Row, Shown, Step
from study_app.questions.choice import Choice
from study_app.questions.text import FreeText
from study_app.session.tasks.task import ClipStep, Judgement, TaskSteps


@dataclass(frozen=True, kw_only=True)
class ComparisonStep(Judgement):
    script = "comparison"

    def rows(self, answer: StoredAnswer) -> Iterator[Row]:
        yield from super().rows(answer)
        if why := answer.given.get("why"):
            yield FREE_TEXT_FILE, {"item": self.item, "text": why}


class ComparisonSteps(TaskSteps[Comparisons]):
    @cached_property
    def _seen(self) -> list[Shown]:
        return []

    def own_steps(self, about_the_agent: list[str]) -> Iterator[Planned]:
        comparisons = self.in_own_order(self.pages.comparisons, f"{self.name}s")
        for place, comparison in enumerate(comparisons):
            yield from self._comparison(place + 1, comparison, earlier=comparisons[:place])

    def clips_seen(self) -> list[Shown]:
        return self._seen

    def _comparison(
        self, number: int, item: AgentComparison, earlier: list[AgentComparison]
    ) -> Iterator[Planned]:
        step_id, letters = f"{self.id_start}/{number}", self._letters(number, item)
        is_first = not (self.knows_the_clips or earlier)
        if item.prompt:
            question = self.design.wording.say(item.prompt)
            intro = "first_criterion" if is_first else "intro_criterion"
        else:
            question = self.say("question")
            intro = "intro" if all(other.prompt for other in earlier) else "intro_again"
            intro = "first_intro" if is_first else intro
        body = [self.say(intro, count=len(letters), question=question)]
        yield f"{step_id}/intro", partial(self.intro_step, body)
        if is_first:
            yield f"{step_id}/reading", self.help_step
        review: list[Shown] = []
        for agent, letter in letters.items():
            clips = item.shown[self.arm.name][agent]
            for place, clip in enumerate(clips, 1):
                title = self.say("clip_title", letter=letter, number=place, count=len(clips))
                tab = self.say("tab", letter=letter, number=place)
                heading = self.say("showing", letter=letter, number=place)
                review.append(Shown(clip.clip, clip.caption, tab, heading))
                yield f"{step_id}/clip/{len(review)}", partial(self._clip, title, clip)
        self._seen.extend(review)
        yield step_id, partial(self._choice, item, question, letters, review)

    def _letters(self, number: int, item: AgentComparison) -> dict[str, str]:
        """Each agent's letter, in the order shown. All are new: no opinion of "A" carries over."""
        agents = self.in_own_order(item.agents, f"{self.name}/{number}")
        alphabet, first = self.say("letters"), self.course.letters_used
        self.course.letters_used += len(agents)
        return {agent: alphabet[place % len(alphabet)] for place, agent in enumerate(agents, first)}

    def _clip(self, title: str, item: ExplainedItem) -> Step:
        clips = [Shown(item.clip, item.caption)]
        return ClipStep(f"{self.name}_clip", title, clips=clips, item=item.id, help=self.help())

    def _choice(
        self, item: AgentComparison, question: str, letters: dict[str, str], review: list[Shown]
    ) -> Step:
        options = {agent: self.say("player", letter=letter) for agent, letter in letters.items()}
        asks = self.with_confidence(Choice.of("answer", question, options, item.best))
        if self.design.session.ask_why:
            asks = (*asks, FreeText.of("why", self.say("why"), optional=True))
        title, body = self.say("title"), [self.say("body")]
        return ComparisonStep(
            self.name, title, body, asks=asks, clips=review, item=item.id, is_shuffled=True
        )
