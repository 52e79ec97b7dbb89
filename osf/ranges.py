"""Named ranges of a continuous action. They are the answers, as people need words for a number."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from osf.errors import UserError

THIRDS = ("low", "middle", "high")
"""The default ranges, of the action's first number."""


class ActionRanges:
    """Boxes that cover an action space. Where they touch or overlap, the first one counts."""

    def __init__(self, space: spaces.Box, stated: Mapping[str, Any] | None) -> None:
        if not space.is_bounded():
            raise UserError(
                f"The action space {space} has no bounds, so it cannot be split into answers. "
                "State its lowest and highest action."
            )
        self._low, self._high = (bound.astype(float).ravel() for bound in (space.low, space.high))
        cuts = np.linspace(self._low[0], self._high[0], len(THIRDS) + 1)
        stated = stated or {name: cuts[n : n + 2].tolist() for n, name in enumerate(THIRDS)}
        self.names = tuple(stated)
        boxes = np.array([self._box(name, stated[name]) for name in self.names])
        self._starts, self._ends = boxes[..., 0], boxes[..., 1]
        self.centres: NDArray[np.float32] = boxes.mean(axis=-1).astype(np.float32)
        """The action that stands for each range, where the agent has not chosen one in it."""
        self._check()

    def along_first_number(self) -> dict[str, list[float]]:
        """Each range as a study's file would state it, for a researcher to start from."""
        intervals = np.column_stack([self._starts[:, 0], self._ends[:, 0]])
        return {
            name: [float(f"{end:.7g}") for end in ends]
            for name, ends in zip(self.names, intervals, strict=True)
        }

    def clipped(self, actions: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(actions.clip(self._low, self._high), np.float32)

    def choices(self, actions: ArrayLike) -> NDArray[np.int64]:
        """The number of the range that each row lies in."""
        return np.asarray(self._holding(actions).argmax(axis=1))

    def distances(self, actions: NDArray[np.float32]) -> NDArray[np.float64]:
        """How far each row is from each range, in shares of the space's width."""
        outside = np.maximum(self._starts - actions[:, None], actions[:, None] - self._ends).clip(0)
        return np.asarray((outside / np.maximum(self._high - self._low, 1e-9)).max(axis=-1))

    def _holding(self, actions: ArrayLike) -> NDArray[np.bool_]:
        rows = np.clip(np.asarray(actions, float), self._low, self._high)[:, None]
        return np.asarray(((self._starts <= rows) & (rows <= self._ends)).all(axis=-1))

    def _box(self, name: str, intervals: ArrayLike) -> NDArray[np.float64]:
        """A range's start and end for each number of the action. Those that it omits are whole."""
        whole, stated = np.column_stack([self._low, self._high]), np.atleast_2d(intervals)
        box = whole.copy()
        if stated.shape[1:] != (2,) or len(stated) > len(box):
            raise UserError(
                f"The range '{name}' must be [lowest, highest], or a list of up to {len(box)} such "
                "pairs, one for each number of the action."
            )
        box[: len(stated)] = stated
        # A bound that is typed as 0.3 must reach the float32 nearest to it.
        at_bounds = np.isclose(box, whole, atol=0)
        return np.asarray(np.where(at_bounds, whole, box).clip(whole[:, :1], whole[:, 1:]))

    def _check(self) -> None:
        def between_cuts(number: int) -> NDArray[np.float64]:
            bounds = self._low[number], self._high[number]
            cuts = np.unique([*bounds, *self._starts[:, number], *self._ends[:, number]])
            return (cuts[1:] + cuts[:-1]) / 2 if len(cuts) > 1 else cuts

        cells = np.array(list(product(*map(between_cuts, range(len(self._low))))))
        for action in cells[~self._holding(cells).any(axis=1)][:1]:
            raise UserError(
                f"The action {action.round(3).tolist()} lies in none of the ranges "
                f"{', '.join(self.names)}. They must cover the actions from "
                f"{self._low.tolist()} to {self._high.tolist()}."
            )
        for name, choice in zip(self.names, self.choices(self.centres), strict=True):
            if self.names[choice] != name:
                raise UserError(
                    f"The middle of the range '{name}' counts as '{self.names[choice]}'. Give each "
                    "as [lowest, highest], inside the action space and apart from the others."
                )
