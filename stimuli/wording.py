"""Turns a bundle's phrases into sentences, with a study's own text on top of ours."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from osf.errors import UserError
from osf.games import Game
from stimuli.bundle import Manifest, Phrase

_BLANK = re.compile(r"\{(\w+)\}")


@cache
def default_text() -> dict[str, str]:
    """Our wording for clips and explainers, by dotted key such as `osf.caption_hold`."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {f"{table}.{key}": text for table, keys in tables.items() for key, text in keys.items()}


@dataclass(frozen=True)
class Wording:
    game: Game
    text: Mapping[str, str]
    """The study's own text by dotted key. It wins over `default_text`."""

    def has(self, key: str) -> bool:
        return key in self.text or key in default_text()

    def say(self, phrase: Phrase) -> str:
        """Plain text. `{action}` reads 'moving up', `{Action}` 'Moving up'."""
        if not self.has(phrase.key):
            raise UserError(f'No text for "{phrase.key}". Add it under [session.text].')
        values = {name: self._written(value) for name, value in phrase.values.items()}
        if "action" in values:
            doing = self.game.label(values["action"]).doing
            values |= {"action": doing, "Action": doing[:1].upper() + doing[1:]}

        def fill(blank: re.Match[str]) -> str:
            if blank[1] not in values:
                offered = ", ".join(f"{{{name}}}" for name in values) or "none"
                raise UserError(
                    f'The text "{phrase.key}" has the unknown blank {blank[0]}. '
                    f"Its blanks are: {offered}."
                )
            return values[blank[1]]

        return _BLANK.sub(fill, self._template(phrase.key))

    def check(self, manifest: Manifest) -> None:
        """Fail now, not on a participant's page, if some phrase cannot be said."""
        for arm in manifest.conditions:
            self.say(Phrase(key=f"{arm.explainer}.instructions"))
        for each in manifest.sets:
            for item in each.items():
                clip = item.clip
                phrases = [*clip.panels, *(m.label for m in clip.markers)]
                for phrase in phrases + [cue.text for cue in clip.cues]:
                    self.say(phrase)
            for arm in manifest.conditions:
                for explained in each.explained(arm.name):
                    self.say(explained.caption)

    def _template(self, key: str) -> str:
        return self.text[key] if key in self.text else default_text()[key]

    def _written(self, value: str | int | float) -> str:
        if isinstance(value, float):
            return str(value).replace(".", self._template("clip.decimal_mark"))
        return str(value)
