"""The paired t test, with Cohen's dz."""

from dataclasses import replace

import numpy as np
from scipy import special

from analysis.models.comparisons import Pair
from analysis.models.model import Effect, Statistic
from analysis.models.within.paired import PairedModel
from analysis.stats.basics import Floats
from analysis.stats.within.paired import cohens_dz, paired_t


class PairedTModel(PairedModel):
    title = "paired t test"
    statistic = Statistic("t", has_df=True)
    effect = Effect("Cohen's dz", "dz")

    def fit(self, pair: Pair, differences: Floats) -> Pair:
        test, (dz, interval) = paired_t(differences), cohens_dz(differences)
        pair = replace(pair, statistic=test.t, p=test.p, effect=dz, effect_interval=interval)
        return replace(pair, t=test.t, df=test.df)

    def on_differences(self, differences: Floats) -> tuple[Floats, Floats]:
        people, changes = np.isfinite(differences).sum(axis=1), np.nan_to_num(differences)
        lead = changes.sum(axis=1) / people
        variance = ((changes**2).sum(axis=1) / people - lead**2) / (people - 1)
        return lead, 2 * special.stdtr(people - 1, -np.abs(lead) / np.sqrt(variance))
