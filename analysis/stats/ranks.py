"""Rank tests and the rank-biserial correlation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.stats.basics import Floats, Interval, NotComputableError, is_constant
from analysis.stats.means import TTest, welch

EXACT_UP_TO = 8
"""The size of the smaller group up to which p is exact. The normal approximation calls 0,0,0
against 1,1,1 significant, though one split in ten is as extreme."""
EXACT_DISTINCT_VALUES = 200
"""Past this the count is slow, and ties are too rare to mislead the approximation."""


@dataclass(frozen=True)
class MannWhitney:
    u: float
    """The first group's U."""
    p: float
    exact: bool


@dataclass(frozen=True)
class Omnibus:
    """A rank test of all conditions at once."""

    h: float
    """Kruskal and Wallis's H, or Friedman's χ²."""
    df: int
    p: float
    name: str = "Kruskal-Wallis"
    symbol: str = "H"
    kendalls_w: float | None = None
    """For Friedman's test: how far people agree in their order of the conditions, from 0 to 1."""


def _require_variation(*groups: Floats) -> None:
    if is_constant(np.concatenate(groups)):
        raise NotComputableError("everyone has the same value")


def mann_whitney(a: Floats, b: Floats) -> MannWhitney:
    _require_variation(a, b)
    result = stats.mannwhitneyu(a, b, method="asymptotic", use_continuity=True)
    small, large = sorted((a, b), key=len)
    exact = len(small) <= EXACT_UP_TO and len(np.union1d(a, b)) <= EXACT_DISTINCT_VALUES
    p = _exact_p(small, large) if exact else float(result.pvalue)
    return MannWhitney(float(result.statistic), p, exact)


def _exact_p(small: Floats, large: Floats) -> float:
    """The exact p: the share of splits with as extreme a rank sum. SciPy's own ignores ties."""
    size, total = len(small), len(small) + len(large)
    doubled = np.rint(2 * stats.rankdata(np.concatenate([small, large]))).astype(int)
    width = 2 * size * total + 1
    ways = np.zeros((size + 1, width))  # by people drawn, then by their sum of doubled ranks
    ways[0, 0] = 1
    for rank, tied in zip(*np.unique(doubled, return_counts=True), strict=True):
        before = ways.copy()
        for drawn in range(1, min(size, tied) + 1):
            shift = drawn * rank
            ways[drawn:, shift:] += float(math.comb(tied, drawn)) * before[:-drawn, :-shift]
    distance = np.abs(np.arange(width) - size * (total + 1))
    extreme = distance >= distance[doubled[:size].sum()]
    return min(1.0, float(ways[size, extreme].sum() / ways[size].sum()))


def rank_biserial(a: Floats, b: Floats) -> tuple[float, Interval | None]:
    """P(a > b) - P(a < b), with Brunner and Munzel's variance on Fisher's z scale.

    Groups that do not overlap give no variance to estimate, and so no interval.
    """
    ranks = stats.rankdata(np.concatenate([a, b]))
    beaten_by_a = (ranks[: len(a)] - stats.rankdata(a)) / len(b)
    beaten_by_b = (ranks[len(a) :] - stats.rankdata(b)) / len(a)
    r = float(beaten_by_a.mean() - beaten_by_b.mean())
    if is_constant(beaten_by_a) and is_constant(beaten_by_b):
        return r, None
    test = welch(beaten_by_a, beaten_by_b)
    low, high = TTest(math.atanh(r), 2 * test.error / (1 - r**2), test.df).interval()
    return r, (math.tanh(low), math.tanh(high))


def kruskal_wallis(groups: Sequence[Floats]) -> Omnibus:
    _require_variation(*groups)
    result = stats.kruskal(*groups)
    # Rounding can leave H a hair under zero for identical groups.
    h, df = max(float(result.statistic), 0.0), len(groups) - 1
    return Omnibus(h, df, float(stats.chi2.sf(h, df)))
