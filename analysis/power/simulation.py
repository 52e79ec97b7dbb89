"""Power, by simulating studies and running the planned test and correction on each.

A simulated arm is a count of participants at each score, so its cost does not grow with its size.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

import numpy as np

from analysis.models import model_named
from analysis.models.comparisons import Contrast
from analysis.models.scenario import Scenario
from analysis.stats.basics import holm_rows
from osf.errors import UserError

FEWEST_AN_ARM = 10
MOST_AN_ARM = 20_000
CURVE_SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 2)


@dataclass(frozen=True)
class Point:
    participants_per_arm: int
    power: float


@dataclass(frozen=True)
class SampleSize:
    participants_per_arm: int
    """Within subjects, for each group that meets the same conditions."""
    participants: int
    power: float
    target_power: float
    contrast: Contrast
    contrasts: int
    effect: float
    """Cohen's d."""
    difference: float
    test: str
    alpha: float
    excluded: float
    assumption: str
    simulated_studies: int
    curve: list[Point]
    term: str | None = None
    correlation: float | None = None
    """With the covariates, or within subjects between a person's scores."""
    practice: float | None = None


def power(scenario: Scenario, recruits: int) -> float:
    """The chance that the first hypothesis is significant, and in the true direction."""
    rng = np.random.default_rng(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        is_true_direction, p = model_named(scenario.test).simulate(scenario, recruits, rng)
    p = np.where(np.isfinite(p), np.minimum(p, 1), 1.0)  # A test that cannot be run finds nothing.
    return float(((holm_rows(p)[:, 0] < scenario.alpha) & is_true_direction).mean())


def sample_size(scenario: Scenario, target: float) -> SampleSize:
    @cache
    def power_at(recruits: int) -> float:
        return power(scenario, recruits)

    (first, second), repetition = scenario.sides, scenario.repetition
    fewest = round(FEWEST_AN_ARM / (1 - scenario.excluded))
    low = high = fewest
    while power_at(high) < target:
        if high == MOST_AN_ARM:
            raise UserError(
                f"Even {MOST_AN_ARM:,} participants {scenario.each} give only "
                f"{power_at(high):.0%} power for d = {first.cohens_d(second):.3f}. State a larger "
                "effect with --effect."
            )
        low, high = high, min(4 * high, MOST_AN_ARM)
    needed = low + bisect_left(range(low, high), target, key=power_at)
    sizes = sorted({max(fewest, round(needed * share)) for share in CURVE_SHARES})
    return SampleSize(
        participants_per_arm=needed,
        participants=needed * len(scenario.groups),
        power=power_at(needed),
        target_power=target,
        contrast=scenario.contrasts[0],
        contrasts=len(scenario.hypotheses()),
        effect=first.cohens_d(second),
        difference=first.mean - second.mean,
        test=scenario.test,
        alpha=scenario.alpha,
        excluded=scenario.excluded,
        assumption=scenario.assumption,
        simulated_studies=scenario.studies(needed),
        curve=[Point(size, power_at(size)) for size in sizes],
        term=scenario.term,
        correlation=repetition.correlation if repetition else scenario.correlation,
        practice=repetition.practice if repetition else None,
    )
