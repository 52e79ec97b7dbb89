"""Tests and effect sizes on each person's difference between two conditions, and Friedman's."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.stats.basics import Floats, Interval, NotComputableError, is_constant
from analysis.stats.means import TTest, one_sample, standardised
from analysis.stats.ranks import Omnibus

EXACT_WITH_TIES, EXACT_WITHOUT_TIES, EXACT_WITH_FEW_SIZES = 10, 49, 300
"""Up to so many differences, p is exact. The second is R's rule, and takes no zeros either. The
normal approximation calls five equal gains significant, though one study in 16 is as extreme."""
FEW_SIZES = 3
"""With no more sizes than these, as in a ranking, it would give up to 7.7% false positives."""


@dataclass(frozen=True)
class SignedRanks:
    w: float
    """The sum of the ranks of the positive differences, which R calls V."""
    p: float
    exact: bool


def signed_ranks(differences: Floats) -> SignedRanks:
    """Wilcoxon's test. It leaves out zeros, and corrects for ties and continuity."""
    changes = differences[differences != 0]
    if not len(changes):
        raise NotComputableError("everyone has the same value in both")
    ranks = stats.rankdata(np.abs(changes))
    w = float(ranks[changes > 0].sum())
    sizes = len(np.unique(ranks))
    limit = EXACT_WITHOUT_TIES if sizes == len(differences) else EXACT_WITH_TIES
    if len(changes) <= (EXACT_WITH_FEW_SIZES if sizes <= FEW_SIZES else limit):
        return SignedRanks(w, _exact_p(ranks, w), exact=True)
    lead = max(abs(w - ranks.sum() / 2) - 0.5, 0)
    return SignedRanks(w, float(2 * stats.norm.sf(2 * lead / np.linalg.norm(ranks))), exact=False)


def _exact_p(ranks: Floats, w: float) -> float:
    """The share of all ways to sign the ranks that give as extreme a sum."""
    doubled = np.rint(2 * np.sort(ranks)).astype(int)
    ways = np.zeros(doubled.sum() + 1)
    ways[0] = 1
    for rank in doubled:
        ways[rank:] = ways[rank:] + ways[:-rank]
    distance = np.abs(2 * np.arange(len(ways)) - doubled.sum())
    return min(1.0, float(ways[distance >= distance[round(2 * w)]].sum() / ways.sum()))


def matched_rank_biserial(differences: Floats) -> tuple[float, Interval]:
    """The positive ranks' share less the negative ones', with a score interval like Wilson's.

    Its variance is taken as the test's own times 1 − r², so it agrees with the test about zero.
    """
    changes = np.sort(differences[differences != 0])
    ranks = stats.rankdata(np.abs(changes))
    r = float(np.sign(changes) @ ranks / ranks.sum())
    spread = float(stats.norm.ppf(0.975) * np.linalg.norm(ranks) / ranks.sum()) ** 2
    reach = math.sqrt(spread * (1 - r**2 + spread))
    return r, (max((r - reach) / (1 + spread), -1), min((r + reach) / (1 + spread), 1))


def paired_t(differences: Floats) -> TTest:
    if is_constant(differences):
        raise NotComputableError("everyone's values differ by the same amount")
    return one_sample(differences)


def cohens_dz(differences: Floats) -> tuple[float, Interval | None]:
    """The mean difference in the differences' own SD."""
    count = len(differences)
    return standardised(paired_t(differences).t, count - 1, 1 / math.sqrt(count))


def friedman(scores: Floats) -> Omnibus:
    """Friedman's test, corrected for ties. `scores` has a complete row for each person."""
    people, conditions = scores.shape
    if people < 2:
        raise NotComputableError("fewer than two participants have a value in every condition")
    centred = stats.rankdata(scores, axis=1) - (conditions + 1) / 2
    if not centred.any():
        raise NotComputableError("everyone has the same value in every condition")
    df = conditions - 1
    chi_squared = float(df * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    p = float(stats.chi2.sf(chi_squared, df))
    return Omnibus(chi_squared, df, p, "Friedman", "χ²", chi_squared / (people * df))
