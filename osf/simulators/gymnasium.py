"""Gymnasium environments with discrete actions. A snapshot is a deep copy."""

import copy
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatten

from osf.errors import UserError
from osf.protocols import AgentSpec, Frame, Observation, ObservationKind, Transition
from osf.simulators.families import plain_name


class GymnasiumSnapshot(NamedTuple):
    env: gymnasium.Env[Any, Any]
    observation: Observation
    last_action: int | None
    chance: np.random.Generator


class GymnasiumSimulator:
    observations: ClassVar[Mapping[str, ObservationKind]] = {"vector": "vector"}
    # A negative reward may be the cost of time, and an end may be the goal.
    clips_rewards = shows_losses = False
    random_opening = 0
    pictures_per_step = 1
    _observation: Observation

    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec
        try:
            self._env = gymnasium.make(spec.env, disable_env_checker=True)
        except (gymnasium.error.Error, ImportError) as error:
            raise UserError(f"Gymnasium cannot make {spec.env}: {error}") from error
        space = self._env.action_space
        if not isinstance(space, Discrete):
            raise UserError(
                f"{spec.env} has the action space {space}. Holding an action and comparing "
                "Q-values needs discrete actions."
            )
        legal = [str(space.start + offset) for offset in range(space.n)]
        self.action_names = spec.action_names(legal)
        self.steps_per_second = float(self._env.metadata.get("render_fps", 30))
        self.reset(0)

    @staticmethod
    def env_ids() -> Collection[str]:
        registered = gymnasium.registry.values()
        return [spec.id for spec in registered if "ale_py" not in str(spec.entry_point)]

    @staticmethod
    def match_env(typed: str) -> str | None:
        """The newest version of that name. With "module:Id", Gymnasium imports the module."""
        if ":" in typed:
            return typed
        specs = [gymnasium.registry[env] for env in GymnasiumSimulator.env_ids()]
        alike = [
            spec for spec in specs if plain_name(typed) in map(plain_name, (spec.name, spec.id))
        ]
        return max(alike, key=lambda spec: spec.version or 0).id if alike else None

    def reset(self, seed: int) -> Observation:
        self._chance = np.random.default_rng([seed, 1])
        self._last_action: int | None = None
        return self._observe(self._env.reset(seed=seed)[0])

    def step(self, action: int) -> Transition:
        if self._last_action is None or self._chance.random() >= self._spec.sticky:
            self._last_action = int(self.action_names[action])
        raw, reward, terminated, truncated, _ = self._env.step(self._last_action)
        over = bool(terminated or truncated)
        return Transition(self._observe(raw), float(reward), over, over, over and not terminated)

    def film(self, action: int) -> tuple[Transition, list[Frame]]:
        return self.step(action), [self.frame()]

    def snapshot(self) -> GymnasiumSnapshot:
        return copy.deepcopy(
            GymnasiumSnapshot(self._env, self._observation, self._last_action, self._chance)
        )

    def restore(self, snapshot: GymnasiumSnapshot, seed: int | None = None) -> Observation:
        self._env, self._observation, self._last_action, self._chance = copy.deepcopy(snapshot)
        if seed is not None:
            self._env.unwrapped.np_random = np.random.default_rng([seed, 0])
            self._chance = np.random.default_rng([seed, 1])
        return self._observation

    def frame(self) -> Frame:
        if "rgb_array" not in self._env.metadata.get("render_modes", ()):
            raise UserError(f"{self._spec.env} cannot be drawn: it has no rgb_array render mode.")
        for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
            os.environ.setdefault(driver, "dummy")  # Or pygame looks for a screen and complains.
        # Drawing attaches surfaces that cannot be copied, so a throwaway copy draws.
        canvas = copy.deepcopy(self._env.unwrapped)
        canvas.render_mode = "rgb_array"
        return np.ascontiguousarray(canvas.render(), dtype=np.uint8)

    def appearance(self, hide_score: Callable[[Frame], Frame]) -> bytes:
        return (self._observation.round(3) + 0.0).tobytes()  # Adding 0 turns -0 into 0.

    def set_state(self, state: Sequence[float]) -> Observation:
        """Put the environment in a state, where its observation is its whole state."""
        inner: Any = self._env.unwrapped
        current = getattr(inner, "state", None)
        if current is None or not np.array_equal(np.float32(current), self._observation):
            raise UserError(f"A state of {self._spec.env} cannot be set. Name a step instead.")
        if not inner.observation_space.contains(np.array(state, dtype=np.float32)):
            space = inner.observation_space
            raise UserError(
                f"{list(state)} is no state of {self._spec.env}. It takes {len(current)} numbers, "
                f"from {space.low} to {space.high}."
            )
        inner.state = np.array(state, dtype=np.float64)
        return self._observe(inner.state)

    def _observe(self, raw: Any) -> Observation:
        space = self._env.observation_space
        # Flattening makes a discrete observation one-hot, as Stable-Baselines3 does.
        flat = raw if isinstance(space, Box) else flatten(space, raw)
        self._observation = np.array(flat, dtype=np.float32)
        return self._observation
