"""The [stimuli] section of study.toml, and the registries of what it can name."""

from typing import Annotated, Any, Self

from pydantic import (
    Field,
    JsonValue,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from osf.errors import UserError, suggest
from osf.games import WORDING, Game
from osf.sections import Section
from stimuli.settings.public_names import public_names, renamed
from stimuli.settings.tasks import (
    ChoiceSettings,
    PredictionSettings,
    TaskTable,
    TeachingSettings,
    ToleranceSettings,
)

# Classes are named and not imported, since serving must not load the emulator.
EXPLAINERS = {
    "none": "stimuli.explainers.none:PlainPlay",
    "osf": "stimuli.explainers.osf:Semifactuals",
    "counterfactual": "stimuli.explainers.counterfactual:Counterfactual",
    "saliency": "stimuli.explainers.saliency:Saliency",
    "foil": "stimuli.explainers.foil:Foil",
    "placebo": "stimuli.explainers.placebo:Placebo",
}
SELECTIONS = {
    "random": "stimuli.select.selection:RandomStates",
    "informative": "stimuli.select.informative:Informative",
    "highlights": "stimuli.select.highlights:Highlights",
    "highlights-div": "stimuli.select.highlights:DiverseHighlights",
}
KeyPath = tuple[str | int, ...]
FactorWord = Annotated[str, Field(pattern=r"^\w[\w .+=-]{0,39}$")]
DEFAULT_QUANTILE = 0.75
"""δ's default quantile. Most gaps are noise, and a δ among those would mark false limits."""
MOST_AGENTS = 12


class SettingError(UserError):
    """A mistake at a key of [stimuli], which the command line can point to in the file."""

    def __init__(self, key: KeyPath, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = ("stimuli", *key), problem

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.key))}: {self.problem}"


class Threshold(Section):
    """δ as a number in the agent's own value units, or as a quantile of its own gaps."""

    delta: float | None = Field(None, gt=0, description="δ, in the agent's own value units.")
    delta_quantile: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="δ as this quantile of the gaps that an agent's holds open within 0.8 s. "
        "With neither, the study takes 0.75, and an arm takes the study's δ.",
    )

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if self.delta is not None and self.delta_quantile is not None:
            raise ValueError("give either delta or delta_quantile, not both")
        return self

    @property
    def quantile(self) -> float:
        """The quantile to use where `delta` is not given."""
        return self.delta_quantile or DEFAULT_QUANTILE

    def or_else(self, study: "Threshold") -> "Threshold":
        """An arm's own δ, or failing that the study's."""
        return self if self.delta or self.delta_quantile else study


class Condition(Threshold):
    name: str = Field(
        pattern=r"^\w[\w .+=-]{0,39}$", description="The arm's name in exports. Never shown."
    )
    explainer: str = Field(
        "",
        description=f"`{'`, `'.join(EXPLAINERS)}`, or your own as `file.py:Name`. Required "
        "unless no task shows explained clips.",
    )
    selection: str = Field(
        "informative",
        description=f"How the query states are picked: `{'`, `'.join(SELECTIONS)}`, or your own "
        "as `file.py:Name`.",
    )
    factors: dict[FactorWord, FactorWord] = Field(
        {},
        max_length=3,
        description='Its level of each factor: `{ explanation = "osf", summary = "random" }`.',
    )
    options: dict[str, JsonValue] = Field(
        {}, description="Keyword arguments for the explainer's class."
    )

    @field_validator("explainer", "selection")
    @classmethod
    def _is_known(cls, name: str, field: ValidationInfo) -> str:
        is_explainer = field.field_name == "explainer"
        known = EXPLAINERS if is_explainer else SELECTIONS
        if name not in known and ".py:" not in name and (name or not is_explainer):
            raise ValueError(
                f"there is no {field.field_name} '{name}'. {suggest(name, known)} Name your own "
                "as file.py:Name"
            )
        return name


class ClipTiming(Section):
    speed: float = Field(0.5, ge=0.1, le=2, description="Playback speed; 1 is the game's own.")
    lead_in: float = Field(2.0, ge=0.5, le=10, description="Seconds of play before the query.")
    follow: float = Field(
        4.0, ge=1, le=30, description="Seconds of play after the query, in every arm."
    )
    pause: float = Field(
        1.2, ge=0, le=5, description="Seconds of each of a clip's two pauses; 0 for none."
    )

    @field_validator("pause")
    @classmethod
    def _can_be_seen(cls, pause: float) -> float:
        if 0 < pause < 0.2:
            raise ValueError("give 0.2 seconds or more, or 0 for clips without pauses")
        return pause


class StimuliSettings(Threshold):
    game: str = Field(
        "",
        description="An Atari game, a Gymnasium id, `package:Id` or `file.py:make_env`. Required "
        "unless every task is `media`.",
    )
    game_options: dict[str, JsonValue] = Field(
        {}, description="Keyword arguments for making the environment."
    )
    agents: list[str] = Field(
        [],
        max_length=MOST_AGENTS,
        description="In place of `agent`, two or more that the stimulus sets show in turn. `sets` "
        "must be a multiple of their number, and is that number by default.",
    )
    agent: str = Field(
        "strong",
        description="The agent to explain: a grade of the game's shipped agents (`strong`, "
        "`middling`, `weak`), a shipped agent's name, a file, `hf://...` or `file.py:Name`.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed gives the same bundle.")
    sets: int = Field(2, ge=1, le=50, description="Stimulus sets, each from its own episodes.")
    episodes: int = Field(
        2, ge=1, le=200, description="Episodes that a set's teaching, and its trials, start with."
    )
    max_episodes: int = Field(
        32, ge=1, le=1000, description="Episodes are added, up to this many, while items are short."
    )
    episode_steps: int = Field(
        1000, ge=50, le=10_000, description="Steps of each episode to take states from."
    )
    return_episodes: int = Field(
        30, ge=5, le=1000, description="Episodes that measure each agent's return."
    )
    sticky: float = Field(0.0, ge=0, lt=1, description="The chance of a sticky action.")
    rollouts: int = Field(
        3, ge=1, le=5, description="Outcomes that `osf` shows in a stochastic environment."
    )
    reward_aware: bool = Field(
        False,
        description="Place limits by the reward-aware gap alone, and not only where the paper's "
        "gap agrees with it.",
    )
    strict: bool = Field(False, description="Make every note of the audit an error.")
    veto: list[str] = Field([], max_length=1000, description="Ids of items to replace.")
    replacements: dict[str, str] = Field(
        {},
        max_length=1000,
        description="By vetoed id, the replacement that you chose in the workbench.",
    )
    conditions: list[Condition] = Field(min_length=1, max_length=12, description="The arms.")
    clips: ClipTiming = Field(ClipTiming(), description="The timing of every clip.")
    teaching: TeachingSettings = Field(
        TeachingSettings(), description="The explanations that teach."
    )
    prediction: PredictionSettings = Field(
        PredictionSettings(), description="What will the agent do next?"
    )
    tolerance: ToleranceSettings = Field(
        ToleranceSettings(), description="What would it expect of a hold?"
    )
    choices: list[ChoiceSettings] = Field([], max_length=20, description="The agent-choice items.")
    tasks: list[SerializeAsAny[TaskTable]] = Field(
        [], max_length=50, description="More tasks, each with a name."
    )
    game_info: Game = Field(Game(), description="Your own rules, groups, labels and mask.")

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_from_agents(cls, table: Any) -> Any:
        agents = table.get("agents") if isinstance(table, dict) else None
        # A faulty list gives no defaults, or its mistake would be reported at their keys too.
        is_list = isinstance(agents, list) and 0 < len(agents) <= MOST_AGENTS
        if agents and is_list and isinstance(agents[0], str):
            return {"agent": agents[0], "sets": len(agents)} | table
        return table

    @field_validator("agents")
    @classmethod
    def _are_several(cls, agents: list[str]) -> list[str]:
        if len(agents) == 1:
            raise ValueError("give two agents or more, or name this one with `agent`")
        if len(set(agents)) < len(agents):
            raise ValueError("name each agent once")
        return agents

    @field_validator("agent")
    @classmethod
    def _is_the_first_of_agents(cls, agent: str, field: ValidationInfo) -> str:
        if (agents := field.data.get("agents")) and agent != agents[0]:
            raise ValueError("`agents` stands in place of this key. Remove one of the two")
        return agent

    @field_validator("sets")
    @classmethod
    def _are_as_many_for_each_agent(cls, sets: int, field: ValidationInfo) -> int:
        if (count := len(field.data.get("agents", ()))) and sets % count:
            raise ValueError(
                f"the {count} agents take the sets in turn, so give a multiple of {count}, or "
                "leave this key out"
            )
        return sets

    @model_validator(mode="after")
    def _distinct_conditions(self) -> Self:
        names = [condition.name.casefold() for condition in self.conditions]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two conditions are named '{repeated[0]}'; give each its own name")
        return self

    @field_validator("replacements")
    @classmethod
    def _replace_vetoed_items(cls, chosen: dict[str, str], field: ValidationInfo) -> dict[str, str]:
        if kept := [item for item in chosen if item not in field.data.get("veto", chosen)]:
            raise ValueError(f"'{kept[0]}' is not in veto. Add it there, or remove it here")
        return chosen

    @property
    def agents_in_turn(self) -> list[str]:
        """The agents that the first stimulus sets show. Later sets start over."""
        return self.agents or [self.agent]

    def without_wording(self) -> dict[str, JsonValue]:
        """The settings that a bundle depends on, with their files under public names."""
        settings = self.model_dump(mode="json", exclude={"game_info"})
        if not self.agents:  # So the inputs' hash stays that of a bundle from before this key.
            del settings["agents"]
        # A key that a task leaves out follows its kind's section, and so stays out.
        settings["tasks"] = [
            task.model_dump(mode="json", include=task.model_fields_set) for task in self.tasks
        ]
        info = self.game_info.model_dump(mode="json", exclude_unset=True, exclude=WORDING)
        return {**renamed(settings, public_names(self)), "game_info": info}

    def stated(self) -> dict[str, JsonValue]:
        """What the file states. A game's `fit_defaults` gives the rest other values."""
        stated = self.model_dump(mode="json", exclude_unset=True, exclude={"game_info"})
        return renamed(stated, public_names(self))

    def changed_since(
        self, stored: dict[str, JsonValue], stated: dict[str, JsonValue]
    ) -> list[str]:
        """The keys that differ from a bundle's. One that it predates counts as its default."""
        earlier = StimuliSettings.model_validate(stored)
        now, then = self.without_wording(), earlier.without_wording()
        stated = renamed(stated, public_names(earlier))  # An earlier release stored whole paths.
        # Where defaults are fitted, even stating a key's default changes it.
        stated_now = self.stated() if stated else {}
        return [
            key
            for key in now | then
            if now.get(key) != then.get(key) or stated_now.get(key, {}) != stated.get(key, {})
        ]
