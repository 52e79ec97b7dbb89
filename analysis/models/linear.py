"""Least squares on participants' scores, with sum-coded factors, covariates and HC3 errors."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.formats import level, listed
from analysis.models.comparisons import Comparison, FactorTest, Pair, Predictors, Term, testable
from analysis.models.linear_power import linear_studies
from analysis.models.model import Effect, Labelled, Model, PlannedTests, Statistic, Tested
from analysis.models.scenario import Scenario
from analysis.models.within.power import repeated_linear_studies
from analysis.stats.basics import Floats, NotComputableError, NotConvergedError, holm_rows
from analysis.stats.hypotheses import ArmEstimates, Factors, levels_of, sum_coded
from analysis.stats.least_squares import least_squares
from analysis.stats.means import TTest
from analysis.stats.within.least_squares import repeated_least_squares

PERIOD_TERM = "period"


class LinearModel(Model):
    title = "linear model"
    details = " (least squares, with HC3 standard errors and t-based p-values)"
    details_within = (
        " (least squares, adjusted for the period and any stimulus set, with standard errors by a "
        "jackknife over participants and t-based p-values)"
    )
    statistic = Statistic("t", has_df=True)
    effect = Effect("Cohen's d", "d")
    interval_name, interval_source = "least-squares", "a least-squares"
    exceptions = ""
    """The preregistration's sentence on outcomes that get another model."""

    def run(
        self, comparison: Comparison, values: Mapping[str, Floats], predictors: Predictors
    ) -> Comparison:
        given = _usable(values, predictors)
        samples = {name: values[name][given[name]] for name in values}
        arms = [name for name in samples if len(samples[name]) > 1]

        def estimate() -> ArmEstimates:
            places = np.repeat(range(len(arms)), [len(samples[arm]) for arm in arms])
            covariates = np.zeros((len(places), len(predictors.covariates)))
            for column, by_arm in enumerate(predictors.covariates.values()):
                covariates[:, column] = np.concatenate([by_arm[arm][given[arm]] for arm in arms])
            scores = np.concatenate([samples[arm] for arm in arms])
            if not predictors.periods:
                return least_squares(scores, places, covariates)
            rows = pd.concat(predictors.periods[arm][given[arm]] for arm in arms)
            return repeated_least_squares(rows.assign(score=scores, arm=places), covariates)

        def with_difference(pair: Pair, test: TTest) -> Pair:
            # In the scores' own SD, so that adjusting for a covariate does not inflate it.
            df = sum(len(samples[arm]) - 1 for arm in arms)
            squares = (len(samples[arm]) * np.sort(samples[arm]).var() for arm in arms)
            spread = math.sqrt(sum(squares) / df)
            d, spread_df = test.estimate / spread, test.df if predictors.periods else df
            error = math.sqrt((test.error / spread) ** 2 + d**2 / (2 * spread_df))
            pair = replace(pair, difference=test.estimate, difference_interval=test.interval())
            return replace(pair, effect=d, effect_interval=TTest(d, error, test.df).interval())

        return with_tests(comparison, samples, predictors, estimate, with_difference)

    def simulate(
        self, scenario: Scenario, recruits: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Floats]:
        studies = repeated_linear_studies if scenario.repetition else linear_studies
        return studies(scenario, recruits, rng)

    def described(self, planned: PlannedTests) -> str:
        """Its details in this design."""
        return self.details_within if planned.is_within else self.details

    def fitted_sentences(self, planned: PlannedTests, tested: Tested) -> Iterator[str]:
        yield f"We analysed participants' scores by {self.title}s{self.described(planned)}."

    def method(self, planned: PlannedTests, tested: Tested) -> Iterator[str]:
        yield from self.fitted_sentences(planned, tested)
        yield from _predictor_sentences(planned, tested.outcomes)
        alpha, holm = f"at α = {level(planned.alpha)}", tested.with_holm
        if planned.tests_factors and (effects := len(tested.primary.factor_tests)):
            yield (
                f"The confirmatory tests were Wald F tests of the {effects} main "
                f"effects and interactions, {alpha} with Holm's correction over them. Two-sided "
                f"contrasts between cells followed{holm}."
            )
        else:
            yield f"We tested contrasts between conditions two-sided, {alpha}{holm}."

    def preregistered(self, planned: PlannedTests) -> Iterator[str]:
        predictors = "the condition, sum-coded."
        if planned.factors:
            predictors = "the sum-coded factors and all their interactions."
            if planned.asks_some_arms_only:
                predictors += " An outcome that only some arms have is modelled by condition."
        yield f"Model: a {self.title}{self.described(planned)}, with {predictors}{self.exceptions}"
        covariates = ", ".join(planned.covariates) or "none"
        yield f"Covariates, measured before the arms differ: {covariates}."
        alpha = f"at α = {planned.alpha}, with Holm's correction over"
        if planned.tests_factors:
            yield (
                f"Test: Wald F tests of the main effects and interactions {alpha} them. The "
                "contrasts follow these up, with a correction of their own."
            )
        else:
            yield f"Test: each contrast, two-sided {alpha} the contrasts."


def _usable(values: Mapping[str, Floats], predictors: Predictors) -> dict[str, np.ndarray]:
    """Which scores are fitted. Whoever lacks one in any of their conditions is left out whole."""
    given = {name: ~np.isnan(scores) for name, scores in values.items()}
    if not predictors.periods:
        return given
    people = {name: predictors.periods[name]["participant"] for name in values}
    incomplete = {person for name in values for person in people[name][~given[name]]}
    return {name: ~people[name].isin(incomplete).to_numpy() for name in values}


def _predictor_sentences(planned: PlannedTests, tested: Labelled) -> Iterator[str]:
    factors, arms = list(levels_of(planned.factors)), len(planned.conditions)
    in_some_arms = [label for label, comparison in tested if len(comparison.groups) < arms]
    if len(factors) < 2 or len(in_some_arms) == len(tested):
        yield "The condition was a sum-coded predictor."
    else:
        yield f"The predictors were the sum-coded factors {listed(factors)}, with all interactions."
        if in_some_arms:
            yield f"For {listed(in_some_arms)}, which only some arms had, it was the condition."
    unadjusted = [label for label, comparison in tested if not comparison.covariates]
    if len(unadjusted) < len(tested):
        covariates = "covariates" if len(planned.covariates) > 1 else "covariate"
        exceptions = f", except for {listed(unadjusted)}" if unadjusted else ""
        yield (
            f"We adjusted for the {covariates} {listed(planned.covariates)}, measured before the "
            f"arms differed{exceptions}. Participants who lacked a covariate were left out of "
            "those models."
        )


def with_tests(
    comparison: Comparison,
    samples: Mapping[str, Floats],
    predictors: Predictors,
    estimate: Callable[[], ArmEstimates],
    with_effect: Callable[[Pair, TTest], Pair],
) -> Comparison:
    """Test the contrasts and factors. `estimate` fits the arms that have two or more people."""
    arms = [name for name in samples if len(samples[name]) > 1]
    comparison = replace(comparison, covariates=list(predictors.covariates))
    if len(samples) < 2:
        return comparison
    try:
        if len(arms) < 2:
            testable(samples, list(samples))
        fit = estimate()
    except NotComputableError as error:
        pairs = [replace(pair, problem=pair.problem or str(error)) for pair in comparison.pairs]
        converged = not isinstance(error, NotConvergedError)
        return replace(comparison, pairs=pairs, terms_problem=str(error), converged=converged)

    def test_of(pair: Pair) -> Pair:
        test = fit.contrast(np.array([(arm == pair.a) - (arm == pair.b) for arm in arms], float))
        pair = replace(pair, statistic=test.t, t=test.t, df=test.df, p=test.p)
        if pair.n:
            pair = replace(pair, n=max(len(samples[pair.a]), len(samples[pair.b])))
        return with_effect(pair, test)

    comparison = comparison.tested(test_of)
    try:
        testable(samples, list(samples))
        factors = predictors.factors
        if list(factors) != arms:  # No factors, or an outcome that only some arms have.
            factors = {arm: {"condition": arm} for arm in arms}
        return _with_terms(comparison, fit, factors, predictors.ranked_factors)
    except NotComputableError as error:
        return replace(comparison, terms_problem=str(error))


def _with_terms(
    comparison: Comparison, fit: ArmEstimates, factors: Factors, ranked: Sequence[str]
) -> Comparison:
    effects = sum_coded(factors)
    if ranked:
        effects = {name: effects[name] for name in effects if set(name.split(":")) & set(ranked)}
    tests = {name: fit.contrast(row) for rows in effects.values() for name, row in rows.items()}
    slopes = zip(comparison.covariates, fit.slopes, strict=True)
    tests |= {name: slope for name, slope in slopes if slope.error > 0}
    later = enumerate(fit.later_periods, 2)
    tests |= {f"{PERIOD_TERM}[{number}]": test for number, test in later if test.error > 0}
    terms = [Term(n, t.estimate, t.interval(), t.p, t.error, t.t, t.df) for n, t in tests.items()]
    joint = {name: fit.joint(np.array(list(rows.values()))) for name, rows in effects.items()}
    factor_tests, adjusted = [], holm_rows(np.array([p for *_, p in joint.values()])).tolist()
    for (name, (f, df, p)), holm_p in zip(joint.items(), adjusted, strict=True):
        rows, levels = list(effects[name].values()), levels_of(factors).get(name, [])
        test = FactorTest(name, f, (len(rows), df), p, holm_p, holm_p < comparison.alpha, levels)
        if len(rows) == 1:  # Each factor's two levels lie two coefficients apart.
            whole = fit.contrast(rows[0] * 2 ** len(name.split(":")))
            test = replace(test, difference=whole.estimate, difference_interval=whole.interval())
        factor_tests.append(test)
    period_test = _period_test(fit.periods, comparison.alpha) if fit.periods else None
    return replace(comparison, terms=terms, factor_tests=factor_tests, period_test=period_test)


def _period_test(fit: ArmEstimates, alpha: float) -> FactorTest | None:
    """The test that all periods are alike, with the last one's difference from the first."""
    count = len(fit.values)
    rows = np.eye(count)[1:] - np.eye(count)[0]
    try:
        (f, df, p), gain = fit.joint(rows), fit.contrast(rows[-1])
    except NotComputableError:
        return None
    test = FactorTest(
        PERIOD_TERM, f, (count - 1, df), p, p, p < alpha, [f"{PERIOD_TERM} {n}" for n in (1, count)]
    )
    return replace(test, difference=gain.estimate, difference_interval=gain.interval())
