"""What `power` simulates: each arm's population, and the hypotheses to test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.models.comparisons import Contrast
from analysis.stats.basics import Floats
from analysis.stats.hypotheses import Factors, sum_coded
from analysis.stats.populations import Population

STUDIES = 10_000
FEWEST_STUDIES, MOST_SCORES = 500, 1_500_000
"""Within subjects, every score is drawn, so a large design gets fewer studies."""


@dataclass(frozen=True)
class Repetition:
    """How the same people meet several conditions."""

    groups: list[list[str]]
    """The conditions that one participant meets."""
    correlation: float
    """That of a person's scores in two conditions."""
    practice: float
    """What is gained with each period, in the scores' units."""


@dataclass(frozen=True)
class Scenario:
    arms: Mapping[str, Population]
    contrasts: Sequence[Contrast]
    """Power is that of the first. Holm's correction is over all."""
    test: str
    alpha: float
    excluded: float
    """The share of recruits who drop out or are excluded."""
    assumption: str
    """What is assumed of the scores, in words."""
    correlation: float | None = None
    """The outcome's correlation with the covariates, within arms, if the plan has any."""
    factors: Factors = field(default_factory=dict)
    term: str | None = None
    """The main effect or interaction to find, in place of a contrast."""
    items: int | None = None
    """The number of items in all stimulus sets, if the model takes them as a sample."""
    repetition: Repetition | None = None

    @property
    def groups(self) -> list[list[str]]:
        """The conditions of each group that is recruited."""
        return self.repetition.groups if self.repetition else [[name] for name in self.arms]

    @property
    def each(self) -> str:
        """The words that follow one group's number of recruits."""
        if not self.repetition:
            return "an arm"
        return "a group" if len(self.groups) > 1 else "in all"

    def studies(self, recruits: int) -> int:
        """How many studies are simulated."""
        affordable = MOST_SCORES // max(recruits * len(self.arms), 1)
        return min(max(affordable, FEWEST_STUDIES), STUDIES) if self.repetition else STUDIES

    @property
    def sides(self) -> tuple[Population, Population]:
        """Two populations that differ by the effect to find."""
        first, second = (self.arms[name] for name in self.contrasts[0])
        if self.term and len({id(arm) for arm in self.arms.values()}) > 2:  # As in a pilot.
            weights = self.hypotheses()[0][-1]
            lead = weights @ [arm.mean for arm in self.arms.values()] / weights.max()
            shares = np.mean([arm.shares for arm in self.arms.values()], axis=0)
            second = Population(second.values, shares)
            cells = 1 if ":" in self.term else np.isclose(weights, weights.max()).sum()
            first = Population(second.values + lead / cells, shares)
        return first, second

    def hypotheses(self) -> list[Floats]:
        """The hypotheses, each as rows of weights over the arms. The one to find comes first."""
        if self.term is None:
            pairs = self.contrasts
            return [np.array([[1.0 * (n == a) - (n == b) for n in self.arms]]) for a, b in pairs]
        effects = sum_coded(self.factors)
        in_order = sorted(effects, key=lambda name: name != self.term)
        return [np.array(list(effects[name].values())) for name in in_order]

    def words(self) -> tuple[str, str]:
        """What is to be found, and the family of Holm's correction, if there is one."""
        count = len(self.hypotheses())
        if self.term:
            kind = "interaction" if ":" in self.term else "main effect of"
            return f"as the {kind} {self.term.replace(':', ' × ')}", f"{count} effects of factors"
        first, second = self.contrasts[0]
        return f"between “{first}” and “{second}”", f"{count} contrasts" if count > 1 else ""
