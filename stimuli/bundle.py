"""The bundle's format: manifest.json and clips/ID.mp4. It holds keys and numbers, no wording."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from osf.errors import UserError

BUNDLE_FORMAT = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Phrase(_Record):
    """A key of the study's text, with values for its blanks. `action` is an answer's key."""

    key: str
    values: dict[str, str | int | float] = {}


class Marker(_Record):
    """A moment to point out on the timeline. The clip stands still from `start` to `end`."""

    label: Phrase
    start: float
    end: float


class Cue(_Record):
    """A line under one panel from `start` to `end`, in seconds of the clip."""

    panel: int
    text: Phrase
    start: float
    end: float


class Clip(_Record):
    """One video. Its panels stand side by side in equal shares of its width."""

    id: str
    seconds: float
    width: int
    height: int
    panels: list[Phrase]
    markers: list[Marker] = []
    cues: list[Cue] = []


class Item(_Record):
    id: str
    """Stable for as long as the state is the same. `stimuli.veto` takes it."""
    agent: str
    episode: int
    step: int
    clip: Clip


class ExplainedItem(Item):
    caption: Phrase
    measures: dict[str, float] = {}


class PredictionTrial(Item):
    """The clip ends on the state to predict from, before the action shows."""

    answer: str
    previous: str
    q_values: dict[str, float]
    """The best Q-value among each offered answer's actions."""


class ToleranceTrial(Item):
    """If the agent kept up `action` for `seconds` from the clip's end, what would it expect?"""

    action: str
    seconds: float
    answer: Literal["same", "worse"]


class ChoiceItem(_Record):
    id: str
    agents: list[str]
    best: str | None
    """None for a preference question."""
    difficulty: Literal["clear", "close", "preference"]
    shown: dict[str, dict[str, list[ExplainedItem]]]
    """By condition, then by agent."""


class StimulusSet(_Record):
    id: str
    teaching: dict[str, list[ExplainedItem]]
    """By condition."""
    practice: PredictionTrial
    prediction: list[PredictionTrial]
    tolerance: list[ToleranceTrial]
    choices: list[ChoiceItem]

    def explained(self, condition: str) -> list[ExplainedItem]:
        """Every explanation that a participant in this condition sees."""
        chosen = [items for choice in self.choices for items in choice.shown[condition].values()]
        return [item for items in (self.teaching[condition], *chosen) for item in items]

    def items(self) -> Iterator[Item]:
        for condition in self.teaching:
            yield from self.explained(condition)
        yield from (self.practice, *self.prediction, *self.tolerance)


class Arm(_Record):
    name: str
    selection: str
    explainer: str
    """A built-in explainer's name or a plug-in's class name. Its text keys start with this."""
    delta: float


class AgentRecord(_Record):
    name: str
    observation: Literal["ram", "pixels", "vector"]
    sha256: str
    mean_return: float
    interval: tuple[float, float]
    """95%, of the mean."""
    episodes: int


class Finding(_Record):
    """One line of the audit."""

    check: str
    figures: dict[str, float]


class Manifest(_Record):
    format: int = BUNDLE_FORMAT
    env: str
    agent: str
    agents: list[AgentRecord]
    conditions: list[Arm]
    answers: list[str]
    """What prediction trials offer, in the order to show."""
    stochastic: bool
    sets: list[StimulusSet]
    baselines: dict[str, dict[str, float]]
    """For `prediction`, `tolerance` and `choice`: what each guessing strategy would score."""
    audit: list[Finding]
    settings: dict[str, JsonValue]
    """`StimuliDesign.without_wording()` at generation."""
    inputs: str
    """A hash of all that generation read: settings, weights, plug-ins and versions."""
    versions: dict[str, str]

    def clip_ids(self) -> set[str]:
        return {item.clip.id for each in self.sets for item in each.items()}

    def digest(self) -> str:
        """The bundle's hash. It changes when anything that participants see or answer does."""
        content = self.model_dump_json(include={"env", "conditions", "answers", "sets"})
        return hashlib.sha256(content.encode()).hexdigest()


def clip_path(bundle: Path, clip_id: str) -> Path:
    return bundle / "clips" / f"{clip_id}.mp4"


def read_manifest(bundle: Path) -> Manifest:
    """The manifest of a whole bundle: every clip that it names is there."""
    path = bundle / "manifest.json"
    mend = f"Run `osf-study generate {bundle.parent}`."
    if not path.is_file():
        raise UserError(f"There is no bundle at {bundle}. {mend}")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > BUNDLE_FORMAT:
            raise NewerBundleError(
                f"{path} has bundle format {content['format']}, and this osf-study reads up to "
                f"{BUNDLE_FORMAT}. Upgrade osf-study."
            )
        manifest = Manifest.model_validate(content)
    except (ValueError, ValidationError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({type(error).__name__}). {mend}") from error
    if missing := [each for each in manifest.clip_ids() if not clip_path(bundle, each).is_file()]:
        raise UserError(f"{len(missing)} clips are missing from {bundle / 'clips'}. {mend}")
    return manifest


class NewerBundleError(UserError):
    """Unlike a damaged bundle, this one must not be generated over."""
