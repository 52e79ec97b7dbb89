"""Power, by simulating studies and running the planned test and correction on each.

A simulated arm is a count of participants at each score, so its cost does not grow with its size.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from analysis.models.comparisons import Contrast, model_named
from analysis.power.populations import Population
from analysis.stats.basics import Floats, holm_rows
from osf.errors import UserError

STUDIES = 10_000
FEWEST_AN_ARM = 10
MOST_AN_ARM = 20_000
CURVE_SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 2)


@dataclass(frozen=True)
class Scenario:
    arms: Mapping[str, Population]
    contrasts: Sequence[Contrast]
    """Power is for the first; the correction is over all."""
    test: str
    alpha: float
    excluded: float
    """The share of recruits who drop out or are excluded."""
    assumption: str


@dataclass(frozen=True)
class Point:
    participants_per_arm: int
    power: float


@dataclass(frozen=True)
class SampleSize:
    participants_per_arm: int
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


def power(scenario: Scenario, recruits: int) -> float:
    """The chance that the first contrast is significant, and in the true direction."""
    rng = np.random.default_rng(0)
    counts = {
        name: rng.multinomial(rng.binomial(recruits, 1 - scenario.excluded, STUDIES), arm.shares)
        for name, arm in scenario.arms.items()
        if any(name in contrast for contrast in scenario.contrasts)
    }
    first, second = (scenario.arms[name] for name in scenario.contrasts[0])
    tests = [
        tests_on_counts(
            counts[a].astype(float), counts[b].astype(float), first.values, scenario.test
        )
        for a, b in scenario.contrasts
    ]
    adjusted = holm_rows(np.stack([p for _, p in tests], axis=-1))
    directions = tests[0][0]
    found = (adjusted[:, 0] < scenario.alpha) & (directions == np.sign(first.mean - second.mean))
    return float(found.mean())


def sample_size(scenario: Scenario, target: float) -> SampleSize:
    @cache
    def power_at(recruits: int) -> float:
        return power(scenario, recruits)

    first, second = (scenario.arms[name] for name in scenario.contrasts[0])
    fewest = round(FEWEST_AN_ARM / (1 - scenario.excluded))
    low = high = fewest
    while power_at(high) < target:
        if high == MOST_AN_ARM:
            raise UserError(
                f"Even {MOST_AN_ARM:,} participants an arm give only {power_at(high):.0%} power "
                f"for d = {first.cohens_d(second):.3f}. State a larger effect with --effect."
            )
        low, high = high, min(4 * high, MOST_AN_ARM)
    needed = low + bisect_left(range(low, high), target, key=power_at)
    sizes = sorted({max(fewest, round(needed * share)) for share in CURVE_SHARES})
    return SampleSize(
        participants_per_arm=needed,
        participants=needed * len(scenario.arms),
        power=power_at(needed),
        target_power=target,
        contrast=scenario.contrasts[0],
        contrasts=len(scenario.contrasts),
        effect=first.cohens_d(second),
        difference=first.mean - second.mean,
        test=scenario.test,
        alpha=scenario.alpha,
        excluded=scenario.excluded,
        assumption=scenario.assumption,
        simulated_studies=STUDIES,
        curve=[Point(size, power_at(size)) for size in sizes],
    )


def tests_on_counts(a: Floats, b: Floats, values: Floats, test: str) -> tuple[Floats, Floats]:
    """The direction and p-value of each row's study; p is 1 where the test cannot be run."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lead, p = model_named(test).on_counts(a, b, values)
    return np.sign(lead), np.where(np.isfinite(p), np.minimum(p, 1), 1.0)
