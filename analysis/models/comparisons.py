"""One outcome compared between groups of participants. `analyse` and `compare` share this."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.models import model_named
from analysis.stats.basics import Floats, Interval, NotComputableError, holm
from analysis.stats.hypotheses import Factors
from analysis.stats.means import TTest, one_sample, welch
from analysis.stats.ranks import Omnibus
from analysis.stats.ties import tied_differences, with_exact_ties
from analysis.stats.within.paired import paired_t

Contrast = tuple[str, str]


@dataclass(frozen=True)
class Group:
    name: str
    n: int
    missing: int
    mean: float | None = None
    interval: Interval | None = None
    sd: float | None = None
    median: float | None = None


@dataclass(frozen=True)
class Pair:
    """The test of two conditions. Effects are `a` minus `b`.

    `u`, `t`, `rank_biserial` and `hedges_g` repeat `statistic` and `effect`, for results.json.
    """

    a: str
    b: str
    difference: float | None = None
    difference_interval: Interval | None = None
    statistic: float | None = None
    effect: float | None = None
    u: float | None = None
    exact: bool = False
    t: float | None = None
    df: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool = False
    rank_biserial: float | None = None
    hedges_g: float | None = None
    effect_interval: Interval | None = None
    problem: str | None = None
    odds_ratio: float | None = None
    odds_ratio_interval: Interval | None = None
    n: int | None = None
    """How many people the test takes from both conditions. None if different people met them."""
    test: str | None = None
    """The model that tested it, where that is the counterpart of the comparison's own."""


@dataclass(frozen=True)
class Term:
    """A model's coefficient: a sum-coded factor, an interaction, or a covariate's slope."""

    name: str
    estimate: float
    interval: Interval
    p: float
    error: float
    t: float
    df: float


@dataclass(frozen=True)
class FactorTest:
    """The F test of a main effect or an interaction."""

    name: str
    f: float
    df: tuple[int, float]
    p: float
    p_adjusted: float
    """The p-value after Holm's correction over all the main effects and interactions."""
    significant: bool
    levels: list[str]
    """The factor's levels. Empty for an interaction."""
    difference: float | None = None
    difference_interval: Interval | None = None
    """The interval of level two less level one, or for an interaction, of a difference of those."""


@dataclass(frozen=True)
class Predictors:
    """What a model may use beside each participant's score."""

    factors: Factors = field(default_factory=dict)
    covariates: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)
    """Each covariate's values by group, in the order of the scores."""
    trials: pd.DataFrame | None = None
    """An accuracy's single answers: `participant`, `condition`, `item`, `correct`, covariates."""
    periods: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Within subjects, each score's `participant`, `period` and `stimulus_set`, by group."""
    ranked_factors: Sequence[str] = ()
    """For a ranking in a mixed design, the factors without which an effect is always zero."""

    def by_person(self, values: Mapping[str, Floats], names: Sequence[str]) -> pd.DataFrame:
        """The scores with a row for each person who met all these conditions."""
        if not self.periods:
            return pd.DataFrame(columns=list(names))
        own = {n: pd.Series(values[n], pd.Index(self.periods[n]["participant"])) for n in names}
        return pd.concat(own, axis=1, join="inner")

    def differences(self, values: Mapping[str, Floats], a: str, b: str) -> Floats | None:
        """Each person's score in `a` less that in `b`, or None if different people met them."""
        if (scores := self.by_person(values, (a, b))).empty:
            return None
        differences = present((scores[a] - scores[b]).to_numpy(float))
        if len(differences) < 2:
            raise NotComputableError(f"fewer than two people have a value in “{a}” and in “{b}”")
        return tied_differences(differences)

    def mean_difference(self, values: Mapping[str, Floats], a: str, b: str) -> TTest:
        """The paired t test if the same people met both conditions, and otherwise Welch's."""
        if (differences := self.differences(values, a, b)) is not None:
            return paired_t(differences)
        return welch(*testable({name: present(values[name]) for name in (a, b)}, (a, b)))


@dataclass(frozen=True)
class Comparison:
    test: str
    alpha: float
    groups: list[Group]
    omnibus: Omnibus | None
    omnibus_problem: str | None
    pairs: list[Pair]
    covariates: list[str] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    factor_tests: list[FactorTest] = field(default_factory=list)
    terms_problem: str | None = None
    converged: bool = True
    period_test: FactorTest | None = None

    def group(self, name: str) -> Group:
        return next(group for group in self.groups if group.name == name)

    def tested(self, test: Callable[[Pair], Pair]) -> "Comparison":
        """Run a test on each pair. A pair that cannot be tested gets the reason."""
        pairs = []
        for pair in self.pairs:
            try:
                pairs.append(pair if pair.problem else test(pair))
            except NotComputableError as error:
                pairs.append(replace(pair, problem=str(error)))
        return replace(self, pairs=pairs)


def covariate_column(name: str) -> str:
    """A covariate's column in `Predictors.trials`, prefixed as a scale may be named `item`."""
    return f"covariate {name}"


def compare(
    values: Mapping[str, Floats],
    contrasts: Sequence[Contrast],
    test: str,
    alpha: float,
    predictors: Predictors | None = None,
) -> Comparison:
    """Describe the groups and test the contrasts. A missing value is NaN."""
    values = _tied_across_groups(values)
    groups = [describe(name, values[name]) for name in values]
    predictors = predictors or Predictors()
    described = Comparison(test, alpha, groups, None, None, [Pair(a, b) for a, b in contrasts])
    described = described.tested(lambda pair: _with_difference(values, predictors, pair))
    comparison = model_named(test).run(described, values, predictors)
    adjusted = holm([pair.p for pair in comparison.pairs])
    pairs = [
        replace(pair, p_adjusted=p, significant=p is not None and p < alpha)
        for pair, p in zip(comparison.pairs, adjusted, strict=True)
    ]
    return replace(comparison, pairs=pairs)


def _tied_across_groups(values: Mapping[str, Floats]) -> dict[str, Floats]:
    pooled = with_exact_ties(np.concatenate(list(values.values()), dtype=float))
    ends = np.cumsum([len(scores) for scores in values.values()])
    return dict(zip(values, np.split(pooled, ends[:-1]), strict=True))


def present(values: Floats) -> Floats:
    """The values that are not NaN, sorted so that rows' order cannot change a sum's last digit."""
    return np.sort(values[~np.isnan(values)])


def testable(samples: Mapping[str, Floats], names: Sequence[str]) -> list[Floats]:
    """The named samples, if each has at least two values."""
    for name in names:
        if len(samples[name]) < 2:
            count = "only one participant" if len(samples[name]) else "no participants"
            raise NotComputableError(f"“{name}” has {count} with a value")
    return [samples[name] for name in names]


def describe(name: str, values: Floats) -> Group:
    sample, total = present(values), len(values)
    if not len(sample):
        return Group(name, 0, total)
    interval = None
    with suppress(NotComputableError):
        interval = one_sample(sample).interval()
    return Group(
        name,
        n=len(sample),
        missing=total - len(sample),
        mean=float(sample.mean()),
        interval=interval,
        sd=float(sample.std(ddof=1)) if len(sample) > 1 else None,
        median=float(np.median(sample)),
    )


def _with_difference(values: Mapping[str, Floats], predictors: Predictors, pair: Pair) -> Pair:
    names = pair.a, pair.b
    a, b = testable({name: present(values[name]) for name in names}, names)
    pair = replace(pair, difference=float(a.mean() - b.mean()))
    if (differences := predictors.differences(values, *names)) is not None:
        pair = replace(pair, difference=float(differences.mean()), n=len(differences))
    with suppress(NotComputableError):
        interval = predictors.mean_difference(values, *names).interval()
        pair = replace(pair, difference_interval=interval)
    return pair
