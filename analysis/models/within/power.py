"""Draws many within-subjects studies at once, for power.

Each person's scores come from the conditions' populations, joined by a normal copula.
"""

import numpy as np
from scipy import special, stats

from analysis.models.linear_power import p_values
from analysis.models.scenario import Repetition, Scenario
from analysis.stats.basics import Floats
from analysis.stats.populations import Population
from analysis.stats.within.orders import williams_square

MOST_LATENT_CORRELATION = 0.999


def repeated_scores(
    scenario: Scenario, recruits: int, rng: np.random.Generator
) -> dict[str, Floats]:
    """Each condition's scores, by study and recruit. They are NaN for whoever is excluded."""
    repetition = scenario.repetition
    assert repetition
    shape, scores = (scenario.studies(recruits), recruits), {}
    shared = _latent_correlation(scenario.sides[1], repetition.correlation)
    for group in scenario.groups:
        person = np.sqrt(shared) * rng.standard_normal(shape)
        is_excluded = rng.random(shape) < scenario.excluded
        for name in group:
            latent = person + np.sqrt(1 - shared) * rng.standard_normal(shape)
            gains = _practice_gains(repetition, group, name, recruits)
            for gain in np.unique(gains):
                population = scenario.arms[name].moved_by(gain) if gain else scenario.arms[name]
                places = np.searchsorted(_thresholds(population), latent[:, gains == gain])
                latent[:, gains == gain] = population.values[places]
            scores[name] = np.where(is_excluded, np.nan, latent)
    return scores


def _practice_gains(repetition: Repetition, group: list[str], name: str, recruits: int) -> Floats:
    """What each recruit gains in a condition by the period in which they meet it. The mean is 0."""
    periods = np.resize([order.index(name) for order in williams_square(group)], recruits)
    return np.asarray(repetition.practice * (periods - (len(group) - 1) / 2))


def _thresholds(population: Population) -> Floats:
    """The standard normal values at which a score steps up to the next."""
    return np.asarray(special.ndtri(np.minimum(population.shares.cumsum()[:-1], 1)))


def _latent_correlation(population: Population, correlation: float) -> float:
    """Coarse scores correlate less than the normal values behind them, so those get more."""
    covariance = np.diff(population.values) @ stats.norm.pdf(_thresholds(population))
    return float(min(correlation * population.variance / covariance**2, MOST_LATENT_CORRELATION))


def counts_of(scores: Floats, values: Floats) -> Floats:
    """Each study's count of participants at each of `values`."""
    places = np.searchsorted(values, scores)  # NaN sorts last.
    places += (len(values) + 1) * np.arange(len(scores))[:, None]
    counts = np.bincount(places.ravel(), minlength=len(scores) * (len(values) + 1))
    return counts.reshape(len(scores), -1)[:, :-1].astype(float)


def repeated_linear_studies(
    scenario: Scenario, recruits: int, rng: np.random.Generator
) -> tuple[np.ndarray, Floats]:
    """Wald tests of the conditions' means, with the gains of practice taken out as known."""
    repetition = scenario.repetition
    assert repetition
    scores, names = repeated_scores(scenario, recruits, rng), list(scenario.arms)
    studies = scenario.studies(recruits)
    means, covariance = np.zeros((studies, len(names))), np.zeros((studies, len(names), len(names)))
    df = np.full(studies, -float(len(names)))
    for group in scenario.groups:
        own = [scores[name] - _practice_gains(repetition, group, name, recruits) for name in group]
        table, places = np.stack(own, axis=1), np.array([names.index(name) for name in group])
        people = np.isfinite(table[:, :1]).sum(axis=2, keepdims=True)
        centres = np.nansum(table, axis=2, keepdims=True) / people
        residuals = np.nan_to_num(table - centres)
        means[:, places], df = centres[..., 0], df + people[:, 0, 0]
        # The jackknife, and the periods' estimates, each cost about one participant.
        covariance[:, places[:, None], places] = residuals @ residuals.mT / (people * (people - 3))
    hypotheses = scenario.hypotheses()
    p = np.stack([p_values(rows, means, covariance, df) for rows in hypotheses], -1)
    true_leads = hypotheses[0] @ [arm.mean for arm in scenario.arms.values()]
    return means @ hypotheses[0].T @ true_leads > 0, p
