"""The interface of a statistical model: its tests, its simulation of power, and its words."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.formats import Format, decimal
from analysis.models import Listing
from analysis.models.comparisons import Comparison, Pair, Predictors
from analysis.models.scenario import Scenario
from analysis.stats.basics import Floats, Interval
from analysis.stats.hypotheses import Factors

Labelled = Sequence[tuple[str, Comparison]]
"""Outcomes' labels, in lower case, with their comparisons."""


@dataclass(frozen=True)
class Statistic:
    """How a test statistic is written, in sentences and as columns of a table."""

    symbol: str
    style: Format = decimal
    has_df: bool = False


@dataclass(frozen=True)
class Effect:
    """How an effect size is written, and which fields of a pair hold it."""

    name: str
    symbol: str
    style: Format = decimal
    field: str = "effect"
    in_notes: str = ""
    """Its name under a table, if `name` is an abbreviation."""

    def of(self, pair: Pair) -> tuple[float | None, Interval | None]:
        return getattr(pair, self.field), getattr(pair, f"{self.field}_interval")


@dataclass(frozen=True)
class PlannedTests:
    """The facts of a plan and its design that a model needs to describe itself."""

    alpha: float
    conditions: Sequence[str]
    factors: Factors
    covariates: Sequence[str]
    tests_factors: bool
    """Whether main effects and interactions are the confirmatory tests, in place of contrasts."""
    asks_some_arms_only: bool
    """Whether any question is put to only some arms."""
    is_within: bool = False
    is_mixed: bool = False
    """Whether participants meet several conditions; and whether they meet only some of them."""


@dataclass(frozen=True)
class Tested:
    """The tests that ran, for a paper's Method."""

    outcomes: Labelled
    primary: Comparison

    @property
    def with_holm(self) -> str:
        counts = {len(comparison.pairs) for _, comparison in self.outcomes}
        family = f"{min(counts)} contrasts" if len(counts) == 1 else "contrasts"
        return f" with Holm's correction over each outcome's {family}" if max(counts) > 1 else ""


class Model(ABC):
    """A way to compare conditions. The rest of the program knows a model only through this."""

    title: str
    details = ""
    """Follows the title in a paper's Method."""
    statistic: Statistic
    effect: Effect
    """The standardised effect size, by which outcomes are set side by side."""
    needs_trials = False
    """Whether it fits single answers, which a table of scores lacks."""
    fallback = ""
    """If it does, the model of the outcomes that have too few."""
    libraries: tuple[str, ...] = ()
    """The optional libraries that it needs. A report gives their versions."""
    unit = ""
    """The unit of its coefficients, if that is not the outcome's own."""
    interval_name, interval_source = "Welch", "Welch's"
    """What gives the interval of a difference in means, before "95% CI" and before "interval"."""
    overview_note = ""
    """Stands under the table of all outcomes."""
    if_means_disagree = ""
    """Explains a significant test beside an interval of the means that includes zero."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing

    @property
    def tested_effect(self) -> Effect:
        """The effect size that is reported beside each p-value."""
        return self.effect

    @abstractmethod
    def run(
        self, comparison: Comparison, values: Mapping[str, Floats], predictors: Predictors
    ) -> Comparison:
        """Fill in the tests. Each pair arrives with its difference in means, or with a problem."""

    @abstractmethod
    def simulate(
        self, scenario: Scenario, recruits: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Floats]:
        """Simulate `STUDIES` studies, for power.

        Returns, by study, whether the first effect has its true sign, and each hypothesis's p.
        """

    @abstractmethod
    def method(self, planned: PlannedTests, tested: Tested) -> Iterator[str]:
        """The sentences of a paper's Method on the tests that ran."""

    @abstractmethod
    def preregistered(self, planned: PlannedTests) -> Iterator[str]:
        """The preregistration's lines on the tests that will run."""

    def warnings(self, label: str, comparison: Comparison) -> Iterator[str]:
        """Notices for the top of a report, where an outcome breaks the model's assumptions."""
        return iter(())

    def r_code(self) -> str:
        """R that defines `compare(a, b)` for the archive's script: the file beside its module."""
        path = Path(inspect.getfile(type(self))).with_suffix(".R")
        return path.read_text(encoding="utf-8") if path.is_file() else ""

    def fits_trials(self, items: int) -> bool:
        """Whether `run` is to get the single answers of an accuracy with so many items."""
        return self.needs_trials

    def for_power(self, scenario: Scenario, items: int) -> Scenario:
        """The scenario with any assumptions of the model's own. `items` counts all sets' trials."""
        return scenario

    def require_libraries(self) -> None:  # noqa: B027
        """Raise UserError if one of `libraries` is not installed."""
