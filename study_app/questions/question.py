"""The base class of every kind of question."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from random import Random
from typing import Annotated, Any, ClassVar, Protocol, Self

from pydantic import Field, model_validator

from analysis.export.questions import QuestionRecord, Stored
from osf.sections import Name, Section, SectionWithKind, Text
from study_app.questions import QUESTIONS

Value = str | int | float | None
"""An answer as it is stored."""
Sent = Value | Annotated[list[int], Field(max_length=100)]
"""An answer as the browser sends it. It names options by their places, as it has no keys."""
Say = Callable[..., str]
"""Gives the study's wording for a key, with values for its blanks."""
# Half an emoji, as a length limit can leave, is not UTF-8. NUL ends a text for CSV readers.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class RefusedError(Exception):
    """An answer that is not stored. `notice` is the key of what the participant is told."""

    notice = "page.refused"


class Respondent(Protocol):
    """A simulated participant."""

    draw: Random
    is_careless: bool

    def rating(self, outcome: str | None, top: int, step: float = 1) -> int:
        """A place from 0 to `top` on a scale whose places lie `step` apart."""

    def liking(self, outcome: str, condition: str) -> float:
        """How much they like one of the conditions that they met. Only the order counts."""

    def chance_right(self, item: str | None, outcome: str | None, guess: float) -> float:
        """Their chance of a right answer, where guessing has the chance `guess`."""


@dataclass(frozen=True)
class PrintedQuestion:
    """A question's form in the materials: options, a line with two ends, or else a box."""

    hint: str = ""
    options: Sequence[str] = ()
    takes_several: bool = False
    ends: Sequence[str] = ()
    limits: str = ""
    """A note on the allowed values. A box that has one is printed short."""


class SharedKeys(Section):
    """The keys of a questionnaire that apply to its questions."""

    name: Name = Field(description="Its name in exports, and that of its rating scale.")
    optional: bool = Field(False, description="Its questions may be left empty.")
    labels: list[Text] = Field(
        [], description="Likert labels from low to high: one for each point, or just both ends."
    )
    points: tuple[int, int] | None = Field(
        None, description="The lowest and highest Likert value. Default: 1 to the count of labels."
    )
    scale: Name | None = Field(
        None, description="The outcome that its questions count towards. Default: its name."
    )
    each: bool = Field(
        False, description="Ask it beside each item of the task `about`, and not on its own page."
    )

    @property
    def point_range(self) -> tuple[int, int]:
        return self.points or (1, len(self.labels))


class Question(SectionWithKind):
    """A question, from its keys in study.toml to its rows in the export.

    A kind must give `stores`, `accept`, `any_answer` and a script, which has its module's name.
    """

    name: Name = Field(description="Its id in exports, after the questionnaire's name and a dot.")
    text: Text = Field(description="The question, or the statement to rate.")
    kind: str = Field("likert", description="Each kind has further keys, below.")
    optional: bool | None = Field(
        None, description="It may be left empty. Default: as its questionnaire."
    )
    conditions: list[str] | None = Field(
        None, min_length=1, description="The arms that are asked. Default: as its questionnaire."
    )

    stores: ClassVar[Stored]
    seconds: ClassVar[float] = 6
    """The time allowed for it in the estimate of a session's length."""

    @classmethod
    def kinds(cls) -> Mapping[str, type["Question"]]:
        return {kind: resolve_name(name) for kind, name in QUESTIONS.items()}

    @classmethod
    def own_file(cls, suffix: str) -> Path:
        return Path(inspect.getfile(cls)).with_suffix(suffix)

    @model_validator(mode="before")
    @classmethod
    def _without_keys_of_other_kinds(cls, table: Any) -> Any:
        """Such a key is accepted at its default, which says nothing."""
        if not (isinstance(table, dict) and (own := cls.class_for(table))):
            return table
        table = dict(table)
        for kind, other in cls.kinds().items():
            for key in sorted(table.keys() & other.model_fields.keys() - own.model_fields.keys()):
                if table.pop(key) != other.model_fields[key].default:
                    raise ValueError(f'{key} needs kind = "{kind}"; set that, or remove {key}')
        return table

    def check_within(self, shared: SharedKeys) -> None:
        """Raise ValueError if its questionnaire lacks what it needs."""

    def keys_by_item(self) -> Sequence[str]:
        """Its right answer for each item that it is asked beside, if those differ."""
        return ()

    def structure(self, is_frozen: bool) -> dict[str, Any]:
        """The keys that decide what an answer means. A change of one starts a new sample."""
        keys = self.model_dump(exclude={"text", "ends"}, exclude_defaults=True)
        return keys | {"options": list(self.offered())}

    def wording(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"text", "options", "ends"}, exclude_none=True)

    def within(self, shared: SharedKeys, item: int | None = None) -> Self:
        """The question as it is asked: named by its id, and with its questionnaire's defaults.

        `item` counts a task's items from 1. The methods below are called on the result.
        """
        name = f"{shared.name}.{self.name}" + (f".{item}" if item else "")
        optional = shared.optional if self.optional is None else self.optional
        return self.model_copy(update={"name": name, "optional": optional})

    def offered(self) -> dict[str, str]:
        """Each option's key with its wording, in the order shown."""
        return {}

    def for_browser(self) -> dict[str, Any]:
        """What its script gets. It must hold no key, name or right answer."""
        shown = {"kind": self.kind, "text": self.text, "optional": bool(self.optional)}
        return shown | {"options": list(self.offered().values())}

    def read(self, sent: Sent) -> Value:
        """What to store for what the browser sent."""
        if isinstance(sent, str):
            sent = _UNWRITABLE.sub("\ufffd", sent).strip() or None
        if sent is None and self.optional:
            return None
        if (value := self.accept(sent)) is None:
            raise RefusedError(f"{self.name} was given something that it does not offer")
        return value

    def accept(self, sent: Sent) -> Value:
        """The value to store, or None if its script could not have sent this."""
        raise NotImplementedError

    def mark(self, value: Value) -> bool | None:
        """Whether a stored value is the one right answer, if it has one."""
        return None

    def any_answer(self) -> Sent:
        """An answer that it accepts, and the right one if it has one."""
        raise NotImplementedError

    def simulated(self, person: Respondent) -> Sent:
        return self.any_answer()

    def printed(self, say: Say) -> PrintedQuestion:
        return PrintedQuestion(options=list(self.offered().values()))

    def record(self) -> QuestionRecord:
        """Its description in an export's design.json."""
        return QuestionRecord(
            id=self.name,
            kind=self.kind,
            stores=self.stores,
            text=self.text,
            optional=bool(self.optional),
            **{"block": "demographics"} | self.scoring(),
        )

    def scoring(self) -> dict[str, Any]:
        """The fields of its record that say what its answers count towards."""
        return {}
