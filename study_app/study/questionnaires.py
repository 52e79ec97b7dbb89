"""The questions that a study writes itself: its comprehension quiz and its questionnaires."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MAX_TEXT_LENGTH = 5000
MAX_LIKERT_POINTS = 11


def shaped(pattern: str, advice: str) -> AfterValidator:
    """Like pydantic's `pattern`, with words in its message in place of the expression."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text[:60]!r} will not do: {advice}")
        return text

    return AfterValidator(check)


Name = Annotated[
    str,
    shaped(r"[A-Za-z][\w-]{0,39}", "start with a letter, and use up to 40 of A-Z, 0-9, _ and -"),
]
Text = Annotated[str, Field(min_length=1, max_length=2000)]
QuestionKind = Literal["likert", "choice", "number", "text"]

_KEYS_OF_KIND = {
    "likert": {"reversed", "scale"},
    "choice": {"options"},
    "number": {"min", "max"},
    "text": {"max_length"},
}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def refuse_repeats(what: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"two {what} are '{name}'; make them differ")
        seen.add(name)


class QuizQuestion(Section):
    question: Text = Field(description="A question on the instructions.")
    right: Text = Field(description="Its right answer.")
    wrong: list[Text] = Field(min_length=1, max_length=8, description="Its wrong answers.")

    @model_validator(mode="after")
    def _distinct_answers(self) -> Self:
        refuse_repeats("answers", [self.right, *self.wrong])
        return self


class Question(Section):
    name: Name = Field(description="Its id in exports, after the questionnaire's name and a dot.")
    text: Text = Field(description="The question, or the statement to rate.")
    kind: QuestionKind = Field("likert", description="`likert`, `choice`, `number` or `text`.")
    optional: bool | None = Field(
        None, description="It may be left empty. Default: as its questionnaire."
    )
    reversed: bool = Field(False, description="`likert`: a high answer counts as a low score.")
    scale: Name | None = Field(
        None, description="`likert`: the outcome it counts towards. Default: its questionnaire."
    )
    options: dict[Name, Text] = Field(
        {}, max_length=30, description='`choice`: each key to export, with its wording: `a = "A"`.'
    )
    min: float = Field(0, description="`number`: the least answer.")
    max: float = Field(1_000_000, description="`number`: the greatest answer.")
    max_length: int = Field(
        2000, ge=1, le=MAX_TEXT_LENGTH, description="`text`: the most characters."
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for kind, keys in _KEYS_OF_KIND.items():
            for key in sorted(keys) if kind != self.kind else []:
                if getattr(self, key) != Question.model_fields[key].default:
                    raise ValueError(f'{key} needs kind = "{kind}"; set that, or remove {key}')
        if self.kind == "choice" and len(self.options) < 2:
            raise ValueError('give two or more options, as options = { a = "A", b = "B" }')
        if self.min >= self.max:
            raise ValueError("min must be less than max")
        return self


class Questionnaire(Section):
    name: Name = Field(description="Its name in exports, and that of its rating scale.")
    title: Text = Field(description="The page's heading.")
    intro: str = Field("", max_length=5000, description="Text above the questions.")
    optional: bool = Field(False, description="Its questions may be left empty.")
    labels: list[Text] = Field(
        [], description="Likert labels from low to high: one for each point, or just both ends."
    )
    points: tuple[int, int] | None = Field(
        None, description="The lowest and highest Likert value. Default: 1 to the count of labels."
    )
    questions: list[Question] = Field(min_length=1, max_length=50, description="Its questions.")

    @property
    def likert_points(self) -> tuple[int, int]:
        return self.points or (1, len(self.labels))

    def scales(self) -> list[str]:
        return [each.scale or self.name for each in self.questions if each.kind == "likert"]

    @model_validator(mode="after")
    def _usable(self) -> Self:
        refuse_repeats("question names", (question.name for question in self.questions))
        if not self.scales():
            return self
        if len(self.labels) < 2:
            raise ValueError('Likert items need labels, such as labels = ["Disagree", "Agree"]')
        lowest, highest = self.likert_points
        count = highest - lowest + 1
        if not 2 <= count <= MAX_LIKERT_POINTS:
            raise ValueError(f"give from 2 to {MAX_LIKERT_POINTS} points, as [lowest, highest]")
        if len(self.labels) not in (2, count):
            raise ValueError(f"give {count} labels, one for each point, or 2 for both ends")
        return self
