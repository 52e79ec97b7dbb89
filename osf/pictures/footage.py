"""What a viewer sees of a trajectory: every picture, with flicker removed."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from osf.games import Game
from osf.method.episode import Watcher
from osf.pictures.sprites import with_whole_sprite
from osf.protocols import Action, Frame, Simulator


def film(world: Simulator, actions: Iterable[Action], watch: Watcher | None = None) -> list[Frame]:
    """The pictures of each step from the simulator's present state, until an episode ends."""
    pictures: list[Frame] = []
    for action in actions:
        step, shown = world.film(action)
        pictures += shown
        if step.episode_end:
            break
        if watch:
            watch(world, step.observation)
    return pictures


def without_flicker(pictures: Sequence[Frame], game: Game) -> list[Frame]:
    """Each picture blended with those before it, as the game's `persistence` asks."""
    blended = list(pictures)
    for age in range(1, game.persistence):
        blended[age:] = map(np.maximum, blended[age:], pictures[:-age])
    return blended


def masked(picture: Frame, game: Game) -> Frame:
    """A copy in which score and lives are painted over in the colour of each box's corner."""
    picture = picture.copy()
    for left, top, right, bottom in game.mask or ():
        if (box := picture[top:bottom, left:right]).size:
            cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), box[-1, -1].tolist(), -1)
    return picture


def as_shown(picture: Frame, game: Game) -> Frame:
    """The picture as participants get it: masked, and with the player whole."""
    return with_whole_sprite(masked(picture, game), game.player_sprite)


def with_trail(pictures: Sequence[Frame], background: Frame) -> Frame:
    """The last picture, over fading copies of whatever moved in the earlier ones."""
    canvas = background.astype(float)
    for age, picture in zip(range(len(pictures) - 1, -1, -1), pictures, strict=True):
        moving = (picture != background).any(axis=-1)
        strength = 1.0 if age == 0 else 0.6 * (1 - age / len(pictures))
        canvas[moving] = strength * picture[moving] + (1 - strength) * background[moving]
    return canvas.astype(np.uint8)
