"""How much a few lessons teach about an agent's holds, to choose among them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stimuli.learning.quantities import OUT_OF_VIEW


class Coverage:
    """Judges lessons by someone who expects each state's limit to be that of the likest lesson.

    It sees the teaching episodes alone, and is not the dry run's learner, so choosing by it does
    not flatter the dry run. A second lesson like the first changes no expectation, and so the
    lessons that it favours also differ from each other.
    """

    def __init__(self, states: NDArray[np.float64], limits: NDArray[np.float64]) -> None:
        """`states` has a row of quantities for each state that stands for the agent's play."""
        in_view = np.ma.masked_equal(states, OUT_OF_VIEW)
        self._middle = in_view.mean(axis=0).filled(0)
        self._spread = np.maximum(in_view.std(axis=0).filled(1), 1e-3)
        self._states, self._limits = self._scaled(states), limits
        # States are alike in so far as they share the quantities that go with the limit.
        covariances = (limits - limits.mean()) @ self._states
        self._relevance = np.square(covariances) / (np.square(covariances).sum() or 1)

    def error(self, lessons: Sequence[NDArray[np.float64]], limits: Sequence[float]) -> float:
        """The mean error in a state's limit, plus the mean distance from its likest lesson.

        Each is about 1 when lessons teach nothing.
        """
        distances = np.abs(self._states[:, None] - self._scaled(np.array(lessons)))
        distances = distances @ self._relevance
        expected = np.array(limits)[distances.argmin(axis=1)]
        wrong = np.abs(expected - self._limits).mean() / max(1, self._limits.std())
        return float(wrong + distances.min(axis=1).mean())

    def _scaled(self, states: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(((states - self._middle) / self._spread).clip(-3, 3))
