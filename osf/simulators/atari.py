"""Atari games on the bare emulator, stepping exactly as the usual wrapper stack does."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms
from gymnasium import spaces

from osf.errors import UserError
from osf.protocols import AgentSpec, Frame, Observation, ObservationKind, Transition
from osf.simulators.families import canonical_env, plain_name

FRAMES_PER_STEP = 4
V5_STICKY = 0.25
MAX_OPENING_NOOPS = 30
MAX_GAME_FRAMES = 108_000
INPUT_SIZE = (84, 84)
GYMNASIUM_LUMINANCE = np.array([0.2125, 0.7154, 0.0721])
_ATARI_ID = re.compile(r"(?:ALE/)?(.+?)(?:-ram)?(?:NoFrameskip|Deterministic)?(?:-v\d+)?", re.I)


class AtariSnapshot(NamedTuple):
    """A saved state of the game, with the screen and wrappers' memory that the emulator omits."""

    emulator: ALEState
    screen: Frame
    colour_numbers: Frame
    observation: Observation
    lives: int
    last_action: Action
    chance: Any


class AtariSimulator:
    observations: ClassVar[Mapping[str, ObservationKind]] = {
        "sb3": "pixels",
        "cleanrl": "pixels",
        "cleanrl-gymnasium1": "pixels",
        "sb3-v5": "pixels",
        "ram": "ram",
    }
    clips_rewards = has_lives = shows_score = True
    # No-op starts alone give at most 30 different games, and in some games only one.
    random_opening = 20
    ranges, allowed = None, None
    wrappers = (
        *("AtariWrapper", "NoopResetEnv", "MaxAndSkipEnv", "EpisodicLifeEnv"),
        *("FireResetEnv", "WarpFrame", "ClipRewardEnv"),
    )
    _observation: Observation
    _lives: int
    _lost_a_life: bool

    def __init__(self, spec: AgentSpec) -> None:
        if spec.env_options:
            raise UserError(
                f"{spec.env} takes no options. Set sticky, or for an agent that was trained on an "
                "ALE/...-v5 id, name it as FILE#sb3-v5."
            )
        # Under the wrappers, a v5 id repeats each action itself, and has sticky actions.
        is_v5 = spec.preprocessing == "sb3-v5"
        self.options: Mapping[str, Any] = {}
        self._spec, self._inner_frames = spec, FRAMES_PER_STEP if is_v5 else 1
        self._sticky = spec.sticky or V5_STICKY * is_v5
        self.pictures_per_step = FRAMES_PER_STEP * self._inner_frames
        self.steps_per_second = 60 / self.pictures_per_step
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self._ale = ALEInterface()
        # The emulator's own sticky actions do not survive a restore, so we do them in _act.
        self._ale.setFloat("repeat_action_probability", 0.0)
        self._ale.setInt("random_seed", 0)
        self._ale.setInt("max_num_frames_per_episode", MAX_GAME_FRAMES)
        rom = roms.get_rom_path(_roms()[canonical_env(spec.env)])
        assert rom
        self._ale.loadROM(rom)  # As text, a path with accents is found only where names are UTF-8.
        self._legal = self._ale.getMinimalActionSet()
        self.action_names = spec.action_names([action.name for action in self._legal])
        self._actions = [Action.__members__[name] for name in self.action_names]
        self._ale.reset_game()
        self._power_on = self._ale.cloneState(include_rng=True)
        self._reel: list[Frame] | None = None
        self._restored: AtariSnapshot | None = None
        self.observation_space = spaces.Box(0, 255, self.reset(0).shape, np.uint8)
        self.action_space = spaces.Discrete(len(self._actions))

    @staticmethod
    def env_ids() -> Collection[str]:
        return _roms()

    @staticmethod
    def match_env(typed: str) -> str | None:
        """The game that a looser id, such as ALE/Pong-v5, names."""
        found = None if ":" in typed else _ATARI_ID.fullmatch(typed.strip())
        return found and {plain_name(name): name for name in _roms()}.get(plain_name(found[1]))

    @staticmethod
    def source_of(env: str, options: dict[str, Any], folder: str) -> str:
        return ""

    def traits(self) -> dict[str, Any]:
        # Many games draw some sprites only on every second frame. No mask fits all games.
        return {"persistence": 2, "enlarge": 2, "mask": None}

    def reset(self, seed: int) -> Observation:
        # Gymnasium derives its generator so, which gives both the same number of no-ops.
        self._chance = np.random.default_rng(int(np.random.SeedSequence(seed).generate_state(2)[0]))
        self._ale.restoreState(self._power_on)
        self._last_action = Action.NOOP
        noops = int(self._chance.integers(1, MAX_OPENING_NOOPS + 1))
        for _ in range(noops + self._spec.skipped_frames):
            self._act(Action.NOOP)
        self._begin_life(self._sense())
        for _ in range(self._chance.integers(self._spec.random_opening + 1)):
            self.step(int(self._chance.integers(len(self._actions))))
        return self._observation

    def step(self, action: Any) -> Transition:
        reward, sensed = self._repeat(self._actions[action])
        self._observation = np.concatenate([self._observation[1:], sensed[None]])
        game_over, lives = self._ale.game_over(), self._ale.lives()
        life_ended = 0 < lives < self._lives and self._spec.life_loss_ends_episode
        self._lives, self._lost_a_life = lives, lives < self._lives
        if life_ended and not game_over:
            waiting_reward, sensed = self._repeat(Action.NOOP)
            reward += waiting_reward + self._begin_life(sensed)
        return Transition(self._observation, reward, game_over or life_ended, self._ale.game_over())

    def film(self, action: Any) -> tuple[Transition, list[Frame]]:
        reel: list[Frame] = []
        self._reel = reel
        step = self.step(action)
        self._reel = None
        # The pictures at a life's end belong to the next one, and may show the lives left.
        return step, [] if step.episode_end else reel[: self.pictures_per_step]

    def has_failed(self, step: Transition, usual_reward: float) -> bool:
        return self._lost_a_life or step.reward < 0

    def snapshot(self) -> AtariSnapshot:
        return AtariSnapshot(
            self._ale.cloneState(include_rng=True),
            self.frame(),
            self._colour_numbers(),
            self._observation,
            self._lives,
            self._last_action,
            self._chance.bit_generator.state,
        )

    def restore(self, snapshot: AtariSnapshot, seed: int | None = None) -> Observation:
        self._ale.restoreState(snapshot.emulator)
        self._restored = snapshot
        self._observation = snapshot.observation
        self._lives = snapshot.lives
        self._last_action = snapshot.last_action
        if seed is None:
            self._chance.bit_generator.state = snapshot.chance
        else:
            self._chance = np.random.default_rng(seed)
        return self._observation

    def frame(self) -> Frame:
        return self._restored.screen if self._restored else self._ale.getScreenRGB()

    def appearance(self, hide_score: Callable[[Frame], Frame]) -> bytes:
        return hide_score(self._colour_numbers()).tobytes()

    def _colour_numbers(self) -> Frame:
        """The screen before the palette is applied, which is twenty times as quick to get."""
        return self._restored.colour_numbers if self._restored else self._ale.getScreen()

    def _act(self, action: Action) -> float:
        return sum(self._emulate_frame(action) for _ in range(self._inner_frames))

    def _emulate_frame(self, action: Action) -> float:
        if not (self._sticky and self._chance.random() < self._sticky):
            self._last_action = action
        reward = self._ale.act(self._last_action)
        self._restored = None
        if self._reel is not None:
            self._reel.append(self._ale.getScreenRGB())
        return float(reward)

    def _repeat(self, action: Action) -> tuple[float, Observation]:
        """Four frames of one action. Pixel agents see the maximum of the last two."""
        reward, previous_screen = 0.0, None
        for frame in range(FRAMES_PER_STEP):
            if frame == FRAMES_PER_STEP - 1 and self._spec.preprocessing != "ram":
                previous_screen = self._ale.getScreenRGB()
            reward += self._act(action)
        return reward, self._sense(previous_screen)

    def _sense(self, previous_screen: Frame | None = None) -> Observation:
        if self._spec.preprocessing == "ram":
            return self._ale.getRAM()
        screen = self._ale.getScreenRGB()
        if previous_screen is not None:
            np.maximum(screen, previous_screen, out=screen)
        return _shrink(screen, self._spec.preprocessing)

    def _begin_life(self, sensed: Observation) -> float:
        """Press FIRE where the game has it, as agents were trained, and start a new stack."""
        reward = 0.0
        if Action.FIRE in self._legal:
            for action in self._legal[1:3]:
                gained, sensed = self._repeat(action)
                reward += gained
        self._lives = self._ale.lives()
        self._observation = np.stack([sensed] * (2 if self._spec.preprocessing == "ram" else 4))
        if self._spec.preprocessing.startswith("sb3"):
            self._observation[:-1] = 0
        return reward


def _shrink(screen: Frame, preprocessing: str) -> Observation:
    """The 84 x 84 grey picture. The order of the two operations changes its bits."""
    if preprocessing.startswith("sb3"):
        grey = cv2.cvtColor(screen, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, INPUT_SIZE, interpolation=cv2.INTER_AREA)
    small = cv2.resize(screen, INPUT_SIZE, interpolation=cv2.INTER_AREA)
    if preprocessing == "cleanrl":
        return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    return np.asarray(np.sum(small * GYMNASIUM_LUMINANCE, axis=-1), dtype=np.uint8)


@cache
def _roms() -> dict[str, str]:
    """Each game's name, such as MsPacman, with its ROM's id."""
    return {rom.title().replace("_", ""): rom for rom in roms.get_all_rom_ids()}
