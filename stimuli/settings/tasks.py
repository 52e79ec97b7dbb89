"""The registry of kinds of task, and the tables of study.toml that ask for a task.

Any kind can be listed under [[stimuli.tasks]]. Four are built in, and also have a section of
[stimuli], which is defined here.
"""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from osf.errors import suggest
from osf.sections import Section, SectionWithKind

TASKS = {
    "teaching": "stimuli.tasks.teaching:Teaching",
    "prediction": "stimuli.tasks.prediction:Prediction",
    "tolerance": "stimuli.tasks.tolerance:Tolerance",
    "choice": "stimuli.tasks.choice:AgentChoice",
    "reliance": "stimuli.tasks.reliance:Reliance",
    "media": "stimuli.tasks.media:Media",
}
"""Each kind's `PlannedTask`. Built-in tasks come in this order by default."""
SECTIONS = {
    "teaching": "teaching",
    "prediction": "prediction",
    "tolerance": "tolerance",
    "choice": "choices",
}
"""Each built-in task's key under [stimuli], which switches it on and has its kind's defaults."""
CLEAR_COST = 0.5
"""The share of δ from which a cost is more than a near-tie's."""


class TaskTable(SectionWithKind):
    """One table of [[stimuli.tasks]]. Each kind has a subclass with its own keys."""

    name: str = Field(
        pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$",
        description="Its name in `order`, exports and outcomes, from A-Z, 0-9, _ and -. Never "
        "shown.",
    )
    kind: str = Field(description="What participants do in it. Each kind has its own keys.")

    @classmethod
    def kinds(cls) -> Mapping[str, type["TaskTable"]]:
        return {kind: resolve_name(name).table_class for kind, name in TASKS.items()}

    @model_validator(mode="before")
    @classmethod
    def _has_no_other_kinds_key(cls, table: Any) -> Any:
        if isinstance(table, dict) and (own := cls.class_for(table)):
            known = {key for other in cls.kinds().values() for key in other.model_fields}
            if foreign := sorted(table.keys() & known - own.model_fields.keys()):
                keys = ", ".join(sorted(own.model_fields.keys() - {"name", "kind"}))
                problem = f"a {table['kind']} task has no {foreign[0]}"
                raise ValueError(f"{problem}. Its keys are: {keys}")
        return table


class OneAgentTable(TaskTable):
    """The keys of a task that shows some states of one agent."""

    agent: str | None = Field(None, description="Whose play it shows. Default: the study's agent.")
    items: int = Field(6, ge=1, le=200, description="Clips or trials.")


class ExplainedTrials(Section):
    explained: bool = Field(
        False, description="Each trial's clip is the arm's explanation of the moments before."
    )


class TrialTable(ExplainedTrials, OneAgentTable):
    """The keys of a task whose clips each end in a question with a right answer."""


class TeachingFailures(Section):
    failures: int = Field(
        0,
        ge=0,
        le=200,
        description="How many of the clips show the agent's own play fail, under `informative`.",
    )


class TeachingSettings(TeachingFailures):
    items: int = Field(6, ge=0, le=200, description="Teaching clips; 0 switches the task off.")
    spacing: float = Field(
        4.0, ge=0, le=600, description="Least playback seconds between two queries of an episode."
    )


class PredictionSettings(ExplainedTrials):
    items: int = Field(
        12, ge=0, le=400, description="The most trials to ask; 0 switches the task off."
    )
    least_cost: float = Field(
        CLEAR_COST,
        ge=0,
        le=10,
        description="Every other answer, held through the moment, must cost the agent this share "
        "of δ. 0 also asks near-ties.",
    )
    margin_quantile: float = Field(
        0.85,
        ge=0,
        lt=1,
        description="The right answer's Q-value must lead by this quantile of like trials' leads.",
    )
    lookback: float = Field(
        0.0,
        ge=0,
        le=0.5,
        description="A trial is a switch if the agent's answer was another this many seconds "
        "before. 0 means what it was last seen to do.",
    )
    answers: list[str] | None = Field(
        None, min_length=2, description="The answers to ask about. Default: those in regular use."
    )
    feedback: bool = Field(
        False, description="After each answer, show the real move and the arm's explanation of it."
    )


class ToleranceSettings(ExplainedTrials):
    items: int = Field(8, ge=0, le=400, description="Tolerance trials; 0 switches the task off.")
    lengths: list[Annotated[float, Field(gt=0, le=30)]] = Field(
        [0.8, 1.6], min_length=1, max_length=10, description="Holds to ask about, in seconds."
    )


class ChoiceSettings(Section):
    agents: list[str] = Field(min_length=2, max_length=4, description="The agents to choose from.")
    clips: int = Field(2, ge=1, le=50, description="Clips of each agent.")
    preference: bool = Field(
        False, description="No right answer. Needed where the agents' returns overlap."
    )
    question: str | None = Field(
        None,
        min_length=1,
        max_length=500,
        description="Your own criterion, in place of which agent they would let play for them.",
    )
    right: str | None = Field(None, description="The agent that is your question's answer.")

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if len(set(self.agents)) < len(self.agents):
            raise ValueError("name each agent once")
        if self.right is not None and self.right not in self.agents:
            hint = suggest(self.right, self.agents)
            raise ValueError(f"right = '{self.right}' is none of this item's agents. {hint}")
        if self.right and not self.question:
            raise ValueError("right answers a question of your own, so give that question")
        if self.question and bool(self.right) == self.preference:
            raise ValueError("with a question, give either its right agent or preference = true")
        return self
