"""Makes scores that differ only by rounding equal, so that they tie in a rank test."""

import numpy as np

from analysis.stats.basics import Floats

TIE_DECIMALS = 10
RELATIVE_NOISE = 1e-13
"""A spreadsheet keeps 15 digits, and a sum spoils the last of them."""


def with_exact_ties(values: Floats, decimals: int = TIE_DECIMALS) -> Floats:
    """The values, with those that differ only by rounding made equal. NaN stays.

    Neighbours are compared, as rounding to a grid would part two that lie around its edge.
    """
    given = ~np.isnan(values)
    distinct, places = np.unique(values[given], return_inverse=True)
    # A measure in a tiny unit has all its information past the tenth decimal.
    unit = min(1.0, np.abs(distinct).max(initial=0))
    is_tied = np.isclose(distinct[1:], distinct[:-1], RELATIVE_NOISE, unit * 10.0**-decimals)
    if not is_tied.any():
        return values
    runs = np.split(distinct, np.flatnonzero(~is_tied) + 1)
    plainest = [min(run.tolist(), key=lambda value: len(repr(value))) for run in runs]
    tied = values.copy()
    tied[given] = np.repeat(plainest, list(map(len, runs)))[places]
    return tied


def tied_differences(differences: Floats) -> Floats:
    """Differences of scores, with sizes that differ only by those scores' rounding made equal."""
    return np.sign(differences) * with_exact_ties(np.abs(differences), TIE_DECIMALS - 2)
