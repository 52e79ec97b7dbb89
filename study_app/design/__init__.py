"""A design: all that decides what a participant sees. The database keeps each served one."""

import hashlib
import json
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from analysis.export.within import WithinRecord
from analysis.plan import Plan
from osf.errors import UserError
from osf.games import Game, describe_game
from osf.shell import quoted
from stimuli.bundle import Manifest, Phrase, read_manifest
from stimuli.bundle.wording import Wording, text_for, with_named_tasks
from stimuli.settings import StimuliSettings
from stimuli.settings.planning import own_texts
from study_app.design.cells import Cell, crossed_cells
from study_app.pages.page import ListedPage
from study_app.study import Correction, Study
from study_app.study.later_texts import carried_text
from study_app.study.markdown import PageContent
from study_app.study.order import Block, Groups, block_order
from study_app.study.settings import Session
from study_app.study.within import within_record
from study_app.study.wording import defaults_for

CONFIDENCE_POINTS = (1, 5)
_CHECK_KEYS = ("check_question", "check_right", "check_wrong_1")
_PLACEHOLDER = re.compile(r"\[\[.*?\]\]", re.DOTALL)


class Design(BaseModel):
    model_config = ConfigDict(frozen=True)

    manifest: Manifest
    session: Session
    plan: Plan
    game: Game
    text: dict[str, str]
    """Our wording with the study's on top, so that a change of either shows."""
    pages: dict[str, PageContent] = {}
    corrections: list[Correction] = Field([], exclude=True)
    """The corrections that study.toml declares. They change no page, so they are not stored."""
    later_keys: set[str] = Field(set(), exclude=True)
    """The texts that were added on reading it, since the release that stored it lacked them."""
    id: str = Field("", exclude=True)
    steps_hash: str = Field("", exclude=True)
    """The same for two designs whose participants can be analysed together."""

    def with_hashes(self, served: "Design | None", frozen: bool) -> Self:
        """Keep the hashes of the design last served for as long as what they cover is the same.

        Both designs are compared as today's models read them, so an upgrade changes neither hash.
        Until it is `frozen`, another range of a number question ends no session.
        """
        same_steps = served is not None and served._steps(frozen) == self._steps(frozen)
        steps_hash = served.steps_hash if served and same_steps else _hash(self._steps(frozen))
        content = self.model_dump(mode="json")
        unchanged = served is not None and same_steps and served.model_dump(mode="json") == content
        design_id = served.id if served and unchanged else _hash([steps_hash, content])
        return self.model_copy(update={"id": design_id, "steps_hash": steps_hash})

    def _steps(self, with_ranges: bool) -> list[Any]:
        checks = [self.check_answers(arm.explainer) for arm in self.manifest.conditions]
        steps = [self.bundle_hash, self.session.structure(with_ranges), checks, *self.picture_ids]
        return [*steps, self.within.orders] if self.within else steps

    @property
    def picture_ids(self) -> list[list[str]]:
        """The ids of the pictures on each of the researcher's own pages."""
        return [page.pictures for page in self.pages.values()]

    @property
    def bundle_hash(self) -> str:
        return self.manifest.sha256

    @property
    def records_flags(self) -> bool:
        """Pastes and automated browsers are recorded only if the consent page says so."""
        return bool(self.text.get("consent.flags", "").strip())

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.game, self.text)

    @cached_property
    def within(self) -> WithinRecord | None:
        if not self.session.within:
            return None
        return within_record(StimuliSettings.model_validate(self.manifest.settings), self.session)

    @cached_property
    def cells(self) -> list[Cell]:
        conditions = [arm.name for arm in self.manifest.conditions]
        sets = [stimuli.id for stimuli in self.manifest.sets]
        return crossed_cells(conditions, sets, self.within)

    @property
    def arms(self) -> list[str]:
        """What participants are assigned to: the conditions, or their orders."""
        return list(dict.fromkeys(cell.condition for cell in self.cells))

    @cached_property
    def order(self) -> list[Groups]:
        return block_order(self.session, self.manifest.sets[0].tasks)

    @cached_property
    def listed_pages(self) -> dict[Block, tuple[int, ListedPage]]:
        """Each listed page, with its place among those of its kind."""
        pages = self.session.listed_pages()
        return {Block(page.noun, page.name): (place, page) for _, place, page in pages}

    @cached_property
    def task_steps(self) -> dict[str, str]:
        """The start of each task's step ids. They give no name away, since browsers see them."""
        kinds = enumerate(self.manifest.kinds().items(), 1)
        return {name: name if name == kind else f"task{n}" for n, (name, kind) in kinds}

    @cached_property
    def widest_aspect(self) -> float:
        """The greatest ratio of width to height among the game's clips."""
        clips = (
            item.clip for stimuli in self.manifest.sets for item in stimuli.items() if item.agent
        )
        return max(clip.width / clip.height for clip in clips)

    @cached_property
    def widest_figure(self) -> int:
        """The room that every arm leaves beside its clips, so that none sees the game larger."""
        figures = (figure for item in self.manifest.items() for figure in item.clip.figures or ())
        return max((figure.width for figure in figures), default=0)

    def named_step(self, step: str | None) -> str | None:
        """A step's id as the researcher reads it, with its task's name and any period."""
        start, slash, rest = (step or "").partition("/")
        start, _, period = start.partition("-")
        names = (name for name, own in self.task_steps.items() if own == start)
        name = next(names, start) + (f" in period {period}" if period else "")
        return step and name + slash + rest

    @cached_property
    def say(self) -> Callable[..., str]:
        """A function that gives a key's text with its blanks filled. It caches, for speed."""

        @lru_cache(maxsize=10_000, typed=True)
        def say(key: str, **values: str | int | float) -> str:
            return self.wording.say(Phrase(key=key, values=values))

        return say

    def check_answers(self, explainer: str) -> list[str]:
        """The keys of the answers to an explainer's check, as `right` and `wrong_1`, if any."""
        prefix = f"{explainer}.check_"
        names = sorted(key.removeprefix(prefix) for key in self.text if key.startswith(prefix))
        return [name for name in names if name == "right" or name.startswith("wrong")]

    def all_wording(self) -> dict[str, str]:
        labels = {
            f"game.labels.{answer}.{form}": text
            for answer, label in self.game.labels.items()
            for form, text in label.model_dump().items()
        }
        game = {"game.rules": self.game.rules, "game.player": self.game.player}
        pages = {f"pages.{name}.markdown": page.source for name, page in self.pages.items()}
        return self.text | self.session.own_wording() | labels | game | pages


def current_design(study: Study, served: Design | None = None, frozen: bool = False) -> Design:
    """The study as its files stand, checked so that no page can fail.

    Once it is `frozen`, wording that the file leaves to us stays as it was `served`.
    """
    manifest = read_manifest(study.folder / "bundle")
    if changed := study.stimuli.changed_since(manifest.settings, manifest.stated):
        advice = (
            "The main phase uses that bundle, so undo the change."
            if frozen
            else f"Run `osf-study generate {quoted(study.folder)}`."
        )
        raise study.error_at(
            ["stimuli", changed[0]], f"this changed after the bundle was made. {advice}"
        )
    session, game = study.session, describe_game(manifest.env, is_continuous=manifest.is_continuous)
    defaults = defaults_for(study.stimuli, session, bool(manifest.test_card)) | text_for(manifest)
    if served and frozen:
        unstated = {"quiz", "questionnaires"} - session.model_fields_set
        session = session.model_copy(update={key: getattr(served.session, key) for key in unstated})
        game, defaults = served.game, _defaults_of(served, defaults)
    if not session.is_in_english:
        defaults = defaults | carried_text(session.text)
    served_pages = served.pages if served else {}
    pages = study.read_pages().items()
    design = Design(
        manifest=manifest,
        session=session,
        plan=study.analysis,
        game=game.overlaid(study.stimuli.game_info),
        text=with_named_tasks(defaults | session.text, manifest.kinds()),
        pages={name: page.checked(served_pages.get(name), frozen) for name, page in pages},
        corrections=study.corrections,
    ).with_hashes(served, frozen)
    design.wording.check(manifest)
    for arm in manifest.conditions:
        prefix = f"{arm.explainer}.check_"
        if given := [key for key in design.text if key.startswith(prefix)]:
            for key in {*given, *(f"{arm.explainer}.{name}" for name in _CHECK_KEYS)}:
                design.say(key)
    return design


def _defaults_of(served: Design, todays: dict[str, str]) -> dict[str, str]:
    """The default wording as it was frozen, and today's where the study had replaced that."""
    own, kinds = served.session.text, served.manifest.kinds()
    inherited = tuple(f"{name}." for name, kind in kinds.items() if name != kind)
    ours = {k: text for k, text in served.text.items() if not (k in own or k.startswith(inherited))}
    return ours | {key: text for key, text in todays.items() if key in own}


def placeholder_error(study: Study, design: Design) -> UserError | None:
    """An error at the first text for participants in which a [[placeholder]] is left."""
    for key, text in design.all_wording().items():
        if message := _placeholders_in(text):
            if key in design.text:
                return study.error_at(["session", "text", key], f"{message}, under [session.text].")
            return UserError(f"{study.file.path}: {key}: {message}.")
    for place, _, text in own_texts(study.stimuli):
        if message := _placeholders_in(text):
            return study.error_at(("stimuli", *place), f"{message}, and generate again.")
    return None


def _placeholders_in(text: str) -> str | None:
    found = ", ".join(_PLACEHOLDER.findall(text))
    return f"participants would read {found}. Put your own words there" if found else None


def _hash(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
