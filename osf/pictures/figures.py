"""Finds the figures that move in any game's pictures, by their colours alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from osf.games import Box, Sprite
from osf.pictures.sprites import find_sprite
from osf.protocols import Frame

Colour = tuple[int, int, int]
SAME_COLOUR = 20
"""The most by which a channel, of 255, differs within one figure."""
THINNEST = 0.005
"""The width of the thinnest figure, as a share of the picture's longer side. Less is a line."""
LARGEST = 0.1
"""The share of the picture that the largest figure covers. More is a backdrop."""
FIXED_SHARE = 0.9
"""A patch that is in the same place in this share of the pictures is scenery."""
MOST_FIGURES, COLOURS_TRIED = 8, 16


@dataclass(frozen=True)
class Figure:
    """Everything of one colour that is not scenery."""

    colour: Colour
    scenery: tuple[Box, ...] = ()
    sprite: Sprite | None = None
    """How to find it, if the game's description says so."""

    def boxes(self, picture: Frame) -> list[Box]:
        if self.sprite:
            box = find_sprite(picture, self.sprite)
            return [box] if box else []
        scenery = set(self.scenery)
        return [box for box in _patches(picture, self.colour) if box not in scenery]


def discover_figures(pictures: Sequence[Frame], sprites: Sequence[Sprite]) -> tuple[Figure, ...]:
    """The known sprites, and then what else moves. The likeliest player among those is first."""
    known = [Figure(sprite.colour, sprite=sprite) for sprite in sprites]
    found: list[tuple[int, Figure]] = []
    backdrop: Colour = tuple(np.median(pictures[0][::4, ::4], axis=(0, 1)).astype(int).tolist())
    for colour in _changing_colours(pictures, [backdrop, *(figure.colour for figure in known)]):
        patches = [_patches(picture, colour) for picture in pictures]
        counts = Counter(box for boxes in patches for box in boxes)
        scenery = {box for box, count in counts.items() if count >= FIXED_SHARE * len(pictures)}
        moving = [len(set(boxes) - scenery) for boxes in patches]
        if any(moving):
            found.append((moving.count(1), Figure(colour, tuple(sorted(scenery)))))
    found.sort(key=lambda pair: -pair[0])  # A player is always there, and there is one of it.
    return (*known, *(figure for _, figure in found))[:MOST_FIGURES]


def _changing_colours(pictures: Sequence[Frame], taken: list[Colour]) -> list[Colour]:
    """The distinct colours of the pixels that change, the commonest first."""
    changed = [now[(now != before).any(axis=-1)] for before, now in pairwise(pictures)]
    pixels = np.concatenate([np.zeros((0, 3), np.uint8), *changed]).astype(np.int64)
    numbers, counts = np.unique(pixels @ [2**16, 2**8, 1], return_counts=True)
    colours: list[Colour] = []
    for number in numbers[np.argsort(-counts, kind="stable")].tolist():
        colour = number >> 16, (number >> 8) % 256, number % 256
        differences = np.abs(np.subtract([*taken, *colours], colour))
        if (differences.max(axis=1) > SAME_COLOUR).all():
            colours.append(colour)
        if len(colours) == COLOURS_TRIED:
            break
    return colours


def _patches(picture: Frame, colour: Colour) -> list[Box]:
    shades = np.array(colour, float)
    alike = cv2.inRange(picture, shades - SAME_COLOUR, shades + SAME_COLOUR)
    height, width = alike.shape
    if (thinnest := math.ceil(THINNEST * max(height, width))) > 1:
        alike = cv2.morphologyEx(alike, cv2.MORPH_OPEN, np.ones((thinnest, thinnest), np.uint8))
    # Only outer borders, also those of patches that lie inside a ring of the same colour.
    contours, links = cv2.findContours(alike, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = (contour for n, contour in enumerate(contours) if links[0, n, 3] < 0)
    return [
        (x, y, x + across, y + down)
        for x, y, across, down in map(cv2.boundingRect, outer)
        if across * down <= LARGEST * height * width
    ]
