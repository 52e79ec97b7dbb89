"""Exports of simulated within-subjects and mixed studies, made with no bundle and no database."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.export.reading import Export
from analysis.export.within import EVERYONE, WithinRecord
from analysis.plan import Plan
from analysis.stats.within.orders import williams_square
from study_app.design.cells import crossed_cells
from tests.analysis.synthetic import OPTIONS, World

BLOCK = "prediction"


@dataclass
class RepeatedWorld:
    """Effects are in log odds of a right answer. Whoever drops out does so in any period."""

    effects: dict = field(default_factory=lambda: {"none": 0.0, "osf": 0.5})
    people: int = 40
    trials: int = 12
    practice: float = 0.2
    ability_sd: float = 0.6
    slope_sd: float = 0.3
    """How far a person's ability in one condition lies from their usual one."""
    item_sd: float = 0.7
    item_effect_sd: float = 0.0
    dropout: float = 0.15
    inattentive: float = 0.05
    plan: Plan = field(default_factory=lambda: Plan(test="wilcoxon"))
    factors: dict = field(default_factory=dict)
    groups: dict = field(default_factory=dict)

    @property
    def within(self):
        groups = self.groups or {EVERYONE: list(self.effects)}
        return WithinRecord(
            factors=["shown"] if self.groups else [],
            groups=groups,
            orders=["|".join(row) for group in groups.values() for row in williams_square(group)],
            repeated=["teaching", BLOCK, "usefulness"],
            rotates_sets=True,
        )

    def accuracy(self, condition, period):
        """In the whole population of people and items. Periods count from 0."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        spread = np.linalg.norm([self.ability_sd, self.slope_sd, self.item_sd, self.item_effect_sd])
        return weights @ expit(self._level(condition, period) + spread * nodes) / weights.sum()

    def mean_accuracy(self, condition):
        return np.mean([self.accuracy(condition, n) for n in range(self.within.periods)])

    def _level(self, condition, period):
        return 0.1 + self.effects[condition] + self.practice * period

    def design(self):
        settings = {"trials": {BLOCK: self.trials}, "ratings": ("helped",), "plan": self.plan}
        world = World(self.effects, sets=self.within.periods, factors=self.factors, **settings)
        design = world.design()
        places = {"rating": "usefulness", "demographics": "background"}
        questions = [q.model_copy(update={"asked_in": places[q.block]}) for q in design.questions]
        order = [*self.within.repeated, "background"]
        changes = {"within": self.within, "questions": questions, "order": order}
        return design.model_copy(update=changes)

    def export(self, seed=0):
        rng, design, count = np.random.default_rng(seed), self.design(), self.people
        periods, sets = design.within.periods, {own.id: own for own in design.sets}
        cells = crossed_cells(list(self.effects), list(sets), design.within)
        cells = [cells[n] for n in np.resize(rng.permutation(len(cells)), count)]
        careless, left = rng.random(count) < self.inattentive, rng.random(count) < self.dropout
        answered = np.where(left, rng.integers(periods * self.trials, size=count), 10**6)
        ids = np.array([f"p{n:05}" for n in range(count)], str)
        people = pd.DataFrame(cells, pd.Index(ids, name="participant")).assign(
            phase="main",
            simulated=1.0,
            status=np.where(left, "timed_out", "completed"),
            duration_seconds=np.where(left, np.nan, rng.integers(500, 1200, count)),
            pseudonym="",
            last_step="prediction/3",
            attention_passed=2.0 * ~careless,
            attention_failed=2.0 * careless,
            explanation_check=np.nan,
            periods_completed=1.0 * np.minimum(answered // self.trials, periods),
        )
        met = pd.DataFrame([period for cell in cells for period in cell.periods])
        met = met.rename(columns={"number": "period"}).assign(participant=ids.repeat(periods))
        person = np.arange(count).repeat(periods)
        level = np.array(
            [self._level(*own) for own in zip(met.condition, met.period - 1, strict=True)]
        )
        level += rng.normal(0, self.ability_sd, count)[person]
        level += rng.normal(0, self.slope_sd, len(met))
        ease = rng.normal(0, self.item_sd, (len(sets), self.trials))
        ease = ease + rng.normal(0, self.item_effect_sd, (len(self.effects), *ease.shape))
        arm = met["condition"].map(list(self.effects).index)
        stimuli = met["stimulus_set"].map(list(sets).index)
        chances = expit(level[:, None] + ease[arm, stimuli])
        chances[careless[person]] = 1 / len(OPTIONS[BLOCK])
        right = (rng.random(chances.shape) < chances).ravel()
        names = np.array([[trial.id for trial in own.trials] for own in sets.values()])
        position = np.tile(np.arange(periods * self.trials), count)
        trials = met.loc[met.index.repeat(self.trials)].assign(
            block=BLOCK,
            item=names[stimuli].ravel(),
            position=1.0 + position,
            answer=np.where(right, *OPTIONS[BLOCK][:2]),
            correct=1.0 * right,
            credit=1.0 * right,
            confidence=1.0 * rng.integers(1, 5, len(right)) + right,
            response_seconds=rng.lognormal(1, 0.5, len(right)).round(3),
            replays=0.0,
            tab_switches=0.0,
        )
        liking = np.clip(np.rint(3 + level + rng.normal(0, 0.7, len(met))), 1, 5)
        ratings = met.assign(block="rating", item="helped", value=liking, answer="")
        ages = {"block": "demographics", "item": "age", "value": 1.0 * rng.integers(18, 70, count)}
        outside = pd.DataFrame({"participant": ids, "condition": "", "answer": "", **ages})
        parts = [
            trials[position < answered.repeat(periods * self.trials)],
            ratings[met["period"] * self.trials <= answered[person]],
            outside[~left],
        ]
        rows = pd.concat(parts, ignore_index=True).drop(columns="stimulus_set")
        return Export(design, people, rows.assign(watch_seconds=np.nan))


def mixed_world(effects=(0, 0, 0, 0), test="linear", **settings):
    """`shown` is within subjects, and `summary` between."""
    cells = {a + b: {"shown": a, "summary": b} for b in ("r", "h") for a in ("none-", "osf-")}
    groups = {f"summary: {b}": [f"none-{b}", f"osf-{b}"] for b in ("r", "h")}
    world = RepeatedWorld(dict(zip(cells, effects, strict=True)), factors=cells, groups=groups)
    return replace(world, plan=Plan(test=test), **settings)
