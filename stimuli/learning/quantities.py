"""The visible quantities that learners and simple rules go by, from a glimpse of a state."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Quantities = NDArray[np.float64]
OUT_OF_VIEW = 9.0
"""Stands for a quantity of a figure that is not in view. It lies beyond any picture."""
NEAREST_MOVING = 0
"""The column with the distance from the player to the nearest figure that moves."""


def quantities_of(glimpse: NDArray[Any], steps_ahead: int) -> Quantities:
    """Each figure's place, speed and size, and where it is and will be as seen from the player.

    "Will be" takes it straight on for `steps_ahead`, the length of play that a trial asks about.
    """
    places, speeds = glimpse[:, :2], glimpse[:, 2:4]
    offsets = places[1:] - places[:1]
    offsets_ahead = offsets + steps_ahead * speeds[1:]
    distances = np.hypot(*offsets.T)
    is_moving = (np.hypot(*speeds[1:].T) > 0) & np.isfinite(distances)
    nearest_moving = distances[is_moving].min(initial=OUT_OF_VIEW)
    parts = [nearest_moving, glimpse, offsets, offsets_ahead, distances]
    quantities = np.concatenate([np.ravel(part) for part in parts])
    return np.where(np.isnan(quantities), OUT_OF_VIEW, quantities)


def hold_quantities(
    glimpse: NDArray[Any], steps: int, answer: str, answers: Sequence[str]
) -> Quantities:
    """The quantities of a state, with the length of a hold from it and the answer that is held."""
    is_held = [answer == other for other in dict.fromkeys(answers)]
    return np.concatenate([quantities_of(glimpse, steps), [steps], is_held])
