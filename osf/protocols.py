"""What the method needs of an environment and of an agent."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from osf.errors import UserError, suggest

Observation = NDArray[Any]
Frame = NDArray[np.uint8]
"""An RGB picture, height x width x 3."""
Values = NDArray[np.float32]
Preprocessing = Literal["vector", "ram", "sb3", "cleanrl", "cleanrl-gymnasium1"]


@dataclass(frozen=True)
class AgentSpec:
    """How an agent meets its environment. Its simulator is built from this alone."""

    env: str
    preprocessing: Preprocessing = "vector"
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

    def __post_init__(self) -> None:
        if self.preprocessing not in get_args(Preprocessing):
            hint = suggest(self.preprocessing, get_args(Preprocessing))
            raise UserError(f"There is no preprocessing '{self.preprocessing}'. {hint}")
        if not 0 <= self.sticky < 1:
            raise UserError(f"sticky is a chance from 0 up to, not including, 1: {self.sticky}.")
        if self.actions is not None:
            object.__setattr__(self, "actions", tuple(self.actions))

    @property
    def observation(self) -> Literal["vector", "ram", "pixels"]:
        if self.preprocessing == "vector" or self.preprocessing == "ram":
            return self.preprocessing
        return "pixels"

    def learned_reward(self, reward: float) -> float:
        """A reward as the agent's values count it: Atari agents learn from its sign."""
        return reward if self.preprocessing == "vector" else float(np.sign(reward))


class Step(NamedTuple):
    observation: Observation
    reward: float
    episode_end: bool
    """The agent's values look no further: the game is over, or a life is lost and that counts."""
    game_over: bool
    timed_out: bool = False


class Simulator(Protocol):
    """An environment that can go back in time. `set_state(vector)` is an optional extra."""

    action_names: tuple[str, ...]
    steps_per_second: float
    pictures_per_step: int

    def reset(self, seed: int) -> Observation: ...

    def step(self, action: int) -> Step: ...

    def film(self, action: int) -> tuple[Step, list[Frame]]:
        """`step`, with every picture that a viewer sees during it."""

    def snapshot(self) -> Any: ...

    def restore(self, snapshot: Any, seed: int | None = None) -> Observation:
        """Go back to a snapshot. A seed gives chance events a new future from there."""

    def frame(self) -> Frame: ...


class Agent(Protocol):
    """A Q-function. `embed(observations)`, the last hidden layer, is an optional extra."""

    @property
    def spec(self) -> AgentSpec: ...

    def q_values(self, observations: Observation) -> Values:
        """One row of action values for each observation of a batch."""
