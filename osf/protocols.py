"""What the method needs of an environment and of an agent."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from osf.errors import UserError, suggest

if TYPE_CHECKING:
    from gymnasium import Space

    from osf.ranges import ActionRanges

FAMILIES = ("osf.simulators.atari:AtariSimulator", "osf.simulators.gymnasium:GymnasiumSimulator")
"""The classes that implement `Simulator`. They are named as text, since they load emulators."""
Family = type["Simulator"]
Observation = NDArray[Any]
Frame = NDArray[np.uint8]
"""An RGB picture, height x width x 3."""
Values = NDArray[np.float32]
Action = int | tuple[float, ...]
"""The number of a discrete action, or the numbers of a continuous one."""
Allowed = NDArray[np.bool_] | None
"""Which actions a mask allows in a state. None if there is no mask."""
Ranges = Mapping[str, Sequence[float] | Sequence[Sequence[float]]]
"""By answer, the [lowest, highest] of a continuous action, or such a pair for each number."""
ObservationKind = Literal["vector", "ram", "pixels"]


@dataclass(frozen=True)
class AgentSpec:
    """How an agent meets its environment. Its simulator is built from this alone."""

    env: str
    preprocessing: str = "vector"
    actions: tuple[str, ...] | None = None
    """The raw action behind each Q-value. None means all of the environment's, in its order."""
    gamma: float = 0.99
    life_loss_ends_episode: bool = True
    sticky: float = 0.0
    """The chance, at each frame, that the previous action is repeated instead."""
    skipped_frames: int = 0
    """Opening frames in which an Atari game takes no input."""
    random_opening: int = 0
    """Up to this many random actions open an Atari episode, so that episodes differ."""
    env_options: dict[str, Any] = field(default_factory=dict, hash=False)
    """Keyword arguments for making the environment."""
    actor_critic: bool = False
    """Whether it has a policy and a critic V, as PPO has. Its `q_values` then only rank actions."""
    reward_scale: float = 1.0
    """The factor by which rewards were scaled in training."""
    folder: str = field(default="", repr=False)
    """The folder in which the environment's own file or package is looked for."""
    env_source: str = ""
    """A hash of the environment's own code, so that an edit makes it another environment."""
    obeys_masks: bool = True
    """Whether it keeps to the environment's action mask. One that learnt without it does not."""
    actions_from_zero: bool = False
    """Whether its actions count from 0 whatever their space says, as Stable-Baselines3's do."""
    ranges: Ranges | None = field(default=None, hash=False)
    """The answers for a continuous action. Default: the game's, or low, middle and high."""
    failure_reward: float | None = None
    """A step with this reward or less is a failure. Default: as the simulator judges."""

    def __post_init__(self) -> None:
        family_with(self.preprocessing)
        if not 0 <= self.sticky < 1:
            raise UserError(f"sticky is a chance from 0 up to, not including, 1: {self.sticky}.")
        if self.actions is not None:
            object.__setattr__(self, "actions", tuple(self.actions))

    @property
    def family(self) -> Family:
        return family_with(self.preprocessing)

    @property
    def observation(self) -> ObservationKind:
        return self.family.observations[self.preprocessing]

    def learned_reward(self, reward: float) -> float:
        """A reward as the agent's values count it."""
        return (float(np.sign(reward)) if self.family.clips_rewards else reward) * self.reward_scale

    def has_failed(self, world: "Simulator", step: "Transition", usual_reward: float) -> bool:
        """Whether the step that the simulator has just taken is a failure."""
        if self.failure_reward is None:
            return world.has_failed(step, usual_reward)
        return step.reward <= self.failure_reward

    def action_names(self, legal: Sequence[str]) -> tuple[str, ...]:
        """The agent's actions, checked against the environment's."""
        for name in self.actions or ():
            if name not in legal:
                raise UserError(f"{self.env} has no action '{name}'. {suggest(name, legal)}")
        return self.actions or tuple(legal)


@cache
def family_with(preprocessing: str) -> Family:
    known: dict[str, Family] = {
        name: family for family in map(resolve_name, FAMILIES) for name in family.observations
    }
    if preprocessing not in known:
        hint = suggest(preprocessing, known)
        raise UserError(f"There is no preprocessing '{preprocessing}'. {hint}")
    return known[preprocessing]


class Transition(NamedTuple):
    observation: Observation
    reward: float
    episode_end: bool
    """Whether the agent's values end here: the game is over, or a life is lost and that counts."""
    game_over: bool
    timed_out: bool = False


class Simulator(Protocol):
    """An environment that can go back in time. `set_state(vector)` is an optional extra.

    Each class is a family of environments, listed in `FAMILIES`.
    """

    observations: ClassVar[Mapping[str, ObservationKind]]
    """Each preprocessing that it offers. The first is the default for a researcher's own class."""
    clips_rewards: ClassVar[bool]
    has_lives: ClassVar[bool]
    """Whether its games go on after a failure, and may take a while to count one."""
    shows_score: ClassVar[bool]
    """Whether its pictures usually need a mask."""
    random_opening: ClassVar[int]
    """The random actions that it takes to make its episodes differ."""
    action_names: tuple[str, ...]
    """The agent's choices: its discrete actions, or the ranges of a continuous one."""
    ranges: "ActionRanges | None"
    """Those ranges. None if actions are discrete."""
    allowed: Allowed
    """The choices that the present state allows."""
    observation_space: "Space[Any]"
    action_space: "Space[Any]"
    wrappers: Collection[str]
    """The class names of the wrappers that it has, or stands for."""
    options: Mapping[str, Any]
    """The options that it was made with, as far as they are known."""
    steps_per_second: float
    pictures_per_step: int

    def __init__(self, spec: AgentSpec) -> None: ...

    @staticmethod
    def env_ids() -> Collection[str]: ...

    @staticmethod
    def match_env(typed: str) -> str | None:
        """The canonical id that a looser spelling stands for."""

    @staticmethod
    def source_of(env: str, options: dict[str, Any], folder: str) -> str:
        """A hash of the environment's own code, for `AgentSpec.env_source`."""

    def traits(self) -> dict[str, Any]:
        """The settings of `games.Game` that suit it, where nobody states others."""

    def reset(self, seed: int) -> Observation: ...

    def step(self, action: Action) -> Transition:
        """A range's number stands for its centre. A forbidden action cuts the game short."""

    def film(self, action: Action) -> tuple[Transition, list[Frame]]:
        """`step`, with every picture that a viewer sees during it. One that ends an episode may
        have none."""

    def has_failed(self, step: Transition, usual_reward: float) -> bool:
        """Whether the step just taken lost a point, a life or the game."""

    def snapshot(self) -> Any: ...

    def restore(self, snapshot: Any, seed: int | None = None) -> Observation:
        """Go back to a snapshot. A seed gives chance events a new future from there."""

    def frame(self) -> Frame: ...

    def appearance(self, hide_score: Callable[[Frame], Frame]) -> bytes:
        """Bytes that are equal for states that a participant could not tell apart."""


def allows(allowed: Allowed, action: Action) -> bool:
    return allowed is None or isinstance(action, tuple) or bool(allowed[action])


class Agent(Protocol):
    """A Q-function, or in its place one of the other sets of methods in docs/agents.md.

    Only `osf.method.decisions` calls them, and turns each into an action and two values.
    """

    @property
    def spec(self) -> AgentSpec: ...

    def q_values(self, observations: Observation) -> Values:
        """One row of action values for each observation of a batch."""
