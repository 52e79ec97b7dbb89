"""Gymnasium environments. They go back in time by a copy or by replay."""

import copy
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import cloudpickle
import gymnasium
import numpy as np
from gymnasium import spaces

from osf.errors import UserError
from osf.games import describe_game
from osf.protocols import (
    Action,
    AgentSpec,
    Allowed,
    Frame,
    Observation,
    ObservationKind,
    Transition,
    allows,
)
from osf.ranges import ActionRanges
from osf.simulators.canvas import Canvas, subframes
from osf.simulators.factory import replays_exactly
from osf.simulators.families import plain_name
from osf.simulators.making import Env, layers_of, make_env, options_of, source_hash
from osf.simulators.masks import mask_source, read_mask
from osf.simulators.replay import Event, Replayer, Reseed, Reset, SetState

CLIP_PIXELS = 420
SLOW_STEPS_A_SECOND = 10


class GymnasiumSnapshot(NamedTuple):
    history: list[Event]
    env: Env | None
    """A copy of the environment, if it can be copied and replay would take longer."""
    observation: Observation
    allowed: Allowed
    last_action: Action | None
    chance: Any


class GymnasiumSimulator:
    observations: ClassVar[Mapping[str, ObservationKind]] = {"vector": "vector"}
    has_lives: ClassVar[bool] = False
    clips_rewards: ClassVar[bool] = False
    shows_score: ClassVar[bool] = False
    random_opening: ClassVar[int] = 0
    allowed: Allowed
    _observation: Observation

    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec
        self._undrawn_mode: str | None = None
        try:
            self._live = Replayer(self._make(None))
            self._live.apply(Reset(0))
        except Exception:  # It may need to draw, as when its pictures are its observations.
            self._undrawn_mode = "rgb_array"
            self._live = Replayer(self._make("rgb_array"))
        env = self._live.env
        space = self.action_space = env.action_space
        stated = spec.ranges or describe_game(spec.env).ranges
        self.ranges = ActionRanges(space, stated) if isinstance(space, spaces.Box) else None
        choices = self._choices()
        self.action_names, self._actions = tuple(choices), list(choices.values())
        self._mask_source = mask_source(env) if spec.obeys_masks and not self.ranges else None
        self.options: Mapping[str, Any] = options_of(env) | spec.env_options
        self.wrappers: Collection[str] = [type(layer).__name__ for layer in layers_of(env)]
        self.observation_space = _numeric(env.observation_space)
        rate = env.metadata.get("render_fps") or 30
        self.steps_per_second, self.pictures_per_step = subframes(env) or (float(rate), 1)
        self._copy_from = 0.0
        self._copy_from = self._steps_worth_a_copy()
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

    @staticmethod
    def source_of(env: str, options: dict[str, Any], folder: str) -> str:
        return source_hash(env, options, folder)

    def traits(self) -> dict[str, Any]:
        self.reset(0)
        is_whole = np.issubdtype(
            spaces.flatten_space(self.observation_space).dtype or float, np.integer
        )
        is_numbered = isinstance(self.observation_space, spaces.Discrete)
        rate = self.steps_per_second * self.pictures_per_step
        return {
            "persistence": 1,
            "mask": [],
            "enlarge": min(100, max(1, CLIP_PIXELS // max(self.frame().shape[:2]))),
            "turn_based": is_numbered or rate <= (SLOW_STEPS_A_SECOND if is_whole else 4),
            "fit_defaults": True,
        }

    def reset(self, seed: int) -> Observation:
        self._chance = np.random.default_rng([seed, 1])
        self._last_action: Action | None = None
        raw, info = self._live.apply(Reset(seed))
        self.allowed = self._mask(info)
        return self._observe(raw)

    def step(self, action: Action) -> Transition:
        if not allows(self.allowed, action):  # Many environments raise an error on it.
            return Transition(self._observation, 0.0, True, True, timed_out=True)
        last = self._last_action
        sticks = last is not None and self._chance.random() < self._spec.sticky
        if last is not None and sticks and allows(self.allowed, last):
            action = last
        self._last_action = action
        sent = action if isinstance(action, tuple) else self._actions[action]
        raw, reward, terminated, truncated, info = self._live.apply(sent)
        self.allowed = self._mask(info)
        over = bool(terminated or truncated)
        return Transition(self._observe(raw), float(reward), over, over, over and not terminated)

    def film(self, action: Action) -> tuple[Transition, list[Frame]]:
        if not allows(self.allowed, action):
            return self.step(action), []
        step = self.step(action)
        drawn, pictures = self._canvas.film(self._live.history)
        if not np.allclose(self._as_array(drawn), step.observation, atol=1e-3, equal_nan=True):
            raise UserError(
                f"{self._spec.env} plays differently when it is drawn, so its clips would not show "
                "the agent's game. Its render() must change nothing, and draw no random numbers "
                "from self.np_random."
            )
        # At a fast rate the last picture adds nothing that a viewer could see.
        is_fast = self.steps_per_second > SLOW_STEPS_A_SECOND
        return step, [] if step.game_over and is_fast else pictures

    def has_failed(self, step: Transition, usual_reward: float) -> bool:
        """An ending is a failure if it pays less than a usual step, or stops steps that pay."""
        has_terminated = step.game_over and not step.timed_out
        return has_terminated and (step.reward < usual_reward or step.reward == usual_reward >= 0)

    def snapshot(self) -> GymnasiumSnapshot:
        history = list(self._live.history)
        env = copy.deepcopy(self._live.env) if len(history) >= self._copy_from else None
        chance = self._chance.bit_generator.state
        return GymnasiumSnapshot(
            history, env, self._observation, self.allowed, self._last_action, chance
        )

    def restore(self, snapshot: GymnasiumSnapshot, seed: int | None = None) -> Observation:
        history, env, self._observation, self.allowed, self._last_action, chance = snapshot
        if env is not None:
            self._live.env, self._live.history = copy.deepcopy(env), list(history)
        for event in self._live.events_until(history):
            self._live.apply(event)
        self._chance.bit_generator.state = chance
        if seed is not None:
            self._live.apply(Reseed(seed))
            self._chance = np.random.default_rng([seed, 1])
        return self._observation

    def frame(self) -> Frame:
        return self._canvas.picture(self._live.history)

    def appearance(self, hide_score: Callable[[Frame], Frame]) -> bytes:
        return (self._observation.round(3) + 0.0).tobytes()  # Adding 0 turns -0 into 0.

    def set_state(self, state: Sequence[float]) -> Observation:
        """Put the environment in a state, where its observation is its whole state."""
        inner: Any = self._live.env.unwrapped
        current = getattr(inner, "state", None)
        if current is None or not np.array_equal(np.float32(current), self._observation):
            raise UserError(f"A state of {self._spec.env} cannot be set. Name a step instead.")
        if not inner.observation_space.contains(np.array(state, dtype=np.float32)):
            space = inner.observation_space
            raise UserError(
                f"{list(state)} is no state of {self._spec.env}. It takes {len(current)} numbers, "
                f"from {space.low} to {space.high}."
            )
        self._live.apply(SetState(tuple(state)))
        self.allowed = self._mask({})
        return self._observe(inner.state)

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self._make("rgb_array"), self._spec.env, self._undrawn_mode)

    def _make(self, render_mode: str | None) -> Env:
        return make_env(self._spec.env, self._spec.env_options, self._spec.folder, render_mode)

    def _steps_worth_a_copy(self) -> float:
        """The number of steps from which copying is faster than replay. Both are exact."""
        with suppress(Exception):  # A copy can fail in any way, and replay is then the only one.
            if replays_exactly(self):
                self.reset(0)
                start = time.perf_counter()
                self.step(0 if self.allowed is None else int(self.allowed.argmax()))
                stepped = time.perf_counter()
                cloudpickle.dumps(self.snapshot())
                return 2 * (time.perf_counter() - stepped) / (stepped - start)
        self._live = Replayer(self._make(self._undrawn_mode))
        return np.inf

    def _choices(self) -> dict[str, Action]:
        """The action to send for each of the agent's choices, by name."""
        space, spec = self.action_space, self._spec
        if self.ranges:
            return dict(
                zip(self.ranges.names, map(tuple, self.ranges.centres.tolist()), strict=True)
            )
        if not isinstance(space, spaces.Discrete):
            raise UserError(
                f"{spec.env} has the action space {space}, and only Discrete and Box can be named "
                "as answers. Number its combinations in a wrapper, and name the environment as "
                "file.py:make_env."
            )
        first = 0 if spec.actions_from_zero else int(space.start)
        legal = [str(first + offset) for offset in range(space.n)]
        names = spec.action_names(legal)
        self._places = list(map(legal.index, names))
        return {name: int(name) for name in names}

    def _mask(self, info: Any) -> Allowed:
        if (mask := read_mask(self._live.env, self._mask_source, info)) is None:
            return None
        allowed = mask[self._places]
        return allowed if allowed.any() else None  # As at a game's end.

    def _observe(self, raw: Any) -> Observation:
        self._observation = self._as_array(raw)
        return self._observation

    def _as_array(self, raw: Any) -> Observation:
        # Flattening makes a discrete observation one-hot, as Stable-Baselines3 does.
        space = self.observation_space
        return np.array(raw if isinstance(space, spaces.Box) else spaces.flatten(space, raw), "f4")


def _numeric(space: gymnasium.Space[Any]) -> gymnasium.Space[Any]:
    """The space without the entries that no array can hold, such as MiniGrid's mission."""
    if not isinstance(space, spaces.Dict):
        return space
    kept = []
    for key, part in space.items():
        with suppress(NotImplementedError, ValueError):
            spaces.flatdim(part := _numeric(part))
            kept.append((key, part))
    return spaces.Dict(kept)
