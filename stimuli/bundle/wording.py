"""Turns a bundle's phrases into sentences, with a study's own text on top of ours."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from osf.errors import UserError
from osf.games import Game
from stimuli.bundle import Manifest, Phrase, StoredFigure, Trial
from stimuli.settings import ClipTiming

_STIMULI = Path(__file__).parents[1]
BLANK = re.compile(r"\{(\w+)\}")


def read_text(*files: Path, variant: str | None = None) -> dict[str, str]:
    """Wording by dotted key, such as `osf.caption_hold`. A table for a `variant` replaces some."""
    text: dict[str, str] = {}
    for file in files:
        tables = tomllib.loads(file.read_text(encoding="utf-8"))
        variants = tables.pop("variants", {})
        for name, table in (variants.get(variant, {}) if variant else tables).items():
            text |= {f"{name}.{key}": words for key, words in table.items()}
    return text


@cache
def variant_text(variant: str) -> dict[str, str]:
    """The defaults that replace the usual ones in a variant, such as `moves` for board games."""
    return read_text(*sorted(_STIMULI.rglob("*.toml")), variant=variant)


def text_for(manifest: Manifest) -> dict[str, str]:
    """The defaults that this bundle has in place of the usual ones."""
    timing = ClipTiming.model_validate(manifest.settings.get("clips", {}))
    moves, unpaused = "moves" if manifest.turn_based else None, None if timing.pause else "unpaused"
    variants = filter(None, [manifest.wording_variant, moves, unpaused])
    return {key: words for variant in variants for key, words in variant_text(variant).items()}


def with_named_tasks(text: Mapping[str, str], kinds: Mapping[str, str]) -> dict[str, str]:
    """The text, in which each named task has its kind's wording wherever it has none of its own."""
    inherited = {
        name + key.removeprefix(kind): words
        for name, kind in kinds.items()
        for key, words in {**stimuli_text(), **text}.items()
        if key.startswith(f"{kind}.") and name != kind
    }
    return inherited | dict(text)


@cache
def clip_text() -> dict[str, str]:
    return read_text(_STIMULI / "bundle/wording.toml", *sorted(_STIMULI.glob("explainers/*.toml")))


@cache
def stimuli_text() -> dict[str, str]:
    """Our wording for tasks, clips and explainers."""
    return read_text(*sorted(_STIMULI.glob("tasks/*.toml"))) | clip_text()


@dataclass(frozen=True)
class Wording:
    game: Game
    text: Mapping[str, str]
    """The study's own text by dotted key. It wins over `stimuli_text`."""

    def say(self, phrase: Phrase) -> str:
        """Plain text. `{action}` reads 'moving up', `{decision}` 'Move up'."""
        values = {name: self._written(value) for name, value in phrase.values.items()}
        if count := values.get("moves"):
            unit = self._template("clip.one_move" if count == "1" else "clip.moves")
            values["moves"] = unit.replace("{count}", count)
        if "action" in values:
            label = self.game.label(values["action"])
            values["action"], values["decision"] = label.doing, label.button
            values["Action"] = label.doing[:1].upper() + label.doing[1:]

        def fill(blank: re.Match[str]) -> str:
            if blank[1] not in values:
                offered = ", ".join(f"{{{name}}}" for name in values) or "none"
                raise UserError(
                    f'The text "{phrase.key}" has the unknown blank {blank[0]}. '
                    f"Its blanks are: {offered}."
                )
            return values[blank[1]]

        return BLANK.sub(fill, self._template(phrase.key))

    def alt(self, figure: StoredFigure) -> str:
        return self.say(figure.label) if figure.label else figure.alt

    def options(self, trial: Trial) -> dict[str, str]:
        """The wording of each of a trial's answers."""
        return {
            key: self.say(phrase) if phrase else self.game.label(key).button
            for key, phrase in trial.options.items()
        }

    def check(self, manifest: Manifest) -> None:
        """Fail now, not on a participant's page, if some phrase cannot be said."""
        explainers = [arm.explainer for arm in manifest.conditions if arm.explainer]
        phrases = [Phrase(key=f"{explainer}.instructions") for explainer in explainers]
        phrases += [Phrase(key=key) for arm in manifest.conditions for key in arm.legend]
        tasks = (task for stimuli in manifest.sets for task in stimuli.tasks.values())
        phrases += [phrase for task in tasks for phrase in task.phrases()]
        for phrase in phrases:
            self.say(phrase)

    def _template(self, key: str) -> str:
        if key not in self.text and key not in stimuli_text():
            raise UserError(f'No text for "{key}". Add it under [session.text].')
        return self.text[key] if key in self.text else stimuli_text()[key]

    def _written(self, value: str | int | float) -> str:
        if isinstance(value, float):
            return str(value).replace(".", self._template("clip.decimal_mark"))
        return str(value)
