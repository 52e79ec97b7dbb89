"""What each page is given: the study as its file stands now, and the means to change it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import streamlit as st

from osf.errors import UserError
from stimuli.bundle import Manifest
from stimuli.generate import manifest_if_any
from study_app.authoring.editing import FROZEN, is_frozen
from study_app.study import Study
from study_app.workbench.generation import Generation

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit draws such words as arrows, signs and emoji, even when they are escaped.
_SHORTHAND = re.compile(r"(?<!\S)[-<>~](?=[-=>]+(?!\S))|:(?=[\w+/-]+:)")


@dataclass(frozen=True)
class Bench:
    study: Study
    database: str | None
    generation: Generation

    @property
    def bundle(self) -> Path:
        return self.study.folder / "bundle"

    @cached_property
    def manifest(self) -> Manifest | None:
        return manifest_if_any(self.bundle)

    @cached_property
    def is_frozen(self) -> bool:
        return is_frozen(self.study, self.database)

    def say_if_frozen(self) -> None:
        if self.is_frozen:
            st.info(FROZEN)

    def edit_button(
        self, label: str, done: str, edit: Callable[..., None], *values: object, **look: Any
    ) -> None:
        """A button that edits study.toml, unless the file has changed since this page read it."""

        def run() -> None:
            try:
                edit(self.study, *values, database=self.database)
            except UserError as error:
                st.toast(plain(str(error)), duration="infinite")
            else:
                st.toast(plain(done))

        st.button(plain(label), on_click=run, disabled=self.is_frozen, **look)


Page = Callable[[Bench], None]


def plain(text: str) -> str:
    """The text escaped, for the elements that would read it as Markdown."""
    return _PUNCTUATION.sub(r"\\\g<0>", _SHORTHAND.sub("\\g<0>\N{WORD JOINER}", text))


def kept(key: str) -> dict[str, Any]:
    """The arguments by which a widget keeps its value while another page is open."""
    return {"key": key, "persist_state": "session"}


def chart_spec(name: str) -> dict[str, Any]:
    spec: dict[str, Any] = json.loads((Path(__file__).parent / "charts" / name).read_bytes())
    return spec
