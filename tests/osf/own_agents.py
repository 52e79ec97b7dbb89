"""Agents as researchers write them, of every kind that the seam takes, and some that it refuses."""

import numpy as np
from scipy.special import log_softmax, softmax

from osf import AgentSpec


def swing(observations):
    """Mountain Car's three pushes, rated by how they go with its velocity."""
    return np.outer(observations[:, 1], [-80, 0, 80]) + [0.1, 0, 0]  # noqa: RUF005


def energy(observations):
    return 10 * np.sin(3 * observations[:, 0]) + 2000 * observations[:, 1] ** 2


class Policy:
    spec = AgentSpec("MountainCar-v0")

    def probabilities(self, observations):
        return softmax(swing(observations), axis=1)


class PolicyAndCritic(Policy):
    def values(self, observations):
        return energy(observations)


class Bare:
    spec = AgentSpec("MountainCar-v0")

    def actions(self, observations):
        return swing(observations).argmax(axis=1)


class Remembering:
    """It goes by a running mean of the velocity."""

    spec = AgentSpec("MountainCar-v0")
    initial_memory = np.zeros(2)

    def remember(self, observations, memories):
        memories *= 0.7  # In place, as people do.
        return memories + 0.3 * observations

    def q_values(self, observations, memories):
        return swing(0.7 * memories + 0.3 * observations) + energy(observations)[:, None]


class Undeclared:
    spec = AgentSpec("MountainCar-v0")
    last = np.zeros(2)

    def q_values(self, observations):
        moved, self.last = observations - self.last, observations[-1]
        return swing(moved[:, ::-1])


class Forgetting(Undeclared):
    """It notices a new game, so both games from one seed are the same."""

    def q_values(self, observations):
        if not observations[0, 1]:
            self.last = observations[0]
        return super().q_values(observations)


class Sampling:
    spec = AgentSpec("MountainCar-v0")
    chance = np.random.default_rng(0)

    def actions(self, observations):
        return self.chance.integers(3, size=len(observations))


class LogProbabilities:
    spec = AgentSpec("MountainCar-v0")

    def q_values(self, observations):
        return log_softmax(swing(observations), axis=1)


class Logits(Policy):
    def probabilities(self, observations):
        return swing(observations)


class Throttle:
    spec = AgentSpec("MountainCarContinuous-v0")

    def actions(self, observations):
        return 60 * observations[:, 1:] + 0.3


class ThrottleWithV(Throttle):
    def values(self, observations):
        return energy(observations)


class ThrottleWithQ(Throttle):
    def action_values(self, observations, actions):
        return energy(observations) + 50 * actions[:, 0] * observations[:, 1]
