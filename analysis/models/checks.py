"""The checks beside an outcome's planned test: trial-level tests, guessing, equivalence, α."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.models.comparisons import Contrast, Predictors, testable
from analysis.stats.basics import Floats, Interval, NotComputableError, holm
from analysis.stats.counts import binomial
from analysis.stats.means import one_sample
from analysis.stats.reliability import cronbach_alpha
from analysis.stats.ties import TIE_DECIMALS
from analysis.stats.trials import crossed_bootstrap, log_odds_ratio


@dataclass(frozen=True)
class Check:
    """One check of the condition `a` against `b`, another condition or a guessing strategy."""

    a: str
    b: str
    estimate: float | None = None
    interval: Interval | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Reliability:
    items: int
    n: int
    alpha: float | None = None
    interval: Interval | None = None
    problem: str | None = None


def _family(contrasts: Sequence[Contrast], run: Callable[[str, str], Check]) -> list[Check]:
    """Run each check, keep the reason where one cannot be run, and apply Holm's correction."""
    checks = []
    for a, b in contrasts:
        try:
            checks.append(run(a, b))
        except NotComputableError as error:
            checks.append(Check(a, b, problem=str(error)))
    adjusted = holm([check.p for check in checks])
    return [replace(check, p_adjusted=p) for check, p in zip(checks, adjusted, strict=True)]


def trial_model(trials: pd.DataFrame, contrasts: Sequence[Contrast]) -> list[Check]:
    """Each contrast's odds ratio of a right answer, by a logistic GEE."""

    def run(a: str, b: str) -> Check:
        test = log_odds_ratio(*(trials[trials["condition"] == name] for name in (a, b)))
        low, high = test.interval()
        interval = math.exp(low), math.exp(high)
        return Check(a, b, math.exp(test.estimate), interval, test.t, test.df, test.p)

    return _family(contrasts, run)


def item_bootstrap(trials: pd.DataFrame, contrasts: Sequence[Contrast]) -> list[Check]:
    """Differences in accuracy, with intervals that allow for other items of the same kind."""

    def run(a: str, b: str) -> Check:
        test = crossed_bootstrap(*(trials[trials["condition"] == name] for name in (a, b)))
        return Check(a, b, test.estimate, test.interval())

    return _family(contrasts, run)


def distinct_baselines(baselines: Mapping[str, float]) -> dict[str, float]:
    """The baselines, with strategies that score alike joined under one name and so one test."""
    alike: dict[float, list[str]] = {}
    for name, score in baselines.items():
        alike.setdefault(round(score, TIE_DECIMALS), []).append(name)
    return {", ".join(names): baselines[names[0]] for names in alike.values()}


def against_guessing(
    samples: Mapping[str, Floats], baselines: Mapping[str, Mapping[str, float]]
) -> list[Check]:
    """Test each condition against each of its `baselines`, with Holm's correction over them all."""
    distinct = {name: distinct_baselines(baselines[name]) for name in samples}

    def run(condition: str, strategy: str) -> Check:
        (scores,), baseline = testable(samples, [condition]), distinct[condition][strategy]
        lead = float(scores.mean() - baseline)
        # A single trial gives scores of 0 or 1, on which a t test finds too much.
        if np.isin(scores, (0, 1)).all():
            p, (low, high) = binomial(scores, baseline)
            return Check(condition, strategy, lead, (low - baseline, high - baseline), p=p)
        test = one_sample(scores, baseline)
        return Check(condition, strategy, lead, test.interval(), test.t, test.df, test.p)

    return _family([(name, strategy) for name in samples for strategy in distinct[name]], run)


def equivalence(
    values: Mapping[str, Floats],
    contrasts: Sequence[Contrast],
    margin: float,
    alpha: float,
    predictors: Predictors | None = None,
) -> list[Check]:
    """Two one-sided tests of the means, with the matching interval at level 1 - 2α."""

    def run(a: str, b: str) -> Check:
        test = (predictors or Predictors()).mean_difference(values, a, b)
        t = (margin - abs(test.estimate)) / test.error
        interval = test.interval(1 - 2 * alpha)
        return Check(a, b, test.estimate, interval, t, test.df, test.equivalence_p(margin))

    return _family(contrasts, run)


def reliability(answers: pd.DataFrame) -> Reliability:
    complete = answers.dropna().to_numpy(float)
    people, items = complete.shape
    try:
        return Reliability(items, people, *cronbach_alpha(complete))
    except NotComputableError as error:
        return Reliability(items, people, problem=str(error))
