"""The single choice. Trials, checks and consent ask this kind too."""

from collections.abc import Sequence
from random import Random
from typing import Any, Self

from pydantic import Field, model_validator

from study_app.questions.options import WithOptions
from study_app.questions.question import Respondent, Sent, SharedKeys, Value


class Choice(WithOptions):
    """A choice of one option."""

    right_by_item: list[str] = Field(
        [], description="With `each`: the right option for each of a media task's files."
    )

    stores = "option"

    @classmethod
    def of(cls, name: str, text: str, options: dict[str, str], right: str | None) -> "Choice":
        """One that the session asks outside any questionnaire."""
        keys: dict[str, Any] = {"name": name, "text": text, "options": options, "right": right}
        return cls.model_construct(kind="choice", **keys)

    @model_validator(mode="after")
    def _has_one_right_option(self) -> Self:
        if len(self.right_options) > 1:
            raise ValueError('a choice has one right option. Use scores, or kind = "multiple"')
        return self

    def check_within(self, shared: SharedKeys) -> None:
        if self.right_by_item and not shared.each:
            raise ValueError("right_by_item needs each = true")

    def keys_by_item(self) -> Sequence[str]:
        return self.right_by_item

    def within(self, shared: SharedKeys, item: int | None = None) -> Self:
        right = self.right_by_item[item - 1] if item and self.right_by_item else self.right
        return super().within(shared, item).model_copy(update={"right": right})

    def for_browser(self) -> dict[str, Any]:
        return super().for_browser() | {"numbers": []}

    def accept(self, sent: Sent) -> Value:
        keys = list(self.options)
        return keys[sent] if isinstance(sent, int) and 0 <= sent < len(keys) else None

    def mark(self, value: Value) -> bool | None:
        return [value] == self.right_options if self.right else None

    def any_answer(self) -> Sent:
        return self.best_place()

    def simulated(self, person: Respondent) -> Sent:
        return self.simulated_as(person, self.name, self.scale)

    def simulated_as(self, person: Respondent, item: str | None, outcome: str | None) -> int:
        """Their answer, with the difficulty of `item` and any effect planted on `outcome`."""
        count = len(self.options)
        if person.is_careless or not self.is_keyed:
            return person.draw.randrange(count)
        chance = person.chance_right(item, outcome, 1 / count)
        if self.scores:  # Several options may be right, and nobody does worse than by guessing.
            chance = max(chance, 1 / count)
        return self.right_by_chance(person.draw, chance)

    def right_by_chance(self, draw: Random, chance: float) -> int:
        best, count = self.best_place(), len(self.options)
        return best if draw.random() < chance else (best + draw.randrange(1, count)) % count
