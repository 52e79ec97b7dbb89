"""`[[session.rankings]]`: after the last period, people rank the conditions that they met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field, field_validator

from analysis.export.questions import QuestionRecord
from analysis.export.schema import RESPONSES_FILE
from osf.sections import Text
from study_app.pages.answers import Answer, StoredAnswer
from study_app.pages.page import Asked, ListedPage, Reader
from study_app.pages.step import Row, Step
from study_app.questions.likert import Likert
from study_app.questions.question import RefusedError, Respondent, Sent, Value

_SECONDS_TO_COMPARE = 20


@dataclass(frozen=True, kw_only=True)
class RankingStep(Step):
    """It has one question for each period, whose answer is that period's rank."""

    name: str
    conditions: Sequence[str]

    script = "ranking"

    def read(self, answer: Answer) -> dict[str, Value]:
        given = super().read(answer)
        if len(set(given.values())) < len(given):
            raise RefusedError("two periods have the same rank")
        return given

    def any_answer(self, step_id: str) -> Answer:
        return Answer(step=step_id, values=list(range(len(self.asks))), watched=True)

    def simulated(self, person: Respondent) -> list[Sent]:
        likings = [person.liking(self.name, condition) for condition in self.conditions]
        return [sum(other > own for other in likings) for own in likings]

    def rows(self, answer: StoredAnswer) -> Iterator[Row]:
        for period, (condition, ask) in enumerate(zip(self.conditions, self.asks, strict=True), 1):
            rank = {"block": "rating", "item": self.name, "value": answer.given[ask.name]}
            # Only one row has the page's measures, or a sum would count them again.
            emptied = dict.fromkeys(("watch_seconds", "replays") if period > 1 else ())
            yield RESPONSES_FILE, rank | emptied | {"condition": condition, "period": period}


class Ranking(ListedPage):
    conditions: list[str] | None = Field(None, description="Leave it out: everyone is asked.")
    title: Text | None = Field(None, description="The page's heading. Default: `ranking.title`.")
    text: Text = Field(
        description='What to rank by, such as "Which part\'s clips helped you most?" Rank 1 is '
        "the most."
    )

    noun = "ranking"
    comes_last = True
    ranks_conditions = True

    @field_validator("conditions")
    @classmethod
    def _is_for_everyone(cls, conditions: list[str] | None) -> None:
        if conditions is not None:
            raise ValueError("everyone ranks the conditions that they met, so remove this")

    def step(self, reader: Reader) -> Step:
        say, pictures = reader.say, reader.periods_seen()
        labels = [say("ranking.first"), say("ranking.last")]
        asks, clips = [], []
        for number, picture in enumerate(pictures.values(), 1):
            part = say("within.name", number=number)
            asks.append(Likert.of(f"period_{number}", part, (1, len(pictures)), labels))
            clips += [replace(picture, tab=part, heading="")] if picture else []
        title, body = self.title or say("ranking.title"), [self.text, say("ranking.how")]
        return RankingStep(
            self.noun, title, body, asks, clips, name=self.name, conditions=list(pictures)
        )

    def question_records(self, asked: Asked) -> Iterator[QuestionRecord]:
        """Ranks are a reversed rating, so that a higher score is a stronger preference."""
        yield QuestionRecord(
            id=self.name,
            block="rating",
            kind="likert",
            stores="number",
            noun=self.noun,
            text=self.text,
            scale=self.name,
            reversed=True,
            optional=False,
            points=(1, asked.periods),
            labels=["First", "Last"],
            asked_in=self.name,
        )

    def seconds(self) -> float:
        return _SECONDS_TO_COMPARE

    def wording(self) -> dict[str, Any]:
        return super().wording() | {"text": self.text}

    def own_texts(self) -> list[str]:
        return [f"the ranking '{self.name}'"]
