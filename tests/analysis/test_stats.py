"""Each statistic against R 4.2, whose call is in the comment. a, b and c are A, B and C."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_estimating_equations import GEE

from analysis.models.checks import against_guessing
from analysis.models.comparisons import compare
from analysis.stats.basics import NotComputableError, holm
from analysis.stats.counts import unequal_shares
from analysis.stats.means import hedges_g, one_sample, welch
from analysis.stats.ranks import kruskal_wallis, mann_whitney, rank_biserial
from analysis.stats.reliability import cronbach_alpha
from analysis.stats.trials import crossed_bootstrap, log_odds_ratio

A = np.array([7, 9, 6, 8, 10, 7, 5, 9, 8, 11, 7, 12]) / 12
B = np.array([5, 6, 7, 4, 6, 8, 5, 7, 3, 9]) / 12
C = np.array([6, 8, 7, 7, 9, 5, 8, 6, 10, 4, 7]) / 12
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def scores(least, most):
    return st.lists(st.integers(0, 4), min_size=least, max_size=most).map(
        lambda values: np.array(values, float)
    )


def test_mann_whitney():
    result = mann_whitney(A, B)  # wilcox.test(a, b, exact = FALSE)
    assert (result.u, result.p, result.exact) == (95, approx(0.02154231233), False)


def test_mann_whitney_is_exact_for_small_groups():
    # wilcox.test(c(1.1, 2.2, 3.3, 4.4), c(0.5, 0.7, 1.5, 0.1, 2.5))
    untied = mann_whitney(np.array([1.1, 2.2, 3.3, 4.4]), np.array([0.5, 0.7, 1.5, 0.1, 2.5]))
    assert untied.p == approx(0.1111111111)
    # coin::wilcox_test(c(a[1:6], b) ~ factor(rep(1:2, c(6, 10))), distribution = "exact")
    assert mann_whitney(A[:6], B).p == approx(0.06730769231)
    assert mann_whitney(np.zeros(3), np.ones(3)).p == approx(0.1)


@quick
@given(scores(2, 5), scores(2, 5))
def test_the_exact_p_counts_every_split(a, b):
    a[0] = 5
    ranks = stats.rankdata(np.concatenate([a, b]))
    ranks -= ranks.mean()
    sums = np.abs([sum(split) for split in combinations(ranks, len(a))])
    assert mann_whitney(a, b).p == approx(np.mean(sums >= sums[0]))


def test_rank_biserial():
    # roc <- pROC::roc(controls = b, cases = a); r <- 2 * roc$auc - 1; se <- 2 * sqrt(var(roc))
    # tanh(atanh(r) + c(-1, 1) * qt(.975, 19.08983) * se / (1 - r^2)), at Brunner and Munzel's df
    assert rank_biserial(A, B) == (approx(0.58333333), approx((0.05723014664, 0.85587313395)))
    assert rank_biserial(A + 1, B) == (1, None)


def test_kruskal_wallis():
    result = kruskal_wallis([A, B, C])  # kruskal.test(list(a, b, c))
    assert (result.h, result.df, result.p) == approx((6.01489094439, 2, 0.04941775669))


def test_welch():
    result = welch(A, B)  # t.test(a, b)
    assert (result.t, result.df, result.p) == approx((2.72110862204, 19.88679806585, 0.01319854))
    assert result.interval() == approx((0.04371267793, 0.33128732207))


def test_equivalence():
    # t.test(a, b, mu = .3, alternative = "less"), and t.test(a, b, conf.level = .9)
    assert welch(A, B).equivalence_p(0.3) == approx(0.05913666143)
    assert welch(B, A).equivalence_p(0.3) == approx(0.05913666143)
    assert welch(A, B).interval(0.9) == approx((0.06862418857, 0.3063758114))


def test_one_sample():
    result = one_sample(A, 0.5)  # t.test(a, mu = .5)
    assert (result.t, result.p) == approx((3.801137809742, 0.002937488278))
    assert one_sample(A).interval() == approx((0.578931266591, 0.796068733409))


def test_guessing_is_tested_exactly_where_each_score_is_one_trial():
    one_trial = np.repeat([1.0, 0.0], [2, 13])  # binom.test(2, 15, 1/3)
    samples, chance = {"one": one_trial, "many": A}, {"chance": 1 / 3}
    exact, means = against_guessing(samples, dict.fromkeys(samples, chance))
    assert (exact.p, exact.t) == (approx(0.167588723), None)
    assert np.add(exact.interval, 1 / 3) == approx((0.01657591344, 0.4046026966))
    assert (means.t, means.p) == approx((7.179926974, 1.798236117e-05))  # t.test(a, mu = 1/3)


def test_strategies_that_score_alike_are_one_hypothesis():
    (check,) = against_guessing({"a": A}, {"a": {"chance": 0.5, "majority": 0.5}})
    assert (check.b, check.p_adjusted) == ("chance, majority", check.p)


def test_hedges_g():
    # effectsize::hedges_g(a, b)
    assert hedges_g(A, B) == (approx(1.1084793909), approx((0.2203045, 1.9732090), abs=1e-5))


def test_holm():
    # p.adjust(c(.01, .04, .03, .005, .6), "holm")
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == approx([0.04, 0.09, 0.09, 0.025, 0.6])
    assert holm([0.03, None]) == [0.06, None]


def test_cronbach_alpha():
    # psych::alpha(m)$total$raw_alpha, and psych::alpha.ci(that, 8, 3)
    m = [[4, 5, 3, 2, 4, 1, 5, 3], [4, 4, 3, 1, 5, 2, 5, 2], [3, 5, 2, 2, 4, 2, 4, 4]]
    expected = approx(0.8980645161), approx((0.6554649067, 0.9778212816))
    assert cronbach_alpha(np.array(m, float).T) == expected


def test_unequal_attrition():
    # fisher.test(cbind(c(2, 9), c(28, 21)))
    assert unequal_shares([2, 9], [30, 30]).p == approx(0.04190011891)
    # chisq.test(cbind(c(10, 20, 30), c(90, 80, 70)))
    large = unequal_shares([10, 20, 30], [100] * 3)
    assert (large.chi_squared, large.p) == approx((12.5, 0.001930454136))
    # fisher.test(cbind(c(0, 2, 7), c(30, 28, 23)))
    assert unequal_shares([0, 2, 7], [30] * 3).p == approx(0.009075912213, abs=0.001)


def trials(right, asked, first_person=0):
    rows = [
        (person, item, float(item < k))
        for person, (k, n) in enumerate(zip(right, asked, strict=True), first_person)
        for item in range(n)
    ]
    return pd.DataFrame(rows, columns=["participant", "item", "correct"])


def test_gee():
    # coef(geepack::geeglm(y ~ g, binomial, id = id))
    # sqrt(diag(sandwich::vcovCL(glm(y ~ g, binomial), cluster = ~id, type = "HC3")))
    a = trials([7, 9, 6, 8, 10, 7, 5], [12, 12, 12, 12, 12, 9, 7])
    b = trials([5, 6, 7, 4, 6, 3], [12, 12, 12, 12, 10, 8], first_person=100)
    ratio = log_odds_ratio(a, b)
    assert (ratio.estimate, ratio.error) == approx((0.8945507452, 0.3107457875))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("first_person", [100, 0], ids=["other people", "the same people"])
def test_the_closed_form_is_the_fitted_gee(seed, first_person):
    rng = np.random.default_rng(seed)
    answered = rng.integers(1, 13, size=rng.integers(5, 40))
    a, b = (
        trials(rng.binomial(answered, rng.uniform(0.3, 0.8)), answered, first)
        for first in (0, first_person)
    )
    both = pd.concat([a.assign(is_a=1.0), b.assign(is_a=0.0)]).assign(one=1.0)
    columns = (both[names].to_numpy() for names in ("correct", ["one", "is_a"], "participant"))
    fit = GEE(*columns, family=Binomial()).fit(cov_type="bias_reduced")
    found = log_odds_ratio(a, b)
    assert (found.estimate, found.error**2) == approx((fit.params[1], fit.cov_robust_bc[1, 1]))


def test_a_gee_that_cannot_converge_says_so():
    with pytest.raises(NotComputableError, match="does not converge"):
        log_odds_ratio(trials([12] * 6, [12] * 6), trials([7] * 6, [12] * 6))


def test_the_bootstrap_agrees_with_the_analysis_of_variance():
    # Clark (1973): the error of a contrast is MS(people) + MS(condition x item) - MS(residual).
    rng, people, items = np.random.default_rng(1), 40, 12
    odds = rng.normal(size=(2, people, 1)) + rng.normal(size=(2, 1, items))
    right = 1.0 * (rng.logistic(size=odds.shape) < odds)
    by_person, by_item = right.mean(axis=2, keepdims=True), right.mean(axis=1, keepdims=True)
    residuals = right - by_person - by_item + right.mean(axis=(1, 2), keepdims=True)
    variance = (
        by_person.var(axis=1, ddof=1).sum() / people
        + (by_item[0] - by_item[1]).var(ddof=1) / items
        - (residuals**2).sum() / ((people - 1) * (items - 1)) / (people * items)
    )
    a, b = (
        pd.DataFrame(arm).stack().rename_axis(["participant", "item"]).reset_index(name="correct")
        for arm in right
    )
    result = crossed_bootstrap(a, b.assign(participant=b["participant"] + people))
    assert result.estimate == approx(right[0].mean() - right[1].mean())
    assert result.error == approx(np.sqrt(variance), rel=0.04)


def test_the_bootstrap_is_welchs_test_where_items_add_nothing():
    # Each person's right answers start at another item, so all items are equally hard.
    a, b = (trials([right] * 12 + [right + 4] * 12, [12] * 24) for right in (6, 3))
    a, b = (arm.assign(item=(arm["item"] + arm["participant"]) % 12) for arm in (a, b))
    means = welch(*(arm.groupby("participant")["correct"].mean().to_numpy() for arm in (a, b)))
    others = b.assign(participant=b["participant"] + 100)
    assert crossed_bootstrap(a, others).interval() == approx(means.interval())


@quick
@given(scores(0, 14), scores(0, 14), st.sampled_from(["mann-whitney", "welch"]))
def test_a_pair_is_finite_and_symmetric_or_says_why_not(a, b, test):
    values = {"a": np.append(a, np.nan), "b": b}
    forward, backward = (compare(values, [pair], test, 0.05).pairs[0] for pair in ("ab", "ba"))
    if forward.problem:
        assert (forward.p, forward.significant) == (None, False)
        return
    assert 0 < forward.p <= 1
    assert (backward.p, backward.effect) == approx((forward.p, -forward.effect))
    if forward.effect_interval:
        assert forward.effect_interval[0] < forward.effect < forward.effect_interval[1]
