"""A few holds tried on the agent's own episodes, and what a viewer would make of one."""

from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from osf.method.episode import Episode
from osf.method.lockstep import Rollout, lockstep
from osf.method.search import Hold, StoppingRule, holds_from
from osf.pictures.likeness import visibly_differ
from osf.protocols import Agent, Simulator
from stimuli.record.pace import MOMENT_SECONDS, Pace

HOLDS_AN_EPISODE = 12


class TriedHold(NamedTuple):
    episode: Episode
    step: int
    hold: Hold


class Outcome(Enum):
    UNSEEN = auto()
    """The hold cannot be seen: at its end, it looks like the agent's own play."""
    SURVIVED = auto()
    FATAL = auto()
    """The agent takes over again, and the game still ends sooner than in its own play."""


def try_holds(agent: Agent, episode: Episode, rule: StoppingRule) -> list[TriedHold]:
    steps = np.unique(np.linspace(0, len(episode) - 1, HOLDS_AN_EPISODE, dtype=int)).tolist()
    holds = holds_from(agent, episode, steps, rule)
    return [TriedHold(episode, step, hold) for step, hold in zip(steps, holds, strict=True)]


def outcome_of(agent: Agent, tried: TriedHold, steps: int, pace: Pace) -> Outcome:
    [outcome] = lockstep(agent, [partial(_hold_and_hand_back, tried, steps, pace)])
    return outcome


def _hold_and_hand_back(
    tried: TriedHold, steps: int, pace: Pace, world: Simulator
) -> Rollout[Outcome]:
    episode, start, _ = tried
    end, held = start + steps, [episode.action(start)] * steps
    if end > len(episode) or episode.actions(start, end) == held:
        return Outcome.UNSEEN
    # Long steps are costly to draw, and after one, any other state looks different.
    played = None
    if pace.steps(MOMENT_SECONDS) > 1:
        episode.seek(world, end)
        played = world.frame()
    game = yield from episode.resume(world, start)
    for action in held:
        yield from game.step(action)
    if played is not None and not visibly_differ(played, world.frame()):
        return Outcome.UNSEEN
    own_play_left = len(episode) - end
    for _ in range(min(pace.follow, own_play_left - 1)):
        if (yield from game.play()).game_over:
            return Outcome.FATAL
    return Outcome.SURVIVED
