"""`[[session.links]]`: a step elsewhere, such as playing the game or a lab's own survey."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from analysis.export.schema import PageRecord
from osf.sections import Text
from study_app.pages.answers import StoredAnswer
from study_app.pages.page import ListedPage, Reader
from study_app.pages.step import PrintedStep, Step
from study_app.questions.question import Question, RefusedError, Respondent, Sent, Value
from study_app.questions.text import FreeText

_BLANK, _PERIOD = "{participant}", "{period}"
_SHORTEST_CODE, _LONGEST_CODE = 4, 100
_WITHHELD = "REMOVED"


def _plain(code: str) -> str:
    """A code's letters and digits, since people change its case, spaces, dashes and numerals."""
    kept = filter(str.isalnum, unicodedata.normalize("NFKC", code).casefold())
    return "".join(str(unicodedata.decimal(character, character)) for character in kept)


class WrongCodeError(RefusedError):
    notice = "link.wrong_code"


class ReturnCode(FreeText):
    """The question for the code. Only the server knows the code, and it is never stored."""

    code: str

    def for_browser(self) -> dict[str, Any]:
        return super().for_browser() | {"one_line": True}

    def accept(self, sent: Sent) -> Value:
        if not isinstance(sent, str) or _plain(sent) != _plain(self.code):
            raise WrongCodeError
        return "right"

    def any_answer(self) -> Sent:
        return self.code

    def simulated(self, person: Respondent) -> Sent:
        return self.code


@dataclass(frozen=True, kw_only=True)
class LinkStep(Step):
    url: str
    button: str

    script = "link"

    def for_script(self, pseudonym: str) -> dict[str, Any]:
        return {"url": self.url.replace(_BLANK, pseudonym)}

    def cells(self, answer: StoredAnswer) -> dict[str, Any]:
        return {"correct": True} if self.asks else {}

    def printed(self) -> PrintedStep:
        """The whole address could let a reader into the lab's survey."""
        passed = ", and passes it a pseudonym" if _BLANK in self.url else ""
        note = f"Opens a page of {urlsplit(self.url).hostname}{passed}."
        return PrintedStep(button=self.button, button_note=note)


class Link(ListedPage):
    url: str = Field(
        max_length=2000,
        description="The address to open. `{participant}` in it becomes their `pseudonym`, and "
        "`{period}` the period's number, or 0 outside a `repeat`.",
    )
    code: str | None = Field(
        None,
        max_length=_LONGEST_CODE,
        description="What they must bring back, with letters and digits. Default: nothing.",
    )
    title: Text | None = Field(None, description="The page's heading. Default: `link.title`.")
    intro: Text | None = Field(None, description="What to do there. Default: `link.intro`.")
    minutes: float = Field(
        5, ge=0, le=600, description="How long it takes, for the estimate of length and pay."
    )

    noun = "link"

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        if not re.fullmatch(r"(?i)https?://[^\s/?#@{}\\]+([/?#]\S*)?", url):
            raise ValueError(
                "give a whole address that starts with https://, with no space or password in it, "
                f'such as "https://example.org/?id={_BLANK}"'
            )
        if other := re.search(r"\{[^{}]*\}?|\}", url.replace(_BLANK, "").replace(_PERIOD, "")):
            raise ValueError(f"there is no blank {other[0][:40]}. Use {_BLANK} or {_PERIOD}")
        urlsplit(url)  # It raises a ValueError for a site's name that it cannot read.
        return url

    @field_validator("code")
    @classmethod
    def _is_no_ordinary_word(cls, code: str | None) -> str | None:
        """The code is removed from every published text, which would lose such a word too."""
        if code is None:
            return None
        plain = _plain(code)
        if len(plain) < _SHORTEST_CODE or plain.isalpha() or plain.isdigit():
            raise ValueError(
                f"give a code of at least {_SHORTEST_CODE} letters or digits, with some of each, "
                'such as "fox 42"'
            )
        return code

    def step(self, reader: Reader) -> Step:
        say, asks = reader.say, list[Question]()
        if self.code:
            asks = [ReturnCode.of("code", say("link.code"), code=self.code)]
        title = self.title or say("link.title")
        body = [self.intro or say("link.intro"), say("link.how")]
        url, button = self.url.replace(_PERIOD, str(reader.period)), say("link.open")
        return LinkStep(self.noun, title, body, asks, item=self.name, url=url, button=button)

    @property
    def confuses_periods(self) -> bool:
        """Whether the site that it opens would learn who comes, and not in which period."""
        return _BLANK in self.url and _PERIOD not in self.url

    def seconds(self) -> float:
        return 60 * self.minutes

    def structure(self, is_frozen: bool) -> dict[str, Any]:
        return super().structure(is_frozen) | {"url": self.url, "code": self.code}

    def own_texts(self) -> list[str]:
        return [f"the link '{self.name}' and the site that it opens"]

    def record(self) -> PageRecord:
        deed = "brought back a code from the linked page" if self.code else "opened the linked page"
        arms = self.conditions or []
        return PageRecord(name=self.name, conditions=arms, block=self.noun, deed=deed)

    def secrets(self) -> list[str]:
        """The code, and the address as a text may quote it: whole, or without its parameters."""
        address = self.url.partition("://")[2]
        quoted = {address[: end.start()] for end in re.finditer(r"/?([?&#{]|$)", address)}
        quoted.discard(urlsplit(self.url).netloc)
        return [self.url, *sorted(quoted), *([self.code] if self.code else [])]

    def published(self, table: dict[str, Any]) -> dict[str, Any]:
        url = f"https://{urlsplit(self.url).netloc}/{_WITHHELD}"
        return table | {"url": url} | ({"code": f"{_WITHHELD}-1"} if self.code else {})
