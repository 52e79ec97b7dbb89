"""False positives, interval coverage and predicted power, over many simulated studies.

    python -m benchmarks.analysis_calibration [--studies 2000]

Each study goes through the scoring, exclusions and tests that `analyse` uses. Its participants
come from a model with item difficulties, which `power` knows nothing of.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import logit

from analysis.models import checks
from analysis.models.comparisons import compare, present
from analysis.outcomes.exclusions import only
from analysis.outcomes.scores import scored_trials
from analysis.plan import Plan
from analysis.power.scenarios import Stated, from_design
from analysis.power.simulation import sample_size
from analysis.sample import Sample
from analysis.stats.reliability import cronbach_alpha
from tests.analysis.synthetic import World

PRIMARY = "prediction_accuracy"
BASE = World(trials={"prediction": 12}, ratings=(), per_arm=40)


def samples(world, studies):
    for seed in range(studies):
        yield Sample(world.export(seed), world.plan)


def both_tests(sample):
    values = sample.values(PRIMARY, sample.analysed)
    return {
        test: compare(values, sample.contrasts_of(PRIMARY), test, 0.05)
        for test in ("mann-whitney", "welch")
    }


def trials_of(sample):
    return scored_trials(only(sample.export, sample.analysed.index), "prediction")


def false_positives(studies):
    for per_arm in (40, 8):
        world = replace(BASE, effects=dict.fromkeys("abc", 0.0), per_arm=per_arm)
        found = defaultdict(list)
        for sample in samples(world, studies):
            for test, comparison in both_tests(sample).items():
                found[f"one contrast, {test}"].append(comparison.pairs[0].p < 0.05)
                found[f"any of three, {test}"].append(any(p.significant for p in comparison.pairs))
        for name, hits in found.items():
            yield f"False positives, {per_arm} an arm, {name}", np.mean(hits), (0, 0.06)


def coarse_scores(studies):
    """One agent-choice item gives scores of 0 or 1: the most ties that a rank test can meet."""
    rng, contrasts = np.random.default_rng(0), Plan().pairs("abc")
    found = []
    for _ in range(studies):
        values = {name: 1.0 * (rng.random(15) < 0.6) for name in "abc"}
        pairs = compare(values, contrasts, "mann-whitney", 0.05).pairs
        found.append(any(pair.significant for pair in pairs))
    yield "False positives, 15 an arm, one item, any of three", np.mean(found), (0, 0.06)


def reliability(studies):
    rng = np.random.default_rng(0)

    def answers(people):
        latent = rng.normal(3.3, 0.8, (people, 1)) + rng.normal(0, 0.7, (people, 4))
        return np.clip(np.rint(latent), 1, 5)

    truth = cronbach_alpha(answers(1_000_000))[0]
    intervals = (cronbach_alpha(answers(72))[1] for _ in range(studies))
    covered = np.mean([low <= truth <= high for low, high in intervals])
    yield "Coverage of Cronbach's α", covered, (0.93, 0.97)


def population(world):
    """The true effects, from very many attentive people who each meet other items."""
    rng, people = np.random.default_rng(0), 1_000_000
    scores = {}
    for name, effect in world.effects.items():
        ability = rng.normal(0.25 + effect, world.ability_sd, (people, 1))
        ease = rng.normal(0, world.item_sd, (people, world.trials["prediction"]))
        scores[name] = (rng.logistic(size=ease.shape) < ability + ease).mean(axis=1)
    a, b = scores["osf"], scores["none"]
    return np.sign(a - b).mean(), (a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2)


def coverage(studies):
    # These intervals speak of other participants on the same items, so the items are all alike.
    world = replace(BASE, item_sd=0.0)
    r, d = population(world)
    a, b = world.accuracy("osf"), world.accuracy("none")
    covered, equivalent = defaultdict(list), []
    for sample in samples(world, studies):
        ranks, means = both_tests(sample).values()
        contrasts = sample.contrasts_of(PRIMARY)
        model = checks.trial_model(trials_of(sample), contrasts)[0]
        for name, truth, (low, high) in (
            ("a mean", a, ranks.group("osf").interval),
            ("a difference of means", a - b, ranks.pairs[0].difference_interval),
            ("rank-biserial r", r, ranks.pairs[0].effect_interval),
            ("Hedges' g", d, means.pairs[0].effect_interval),
            ("the GEE's odds ratio", np.exp(logit(a) - logit(b)), model.interval),
        ):
            covered[name].append(low <= truth <= high)
        values = {name: present(v) for name, v in sample.values(PRIMARY, sample.analysed).items()}
        equivalent.append(checks.equivalence(values, contrasts, a - b, 0.05)[0].p < 0.05)
    yield "Equivalence shown when the difference is the margin", np.mean(equivalent), (0, 0.06)
    for spread in (0.0, 0.5):
        world = replace(BASE, item_effect_sd=spread)
        truth = world.accuracy("osf") - world.accuracy("none")
        for sample in samples(world, studies):
            check = checks.item_bootstrap(trials_of(sample), sample.contrasts_of(PRIMARY))[0]
            low, high = check.interval
            covered[f"the bootstrap, item-by-condition SD {spread}"].append(low <= truth <= high)
    for name, hits in covered.items():
        yield f"Coverage of {name}", np.mean(hits), (0.93, 0.97)


def predicted_power(studies):
    for effects, test in (
        ({"none": 0.0, "osf": 0.4}, "mann-whitney"),
        ({"none": 0.0, "osf": 0.5, "other": 0.0}, "welch"),
    ):
        world = replace(BASE, effects=effects, plan=Plan(test=test))
        excluded = 1 - (1 - world.dropout) * (1 - world.inattentive)
        stated = Stated(effect=population(world)[1], excluded=excluded)
        size = sample_size(from_design(world.plan, list(effects), 12, stated), 0.8)
        found = [
            sample.compare(PRIMARY, sample.analysed).pairs[0].significant
            for sample in samples(replace(world, per_arm=size.participants_per_arm), studies)
        ]
        name = (
            f"Found d = {size.effect:.2f}, {len(effects)} arms of {size.participants_per_arm}, "
            f"{test} (predicted {size.power:.1%})"
        )
        yield name, np.mean(found), (size.power - 0.03, size.power + 0.03)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    studies, missed = parser.parse_args().studies, False
    for part in (false_positives, coarse_scores, coverage, reliability, predicted_power):
        for name, rate, (low, high) in part(studies):
            missed |= not low <= rate <= high
            verdict = "ok" if low <= rate <= high else "MISSED"
            print(f"{name:<68} {rate:6.1%}  target {low:.0%} to {high:.0%}  {verdict}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
