"""Tests and effect sizes on means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import optimize, special, stats

from analysis.stats.basics import Floats, Interval, NotComputableError, is_constant


@dataclass(frozen=True)
class TTest:
    """An estimate with its standard error, tested against zero."""

    estimate: float
    error: float
    df: float

    @property
    def t(self) -> float:
        return self.estimate / self.error

    @property
    def p(self) -> float:
        return float(2 * stats.t.sf(abs(self.t), self.df))

    def interval(self, level: float = 0.95) -> Interval:
        reach = stats.t.ppf((1 + level) / 2, self.df) * self.error
        return float(self.estimate - reach), float(self.estimate + reach)

    def equivalence_p(self, margin: float) -> float:
        """The larger of two one-sided tests (TOST) against -margin and +margin."""
        return float(stats.t.sf((margin - abs(self.estimate)) / self.error, self.df))


def satterthwaite(estimate: float, parts: Sequence[tuple[float, float]]) -> TTest:
    """The test of an estimate whose variance is a sum of parts, each given with its own df."""
    variance = sum(part for part, _ in parts)
    df = variance**2 / sum(part**2 / own_df for part, own_df in parts)
    return TTest(estimate, math.sqrt(variance), float(df))


def one_sample(values: Floats, reference: float = 0.0) -> TTest:
    if len(values) < 2:
        raise NotComputableError("it takes at least two participants")
    if is_constant(values):
        raise NotComputableError("everyone has the same value")
    return TTest(float(values.mean() - reference), float(stats.sem(values)), len(values) - 1)


def welch(a: Floats, b: Floats) -> TTest:
    if is_constant(a) and is_constant(b):
        raise NotComputableError("within each group, everyone has the same value")
    parts = [(group.var(ddof=1) / len(group), len(group) - 1) for group in (a, b)]
    return satterthwaite(float(a.mean() - b.mean()), parts)


def hedges_g(a: Floats, b: Floats) -> tuple[float, Interval | None]:
    """Hedges' g, by the pooled SD, with an interval from the noncentral t distribution."""
    df = len(a) + len(b) - 2
    pooled = math.sqrt((len(a) * a.var() + len(b) * b.var()) / df)
    per_t = math.sqrt(1 / len(a) + 1 / len(b))
    t = float(a.mean() - b.mean()) / pooled / per_t
    unbiasing = math.exp(special.gammaln(df / 2) - special.gammaln((df - 1) / 2)) / (df / 2) ** 0.5
    return standardised(t, df, per_t * unbiasing)


def standardised(t: float, df: int, scale: float) -> tuple[float, Interval | None]:
    """The effect size `t * scale`, with its interval from the noncentral t distribution."""
    try:
        low, high = (_noncentrality(t, df, quantile) * scale for quantile in (0.975, 0.025))
        return t * scale, (low, high)
    except ValueError:  # SciPy's noncentral t gives out at effects in the thousands
        return t * scale, None


def _noncentrality(t: float, df: int, quantile: float) -> float:
    reach = 3 * math.sqrt(1 + t**2 / (2 * df))
    return float(
        optimize.brentq(lambda shift: stats.nct.cdf(t, df, shift) - quantile, t - reach, t + reach)
    )
