"""The base of the models that test each person's difference between two conditions."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from analysis.formats import level
from analysis.models import OF_SCORES, model_named
from analysis.models.comparisons import Comparison, Pair, Predictors, present
from analysis.models.model import Model, PlannedTests, Tested
from analysis.models.scenario import Scenario
from analysis.models.two_groups import TwoGroupModel
from analysis.models.within.power import counts_of, repeated_scores
from analysis.stats.basics import Floats, NotComputableError
from analysis.stats.hypotheses import levels_of
from analysis.stats.within.paired import friedman


class PairedModel(Model):
    """Three or more conditions are also tested at once, by Friedman's test.

    In a mixed design, its counterpart tests the conditions that different people met. Factors
    and their interactions are the linear model's.
    """

    interval_name, interval_source = "paired", "a paired"

    @abstractmethod
    def fit(self, pair: Pair, differences: Floats) -> Pair:
        """Fill in the pair's statistic, p and effect, or raise NotComputableError."""

    @abstractmethod
    def on_differences(self, differences: Floats) -> tuple[Floats, Floats]:
        """The same test on many studies at once, for power: by how much `a` leads, and p.

        A row is one study's differences, with NaN for those who are excluded.
        """

    @property
    def _unpaired(self) -> TwoGroupModel:
        model = model_named(self.listing.counterpart)
        assert isinstance(model, TwoGroupModel)
        return model

    def run(
        self, comparison: Comparison, values: Mapping[str, Floats], predictors: Predictors
    ) -> Comparison:
        def test(pair: Pair) -> Pair:
            if (differences := predictors.differences(values, pair.a, pair.b)) is not None:
                return self.fit(pair, differences)
            samples = present(values[pair.a]), present(values[pair.b])
            return self._unpaired.fit(replace(pair, test=self.listing.counterpart), *samples)

        if len(levels_of(predictors.factors)) > 1 and list(predictors.factors) == list(values):
            linear = model_named(OF_SCORES).run(comparison, values, predictors)
            comparison = replace(
                comparison, factor_tests=linear.factor_tests, terms_problem=linear.terms_problem
            )
        comparison, scores = comparison.tested(test), predictors.by_person(values, list(values))
        if len(values) <= 2 or scores.empty:
            return comparison
        try:
            return replace(comparison, omnibus=friedman(scores.dropna().to_numpy(float)))
        except NotComputableError as error:
            return replace(comparison, omnibus_problem=str(error))

    def simulate(
        self, scenario: Scenario, recruits: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Floats]:
        scores, (first, second) = repeated_scores(scenario, recruits, rng), scenario.sides

        def test(a: str, b: str) -> tuple[Floats, Floats]:
            if any({a, b} <= set(group) for group in scenario.groups):
                return self.on_differences(scores[a] - scores[b])
            in_a, in_b = (counts_of(scores[name], first.values) for name in (a, b))
            return self._unpaired.on_counts(in_a, in_b, first.values)

        leads, p = zip(*(test(a, b) for a, b in scenario.contrasts), strict=True)
        return np.sign(leads[0]) == np.sign(first.mean - second.mean), np.stack(p, -1)

    def r_code(self) -> str:
        unpaired = self._unpaired.r_code().replace("compare <-", "unpaired <-")
        return f"{unpaired}\n{super().r_code()}"

    def method(self, planned: PlannedTests, tested: Tested) -> Iterator[str]:
        yield (
            f"We compared each participant's scores between conditions by two-sided {self.title}s"
            f"{self.details} with {self.effect.name}, at α = {level(planned.alpha)}"
            f"{tested.with_holm}."
        )
        if planned.is_mixed:
            yield f"Conditions that different people met got {self._unpaired.title}s."
        if any(comparison.omnibus for _, comparison in tested.outcomes):
            yield "Friedman tests compared all conditions at once."
        if tested.primary.factor_tests:
            yield "Main effects and interactions are from a linear model of the scores."

    def preregistered(self, planned: PlannedTests) -> Iterator[str]:
        yield (
            f"Test: {self.title} with {self.effect.name}, two-sided at α = {planned.alpha}, with "
            "Holm's correction over the contrasts. It pairs each participant's scores."
        )
        if planned.is_mixed:
            yield (
                f"Conditions that different people meet get the {self._unpaired.title}. The "
                "factors' interaction is reported from a linear model, and is not confirmatory."
            )
