"""What a viewer sees an agent do, which is not always the button that it presses."""

import zlib
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from osf.games import Game, Sign
from osf.method.episode import Episode
from osf.pictures.footage import masked
from osf.pictures.sprites import Sighting, movement, size
from osf.protocols import Observation, Simulator

GLANCE_STEPS = 2
WHOLE_ENOUGH = 0.7
"""A player with less than this share of its usual size in view is hidden, as in a wall."""


def fingerprint(world: Simulator, game: Game) -> int:
    """A number that is equal for states that a participant could not tell apart, scores aside."""
    return zlib.crc32(world.appearance(partial(masked, game=game)))


def seen_action(
    world: Simulator, episode: Episode, step: int, action: int, answers: Sequence[str], game: Game
) -> int:
    """The game's idle action if that would have the same effect here, and otherwise `action`."""
    if (
        game.idle not in answers
        or answers[action] == game.idle
        or not episode.allowed[step, answers.index(game.idle)]
    ):
        return action

    def outcome(tried: int) -> Observation:
        if tried == episode.choices[step]:
            return episode.seek(world, step + 1)
        episode.seek(world, step)
        return world.step(tried).observation

    idle = answers.index(game.idle)
    return idle if np.array_equal(outcome(action), outcome(idle)) else action


def seen_actions(
    world: Simulator, episode: Episode, answers: Sequence[str], game: Game
) -> NDArray[np.int64]:
    actions = episode.choices.copy()
    for step in range(len(episode)):
        actions[step] = seen_action(world, episode, step, int(actions[step]), answers, game)
    return np.asarray(actions)


def movement_of(answer: str, game: Game) -> Sign:
    """How an answer moves the player, where signs are movements. One without a sign does not."""
    return game.signs.get(answer, "still")


def first_movement(path: Sighting) -> Sign | None:
    """The movement at a path's start, or for a slow player, over the whole path."""
    return movement(path[: GLANCE_STEPS + 1]) or movement(path)


def last_movement(path: Sighting) -> Sign | None:
    return movement(path[-GLANCE_STEPS - 1 :]) or movement(path)


def is_whole(boxes: Sighting, in_episode: Sighting) -> NDArray[np.bool_]:
    usual = np.quantile(np.nan_to_num(size(in_episode)), 0.9)  # A weak player may mostly hide.
    return np.asarray(size(boxes) >= WHOLE_ENOUGH * usual)


def in_view(player: Sighting, ball: Sighting, game: Game) -> NDArray[np.bool_]:
    """Whether at each step the ball can be seen, and the player if its path is followed."""
    has_ball = np.isfinite(ball[:, 0]) | (game.ball_sprite is None)
    return np.asarray(has_ball & is_whole(player, player) if game.follows_player else has_ball)


def legible_steps(
    player: Sighting, ball: Sighting, decided: Sequence[str], game: Game, moment: int
) -> NDArray[np.bool_]:
    """Whether at each step player and ball are in view, and the player moves as it decided."""
    legible = in_view(player, ball, game)
    if game.follows_player:
        for step in np.flatnonzero(legible).tolist():
            seen = first_movement(player[step : step + moment + 1])
            legible[step] = seen == movement_of(decided[step], game)
    return np.asarray(legible)
