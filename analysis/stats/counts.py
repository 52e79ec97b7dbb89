"""Tests on shares of people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from analysis.stats.basics import Floats, Interval, NotComputableError

LEAST_EXPECTED = 5
RANDOM_TABLES = 99_999


@dataclass(frozen=True)
class ShareTest:
    test: Literal["fisher", "fisher-monte-carlo", "chi-squared"]
    p: float
    chi_squared: float | None = None
    df: int | None = None


def binomial(right: Floats, reference: float) -> tuple[float, Interval]:
    """The exact binomial test's p-value, and Clopper and Pearson's interval of the share."""
    result = stats.binomtest(int(right.sum()), len(right), reference)
    low, high = result.proportion_ci()
    return float(result.pvalue), (float(low), float(high))


def is_clearly_below(right: int, total: int, reference: float) -> bool:
    """Whether Clopper and Pearson's 95% interval of the share lies wholly below `reference`."""
    return bool(stats.binomtest(right, total).proportion_ci().high < reference)


def unequal_shares(lost: Sequence[int], totals: Sequence[int]) -> ShareTest:
    table = np.array([(gone, total - gone) for gone, total in zip(lost, totals, strict=True)])
    table = table[table.sum(axis=1) > 0]
    if len(table) < 2:
        raise NotComputableError("it takes two conditions with participants")
    if not table.sum(axis=0).all():
        raise NotComputableError("this holds for everyone" if sum(lost) else "there were none")
    if len(table) == 2:
        return ShareTest("fisher", float(stats.fisher_exact(table).pvalue))
    result = stats.chi2_contingency(table)
    if result.expected_freq.min() >= LEAST_EXPECTED:
        chi_squared = float(result.statistic)
        return ShareTest("chi-squared", float(result.pvalue), chi_squared, int(result.dof))
    # SciPy's fisher_exact gives an array of p-values for some tables of this shape.
    chance = stats.multivariate_hypergeom(table.sum(axis=1), sum(lost), seed=0)
    as_rare = chance.logpmf(chance.rvs(RANDOM_TABLES)) <= chance.logpmf(table[:, 0]) + 1e-7
    return ShareTest("fisher-monte-carlo", float((as_rare.sum() + 1) / (RANDOM_TABLES + 1)))
