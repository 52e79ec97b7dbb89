"""`[[session.questionnaires]]`: questions on a page of their own, or beside a task's items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializeAsAny, model_validator

from analysis.export.questions import QuestionRecord
from analysis.export.schema import FREE_TEXT_FILE, RESPONSES_FILE
from osf.sections import Text, refuse_repeats
from study_app.pages.answers import StoredAnswer
from study_app.pages.page import Asked, ListedPage, Reader
from study_app.pages.step import Row, Step
from study_app.questions.question import Question, SharedKeys

_SECONDS_TO_REVIEW_CLIPS = 15


@dataclass(frozen=True)
class QuestionnaireStep(Step):
    """A step whose questions are the researcher's, and have a row each."""

    script = "questionnaire"

    def for_script(self, pseudonym: str) -> dict[str, Any]:
        return {"is_questionnaire": True} if self.clips and self.asks else {}

    @cached_property
    def _records(self) -> dict[str, QuestionRecord]:
        return {ask.name: ask.record() for ask in self.asks}

    def rows(self, answer: StoredAnswer) -> Iterator[Row]:
        yield from super().rows(answer)
        # Only one row has the clips' measures, or a sum would count them again.
        has_clip_row = bool(self.item)
        for name, value in answer.given.items():
            record = self._records[name]
            if record.stores != "text":
                emptied = dict.fromkeys(("watch_seconds", "replays") if has_clip_row else ())
                yield RESPONSES_FILE, record.cells(value) | emptied
                has_clip_row = bool(self.clips)
            elif value:
                yield FREE_TEXT_FILE, {"item": name, "text": value}


class Questionnaire(SharedKeys, ListedPage):
    title: Text = Field(description="The page's heading.")
    intro: str = Field("", max_length=5000, description="Text above the questions.")
    questions: list[SerializeAsAny[Question]] = Field(
        min_length=1, max_length=50, description="Its questions."
    )
    about: str | None = Field(None, description="An earlier task, whose clips stay in reach.")
    include: str | None = Field(
        None, description="A TOML file with a questionnaire's keys. Those given here replace them."
    )

    noun = "questionnaire"
    comes_last = True

    @model_validator(mode="after")
    def _fits_its_questions(self) -> Self:
        refuse_repeats("question names", (question.name for question in self.questions))
        if self.each and not self.about:
            raise ValueError('each needs the task whose items it is asked of: about = "NAME"')
        for question in self.questions:
            question.check_within(self)
        return self

    def asked_of(self, condition: str) -> list[Question]:
        questions = self.questions if super().is_shown_to(condition) else []
        return [asked for asked in questions if condition in (asked.conditions or [condition])]

    def asks(self, condition: str, item: int | None = None) -> list[Question]:
        """Its questions as they are asked, beside an `item` of its task or on its own page."""
        return [question.within(self, item) for question in self.asked_of(condition)]

    def step(self, reader: Reader) -> Step:
        clips, how_to_read = reader.clips_seen(self.about) if self.about else ([], "")
        body = [self.intro, reader.say("about.hint")] if len(clips) > 1 else [self.intro]
        body = [reader.period_note, *body] if reader.period_note else body
        asks = self.asks(reader.condition)
        return QuestionnaireStep(self.noun, self.title, body, asks, clips, help=how_to_read)

    def question_records(self, asked: Asked) -> Iterator[QuestionRecord]:
        conditions = asked.conditions
        counts = asked.lessons[self.beside] if self.beside else dict.fromkeys(conditions, 1)
        for question in self.questions:
            arms = [arm for arm in conditions if question in self.asked_of(arm)]
            for item in range(1, max(counts.values()) + 1):
                if reached := [arm for arm in arms if counts[arm] >= item]:
                    record = question.within(self, item if self.each else None).record()
                    only = reached if len(reached) < len(conditions) else []
                    place = {"conditions": only, "asked_in": self.beside or self.name}
                    yield record.model_copy(update=place)

    @property
    def beside(self) -> str | None:
        return self.about if self.each else None

    @property
    def gives_a_score(self) -> bool:
        return any(question.within(self).record().scale for question in self.questions)

    def is_shown_to(self, condition: str) -> bool:
        return bool(self.asked_of(condition))

    def differs_between(self, conditions: Sequence[str]) -> bool:
        return any(self.asked_of(arm) != self.asked_of(conditions[0]) for arm in conditions)

    def seconds(self) -> float:
        return _SECONDS_TO_REVIEW_CLIPS if self.about and not self.each else 0

    def structure(self, is_frozen: bool) -> dict[str, Any]:
        placing = {"name", "optional", "scale", "conditions", "about", "each"}
        questions = [question.structure(is_frozen) for question in self.questions]
        asked = {"points": self.point_range, "questions": questions}
        return self.model_dump(include=placing, exclude_defaults=True) | asked

    def wording(self) -> dict[str, Any]:
        questions = {question.name: question.wording() for question in self.questions}
        return super().wording() | {"labels": self.labels, "questions": questions}

    def answer_wording(self) -> Iterator[tuple[str, dict[str, str]]]:
        yield f"the questionnaire '{self.name}' (labels)", numbered(self.labels)
        for question in self.questions:
            name, wording = f"the question '{self.name}.{question.name}'", question.wording()
            yield name, wording.get("options", {})
            yield f"{name} (ends)", numbered(wording.get("ends", ()))

    def wording_files(self) -> list[Path]:
        return [question.own_file(".toml") for question in self.questions]

    def published(self, table: dict[str, Any]) -> dict[str, Any]:
        """The included file's keys are already in the table."""
        return {key: value for key, value in table.items() if key != "include"}


def numbered(texts: Sequence[str]) -> dict[str, str]:
    return {str(place): text for place, text in enumerate(texts)}
