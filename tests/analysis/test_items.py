"""Items' difficulty and discrimination."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit
from statsmodels.formula.api import ols

from analysis.outcomes.descriptives import difficulty_flag, item_difficulty
from analysis.outcomes.pooled_items import pooled_items
from analysis.stats.basics import NotComputableError
from analysis.stats.discrimination import discrimination
from tests.analysis.synthetic import World

NAN = np.nan


def drawn(seed, people, effect=0.0, spread=1.0, items=8, arms=2):
    """Marks and arms. The effect is in log odds, and only `spread` makes items agree."""
    rng, groups = np.random.default_rng(seed), np.arange(people) % arms
    ability = rng.normal(0, spread, people) + effect * (groups - groups.mean())
    chances = expit(ability[:, None] + rng.normal(0, 0.5, items))
    return 1.0 * (rng.random(chances.shape) < chances), groups


@pytest.mark.parametrize("arms", [1, 2, 3])
def test_discrimination_is_the_partial_correlation_of_a_regression(arms):
    marks, groups = drawn(arms, 47, effect=1, arms=arms)
    for item, own in enumerate(marks.T):
        table = pd.DataFrame({"own": own, "rest": marks.sum(axis=1) - own, "arm": groups})
        fit = ols("own ~ rest + C(arm)", table).fit()
        t = fit.tvalues["rest"]
        assert discrimination(marks, groups, item).r == approx(t / np.sqrt(t**2 + fit.df_resid))


def test_in_one_arm_it_has_pearsons_interval():
    marks, groups = drawn(0, 30, arms=1)
    expected = stats.pearsonr(marks[:, 0], marks[:, 1:].sum(axis=1)).confidence_interval()
    assert discrimination(marks, groups, 0).interval == approx(tuple(expected))


@pytest.mark.parametrize("effect", [1, 2, 3])
def test_a_planted_effect_does_not_raise_discrimination(effect):
    within, overall = [], []
    for seed in range(100):
        marks, groups = drawn(seed, 100, effect, spread=0)
        within.append(discrimination(marks, groups, 0).r)
        overall.append(np.corrcoef(marks[:, 0], marks[:, 1:].sum(axis=1))[0, 1])
    assert np.mean(within) == approx(0, abs=0.03)
    assert np.mean(overall) > 0.1


def test_an_easy_item_that_only_some_were_asked_does_not_move_it():
    marks, groups = drawn(0, 40, items=2)
    marks[20:, 1] = marks[:20, 1]
    extra = np.where(np.arange(40) < 20, 1, NAN)
    easy, hard = (np.column_stack([marks, level * extra]) for level in (1, 0))
    assert discrimination(easy, groups, 0) == discrimination(hard, groups, 0)


def test_the_answers_of_another_set_do_not_move_it():
    (first, groups), (second, _) = drawn(0, 20), drawn(1, 20)
    blank = np.full_like(first, NAN)
    both = np.block([[first, blank], [blank, second]])
    alone = discrimination(first, groups, 0)
    assert discrimination(both, np.tile(groups, 2), 0).r == approx(alone.r)


@pytest.mark.parametrize(
    ("own", "other", "reason"),
    [
        ([NAN] * 6, [0, 1, 1, 0, 1, 1], "too few answers"),
        ([1, 0, 0, 1, NAN, NAN], [0, 1, 1, 0, 1, 1], "too few answers"),
        ([1, 0, 0, 1, 1, 1], [0, 1, 1, NAN, NAN, NAN], "too few answers"),
        ([0, 1, 0, 1, 0, 1], [0, 1, 1, 0, 1, 1], "too few answers"),  # Each arm is of one mind.
        ([1] * 6, [0, 1, 1, 0, 1, 1], "everyone gave the same answer"),
        ([0] * 6, [0, 1, 1, 0, 1, 1], "everyone gave a wrong answer"),
        ([1, 0, 0, 1, 1, 1], [NAN] * 6, "no other item"),
        ([1, 0, 0, 1, 1, 1], [1] * 6, "does not vary"),
    ],
)
def test_an_undefined_discrimination_says_why(own, other, reason):
    with pytest.raises(NotComputableError, match=reason):
        discrimination(np.array([own, other], float).T, np.arange(6) % 2, 0)


@pytest.mark.parametrize(
    ("right", "answers", "options", "flag"),
    [
        (23, 70, 3, None),  # 32.9%
        (16, 70, 3, None),
        (15, 70, 3, "below chance"),
        (2, 10, 2, None),
        (1, 10, 2, "below chance"),
        (0, 9, 2, None),
        (9, 10, 3, "ceiling"),
        (9, 9, 3, None),
    ],
)
def test_only_what_is_clearly_below_chance_is_flagged(right, answers, options, flag):
    assert difficulty_flag(right, answers, options) == flag
    if answers >= 10:
        assert (stats.binom.cdf(right, answers, 1 / options) < 0.025) == (flag == "below chance")


def test_the_report_flags_by_that_rule():
    export = World(per_arm=35, sets=1, dropout=0, trials={"prediction": 2}).export()
    rows = export.responses.copy()
    for trial, right in zip(export.design.scored_trials("prediction"), (23, 10), strict=True):
        rows.loc[rows["item"] == trial.id, "correct"] = 1.0 * (np.arange(70) < right)
    items = item_difficulty(replace(export, responses=rows))
    assert [item.flag for item in items] == [None, "below chance"]


def test_pooled_items_are_marked_and_use_no_other_items_answers():
    able = np.arange(40) < 20
    marks = {"a": able, "b": able, "c": able, "reversed": ~able, "easy": able | True}
    marks |= {"misleading": np.arange(40) < 2, "gone": np.arange(40) % 3 == 0}
    people = {"participant": range(40), "condition": ["none", "osf"] * 20}
    table = pd.DataFrame(people | marks)
    trials = table.melt(list(people), var_name="item", value_name="correct")
    options = dict.fromkeys(["a", "b", "c", "reversed", "easy", "misleading", "new"], 3)
    pooled = pooled_items(trials, options)
    assert {name: item.flags for name, item in pooled.items() if item.flags} == {
        "reversed": ["negative discrimination"],
        "easy": ["ceiling"],
        "misleading": ["below chance"],
    }
    assert (pooled["a"].answers, pooled["a"].right, pooled["new"].answers) == (40, 20, 0)
    assert pooled == pooled_items(trials[trials["item"] != "gone"], options)
