"""How each checkpoint format turns Atari screens into the agent's input."""

import cv2
import numpy as np

from osf.protocols import Frame, Observation, Preprocessing

INPUT_SIZE = (84, 84)
GYMNASIUM_LUMINANCE = np.array([0.2125, 0.7154, 0.0721])


def shrink(screen: Frame, preprocessing: Preprocessing) -> Observation:
    """The 84 x 84 grey picture. The order of the two operations changes its bits."""
    if preprocessing == "sb3":
        grey = cv2.cvtColor(screen, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, INPUT_SIZE, interpolation=cv2.INTER_AREA)
    small = cv2.resize(screen, INPUT_SIZE, interpolation=cv2.INTER_AREA)
    if preprocessing == "cleanrl":
        return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    return np.asarray(np.sum(small * GYMNASIUM_LUMINANCE, axis=-1), dtype=np.uint8)


def first_stack(sensed: Observation, preprocessing: Preprocessing) -> Observation:
    """The stack at the start of a life: two readings of RAM, or four pictures."""
    stack = np.stack([sensed] * (2 if preprocessing == "ram" else 4))
    if preprocessing == "sb3":
        stack[:-1] = 0
    return stack
