"""Whether a share of people differs between conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from analysis.stats.basics import NotComputableError

LEAST_EXPECTED = 5
RANDOM_TABLES = 99_999


@dataclass(frozen=True)
class ShareTest:
    test: Literal["fisher", "fisher-monte-carlo", "chi-squared"]
    p: float
    chi_squared: float | None = None
    df: int | None = None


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
    method = stats.MonteCarloMethod(n_resamples=RANDOM_TABLES, rng=np.random.default_rng(0))
    return ShareTest("fisher-monte-carlo", float(stats.fisher_exact(table, method=method).pvalue))
