"""Every page of every arm in one printable file, from the same data that browsers get."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from osf.errors import UserError, suggest
from study_app.design import Design
from study_app.design.cells import Cell
from study_app.publish.redaction import Redaction
from study_app.publish.strips import data_url, strip_of
from study_app.session.flow import every_step
from study_app.session.page_data import WITHDRAWAL_NOTES, Page, end_page, step_page
from study_app.study.recruiters import Codes

_EARLY_EXITS = {
    "declined": "After a no to consent",
    "incompatible_device": "If the clips do not play",
    "failed_comprehension": "After two failed tries at the quiz",
    "withdrawn": "After a withdrawal",
    "full": "If the study is full",
    "paused": "While recruitment is paused",
    "repeat": "On a second try to take part",
    "erased": "On a return, after the researchers deleted their answers",
    "changed": "If the design changed during a pilot's session",
    "bad_link": "If the link lacks the recruiter's id",
}
_MESSAGES = ("page.", "player.", "withdraw.", "device.too_small", "device.leave_", "declined.again")
_BLANK_CODE = "XXXX-XXXX-XXXX"


@dataclass(frozen=True)
class Screen:
    number: int
    page: Page
    same_as: int | None
    """The earlier page that this one repeats."""


@dataclass(frozen=True)
class Part:
    title: str
    screens: list[Screen]


def materials_page(
    design: Design, bundle: Path, redaction: Redaction, only_set: str | None = None
) -> str:
    sets = [each.id for each in design.manifest.sets]
    if only_set and only_set not in sets:
        raise UserError(f"There is no stimulus set '{only_set}'. {suggest(only_set, sets)}")
    parts = {"Before assignment: everyone": _steps(design, None)}
    for cell in _cells_to_print(design, only_set):
        shown = (f"“{period.condition}”, {period.stimulus_set}" for period in cell.periods)
        parts[f"Condition {'; then '.join(shown)}"] = _steps(design, cell)
    parts["Other ways to end"] = _exits(design)
    templates = Environment(
        loader=PackageLoader("study_app.publish"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: redaction.text(value) if type(value) is str else value,
    )
    templates.filters |= {
        "strip": partial(strip_of, bundle),
        "picture": lambda url: data_url((bundle / url).read_bytes(), Path(url).suffix),
        "with_pictures": lambda html: _with_pictures(design, redaction.text(html)),
    }
    return templates.get_template("materials.html").render(
        design=design,
        say=design.say,
        parts=list(_numbered(parts)),
        messages={key: text for key, text in design.text.items() if key.startswith(_MESSAGES)},
    )


def _cells_to_print(design: Design, only_set: str | None) -> Iterator[Cell]:
    """Enough cells to show every condition with every set. Other orders have the same screens."""
    cells = {cell: {period[1:] for period in cell.periods} for cell in design.cells}
    wanted = {pair for pairs in cells.values() for pair in pairs if only_set in (None, pair[1])}
    while wanted:
        cell = max(cells, key=lambda cell: len(cells[cell] & wanted))
        wanted -= cells[cell]
        yield cell


def _steps(design: Design, cell: Cell | None) -> Iterator[Page]:
    """The data that a browser gets, with what each kind prints in place of its script."""
    for at in every_step(design, cell):
        step, page = at.step, step_page(design, at)
        page["forms"] = [vars(ask.printed(design.say)) for ask in step.asks]
        yield _with_note(design, page) | vars(step.printed())
    if cell:
        yield _with_note(design, _exit(design, "completed"))


def _with_note(design: Design, page: Page) -> Page:
    note = WITHDRAWAL_NOTES.get(page["step"])
    return page | {"note": design.say(note, code=_BLANK_CODE)} if note else page


def _exits(design: Design) -> Iterator[Page]:
    for end, when in _EARLY_EXITS.items():
        yield _exit(design, end) | {"when": when}


def _exit(design: Design, end: str) -> Page:
    """An exit's page with a stand-in for its completion code, since a real one earns payment."""
    recruiter = design.session.recruiter
    codes = dict.fromkeys(recruiter.codes.model_dump(exclude_none=True), "CODE")
    if recruiter.shows_ids:
        codes["completed"] = "CODE"
    page = end_page(design, recruiter.model_copy(update={"codes": Codes(**codes)}), end, None)
    if recruiter.kind == "sona" and end == "completed":
        page["body"] = design.say("completed.body")
        page["end"]["link"] = {"text": design.say("exit.sona")}
    return page


def _numbered(parts: dict[str, Iterator[Page]]) -> Iterator[Part]:
    number, first_seen = 0, dict[str, int]()
    for title, pages in parts.items():
        screens = []
        for page in pages:
            number += 1
            first = first_seen.setdefault(json.dumps(page | {"step": ""}), number)
            screens.append(Screen(number, page, first if first != number else None))
        yield Part(title, screens)


def _with_pictures(design: Design, html: str) -> Markup:
    """A page's Markdown was rendered with its raw HTML as text, so this is safe."""
    for page in design.pages.values():
        for name, content in page.files.items():
            html = html.replace(f'"pictures/{name}"', f'"{data_url(content, Path(name).suffix)}"')
    return Markup(html)
