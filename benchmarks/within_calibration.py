"""False positives, coverage and predicted power in within-subjects and mixed designs.

    python -m benchmarks.within_calibration [--studies 2000] [--only PART]

Each study goes through the scoring, exclusions and tests that `analyse` uses. Its simulated
participants gain from practice and have slopes of their own, and 15% drop out in some period. The
mixed model gets a quarter of the studies.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from analysis.models import checks
from analysis.outcomes.exclusions import only
from analysis.outcomes.scores import scored_trials
from analysis.plan import Plan
from analysis.power.scenarios import Layout, Stated, from_design
from analysis.power.simulation import sample_size
from analysis.sample import Sample
from analysis.stats.within.paired import matched_rank_biserial
from tests.analysis.repeated import BLOCK, RepeatedWorld, mixed_world

PRIMARY = f"{BLOCK}_accuracy"
FALSE_POSITIVES, COVERAGE = (0, 0.06), (0.93, 0.97)
OF_SCORES = ("wilcoxon", "paired-t", "linear")
NO_EFFECTS = {2: dict.fromkeys("ab", 0.0), 3: dict.fromkeys("abc", 0.0)}


def rates(world, studies, findings, target, where):
    """The share of studies in which each of `findings(sample)` holds."""

    def one(seed):
        return dict(findings(Sample(world.export(seed), world.plan)))

    hits = defaultdict(list)
    for found in Parallel(n_jobs=-1, batch_size=25)(delayed(one)(n) for n in range(studies)):
        for name, hit in found.items():
            hits[name].append(hit)
    for name, own in hits.items():
        yield f"{where}: {name} ({len(own):,})", np.mean(own), target


def compared(sample, test):
    return sample.compare(PRIMARY, sample.analysed, test=test)


def significant(tests):
    def findings(sample):
        for test in tests:
            found = compared(sample, test)
            if found.pairs[0].p is not None:
                yield f"{test}, one contrast", found.pairs[0].p < 0.05
            if len(found.pairs) > 1:
                yield f"{test}, any contrast", any(pair.significant for pair in found.pairs)
            if found.omnibus and test == tests[0]:
                yield "Friedman", found.omnibus.p < 0.05
            for effect in found.factor_tests if len(found.pairs) > 1 and test == tests[-1] else ():
                yield f"{test}, F of {effect.name}", effect.p < 0.05

    return findings


def false_positives(studies):
    # Items are all alike here, as sets that differ would only make the paired tests cautious.
    for conditions, people in ((2, 40), (2, 16), (3, 42), (3, 18)):
        world = RepeatedWorld(NO_EFFECTS[conditions], people, item_sd=0)
        where = f"False positives, {conditions} conditions, {people} people"
        yield from rates(world, studies, significant(OF_SCORES), FALSE_POSITIVES, where)
    world, where = mixed_world(people=64), "False positives, mixed design, 64 people"
    yield from rates(world, studies, significant(OF_SCORES), FALSE_POSITIVES, where)


def true_scores(world):
    """Very many attentive people's scores in the two conditions, in either order."""
    rng, people, scores = np.random.default_rng(0), 1_000_000, []
    ability, first = rng.normal(0.1, world.ability_sd, people), np.arange(people) % 2
    for place, effect in enumerate(world.effects.values()):
        level = ability + effect + world.practice * (first != place)
        level += rng.normal(0, world.slope_sd, people)
        ease = rng.normal(0, world.item_sd, (people, world.trials))
        scores.append((rng.logistic(size=ease.shape) < level[:, None] + ease).sum(axis=1))
    return np.array(scores) / world.trials


def holds(interval, truth):
    return interval is not None and interval[0] <= truth <= interval[1]


def coverage(studies):
    # These intervals speak of other participants on the same items, so the items are all alike.
    world = RepeatedWorld(item_sd=0)
    none, osf = true_scores(world)
    changes = (osf - none).round(10)
    r, dz = matched_rank_biserial(changes)[0], changes.mean() / changes.std()
    d = changes.mean() / np.sqrt((none.var() + osf.var()) / 2)
    odds = osf.mean() / (1 - osf.mean()) / (none.mean() / (1 - none.mean()))
    gain = np.mean([world.accuracy(c, 1) - world.accuracy(c, 0) for c in world.effects])
    first = world.accuracy("osf", 0) - world.accuracy("none", 0)

    def findings(sample):
        ranks, means, linear = (compared(sample, test) for test in OF_SCORES)
        alone = sample.compare(PRIMARY, sample.analysed, sample.periods["period"] == 1)
        [gee] = checks.trial_model(trials_of(sample), sample.contrasts_of(PRIMARY))
        yield "the paired difference", holds(ranks.pairs[0].difference_interval, changes.mean())
        yield "rank-biserial r", holds(ranks.pairs[0].effect_interval, r)
        yield "Cohen's dz", holds(means.pairs[0].effect_interval, dz)
        yield "linear, the difference", holds(linear.pairs[0].difference_interval, changes.mean())
        yield "linear, Cohen's d", holds(linear.pairs[0].effect_interval, d)
        yield "the period's effect", holds(linear.period_test.difference_interval, gain)
        yield "the first period alone", holds(alone.pairs[0].difference_interval, first)
        yield "the GEE's odds ratio", holds(gee.interval, odds)

    yield from rates(world, studies, findings, COVERAGE, "Coverage")
    for spread in (0, 0.5):
        world = RepeatedWorld(item_effect_sd=spread)
        truth = world.mean_accuracy("osf") - world.mean_accuracy("none")

        def bootstrap(sample, truth=truth):
            [check] = checks.item_bootstrap(trials_of(sample), sample.contrasts_of(PRIMARY))
            yield "the bootstrap", holds(check.interval, truth)

        yield from rates(world, studies, bootstrap, COVERAGE, f"Coverage, item-by-arm SD {spread}")
    world = mixed_world((0, 0.4, 0.2, 0.9), people=64, item_sd=0)
    truths = [world.mean_accuracy(name) for name in world.effects]
    yield from rates(world, studies, covered(truths, "linear"), COVERAGE, "Coverage, mixed design")


def trials_of(sample):
    return scored_trials(only(sample.export, sample.analysed.index), BLOCK)


def covered(truths, test):
    a, b, c, d = truths
    effects = (b + d - a - c) / 2, (c + d - a - b) / 2, a + d - b - c

    def findings(sample):
        for effect, truth in zip(compared(sample, test).factor_tests, effects, strict=False):
            yield f"{test}, {effect.name}", holds(effect.difference_interval, truth)

    return findings


def mixed_model(studies):
    studies //= 4  # Each takes about half a second.
    for people, spread in ((40, 0), (16, 0), (40, 0.5)):
        world = RepeatedWorld(NO_EFFECTS[2], people, item_effect_sd=spread)
        where = f"False positives, {people} people, item-by-arm SD {spread}"
        yield from rates(world, studies, significant(["mixed"]), FALSE_POSITIVES, where)
    for spread in (0, 0.5):
        world = RepeatedWorld(item_effect_sd=spread)

        def findings(sample, world=world):
            if (found := compared(sample, "mixed")).terms:
                odds = np.exp(world.effects["osf"])
                yield "mixed, the odds ratio", holds(found.pairs[0].odds_ratio_interval, odds)
                yield "mixed, the period", holds(found.terms[-1].interval, world.practice)

        yield from rates(world, studies, findings, COVERAGE, f"Coverage, item-by-arm SD {spread}")
    world, where = mixed_world(people=64), "mixed design, 64 people"
    findings = significant(["mixed"])
    yield from rates(world, studies, findings, FALSE_POSITIVES, f"False positives, {where}")
    world = mixed_world((0, 0.4, 0.2, 0.9), people=64)
    findings = covered(world.effects.values(), "mixed")
    yield from rates(world, studies, findings, COVERAGE, f"Coverage, {where}")


def predicted_power(studies):
    world = RepeatedWorld({"none": 0.0, "osf": 0.4}, item_sd=0)
    none, osf = true_scores(replace(world, practice=0))
    control, treated = map(world.mean_accuracy, world.effects)
    stated = Stated(
        difference=treated - control,
        accuracy=control,
        spread=np.hypot(world.ability_sd, world.slope_sd),
        excluded=1 - (1 - world.dropout) * (1 - world.inattentive),
        correlation=np.corrcoef(none, osf)[0, 1],
        practice=np.mean([world.accuracy(c, 1) - world.accuracy(c, 0) for c in world.effects]),
    )
    for test in OF_SCORES:
        arms = list(world.effects)
        scenario = from_design(Plan(test=test), arms, world.trials, stated, Layout(groups=[arms]))
        size = sample_size(scenario, 0.8)
        sized, target = (
            replace(world, people=size.participants),
            (size.power - 0.03, size.power + 0.03),
        )
        where = f"Found d = {size.effect:.2f} in {size.participants} (predicted {size.power:.1%})"
        yield from rates(sized, studies, significant([test]), target, where)


def main():
    parts = {p.__name__: p for p in (false_positives, coverage, mixed_model, predicted_power)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--only", choices=parts)
    given, missed = parser.parse_args(), False
    for part in [parts[given.only]] if given.only else parts.values():
        for name, rate, (low, high) in part(given.studies):
            missed |= not low <= rate <= high
            verdict = "ok" if low <= rate <= high else "MISSED"
            print(f"{name:<84} {rate:6.1%}  target {low:.0%} to {high:.0%}  {verdict}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
