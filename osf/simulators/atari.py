"""Atari games on the bare emulator, stepping exactly as the usual wrapper stack does."""

from typing import Any, NamedTuple

import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms

from osf.protocols import AgentSpec, Frame, Observation, Step
from osf.simulators.actions import chosen_actions
from osf.simulators.pixels import first_stack, shrink

FRAMES_PER_STEP = 4
MAX_OPENING_NOOPS = 30
MAX_GAME_FRAMES = 108_000


class AtariSnapshot(NamedTuple):
    """The emulator's own state leaves out the screen and all that wrappers would remember."""

    emulator: ALEState
    screen: Frame
    observation: Observation
    lives: int
    last_action: Action
    chance: Any


class AtariSimulator:
    steps_per_second = 60 / FRAMES_PER_STEP
    pictures_per_step = FRAMES_PER_STEP
    _observation: Observation
    _lives: int

    def __init__(self, spec: AgentSpec, rom: str) -> None:
        self._spec = spec
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self._ale = ALEInterface()
        # The emulator's own sticky actions do not survive a restore, so we do them in _act.
        self._ale.setFloat("repeat_action_probability", 0.0)
        self._ale.setInt("random_seed", 0)
        self._ale.setInt("max_num_frames_per_episode", MAX_GAME_FRAMES)
        self._ale.loadROM(str(roms.get_rom_path(rom)))
        self._legal = self._ale.getMinimalActionSet()
        self.action_names = chosen_actions(spec, [action.name for action in self._legal])
        self._actions = [Action.__members__[name] for name in self.action_names]
        self._ale.reset_game()
        self._power_on = self._ale.cloneState(include_rng=True)
        self._reel: list[Frame] | None = None
        self._restored_screen: Frame | None = None
        self.reset(0)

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

    def step(self, action: int) -> Step:
        reward, sensed = self._repeat(self._actions[action])
        self._observation = np.concatenate([self._observation[1:], sensed[None]])
        game_over, lives = self._ale.game_over(), self._ale.lives()
        life_ended = 0 < lives < self._lives and self._spec.life_loss_ends_episode
        self._lives = lives
        if life_ended and not game_over:
            waiting_reward, sensed = self._repeat(Action.NOOP)
            reward += waiting_reward + self._begin_life(sensed)
        return Step(self._observation, reward, game_over or life_ended, self._ale.game_over())

    def film(self, action: int) -> tuple[Step, list[Frame]]:
        reel: list[Frame] = []
        self._reel = reel
        step = self.step(action)
        self._reel = None
        # A step that ends a life or the game is cut or padded, so that steps last equally long.
        return step, (reel + reel[-1:] * FRAMES_PER_STEP)[:FRAMES_PER_STEP]

    def snapshot(self) -> AtariSnapshot:
        return AtariSnapshot(
            self._ale.cloneState(include_rng=True),
            self.frame(),
            self._observation,
            self._lives,
            self._last_action,
            self._chance.bit_generator.state,
        )

    def restore(self, snapshot: AtariSnapshot, seed: int | None = None) -> Observation:
        self._ale.restoreState(snapshot.emulator)
        self._restored_screen = snapshot.screen
        self._observation = snapshot.observation
        self._lives = snapshot.lives
        self._last_action = snapshot.last_action
        if seed is None:
            self._chance.bit_generator.state = snapshot.chance
        else:
            self._chance = np.random.default_rng(seed)
        return self._observation

    def frame(self) -> Frame:
        if self._restored_screen is not None:
            return self._restored_screen
        return self._ale.getScreenRGB()

    def _act(self, action: Action) -> float:
        if not (self._spec.sticky and self._chance.random() < self._spec.sticky):
            self._last_action = action
        reward = self._ale.act(self._last_action)
        self._restored_screen = None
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
        return shrink(screen, self._spec.preprocessing)

    def _begin_life(self, sensed: Observation) -> float:
        """Press FIRE where the game has it, as agents were trained, and start a new stack."""
        reward = 0.0
        if Action.FIRE in self._legal:
            for action in self._legal[1:3]:
                gained, sensed = self._repeat(action)
                reward += gained
        self._lives = self._ale.lives()
        self._observation = first_stack(sensed, self._spec.preprocessing)
        return reward
