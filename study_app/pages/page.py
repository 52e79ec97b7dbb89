"""The base class of the pages that study.toml lists under [session] and names in `order`."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from analysis.export.questions import QuestionRecord
from analysis.export.schema import PageRecord
from osf.sections import Name, Section
from study_app.pages.step import Shown, Step
from study_app.questions.question import Say


@dataclass(frozen=True)
class Reader:
    """What a page may know of the session in which it is shown."""

    say: Say
    condition: str
    html_of: Callable[[str], str]
    """Gives a page's rendered Markdown, by its name."""
    clips_seen: Callable[[str], tuple[list[Shown], str]]
    """Gives the clips that a task showed and the text on how to read them, by its name."""
    period: int
    """The period's number, or 0 outside the periods."""
    period_note: str
    """Says which period a page is about. Empty outside the periods."""
    periods_seen: Callable[[], dict[str, Shown | None]]
    """Gives the conditions that they have met, in order, each with a picture if there is one."""


class Asked(NamedTuple):
    """What a page may know of the study when it describes its questions."""

    conditions: Sequence[str]
    lessons: Mapping[str, Mapping[str, int]]
    """How many items each task shows in each condition."""
    periods: int


class ListedPage(Section):
    """A page, from its keys in study.toml to its step. A list of these in `Session` is a kind."""

    name: Name = Field(description="Its name in `order` and in exports.")
    conditions: list[str] | None = Field(
        None, min_length=1, description="The arms that get it. Default: all."
    )

    noun: ClassVar[str]
    """What one is called in messages, in step ids and as a `block` in exports."""
    comes_last: ClassVar[bool] = False
    """Whether it follows the tasks by default, so that `order` may leave it out."""
    ranks_conditions: ClassVar[bool] = False
    """Whether it gives one answer for each of the periods before it."""

    def step(self, reader: Reader) -> Step:
        raise NotImplementedError

    @property
    def beside(self) -> str | None:
        """The task on whose pages it is shown, if it has no page of its own."""
        return None

    def is_shown_to(self, condition: str) -> bool:
        return not self.conditions or condition in self.conditions

    def differs_between(self, conditions: Sequence[str]) -> bool:
        return len(set(map(self.is_shown_to, conditions))) > 1

    def seconds(self) -> float:
        """The time to allow for it, beside its questions and its Markdown."""
        return 0

    def structure(self, is_frozen: bool) -> dict[str, Any]:
        """The keys that a freeze fixes. In a pilot, a change of one starts a new sample."""
        return self.model_dump(include={"name", "conditions"})

    def wording(self) -> dict[str, Any]:
        """The keys that participants read. A change of one in a frozen study is logged."""
        return self.model_dump(include={"title", "intro"}, exclude_none=True)

    def own_texts(self) -> list[str]:
        """What a translator is reminded of, as in "the page 'legend'"."""
        return []

    def answer_wording(self) -> Iterator[tuple[str, dict[str, str]]]:
        """The name of each list of answers, with the words that its keys stand for."""
        yield from ()

    def wording_files(self) -> list[Path]:
        """Our default wording that it needs: the TOML file beside its module, if there is one."""
        return [Path(inspect.getfile(type(self))).with_suffix(".toml")]

    def question_records(self, asked: Asked) -> Iterator[QuestionRecord]:
        yield from ()

    def record(self) -> PageRecord | None:
        """Its description in an export's design.json, unless its questions' records suffice."""
        return None

    def secrets(self) -> list[str]:
        """The values that nothing published may hold."""
        return []

    def published(self, table: dict[str, Any]) -> dict[str, Any]:
        """Its table of study.toml as an archive holds it."""
        return table
