"""A logistic mixed model of right answers. Outcomes that have no trials get the linear model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from analysis.formats import listed
from analysis.models import MODELS, OF_SCORES
from analysis.models.comparisons import Comparison, Pair, Predictors, covariate_column, present
from analysis.models.linear import LinearModel, with_tests
from analysis.models.model import Effect, PlannedTests, Tested
from analysis.models.scenario import Scenario
from analysis.stats.basics import Floats
from analysis.stats.hypotheses import ArmEstimates
from analysis.stats.means import TTest
from analysis.stats.mixed import NOT_CONVERGED, load_gpboost, logistic_mixed
from analysis.stats.trials import LEAST_ITEMS

_ITEMS_AND_TESTS = (
    "of items and of items within conditions; Wald tests with variances scaled by n / (n − p) for "
    "n participants and p fixed effects, and with the degrees of freedom of the items where the "
    "effect varied between them"
)


class MixedModel(LinearModel):
    title = "logistic mixed model"
    details = f" (Laplace approximation; random intercepts of participants, {_ITEMS_AND_TESTS})"
    details_within = (
        " (Laplace approximation; the period as a fixed effect; random intercepts and slopes of "
        f"participants; random intercepts {_ITEMS_AND_TESTS})"
    )
    tested_effect = Effect("OR", "OR", field="odds_ratio", in_notes="odds ratios")
    needs_trials, fallback = True, OF_SCORES
    libraries = ("gpboost",)
    unit = "log odds"
    overview_note = "For an accuracy, p is the mixed model's, and d the linear model's."
    exceptions = " Outcomes with no trials, or under four items, get the linear model."

    def require_libraries(self) -> None:
        load_gpboost()

    def fits_trials(self, items: int) -> bool:
        return items >= LEAST_ITEMS

    def run(
        self, comparison: Comparison, values: Mapping[str, Floats], predictors: Predictors
    ) -> Comparison:
        linear = super().run(comparison, values, predictors)
        if (trials := predictors.trials) is None:
            return replace(linear, test=OF_SCORES)
        samples = {name: present(scores) for name, scores in values.items()}
        arms = [name for name in samples if len(samples[name]) > 1]
        # Sizes in accuracy and in d are the linear model's, to stand beside other outcomes'.
        sizes = {(pair.a, pair.b): pair for pair in linear.pairs}

        def estimate() -> ArmEstimates:
            rows = trials[trials["condition"].isin(arms)]
            rows = rows.assign(arm=rows["condition"].map(arms.index))
            covariates = rows[[covariate_column(name) for name in predictors.covariates]]
            return logistic_mixed(rows, covariates.to_numpy(float))

        def with_odds_ratio(pair: Pair, test: TTest) -> Pair:
            size, (low, high) = sizes[pair.a, pair.b], np.exp(test.interval())
            return replace(
                pair,
                odds_ratio=math.exp(test.estimate),
                odds_ratio_interval=(float(low), float(high)),
                difference=size.difference,
                difference_interval=size.difference_interval,
                effect=size.effect,
                effect_interval=size.effect_interval,
            )

        return with_tests(comparison, samples, predictors, estimate, with_odds_ratio)

    def for_power(self, scenario: Scenario, items: int) -> Scenario:
        if not self.fits_trials(items):
            return replace(scenario, test=OF_SCORES)
        assumption = "; the same effect on every item, for which least squares stands in"
        return replace(scenario, items=items, assumption=scenario.assumption + assumption)

    def fitted_sentences(self, planned: PlannedTests, tested: Tested) -> Iterator[str]:
        by_trial = [label for label, comparison in tested.outcomes if comparison.test != OF_SCORES]
        if by_trial:
            how = f"trial by trial, by {self.title}s{self.described(planned)}, in gpboost"
            yield f"We analysed {listed(by_trial)} {how}."
        if len(by_trial) < len(tested.outcomes):
            what = "other outcomes" if by_trial else "participants' scores"
            linear = LinearModel(MODELS[OF_SCORES])
            yield f"We analysed {what} by {linear.title}s{linear.described(planned)}."

    def warnings(self, label: str, comparison: Comparison) -> Iterator[str]:
        if not comparison.converged:
            yield (
                f'For {label}, {NOT_CONVERGED}, so it gives no test. The test "{OF_SCORES}" needs '
                "no convergence; report a change to it as a deviation."
            )
