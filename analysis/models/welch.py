"""Welch's t test, with Hedges' g."""

from dataclasses import replace

import numpy as np
from scipy import special

from analysis.models.comparisons import Pair
from analysis.models.model import Effect, Statistic
from analysis.models.two_groups import TwoGroupModel
from analysis.stats.basics import Floats
from analysis.stats.means import hedges_g, welch


class WelchModel(TwoGroupModel):
    title = "Welch's t test"
    statistic = Statistic("t", has_df=True)
    effect = Effect("Hedges' g", "g")

    def fit(self, pair: Pair, a: Floats, b: Floats) -> Pair:
        test, (g, interval) = welch(a, b), hedges_g(a, b)
        pair = replace(pair, statistic=test.t, p=test.p, effect=g, effect_interval=interval)
        return replace(pair, t=test.t, df=test.df, hedges_g=g)

    def on_counts(self, a: Floats, b: Floats, values: Floats) -> tuple[Floats, Floats]:
        counts = np.stack([a, b])
        sizes = counts.sum(axis=2)
        means = counts @ values / sizes
        variances = (counts @ values**2 / sizes - means**2) / (sizes - 1)
        variance = variances.sum(axis=0)
        df = variance**2 / (variances**2 / (sizes - 1)).sum(axis=0)
        lead = means[0] - means[1]
        return lead, 2 * special.stdtr(df, -np.abs(lead) / np.sqrt(variance))
