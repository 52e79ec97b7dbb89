"""An agent for MountainCarContinuous-v0 that plans on a grid, since the usual ones learn slowly."""

import numpy as np
from scipy.ndimage import map_coordinates

from osf import AgentSpec

LOW, HIGH, CELLS = np.array([-1.2, -0.07]), np.array([0.6, 0.07]), 100
PUSHES, GAMMA = np.linspace(-1, 1, 21), 0.99


class Throttle:
    spec = AgentSpec("MountainCarContinuous-v0", gamma=GAMMA)

    def __init__(self):
        self.table = np.zeros((CELLS, CELLS))
        axes = np.meshgrid(*np.linspace(LOW, HIGH, CELLS).T, indexing="ij")
        states = np.column_stack([axis.ravel() for axis in axes])
        for _ in range(200):
            self.table = self.worth(states, PUSHES[::5]).max(axis=1).reshape(CELLS, CELLS)

    def worth(self, states, pushes):
        position, velocity = states[:, :1], states[:, 1:]
        velocity = (velocity + 0.0015 * pushes - 0.0025 * np.cos(3 * position)).clip(-0.07, 0.07)
        position = (position + velocity).clip(-1.2, 0.6)
        after = np.stack([position, np.where(position > -1.2, velocity, 0)], axis=-1)
        cells = np.moveaxis((after - LOW) / (HIGH - LOW) * (CELLS - 1), -1, 0)
        ahead = GAMMA * map_coordinates(self.table, cells, order=1, mode="nearest")
        return np.where(position >= 0.45, 100, ahead) - 0.1 * pushes**2

    def actions(self, observations):
        return PUSHES[self.worth(observations, PUSHES).argmax(axis=1), None]

    def action_values(self, observations, actions):
        return self.worth(observations, actions)[:, 0]
