"""manifest.json: all that a bundle holds beside its clips. It names wording by its keys."""

import hashlib
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, JsonValue, model_validator
from pydantic_core import to_json, to_jsonable_python

from stimuli.bundle.earlier import converted
from stimuli.bundle.items import Clip, ExplainedItem, Item, Trial
from stimuli.bundle.pages import TaskPages

BUNDLE_FORMAT = 3
_HASHED_KEYS = ("env", "conditions", "answers", "sets")


class StimulusSet(BaseModel, frozen=True):
    id: str
    tasks: dict[str, TaskPages]
    """Each task's pages, in the default order. Its name starts its text keys and is its block."""

    def explained(self, condition: str | None = None) -> list[ExplainedItem]:
        return [item for task in self.tasks.values() for item in task.explained(condition)]

    def trials(self) -> list[Trial]:
        """The trials of all tasks, practice trials included."""
        return [trial for task in self.tasks.values() for trial in task.all_trials()]

    def items(self) -> list[Item]:
        return [*self.explained(), *self.trials()]

    def practice_clip(self) -> Clip | None:
        """The first practice trial's clip, which also serves the device check."""
        return next(filter(None, (task.practice_clip for task in self.tasks.values())), None)


class Arm(BaseModel, frozen=True):
    name: str
    selection: str = ""
    explainer: str = ""
    """A built-in explainer's name or a plug-in's class name. Its text keys start with this.

    It is empty, as the rest is, if no task shows explained clips.
    """
    delta: float = 0
    deltas: dict[str, float] = {}
    """δ by agent."""
    shows: str = ""
    states: str = ""
    """`shows` and `states` describe the explainer and the selection for a paper's method."""
    legend: list[str] = []
    """The keys of the sentences that explain all else that its clips show."""


class AgentRecord(BaseModel, frozen=True):
    name: str
    observation: Literal["ram", "pixels", "vector"]
    actor_critic: bool = False
    continuous: bool = False
    """Whether its actions are continuous, so that answers are ranges."""
    sha256: str
    mean_return: float
    interval: tuple[float, float]
    """The 95% interval of the mean return."""
    episodes: int


class Finding(BaseModel, frozen=True):
    """One line of the audit."""

    check: str
    figures: dict[str, float]
    unknown: list[str] = []
    """The names of the figures that could not be found."""
    note: str = ""


Score = float | Literal["unknown"]
UNKNOWN: Score = "unknown"


class DryRun(BaseModel, frozen=True):
    """What a model learner makes of one task's trials."""

    matters: Score
    """The share of the trials in which another answer would be clearly wrong."""
    simple_rule: Score
    """The score of the best rule on one or two visible quantities."""
    ceiling: Score
    """The learner's score after many other episodes."""
    taught: dict[str, Score]
    """The learner's score from what each condition's clips show."""
    chance: float
    states: int
    """How many different questions the scores rest on."""
    noise: float = 1
    """About two standard errors of a score."""


class Manifest(BaseModel, frozen=True):
    format: int = BUNDLE_FORMAT
    """The format that it was stored in. Once it is read, its content has today's."""
    env: str
    """The game. It and `agent` are empty in a study of media alone."""
    agent: str
    agents: list[AgentRecord]
    conditions: list[Arm]
    answers: list[str]
    """The agent's answers that trials offer, such as `up`."""
    stochastic: bool
    turn_based: bool = False
    wording_variant: str | None = None
    """A table of `variants` in our wording files, for a bundle whose trials need other words."""
    sets: list[StimulusSet]
    baselines: dict[str, dict[str, float]]
    """What each guessing strategy would score, by task."""
    arm_baselines: dict[str, dict[str, dict[str, float]]] = {}
    """The guessing scores by task and condition, where arms can follow different strategies."""
    dry_run: dict[str, DryRun] = {}
    """By the name of each task with trials."""
    test_card: Clip | None = None
    """The clip for the device check, if there is no practice trial to show there."""
    masked: bool | None = None
    """Whether a part of the screen, such as the score, is hidden."""
    audit: list[Finding]
    notes: list[str] = []
    """What was relaxed or looks wrong, with what to change."""
    replaced: dict[str, str] = {}
    """The id of the item that replaced each vetoed one, or "" if none was left."""
    settings: dict[str, JsonValue]
    """`StimuliSettings.without_wording()` at generation."""
    fitted: dict[str, JsonValue] = {}
    """The settings as used, if defaults were fitted to the game."""
    stated: dict[str, JsonValue] = {}
    """The settings that the file itself gave, if defaults were fitted."""
    inputs: str
    """A hash of all that generation read: settings, weights, plug-ins and versions."""
    files: str = ""
    """A hash of the files among those: the game's code, agents, plug-ins and media."""
    versions: dict[str, str]
    sha256: str = ""
    """The bundle's hash, which changes when anything that participants see or answer does.

    It is stored, so that a field which a later release adds cannot change it.
    """

    @model_validator(mode="before")
    @classmethod
    def _hashed_and_converted(cls, content: Any) -> Any:
        """Hash the content as stored, if it has no hash yet, and then convert it."""
        if "sha256" not in content:
            content = to_jsonable_python(content, exclude_none=True)
            content["sha256"] = hash_of(content)
        return converted(content)

    @property
    def is_continuous(self) -> bool:
        return any(agent.continuous for agent in self.agents)

    def stored(self) -> bytes:
        """The content of manifest.json."""
        return self.model_dump_json(indent=1, exclude_none=True).encode()

    def items(self) -> list[Item]:
        return [item for stimuli in self.sets for item in stimuli.items()]

    def clip_ids(self) -> set[str]:
        clips = [item.clip for item in self.items()]
        tasks = (task for stimuli in self.sets for task in stimuli.tasks.values())
        clips += [still for task in tasks for still in task.introductions.values()]
        return {name for clip in (*clips, self.test_card) if clip for name in clip.file_ids}

    def kinds(self) -> dict[str, str]:
        """Each task's kind, by its name."""
        return {name: task.kind for name, task in self.sets[0].tasks.items()}


def hash_of(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(to_json({key: content[key] for key in _HASHED_KEYS})).hexdigest()
