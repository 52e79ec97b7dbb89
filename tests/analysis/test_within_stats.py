"""The statistics of within-subjects designs, pinned to R 4.2. Each comment has the R call.

In those, `t` is repeated.csv of `python -m tests.analysis.factorial DIR`, `s` has its scores, `w`
has a column for each condition, and `d` is c less a.
"""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from analysis.models import model_named
from analysis.models.comparisons import Pair
from analysis.stats.basics import NotComputableError
from analysis.stats.mixed import logistic_mixed
from analysis.stats.ties import tied_differences
from analysis.stats.within.least_squares import repeated_least_squares
from analysis.stats.within.orders import williams_square
from analysis.stats.within.paired import (
    cohens_dz,
    friedman,
    matched_rank_biserial,
    paired_t,
    signed_ranks,
)
from osf.errors import UserError
from tests.analysis.factorial import repeated
from tests.commands import run

TRIALS = repeated().assign(arm=lambda rows: rows["condition"].map("abc".index))
SCORES = (
    TRIALS.groupby(["participant", "arm", "period", "stimulus_set"], as_index=False)["correct"]
    .mean()
    .rename(columns={"correct": "score"})
)
WIDE = SCORES.pivot(index="participant", columns="arm", values="score").to_numpy()
CHANGES = WIDE[:, 2] - WIDE[:, 0]
C_LESS_A, ALL_ALIKE = np.array([-1.0, 0, 1]), np.array([[-1.0, 1, 0], [-1, 0, 1]])
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
changes = st.lists(st.integers(-4, 4), min_size=3, max_size=40).filter(any).map(np.array)


def test_signed_ranks():
    tied = signed_ranks(CHANGES)  # wilcox.test(d)
    assert (tied.w, tied.p, tied.exact) == (256.5, approx(0.40021280984), False)
    untied = signed_ranks(np.array([15, -3, 22, 9, -11, 30, 4, 26, 18, -7, 12, 29]))
    assert (untied.w, untied.p, untied.exact) == (69, approx(0.01611328125), True)
    # coin::wilcoxsign_test(x ~ rep(0, 9), zero.method = "Wilcoxon", distribution = "exact")
    assert signed_ranks(np.array([1, 1, 2, 2, -1, 3, 0, 1, 2])).p == approx(0.0390625)


def test_five_equal_gains_are_not_significant():
    assert signed_ranks(np.ones(5)).p == 1 / 16


def test_differences_of_one_size_get_the_sign_test():
    for gains, losses in ((12, 4), (24, 12), (32, 18)):
        p = signed_ranks(np.repeat([1.0, -1], [gains, losses])).p
        assert p == approx(stats.binomtest(gains, gains + losses).pvalue)
        assert p > 0.05


def test_matched_rank_biserial():
    # k <- rank(abs(d)), on d[d != 0]; r <- sum(sign(d) * k) / sum(k)
    assert matched_rank_biserial(CHANGES)[0] == approx(0.17931034483)
    # With one size it is Wilson's: 2 * prop.test(24, 36, correct = FALSE)$conf.int - 1
    wilson = stats.binomtest(24, 36).proportion_ci(method="wilson")
    interval = matched_rank_biserial(np.repeat([1.0, -1], [24, 12]))[1]
    assert interval == approx([2 * end - 1 for end in wilson])
    assert matched_rank_biserial(np.r_[1:20, -20.0])[1][0] > 0.3  # p is .0007.


def test_paired_t():
    test = paired_t(CHANGES)  # t.test(d)
    assert (test.t, test.df, test.p) == approx((0.923936435360, 35, 0.361845791188))
    assert test.interval() == approx((-0.049884902366, 0.133218235699))
    dz, interval = cohens_dz(CHANGES)  # uniroot(function(l) pt(t, 35, l) - q, …)$root / sqrt(36)
    assert (dz, *interval) == approx((0.15398940589, -0.17572593424, 0.48153830980))


def test_friedman():
    test = friedman(WIDE)  # friedman.test(w)
    assert (test.h, test.df, test.p) == approx((1.0082644628, 2, 0.6040295059))
    assert friedman(np.tile([1, 2, 3.0], (5, 1))).kendalls_w == 1


def test_least_squares_with_a_jackknife_over_participants():
    # f <- lm(score ~ condition + period + stimulus_set, s)
    # sandwich::vcovCL(f, cluster = ~participant, type = "HC3", cadjust = FALSE)
    fit = repeated_least_squares(SCORES, np.zeros((len(SCORES), 0)))
    test, (second, _) = fit.contrast(C_LESS_A), fit.later_periods
    assert (test.estimate, test.error, test.df) == approx((0.041666666667, 0.044824549598, 33))
    assert (second.estimate, second.error) == approx((0.138888888889, 0.047001942960))
    hotelling = 32 / 33
    assert fit.joint(ALL_ALIKE)[:2] == approx((1.0957467602 * hotelling, 32))
    assert fit.periods.joint(ALL_ALIKE)[0] == approx(4.5777770352 * hotelling)


def test_one_order_cannot_tell_a_condition_from_a_period():
    rows = SCORES.assign(period=SCORES["arm"])
    with pytest.raises(NotComputableError, match="tell conditions from periods"):
        repeated_least_squares(rows, np.zeros((len(rows), 0)))


def test_the_mixed_model_has_the_period_and_a_participants_slope():
    # glmer(correct ~ condition + period + (1 | participant) + (1 | participant:condition)
    #       + (1 | item) + (1 | item:condition), t, binomial)
    fit = logistic_mixed(TRIALS, np.zeros((len(TRIALS), 0)))
    unscaled = np.sqrt((36 - 5) / 36)
    tests = fit.contrast(C_LESS_A), *fit.later_periods
    found = [number for test in tests for number in (test.estimate, test.error * unscaled)]
    assert found == approx([0.2259, 0.2268, 0.7075, 0.2148, 0.4736, 0.2124], abs=0.005)


@pytest.mark.parametrize("count", range(2, 9))
def test_a_williams_design_balances_periods_and_what_comes_before(count):
    orders = np.array(williams_square(range(count)))
    assert len(orders) == count * (1 + count % 2)
    assert all(len(set(np.bincount(period))) == 1 for period in orders.T)
    neighbours = np.bincount((count * orders[:, :-1] + orders[:, 1:]).ravel(), minlength=count**2)
    assert set(neighbours.reshape(count, count)[~np.eye(count, dtype=bool)]) == {1 + count % 2}


@quick
@given(changes)
def test_turning_the_contrast_round_changes_only_signs(differences):
    assert signed_ranks(differences).p == approx(signed_ranks(-differences).p)
    moved = differences[differences != 0]
    ranks = stats.rankdata(np.abs(moved))
    assert matched_rank_biserial(differences)[0] == approx(np.sign(moved) @ ranks / ranks.sum())


@quick
@given(changes.filter(lambda own: np.count_nonzero(own) > 10 and np.ptp(own)))
@pytest.mark.parametrize("name", ["wilcoxon", "paired-t"])
def test_power_runs_the_very_test_that_is_reported(name, differences):
    model, with_excluded = model_named(name), np.r_[differences, np.nan][None]
    p = min(model.on_differences(with_excluded)[1][0], 1)
    assert p == approx(model.fit(Pair("a", "b"), 1.0 * differences).p)


def test_equal_gains_tie_though_the_scores_were_rounded():
    twelfths = (np.arange(13) / 12).round(10)
    assert len(set(tied_differences(np.diff(twelfths)))) == 1


def compared(path, outcome, *flags, columns=("explanation", "person")):
    named = "--group", columns[0], "--outcome", outcome, "--participant", columns[1]
    return json.loads(run("compare", path, *named, "--json", *flags).stdout)


@pytest.mark.parametrize(
    ("outcome", "chi_squared", "p", "w", "t"),
    [("understanding", 12.050, 0.007214, 9.5, -3.9426), ("load", 14.006, 0.002898, 0, -4.9705)],
)
def test_compare_reproduces_lindner_2025(reference_data, outcome, chi_squared, p, w, t):
    table = reference_data / "lindner2025/data.csv"
    ranks, means = compared(table, outcome), compared(table, outcome, "--test", "paired-t")
    assert ranks["omnibus"]["h"] == approx(chi_squared, abs=5e-4)
    assert ranks["omnibus"]["p"] == approx(p, abs=5e-7)
    first = ranks["pairs"][0]
    assert (first["a"], first["b"], first["n"], first["statistic"]) == ("Layer1", "Layer2", 21, w)
    assert (means["pairs"][0]["t"], means["pairs"][0]["df"]) == (approx(t, abs=5e-5), 20)
    if outcome == "understanding":  # The published .002214 lacks the continuity correction.
        assert first["p"] == approx(0.002415, abs=5e-7)


def test_compare_averages_a_persons_rows_and_pairs_their_groups(tmp_path):
    TRIALS.sample(frac=1, random_state=0).to_csv(path := tmp_path / "trials.csv", index=False)
    columns = "condition", "participant"
    found = compared(path, "correct", "--contrast", "c,a", columns=columns)
    assert (found["test"], found["pairs"][0]["p"]) == ("wilcoxon", approx(0.40021280984))
    found = compared(path, "correct", "--contrast", "c,a", "--test", "welch", columns=columns)
    assert (found["test"], found["pairs"][0]["p"]) == ("paired-t", approx(0.361845791188))


def test_compare_pairs_only_where_people_are_shared_and_names_whom_that_leaves_out(tmp_path):
    rows = [(p, "pre", p % 3) for p in range(12)] + [(p, "post", p % 5) for p in range(11)]
    rows += [(p, "others", p % 4) for p in range(20, 32)]
    pd.DataFrame(rows, columns=["id", "g", "y"]).to_csv(path := tmp_path / "t.csv", index=False)
    pairs = compared(path, "y", columns=("g", "id"))["pairs"]
    assert [(pair["n"], pair["test"]) for pair in pairs] == [
        *[(None, "mann-whitney")] * 2,
        (11, None),
    ]
    done = run("compare", path, "--group", "g", "--outcome", "y", "--participant", "id")
    assert "1 of 12 people have a value in only one of post and pre" in done.stderr
    assert "over the 11 with complete scores, W = " in done.stdout


def test_compare_refuses_to_pair_what_cannot_be(tmp_path):
    rows = [(p, "a", p % 3) for p in range(12)] + [(p, "b", p % 5) for p in range(10, 22)]
    pd.DataFrame(rows, columns=["id", "g", "y"]).to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(UserError, match="Only 2 of 22 people are in both a and b"):
        compared(path, "y", columns=("g", "id"))
    with pytest.raises(UserError, match="add --participant 'id'"):
        run("compare", path, "--group", "g", "--outcome", "y")
    pd.DataFrame(rows, columns=["n", "g", "y"])[["g", "y"]].to_csv(path, index=False)
    with pytest.raises(UserError, match="needs the same people in several groups"):
        run("compare", path, "--group", "g", "--outcome", "y", "--test", "wilcoxon")


@pytest.mark.parametrize("test", ["paired-t", "linear"])
def test_a_blank_row_pairs_nobody_and_a_missing_one_leaves_a_person_out(tmp_path, test):
    def found(rows):
        pd.DataFrame(rows, columns=["id", "g", "y"]).to_csv(tmp_path / "t.csv", index=False)
        return compared(tmp_path / "t.csv", "y", "--test", test, columns=("g", "id"))["pairs"]

    pairs = [(p, "a", p % 3) for p in range(12)] + [(p, "b", p % 5) for p in range(12)]
    [alone], [with_singles] = found(pairs), found([*pairs, (20, "a", 90), (21, "b", -90)])
    assert (with_singles["n"], with_singles["p"]) == (12, approx(alone["p"]))
    apart = [(p, "ab"[p % 2], p % 5) for p in range(20)]
    pd.DataFrame([*apart, (0, "b", None)], columns=["id", "g", "y"]).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    assert compared(path, "y", columns=("g", "id"))["test"] == "mann-whitney"
