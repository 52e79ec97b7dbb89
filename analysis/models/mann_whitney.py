"""The Mann-Whitney U test, with the rank-biserial correlation."""

from dataclasses import replace

import numpy as np
from scipy import special

from analysis.formats import bounded, half
from analysis.models.comparisons import Pair
from analysis.models.model import Effect, Statistic
from analysis.models.two_groups import TwoGroupModel
from analysis.stats.basics import Floats
from analysis.stats.ranks import mann_whitney, rank_biserial


class MannWhitneyModel(TwoGroupModel):
    title = "Mann-Whitney U test"
    details = " (with tie and continuity corrections, or exact for the smallest groups)"
    statistic = Statistic("U", half)
    effect = Effect("rank-biserial r", "r", bounded)
    if_means_disagree = "The test compares ranks, so it need not agree with the means."

    def fit(self, pair: Pair, a: Floats, b: Floats) -> Pair:
        test, (r, interval) = mann_whitney(a, b), rank_biserial(a, b)
        pair = replace(pair, statistic=test.u, p=test.p, effect=r, effect_interval=interval)
        return replace(pair, u=test.u, exact=test.exact, rank_biserial=r)

    def on_counts(self, a: Floats, b: Floats, values: Floats) -> tuple[Floats, Floats]:
        size_a, size_b, tied = a.sum(axis=1), b.sum(axis=1), a + b
        total = size_a + size_b
        lead = (a * (b.cumsum(axis=1) - b / 2)).sum(axis=1) - size_a * size_b / 2
        ties = ((tied * tied - 1) * tied).sum(axis=1) / (total * (total - 1))
        error = np.sqrt(size_a * size_b * (total + 1 - ties) / 12)
        return lead, 2 * special.ndtr(-(np.abs(lead) - 0.5) / error)
