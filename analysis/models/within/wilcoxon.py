"""Wilcoxon's signed-rank test, with the matched-pairs rank-biserial correlation."""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from analysis.formats import bounded, half
from analysis.models.comparisons import Pair
from analysis.models.model import Effect, Statistic
from analysis.models.within.paired import PairedModel
from analysis.stats.basics import Floats
from analysis.stats.ties import TIE_DECIMALS
from analysis.stats.within.paired import FEW_SIZES, matched_rank_biserial, signed_ranks


class WilcoxonModel(PairedModel):
    title = "Wilcoxon signed-rank test"
    details = " (without zero differences; with tie and continuity corrections, or exact)"
    statistic = Statistic("W", half)
    effect = Effect("rank-biserial r", "r", bounded)
    if_means_disagree = "The test goes by ranks, so it need not agree with the means."

    def fit(self, pair: Pair, differences: Floats) -> Pair:
        test, (r, interval) = signed_ranks(differences), matched_rank_biserial(differences)
        pair = replace(pair, statistic=test.w, p=test.p, effect=r, effect_interval=interval)
        return replace(pair, exact=test.exact, rank_biserial=r)

    def on_differences(self, differences: Floats) -> tuple[Floats, Floats]:
        changes = np.nan_to_num(differences).round(TIE_DECIMALS - 2)
        zeros = (changes == 0).sum(axis=1, keepdims=True)
        signed = np.sign(changes) * (stats.rankdata(np.abs(changes), axis=1) - zeros)
        lead = signed.sum(axis=1)
        p = 2 * special.ndtr(-(np.abs(lead) - 1) / np.linalg.norm(signed, axis=1))
        sizes = np.count_nonzero(np.diff(np.sort(np.abs(changes)), prepend=0), axis=1)
        is_coarse = (sizes > 0) & (sizes <= FEW_SIZES)
        patterns, places = np.unique(np.sort(signed[is_coarse]), axis=0, return_inverse=True)
        p[is_coarse] = np.array([signed_ranks(pattern).p for pattern in patterns])[places]
        return lead, p
