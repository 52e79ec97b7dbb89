"""A world with any pair of spaces. Each observation is drawn from all that was done before."""

import zlib

import gymnasium
import numpy as np
from gymnasium import spaces

STEPS = 14


def box(low, high, *shape, dtype=np.float32):
    return spaces.Box(low, high, shape, dtype)


OBSERVATIONS = {
    "vector": lambda: spaces.Box(np.float32([-1, 0, -9]), np.float32([2, 1, 9])),
    "matrix": lambda: box(-2, 2, 2, 3, dtype=np.float64),
    "whole": lambda: box(-3, 8, 2, dtype=np.int64),
    "number": lambda: spaces.Discrete(7),
    "numbers": lambda: spaces.MultiDiscrete([3, 5]),
    "bits": lambda: spaces.MultiBinary(5),
    "picture": lambda: box(0, 255, 6, 5, 3, dtype=np.uint8),
    "from-one": lambda: box(1, 255, 6, 5, 3, dtype=np.uint8),
    "screen": lambda: box(0, 255, 40, 36, 1, dtype=np.uint8),
    "planes": lambda: box(0, 255, 2, 36, 40, dtype=np.uint8),
    "mixed": lambda: spaces.Dict(
        [("z", box(-1, 3, 2)), ("a", spaces.Discrete(3)), ("m", OBSERVATIONS["screen"]())]
    ),
    "boxes": lambda: spaces.Dict([("z", box(-1, 3, 2)), ("a", box(0, 9, 3))]),
}
ACTIONS = {
    "three": lambda: spaces.Discrete(3),
    "from-minus-one": lambda: spaces.Discrete(4, start=-1),
    "torque": lambda: box(-2, 2, 1),
    "lopsided": lambda: spaces.Box(np.float32([0, -3]), np.float32([0.3, 5])),
    "several": lambda: spaces.MultiDiscrete([2, 2]),
    "endless": lambda: box(-np.inf, np.inf, 1),
}


class AnySpaces(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode=None, sees="vector", does="three", masked=False):
        self.render_mode, self.masked = render_mode, masked
        self.observation_space, self.action_space = OBSERVATIONS[sees](), ACTIONS[does]()

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.past, self.steps = seed or 0, 0
        return self.see(), {}

    def step(self, action):
        self.steps += 1
        # A continuous action's last bits may differ between two right implementations.
        is_discrete = isinstance(self.action_space, spaces.Discrete)
        assert not (self.masked and not self.action_masks()[action])
        self.past = zlib.crc32(f"{self.past} {int(action) if is_discrete else 0}".encode())
        return self.see(), self.past % 5 / 2, False, self.steps >= STEPS, {}

    def see(self):
        self.observation_space.seed(self.past)
        return self.observation_space.sample()

    def action_masks(self):
        return np.arange(self.action_space.n) != (self.past % 3 if self.masked else -1)

    def render(self):
        return np.random.default_rng(self.past).integers(255, size=(8, 8, 3), dtype=np.uint8)
