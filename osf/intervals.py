from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """A mean with its 95% interval by Student's t. One value gives an interval of no width."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        mean, count, half = float(np.mean(values)), len(values), 0.0
        if count > 1:
            half = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / count**0.5)
        return cls(mean, mean - half, mean + half)
