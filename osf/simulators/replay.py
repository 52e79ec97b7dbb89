"""Puts a Gymnasium environment into a past state, by resetting it and doing the same again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from osf.protocols import Action
from osf.simulators.chance import reseed
from osf.simulators.making import Env


@dataclass(frozen=True)
class Reset:
    seed: int


@dataclass(frozen=True)
class Reseed:
    """An event that seeds the environment's generators anew, so that its future differs."""

    seed: int


@dataclass(frozen=True)
class SetState:
    state: tuple[float, ...]


Event = Action | Reset | Reseed | SetState
"""Something that happened to an environment. An action stands for a step with it."""


class Replayer:
    """An environment with all that has happened to it since its reset."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.history: list[Event] = []

    def apply(self, event: Event) -> Any:
        """Returns what the environment's `reset` or `step` does."""
        inner: Any = self.env.unwrapped
        if isinstance(event, Reset):
            self.history = [event]
            return self.env.reset(seed=event.seed)
        self.history.append(event)
        if isinstance(event, Reseed):
            reseed(self.env, event.seed)
        elif isinstance(event, SetState):
            inner.state = np.array(event.state, dtype=np.float64)
        elif isinstance(event, tuple):
            space = self.env.action_space
            return self.env.step(np.array(event, space.dtype).reshape(space.shape or ()))
        else:
            return self.env.step(event)
        return None

    def events_until(self, history: list[Event]) -> list[Event]:
        """The events that bring it to `history`: only the rest, if it is on the way there."""
        done = len(self.history)
        return history[done:] if history[:done] == self.history else list(history)
