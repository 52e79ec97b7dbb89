"""Tests on a model's estimates of its arms: contrasts, and the effects of sum-coded factors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy import stats

from analysis.stats.basics import Floats, NotComputableError
from analysis.stats.means import TTest

Factors = Mapping[str, Mapping[str, str]]
"""Each arm's level of each factor."""
NEGLIGIBLE_SHARE = 1e-10
SINGULAR_SHARE = 0.01
_NO_VARIANCE = "within each condition, everyone has the same value"


@dataclass(frozen=True)
class ArmEstimates:
    """A model's estimate for each arm. Only differences are tested, so all may be shifted."""

    values: Floats
    covariance: Floats
    df: float
    slopes: list[TTest]
    """The covariates' slopes."""
    item_variance: float = 0
    item_df: float = math.inf
    """The part of each arm's variance that rests on the number of items, with its own df."""
    is_multivariate: bool = False
    """Whether the covariances are those of the same people, so that F needs Hotelling's scaling."""
    later_periods: Sequence[TTest] = ()
    """Within subjects, each later period's difference from the first."""
    periods: "ArmEstimates | None" = None
    """The periods' estimates with their covariance, if the model gives that."""

    def contrast(self, weights: Floats) -> TTest:
        variance = float(weights @ self.covariance @ weights)
        if not math.sqrt(max(variance, 0)) > NEGLIGIBLE_SHARE * np.abs(self.values).max():
            raise NotComputableError(_NO_VARIANCE)
        # An effect that varies between items is known only as well as so many items tell.
        varies = float(weights @ weights) * self.item_variance > SINGULAR_SHARE * variance
        df = min(self.df, self.item_df) if varies else self.df
        return TTest(float(weights @ self.values), math.sqrt(variance), df)

    def joint(self, rows: Floats) -> tuple[float, float, float]:
        """Wald's F that all these contrasts are zero, its second df, and p."""
        df = min(self.contrast(row).df for row in rows)
        if self.is_multivariate and df < len(rows):
            raise NotComputableError("there are too few participants for so many conditions")
        estimates, covariance = rows @ self.values, rows @ self.covariance @ rows.T
        if np.linalg.cond(covariance) > 1 / NEGLIGIBLE_SHARE:
            raise NotComputableError("within several conditions, everyone has the same value")
        f = float(estimates @ np.linalg.solve(covariance, estimates)) / len(rows)
        if self.is_multivariate:
            f, df = f * (df - len(rows) + 1) / df, df - len(rows) + 1
        return f, df, float(stats.f.sf(f, len(rows), df))


def levels_of(factors: Factors) -> dict[str, list[str]]:
    names = next(iter(factors.values()), {})
    return {name: list(dict.fromkeys(cell[name] for cell in factors.values())) for name in names}


def sum_coded(factors: Factors) -> dict[str, dict[str, Floats]]:
    """Each coefficient's weights over the arms, grouped by main effect or interaction.

    As with R's contr.sum, a coefficient is a level's distance from the unweighted grand mean. The
    first level has none, so that effects are later levels against it.
    """
    levels = levels_of(factors)

    def code(name: str, level: str) -> Floats:
        own = np.array([cell[name] for cell in factors.values()])
        return np.asarray(1.0 * (own == level) - (own == levels[name][0]))

    columns: dict[tuple[str, str], Floats] = {}
    for order in range(1, len(levels) + 1):
        for names in combinations(levels, order):
            for chosen in product(*(levels[name][1:] for name in names)):
                parts = list(zip(names, chosen, strict=True))
                term = ":".join(f"{name}[{level}]" for name, level in parts)
                columns[":".join(names), term] = np.prod([code(*part) for part in parts], axis=0)
    weights = np.linalg.inv(np.column_stack([np.ones(len(factors)), *columns.values()]))[1:]
    effects: dict[str, dict[str, Floats]] = {}
    for (effect, term), row in zip(columns, weights, strict=True):
        effects.setdefault(effect, {})[term] = row
    return effects
