"""Finds the player or the ball in a picture by its colour, and says how it is seen to move."""

import cv2
import numpy as np
from numpy.typing import NDArray

from osf.games import Box, Sign, Sprite
from osf.protocols import Frame

Sighting = NDArray[np.float64]
"""A sprite's box in shares of the picture's longer side, or a row of such. NaN if not in view."""
STILL, MOVED = 0.01, 0.028
"""The largest movement that nobody sees and the smallest that all do, as shares of that side."""
DIRECTIONS: dict[Sign, tuple[int, int]] = {
    "up": (0, -1),
    "down": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "up-left": (-1, -1),
    "up-right": (1, -1),
    "down-left": (-1, 1),
    "down-right": (1, 1),
    "still": (0, 0),
}


def find_sprite(picture: Frame, sprite: Sprite | None) -> Box | None:
    if sprite is None:
        return None
    left, top, right, bottom = sprite.area or (0, 0, *picture.shape[1::-1])
    if not (area := picture[top:bottom, left:right]).size:
        return None
    colour = np.array(sprite.colour)
    patches, _ = cv2.findContours(
        cv2.inRange(area, colour, colour), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    if not patches:
        return None
    x, y, width, height = max(map(cv2.boundingRect, patches), key=lambda box: min(box[2:]))
    whole_width, whole_height = sprite.size or (0, 0)
    x, width = _completed(x, width, whole_width, area.shape[1])
    y, height = _completed(y, height, whole_height, area.shape[0])
    return left + x, top + y, left + x + width, top + y + height


def _completed(start: int, length: int, whole: int, room: int) -> tuple[int, int]:
    """A patch's start and length along one axis, with the part that lies beyond its area."""
    if length < whole and start == 0:
        return length - whole, whole
    if length < whole and start + length == room:
        return start, whole
    return start, length


def with_whole_sprite(picture: Frame, sprite: Sprite | None) -> Frame:
    """Draws, in place, the part of the sprite that has slid out of its area."""
    if sprite and sprite.size and sprite.area and (box := find_sprite(picture, sprite)):
        left, top, right, bottom = box
        if np.any(np.less(box[:2], sprite.area[:2]) | np.greater(box[2:], sprite.area[2:])):
            cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), sprite.colour, -1)
    return picture


def sighting(picture: Frame, sprite: Sprite | None) -> Sighting:
    return np.asarray(np.divide(find_sprite(picture, sprite) or [np.nan] * 4, max(picture.shape)))


def centre(box: Sighting) -> NDArray[np.float64]:
    return np.asarray((box[..., :2] + box[..., 2:]) / 2)


def size(box: Sighting) -> NDArray[np.float64]:
    return np.asarray(np.prod(box[..., 2:] - box[..., :2], axis=-1))


def distance(one: Sighting, other: Sighting) -> float:
    return float(np.abs(centre(one) - centre(other)).max())


def movement(path: Sighting) -> Sign | None:
    """What a viewer would call this path: None if it is too slight, or turns back."""
    places = centre(path)
    net = places[-1] - places[0]
    if np.isnan(places).any():
        return None
    if np.abs(places - places[0]).max() <= STILL:
        return "still"
    travelled = np.abs(np.diff(places, axis=0)).sum()
    if np.abs(net).max() < MOVED or np.abs(net).sum() < 0.75 * travelled:
        return None
    direction = tuple(np.sign(net) * (np.abs(net) > np.abs(net).max() / 3))
    return next(sign for sign, vector in DIRECTIONS.items() if vector == direction)
