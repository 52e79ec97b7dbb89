"""The [session] section of study.toml."""

import copy
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from osf.sections import Section, Text, refuse_repeats, shaped
from stimuli.bundle.wording import read_text
from study_app.pages.link import Link
from study_app.pages.own_page import OwnPage
from study_app.pages.page import ListedPage
from study_app.pages.questionnaire import Questionnaire
from study_app.pages.ranking import Ranking
from study_app.study.recruiters import Recruiter

# The template's quiz and questionnaires are also the defaults, so that they are written once.
_TEMPLATE = tomllib.loads(
    (Path(__file__).parents[1] / "templates/sections/session.toml").read_text(encoding="utf-8")
)["session"]
_Language = Annotated[
    str,
    shaped(r"(?i)[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?", "give a tag, such as de or pt-BR"),
]

# A tag's script decides its direction. Without one, its language does, and for a few its country.
_RIGHT_TO_LEFT = re.compile(
    r"[a-z]+-(adlm|arab|aran|hebr|mand|nkoo|rohg|samr|syrc|thaa)(-\w+)?"
    r"|(ae|ar|dv|fa|he|iw|ji|ks|ps|sd|ug|ur|yi|acm|aeb|afb|aii|apc|arb|arc|arq|ars|ary|arz|azb|bal|bgn"
    r"|ckb|glk|haz|lad|lrc|mzn|nqo|pbu|pes|pnb|prs|rhg|sdh|skr|syr|ydd)(-\w{2,3})?"
    r"|az-i[qr]|ku-(i[qr]|lb)|pa-pk|uz-af",
    re.IGNORECASE,
)


class QuizQuestion(Section):
    question: Text = Field(description="A question on the instructions.")
    right: Text = Field(description="Its right answer.")
    wrong: list[Text] = Field(min_length=1, max_length=8, description="Its wrong answers.")

    @model_validator(mode="after")
    def _distinct_answers(self) -> Self:
        refuse_repeats("answers", [self.right, *self.wrong])
        return self


class Shuffle(Section):
    shuffle: list[list[str]]


class Repeat(Section):
    repeat: list[str | Shuffle]


def shuffled_groups(entry: str | Shuffle | Repeat) -> Iterator[list[list[str]]]:
    """One entry of `order` as lists of groups of names. A list of several groups is shuffled."""
    if isinstance(entry, Repeat):
        for inner in entry.repeat:
            yield from shuffled_groups(inner)
    else:
        yield [[entry]] if isinstance(entry, str) else entry.shuffle


def names_in(entry: str | Shuffle | Repeat) -> list[str]:
    return [name for groups in shuffled_groups(entry) for group in groups for name in group]


class Session(Section):
    max_participants: StrictInt | None = Field(
        None,
        ge=1,
        description="The cap on finished and active participants in a phase. On Prolific, on "
        "finished ones alone. Default: none.",
    )
    assignment: Literal["least-filled", "blocks"] = Field(
        "least-filled",
        description="`least-filled` refills the places of drop-outs. `blocks` uses seeded permuted "
        "blocks, and does not.",
    )
    seed: StrictInt = Field(0, ge=0, description="The seed of the permuted blocks.")
    timeout_minutes: float = Field(
        30, gt=0, le=10_080, description="Minutes without an answer until a place is freed."
    )
    attention_checks: StrictInt = Field(
        2, ge=0, le=10, description="Spread evenly among the trials."
    )
    confidence: bool = Field(True, description="Ask for confidence, from 1 to 5, in each trial.")
    ask_why: bool = Field(True, description="Offer a text box with each agent choice.")
    min_width: StrictInt = Field(
        320, ge=0, le=2000, description="The narrowest window, in pixels, that may take part."
    )
    language: _Language = Field(
        "en",
        description="The wording's language, as `de` or `pt-BR`. It sets the direction of text.",
    )
    recruiter: Recruiter = Field(Recruiter(), description="Where participants come from.")
    within: bool | list[str] = Field(
        False,
        description="`true` gives everyone [every condition](within-subjects.md). A list of "
        "factors gives them every level of those, and one level of the others.",
    )
    order: list[str | Shuffle | Repeat] | None = Field(
        None,
        description="The names of all that follows assignment. "
        '`{ shuffle = [["a", "b"], ["c"]] }` puts groups in a random order for each participant. '
        'With `within`, `{ repeat = ["a", "b"] }` is taken once for each condition. '
        "Default: pages, links, tasks, rankings, questionnaires.",
    )
    pages: list[OwnPage] = Field([], max_length=20, description="Pages of your own text.")
    links: list[Link] = Field([], max_length=20, description="Steps on other sites.")
    rankings: list[Ranking] = Field(
        [], max_length=5, description="With `within`: pages on which people rank their conditions."
    )
    quiz: list[QuizQuestion] = Field(
        [QuizQuestion(**question) for question in _TEMPLATE["quiz"]],
        max_length=10,
        description="The comprehension quiz; `[]` switches it off. Default: two questions.",
    )
    questionnaires: list[Questionnaire] = Field(
        [Questionnaire(**page) for page in _TEMPLATE["questionnaires"]],
        max_length=40,
        description="Pages of questions. Default: `usefulness` and `background`.",
    )
    text: dict[str, Annotated[str, Field(max_length=20_000)]] = Field(
        {}, description="Replacement wording by dotted key; `osf-study wording` lists the keys."
    )

    @field_validator("text", mode="before")
    @classmethod
    def _dotted_keys(cls, table: Any) -> Any:
        """TOML reads `a.b = ...` as a table, and `"a.b" = ...` as one key. Both are one key."""
        if not isinstance(table, dict):
            return table
        pairs = list(_flattened(table))
        refuse_repeats("keys", (key for key, _ in pairs))
        return dict(pairs)

    @field_validator("within", mode="before")
    @classmethod
    def _names_factors(cls, within: Any) -> Any:
        is_list = isinstance(within, list) and within and all(isinstance(f, str) for f in within)
        if not (isinstance(within, bool) or is_list):
            raise ValueError('give true, or a list of factors such as ["explanation"]')
        return within

    @field_validator("order", mode="before")
    @classmethod
    def _in_groups(cls, order: Any) -> Any:
        return [_order_entry(entry) for entry in order] if isinstance(order, list) else order

    @model_validator(mode="after")
    def _distinct_scales(self) -> Self:
        refuse_repeats("questionnaire names", (page.name for page in self.questionnaires))
        ends_of: dict[str | None, tuple[float, float]] = {}
        ranked = {page.name for page in self.rankings}
        for page in self.questionnaires:
            records = (question.within(page).record() for question in page.questions)
            for scale, ends in ((r.scale, r.ends) for r in records if r.block == "rating"):
                if ends_of.setdefault(scale, ends) != ends:
                    raise ValueError(f"the scale '{scale}' mixes different points; use one range")
                if scale in ranked:
                    raise ValueError(f"'{scale}' names a ranking and a scale; rename one")
        return self

    @property
    def within_factors(self) -> list[str]:
        return self.within if isinstance(self.within, list) else []

    @property
    def repeated(self) -> list[str]:
        """The names of the blocks that are taken once in each period."""
        repeats = (entry for entry in self.order or () if isinstance(entry, Repeat))
        return [name for entry in repeats for name in names_in(entry)]

    @property
    def is_in_english(self) -> bool:
        return self.language.lower().partition("-")[0] == "en"

    @property
    def direction(self) -> Literal["ltr", "rtl"]:
        """The direction of text, which not every browser can tell from the language."""
        return "rtl" if _RIGHT_TO_LEFT.fullmatch(self.language) else "ltr"

    def listed_pages(self) -> Iterator[tuple[str, int, ListedPage]]:
        """The pages of every kind, each with the key of its list and its place there."""
        for key, value in vars(self).items():
            for place, page in enumerate(value if isinstance(value, list) else ()):
                if isinstance(page, ListedPage):
                    yield key, place, page

    def with_published_pages(self, table: dict[str, Any]) -> dict[str, Any]:
        """This section's table, with each page in it as it may be published."""
        table = copy.deepcopy(table)
        for key, place, page in self.listed_pages():
            if key in table:
                table[key][place] = page.published(table[key][place])
        return table

    def default_text(self) -> dict[str, str]:
        """Our wording for the kinds of page and of question that it has."""
        files = {file for _, _, page in self.listed_pages() for file in page.wording_files()}
        return read_text(*sorted(filter(Path.is_file, files)))

    def structure(self, is_frozen: bool = True) -> dict[str, Any]:
        """What decides a participant's steps and options: no wording, and nothing of recruiting."""
        steps = {"assignment", "seed", "attention_checks", "confidence", "ask_why", "order"}
        structure = self.model_dump(include=steps | ({"within"} if self.within else set()))
        structure["quiz"] = [len(question.wrong) for question in self.quiz]
        for key, _, page in self.listed_pages():
            structure.setdefault(key, []).append(page.structure(is_frozen))
        return structure

    def own_wording(self) -> dict[str, str]:
        """The wording of the quiz and the listed pages, by dotted key."""
        tables = {"quiz": {str(n): asked.model_dump() for n, asked in enumerate(self.quiz, 1)}}
        for key, _, page in self.listed_pages():
            tables.setdefault(key, {})[page.name] = page.wording()
        return {
            key: " | ".join(text) if isinstance(text, list) else text
            for key, text in _flattened(tables)
        }


def _order_entry(entry: Any) -> Any:
    """Read one entry of `order`. In a shuffle, a single name is a group of one."""
    if isinstance(entry, str | Shuffle | Repeat):
        return entry
    if isinstance(entry, dict) and list(entry) == ["repeat"]:
        inner = entry["repeat"] if isinstance(entry["repeat"], list) else []
        if not inner or any(isinstance(part, dict) and "repeat" in part for part in inner):
            raise ValueError('a repeat lists names and shuffles, as { repeat = ["a", "b"] }')
        return {"repeat": list(map(_order_entry, inner))}
    groups = entry.get("shuffle") if isinstance(entry, dict) and len(entry) == 1 else None
    if isinstance(groups, list) and len(groups) > 1:
        groups = [group if isinstance(group, list) else [group] for group in groups]
        if all(group and all(isinstance(name, str) for name in group) for group in groups):
            return {"shuffle": groups}
    raise ValueError(
        'each entry is a name in quotes, two or more groups as { shuffle = [["a", "b"], ["c"]] }, '
        'or the blocks of each period as { repeat = ["a", "b"] }'
    )


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
