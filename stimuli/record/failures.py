"""When a viewer sees the agent fail, which can be long before the game counts it."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from osf.games import Game
from osf.method.episode import Episode
from osf.protocols import Simulator
from stimuli.record.appearances import fingerprint

LONGEST_DYING = 96
"""The most steps that a game spends on showing a lost life, before it counts it."""


def failure_spans(world: Simulator, episode: Episode, game: Game, moment: int) -> NDArray[np.int64]:
    """A row for each failure: the step at which it is seen, and the one at which it is counted.

    Ms. Pac-Man spins for 18 steps after a ghost has caught her. Such a failure is seen from the
    step at which no action changes the picture any more.
    """

    def is_helpless(step: int) -> bool:
        pictures = set()
        for action in range(len(world.action_names)):
            episode.seek(world, step)
            for _ in range(moment):
                world.step(action)
            pictures.add(fingerprint(world, game))
            if len(pictures) > 1:
                return False
        return True

    spans, previous = [], -1
    for counted in np.flatnonzero(episode.failures).tolist():
        steps, seen = range(max(previous + 1, counted - LONGEST_DYING), counted - moment), counted
        if world.has_lives and steps and is_helpless(steps[-1]):
            seen = steps[bisect_left(steps, True, key=is_helpless)]
        spans.append((seen, counted))
        previous = counted
    return np.reshape(spans, (-1, 2)).astype(np.int64)
