"""What is drawn on a paused picture: trails, a box around the player, and the decision's sign."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageOps

from osf.games import Box, Game, Sign
from osf.pictures.sprites import DIRECTIONS
from osf.pictures.video import COLOURS
from osf.protocols import Frame

YELLOW, INK = COLOURS["query"], (20, 20, 20)
RADIUS, MARGIN = 17, 5
STRONGEST_COPY = 0.45
_SQUARE = np.ones((2, 2), np.uint8)
Point = tuple[int, int]


def with_trails(pictures: Sequence[Frame]) -> Frame:
    """The last picture, with fading copies of the earlier ones behind it.

    The rarer of two colours counts as the nearer one, so no background need be known, and a copy
    never covers what is there now.
    """
    *earlier, now = pictures
    shades = [
        cv2.cvtColor(frame, cv2.COLOR_RGB2BGR565).view(np.uint16)[..., 0] for frame in pictures
    ]
    commonness = np.bincount(shades[-1].ravel(), minlength=2**16)
    canvas = now.copy()
    for number, (picture, shade) in enumerate(zip(earlier, shades, strict=False), 1):
        changed, is_nearer = shade != shades[-1], np.zeros(shade.shape, np.uint8)
        is_nearer[changed] = 2 * commonness[shade[changed]] < commonness[shades[-1][changed]]
        # Without hairlines, which a moving camera would spread over the whole picture.
        thick = cv2.dilate(cv2.erode(is_nearer, _SQUARE, anchor=(0, 0)), _SQUARE, anchor=(1, 1))
        left, strength = np.nonzero(thick), STRONGEST_COPY * number / len(earlier)
        canvas[left] = strength * picture[left] + (1 - strength) * now[left]
    return canvas


def fitted_into(picture: Frame, width: int, height: int) -> Frame:
    """The picture as large as it fits, on the colour of its corner."""
    corner = tuple(picture[0, 0].tolist())
    padded = ImageOps.pad(
        Image.fromarray(picture), (width, height), Image.Resampling.LANCZOS, corner
    )
    return np.asarray(padded)


def with_decision(picture: Frame, game: Game, player: Box | None, sign: Sign | None) -> Frame:
    """An enlarged picture with the player's box and the decision's sign. Boxes are not enlarged."""
    marked = picture.copy()
    height, width = picture.shape[:2]
    left, top, right, bottom = 0, 0, width, height
    if player:
        left, top, right, bottom = (game.enlarge * side for side in player)
        corners = (left - MARGIN, top - MARGIN), (right + MARGIN - 1, bottom + MARGIN - 1)
        cv2.rectangle(marked, *corners, INK, 3)
        cv2.rectangle(marked, *corners, YELLOW, 2)
    masks = [np.multiply(box, game.enlarge) for box in game.mask or ()]
    if sign:
        _draw_sign(marked, _free_spot(marked, (left, top, right, bottom), masks, sign), sign)
    for left, top, right, bottom in masks:
        marked[top:bottom, left:right] = picture[top:bottom, left:right]
    return marked


def _free_spot(picture: Frame, around: Box, masks: Sequence[np.ndarray], sign: Sign) -> Point:
    """Where a disc hides least. Of equal places, one next to the box, where the arrow points."""
    busy = np.asarray(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _SQUARE), np.uint8)
    for left, top, right, bottom in masks:
        busy[top:bottom, left:right] = 255

    def hidden(spot: list[int]) -> int:
        """How much a disc here would hide. Sharp figures count more than faint lines."""
        left, top = (max(0, side - RADIUS) for side in spot)
        covered = busy[top : spot[1] + RADIUS + 1, left : spot[0] + RADIUS + 1]
        return int(np.square(covered, dtype=float).mean() // 50)

    first, last = np.reshape(around, (2, 2))
    sides = [DIRECTIONS.get(sign, (0, 0)), *DIRECTIONS.values()]
    spots = [
        (first + last) // 2 + np.multiply(side, (last - first) // 2 + gap)
        for gap in (RADIUS + 2 * MARGIN, 3 * RADIUS)
        for side in sides
        if any(side)
    ]
    inside = np.clip(spots, RADIUS, np.subtract(picture.shape[1::-1], RADIUS + 1))
    inside = inside.clip(0, np.subtract(picture.shape[1::-1], 1))  # The picture may be tiny.
    x, y = min(inside.tolist(), key=hidden)
    return x, y


def _draw_sign(picture: Frame, spot: Point, sign: Sign) -> None:
    def fill(*points: tuple[float, float]) -> None:
        cv2.fillPoly(picture, [np.add(spot, points).round().astype(np.int32)], INK, cv2.LINE_AA)

    cv2.circle(picture, spot, RADIUS, INK, -1, cv2.LINE_AA)
    cv2.circle(picture, spot, RADIUS - 2, YELLOW, -1, cv2.LINE_AA)
    if sign == "still":
        fill((-6, -6), (6, -6), (6, 6), (-6, 6))
    elif sign in DIRECTIONS:
        x, y = np.divide(DIRECTIONS[sign], np.hypot(*DIRECTIONS[sign]))
        arrow = (12, 0), (1, 9), (1, 3), (-10, 3), (-10, -3), (1, -3), (1, -9)
        fill(*((along * x - across * y, along * y + across * x) for along, across in arrow))
    else:
        side = 1 if sign == "clockwise" else -1
        arc = (110, 350) if sign == "clockwise" else (190, 430)
        cv2.ellipse(picture, spot, (8, 8), 0, *arc, INK, 2, cv2.LINE_AA)
        fill((2 * side, -2), (14 * side, -2), (8 * side, 7))
